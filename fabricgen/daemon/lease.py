"""Which replica schedules. Clocks decide only when another takes over: each write checks the holder itself."""

import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from fabricgen.database import Database, Transaction


class Deposed(Exception):
    """Another replica has the lease."""


class Lease:
    def __init__(self, database: Database) -> None:
        self._database, self._nonce, self._renewed = database, secrets.token_hex(8), 0.0
        self._replica = f"{socket.gethostname()}:{database.folder.resolve()}"

    def _current(self, tx: Transaction) -> tuple[str, str, float]:
        replica, nonce, expires = json.loads(tx.get("leader") or '["", "", 0]')
        return replica, nonce, expires

    def acquire(self, now: float, seconds: float) -> bool:
        """A replica that has restarted need not wait for its own old lease."""
        with self._database.write() as tx:
            replica, _, expires = self._current(tx)
            if replica != self._replica and now < expires:
                return False
            self._extend(tx, now, seconds)
        return True

    def _extend(self, tx: Transaction, now: float, seconds: float) -> None:
        tx.put("leader", json.dumps([self._replica, self._nonce, now + seconds]))
        self._renewed = now

    def renew(self, now: float, seconds: float) -> None:
        if not 0 <= now - self._renewed < seconds / 4:
            with self.write() as tx:
                self._extend(tx, now, seconds)

    def give_up(self) -> None:
        with self.write() as tx:
            tx.put("leader", "")

    def read(self) -> AbstractContextManager[Transaction]:
        return self._database.read()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._database.write() as tx:
            if self._current(tx)[1] != self._nonce:
                raise Deposed
            yield tx
