"""Ships the log through rclone as sealed segments, each written once. What is there already says where to go on."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fabricgen.audit.exports import Segment, segments
from fabricgen.audit.faults import Fault
from fabricgen.audit.proof import TAIL, Anchor, anchor
from fabricgen.audit.store import Store
from fabricgen.diagnostics import CannotRun

SEGMENT_BYTES = 64 * 2**20
_NO_SUCH_FOLDER = 3


def _rclone(command: str, *flags: str, paths: list[str]) -> bytes:
    """It may not make a bucket, which would have no lock."""
    words = ["rclone", command, *flags, "--s3-no-check-bucket", "--gcs-no-check-bucket", "--", *paths]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode and (command, done.returncode) != ("lsf", _NO_SUCH_FOLDER):
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CannotRun(f"rclone {command} failed: {said}")
    return done.stdout


def _shipped(store: Store, to: str) -> Anchor | None:
    try:
        found = segments(_rclone("lsf", "--files-only", paths=[to]).decode(errors="replace").splitlines())
    except Fault as fault:
        raise fault.at(to) from None
    if not found:
        return None
    path = to + ("" if to.endswith((":", "/")) else "/") + found[-1].name
    reached = anchor(store.key, _rclone("cat", f"--tail={TAIL}", paths=[path]), path)
    if reached.seq != found[-1].last:
        raise Fault(f"it ends at record {reached.seq}, not as its name says", path)
    return reached


def ship(store: Store, to: str, now: float) -> Iterator[Segment]:
    """Each new segment, once it has arrived. Nothing is sent before all that is new has been checked."""
    if not shutil.which("rclone"):
        raise CannotRun("shipping needs rclone on PATH")
    chain = store.chain(after=_shipped(store, to))
    with tempfile.TemporaryDirectory(prefix="fabricgen-audit-") as work:
        made: list[tuple[Segment, bytes]] = []
        lines, first = bytearray(), chain.seq + 1

        def cut() -> None:
            nonlocal first
            segment, seal = Segment(chain.seq, first), chain.seal(store.signer, now)
            Path(work, segment.name).write_bytes(lines + seal)
            made.append((segment, seal))
            lines.clear()
            first = chain.seq + 1

        for line, _ in store.read(chain):
            lines += line
            if len(lines) >= SEGMENT_BYTES:
                cut()
        if lines:
            cut()
        for segment, _ in made:
            only = f"--include=/{segment.name}"
            _rclone("copy", only, "--immutable", "--checksum", "--no-traverse", paths=[work, to])
            yield segment
        if made:
            store.remember(made[-1][1])
