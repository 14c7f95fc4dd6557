"""The specs that the daemon has placed by, as its log tells them."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import UTC, datetime

from fabricgen import compiler
from fabricgen.audit.chain import seconds
from fabricgen.audit.faults import Data
from fabricgen.diagnostics import CannotRun
from fabricgen.model.snapshot import as_text
from fabricgen.spec.source import Source


class Specs:
    def __init__(self, records: Iterable[Data] = ()) -> None:
        self.times: list[float] = []
        self.hashes: list[str] = []
        self.written: dict[str, Data] = {}
        self._compiled: dict[str, compiler.Compiled] = {}
        for record in records:
            self.add(record)

    def add(self, record: Data) -> None:
        """The log's order counts, even where two replicas' clocks disagree with it."""
        self.times.append(max([seconds(record["time"]), *self.times[-1:]]))
        self.hashes.append(record["data"]["hash"])
        self.written.setdefault(record["data"]["hash"], record["data"]["spec"])

    def index(self, time: float) -> int:
        """Of the spec in force then; -1 before the first."""
        return bisect_right(self.times, time) - 1

    def compiled(self, digest: str) -> compiler.Compiled:
        """A spec that was once in force is read even if this release has a new check against it."""
        if digest not in self._compiled:
            report = compiler.check(Source.of_text(as_text(self.written[digest]), digest), datetime.now(UTC))
            if not (found := report.sound or report.draft):
                raise CannotRun(f"this release cannot read the spec {digest} in the log")
            self._compiled[digest] = found
        return self._compiled[digest]
