"""The log as the daemon's database holds it: read with every check, and exported."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from fabricgen.audit import log
from fabricgen.audit.chain import Chain, parse
from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.proof import Anchor, Key, read_anchor
from fabricgen.audit.signing import KEY_FILE, Signer
from fabricgen.database import FILE, Database
from fabricgen.diagnostics import CannotRun

LAST_SEAL = "audit.seal"
"""Kept beside the key and out of the database, so that who can write only to that cannot undo what was exported."""
_PAGE = 500
_DATABASE = "the database"


@contextmanager
def whole(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that takes the name once all of it is on disk."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise CannotRun(f"{path} is not a plain file")
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, work = tempfile.mkstemp(".fabricgen-work", f".{path.name[:100]}.", path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(work).replace(path)
    finally:
        Path(work).unlink(missing_ok=True)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self.database = folder, Database(folder, create=False)
        with self.database.read() as tx:
            known = tx.get("key")
        if known and not (folder / KEY_FILE).exists():
            raise CannotRun(f"{folder / KEY_FILE} is missing, and the log was signed with it")
        self.signer = Signer(folder / KEY_FILE)
        if known not in (None, self.signer.public_pem):
            raise CannotRun(f"this state was made with another signing key than {folder / KEY_FILE}")
        self.key = Key(self.signer.public_pem.encode())

    def close(self) -> None:
        self.database.close()

    def chain(self, against: Iterable[Anchor] = (), after: Anchor | None = None) -> Chain:
        anchors = [*against, *filter(None, [after])]
        if (self.folder / LAST_SEAL).exists():
            anchors.append(read_anchor(self.key, self.folder / LAST_SEAL))
        return Chain(self.key, anchors, after.seq, after.hash) if after else Chain(self.key, anchors)

    def read(self, chain: Chain) -> Iterator[tuple[bytes, Data]]:
        """Up to the record that is last as it starts. The log only grows, so no long transaction is needed."""
        with self.database.read() as tx:
            last, (changed,) = log.head(tx)[0], tx.row("SELECT MAX(changed) FROM jobs")
            for one in chain.anchors:
                row = tx.row("SELECT hash FROM audit WHERE seq = ?", one.seq)
                if 0 < one.seq <= chain.seq and (not row or row[0] != one.hash):
                    raise Fault(f"record {one.seq} is not the one in {one.source}: it was rewritten", _DATABASE)
        while chain.seq < last:
            with self.database.read() as tx:
                sql = "SELECT seq, kind, job, hash, line FROM audit WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?"
                rows = tx.rows(sql, chain.seq, last, _PAGE)
            if not rows:
                raise Fault(f"the records after {chain.seq} were removed", _DATABASE)
            for *columns, text in rows:
                line = f"{text}\n".encode()
                try:
                    chain.add(record := parse(line))
                    if columns != [record[name] for name in ("seq", "kind", "job", "hash")]:
                        raise Fault("this row was edited: its columns are not its record's")
                except Fault as fault:
                    raise fault.at(f"{_DATABASE}, record {columns[0]}") from None
                yield line, record
        try:
            chain.finish()
        except Fault as fault:
            raise fault.at(_DATABASE) from None
        if (changed or 0) > last:
            raise Fault(f"the log ends at record {last}, and a job was changed by record {changed}", _DATABASE)

    def remember(self, seal: bytes) -> bool:
        """False if the folder cannot be written."""
        with suppress(OSError):
            with whole(self.folder / LAST_SEAL) as file:
                file.write(seal)
            return True
        return False

    def export(self, out: Path, chain: Chain, now: float) -> bytes:
        """Gives the seal. A log that does not hold gets none, and `out` is left as it was."""
        own = (KEY_FILE, LAST_SEAL, FILE, f"{FILE}-wal", f"{FILE}-shm")
        if out.resolve() in [(self.folder / name).resolve() for name in own]:
            raise CannotRun(f"{out} is one of the daemon's own files")
        with whole(out) as file:
            file.writelines(line for line, _ in self.read(chain))
            file.write(seal := chain.seal(self.signer, now))
        return seal
