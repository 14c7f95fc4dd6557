"""Bills what sacct printed. Text is read a line at a time."""

import io
import re
from collections.abc import Callable, Iterable
from datetime import tzinfo
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from zoneinfo import ZoneInfo

from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.ingest import clock, comment, files, sacct
from fabricgen.audit.ingest.rows import rows
from fabricgen.billing import names
from fabricgen.billing.charges import Owner, owner
from fabricgen.billing.ledger import Ledger, Share
from fabricgen.billing.period import millis
from fabricgen.diagnostics import listed, quoted, suggest
from fabricgen.finops.energy import Tariff
from fabricgen.model.fabric import Cluster
from fabricgen.spec import hostlist
from fabricgen.spec.source import encoding_of
from fabricgen.spec.units import Invalid
from fabricgen.targets.slurm.names import cluster_name

FORMAT = "JobIDRaw,Cluster,Account,Partition,NodeList,AllocTRES,Start,End,Elapsed,Suspended,State,Comment"

_NEEDED = ("JobIDRaw JobID", "Account", "NodeList Partition", "AllocTRES ReqTRES", "Start", "End")
_NOT_TAGS = ("datasets", "latency", "preemptible", "fabricgen")
_TYPE = re.compile(r"gres/gpu:([^=,]+)")
_REMEMBERED = 2**16
_HALF_AN_HOUR, _MINUTE = 1800, 60

Known = Callable[[str, str, int, int, bool], bool]
"""Whether the daemon's records bill a run: by its cluster, id, start and end, and whether it is still going."""


class _Run(NamedTuple):
    who: Owner
    shares: list[Share]
    start: int
    end: int


class _Cluster:
    def __init__(self, ledger: Ledger, cluster: Cluster, zone: tzinfo) -> None:
        self.cluster, self.name, self.zone = cluster, cluster.name, zone
        self._fabric, self._pools = ledger.fabric, names.Pools(ledger, cluster)
        self._accounts = names.accounts(ledger.fabric, cluster)
        self.owner, self.shares = lru_cache(_REMEMBERED)(self._owner), lru_cache(_REMEMBERED)(self._shares)
        self._counts = lru_cache(_REMEMBERED)(sacct.counts)
        self.ended: set[str] = set()
        self.going: dict[str, _Run] = {}
        self.local = False

    def _owner(self, account: str, text: str) -> Owner:
        said = comment.read(text, self._fabric.datasets)[1]
        tags = {key: next(filter(None, values), "") for key, values in said.items() if key and key not in _NOT_TAGS}
        tenant, project = self._accounts.get(account.lower(), (None, None))
        return owner(tenant, account, project, tags)

    def _shares(self, nodes: str, partition: str, tres: str) -> list[Share]:
        try:
            hosts = hostlist.as_written(nodes) if nodes else []
        except Invalid:
            raise ValueError(f"{quoted(nodes)} is not a list of hosts") from None
        asked = set(partition.split(","))
        possible = [pool for pool in self.cluster.pools.values() if asked.intersection(pool.partitions)]
        return self._pools.shares(hosts, possible, self._counts(tres), set(_TYPE.findall(tres.lower())))


class Sacct:
    """Give it every file, then `finish`. A job that is in several is billed once."""

    def __init__(self, ledger: Ledger, zone: tzinfo | None, known: Known | None = None) -> None:
        self._ledger, self._zone, self._known = ledger, zone, known
        self._slurm = {name: one for name, one in ledger.fabric.clusters.items() if not one.on_kubernetes}
        self._clusters: dict[str, _Cluster] = {}
        self._given: str | None = None
        self._met: dict[str, _Cluster] = {}
        """In the present file, by the name that Slurm has for it."""

    def read(self, file: io.BufferedReader, cluster: str | None, tick: Callable[[int], None] = lambda _: None) -> None:
        self._given, self._met = cluster, {}
        text = io.TextIOWrapper(file, encoding_of(file.peek(2)), "replace", newline="")
        first = []
        for line in text:
            first.append(line)
            if line.strip():
                break
        if first and first[-1].lstrip().startswith("{"):
            data = files.document("".join(first) + text.read())
            if "jobs" not in data:
                raise Fault("this is not the JSON of sacct: it has no `jobs`")
            for index, _ in enumerate(files.each(data["jobs"], "jobs", self._job)):
                tick(index)
        else:
            self._text(chain(first, text), tick)
        text.detach()
        if not self._met:
            self._cluster("")

    def _cluster(self, said: str) -> _Cluster:
        if found := self._met.get(said):
            return found
        own = [name for name, one in self._slurm.items() if said.lower() in (name.lower(), cluster_name(one))]
        if self._met and (self._given or not own):
            met = listed(map(quoted, [*self._met, said]))
            raise Fault(f"these jobs ran on {met}; give sacct one with `--clusters`, or name each as the spec does")
        possible = [self._given] if self._given else own or list(self._slurm) * (not said)
        if len(possible) != 1 or possible[0] not in self._slurm:
            name, how = self._given or said, "name it as in `--sacct CLUSTER=FILE`"
            if name:
                raise Fault(f"the spec has no Slurm cluster {quoted(name)}; {suggest(name, self._slurm, how)}")
            choice = f"is {listed(map(quoted, self._slurm), 'or')}; {how}" if self._slurm else "is not in the spec"
            raise Fault(f"the Slurm cluster of these jobs {choice}")
        if (name := possible[0]) not in self._clusters:
            zone = self._zone or ZoneInfo(self._slurm[name].at.timezone)
            self._clusters[name] = _Cluster(self._ledger, self._slurm[name], zone)
            self._ledger.clusters.add(name)
        return self._met.setdefault(said, self._clusters[name])

    def _text(self, lines: Iterable[str], tick: Callable[[int], None]) -> None:
        for number, row in rows(lines, _NEEDED, FORMAT):
            try:
                if id := sacct.job_id(row):
                    self._row(id, row)
            except (ValueError, OverflowError, Fault) as error:
                raise Fault(str(error), line=number) from None
            if not number % 4096:
                tick(number)

    def _row(self, id: str, row: dict[str, str]) -> None:
        cluster, nodes = self._cluster(row.get("cluster", "")), row.get("nodelist", "")
        state = row.get("state", "").upper()
        if nodes.lower() == "none assigned" or state == "PENDING":
            return
        readings, lasted = clock.readings(row, cluster.zone, strict=True), clock.lasted(row)
        start, end = readings[0]
        if start is None:
            return
        cluster.local = cluster.local or (
            not row["start"].isdecimal() and len(row["start"]) <= len("2031-03-01T00:00:00")
        )
        going = end is None or state in ("RUNNING", "SUSPENDED")
        spans = [self._span(low or 0, None if going else high, lasted) for low, high in readings]
        if len(spans) > 1 and len({self._effect(cluster, *span) for span in spans}) > 1:
            when = f"{row['start']} to {row['end']}"
            how = f"{'add `Elapsed`, or ' * (lasted is None)}{clock.EXACT}"
            raise ValueError(f"the clocks of {cluster.zone} went back, so {when} can be read in two ways; {how}")
        if end is not None and not going and lasted is not None:
            if lasted - (end - start) >= _HALF_AN_HOUR:
                how = f"name the zone that sacct ran in, or {clock.EXACT}"
                raise ValueError(f"`Elapsed` is longer than from its start to its end in {cluster.zone}; {how}")
            if abs(end - start - lasted) > _MINUTE:
                self._ledger.count("mismatched", *spans[0])
        shares = cluster.shares(nodes, row.get("partition", ""), row.get("alloctres") or row.get("reqtres", ""))
        self._add(cluster, id, _Run(cluster.owner(row["account"], row.get("comment", "")), shares, *spans[0]), going)

    def _job(self, job: Data) -> None:
        run = sacct.from_json(job)
        cluster = self._cluster(run.cluster)
        if run.started and run.state != "PENDING":
            lasted = job["time"].get("elapsed")
            span = self._span(run.started, run.ended, lasted and lasted + (job["time"].get("suspended") or 0))
            shares = cluster.shares(job["nodes"] or "", run.partition, run.held)
            self._add(cluster, run.ids[0], _Run(cluster.owner(run.identity, run.comment), shares, *span), not run.ended)

    def _span(self, start: float, end: float | None, lasted: float | None) -> tuple[int, int]:
        """A job that has not ended is known to have run until sacct was, if `Elapsed` tells when that was."""
        if end is None:
            return millis(start), self._ledger.period.end if lasted is None else millis(start + lasted)
        if end < start:
            raise ValueError("this job ends before it starts")
        return millis(start), millis(end)

    def _effect(self, cluster: _Cluster, start: int, end: int) -> tuple[tuple[int, int, float], ...]:
        """All that the bill takes from a job's times."""
        cheap = Tariff(cluster.cluster.at).off_peak_seconds
        pieces = self._ledger.period.pieces(start, end)
        return tuple((slot, high - low, cheap(low / 1000, high / 1000)) for slot, low, high in pieces)

    def _add(self, cluster: _Cluster, id: str, run: _Run, going: bool) -> None:
        """Each run of a requeued job has its own start."""
        ledger, key = self._ledger, f"{id}@{run.start // 1000}"
        if run.start >= ledger.period.end or (run.start == run.end and not going):
            return
        if key in cluster.ended or (self._known and self._known(cluster.name, id, run.start, run.end, going)):
            ledger.count("repeated", run.start, run.end)
        elif going:
            if key not in cluster.going or cluster.going[key].end < run.end:
                cluster.going[key] = run
        else:
            cluster.ended.add(key)
            ledger.ran(*run)

    def finish(self) -> None:
        ledger = self._ledger
        for name, cluster in sorted(self._clusters.items()):
            for run in (run for key, run in cluster.going.items() if key not in cluster.ended):
                ledger.ran(*run)
                ledger.going(run.start, run.end)
            if cluster.local:
                ledger.notes.append(f"The times that sacct gave for {name} were read as {cluster.zone}.")

    def yields(self, cluster: str, key: str, end: int) -> bool:
        """Whether another record of this job, which ends then, is to be billed: only if it knows more than sacct did.

        `key` is the id and the start, as the audit log names a direct job.
        """
        if (found := self._clusters.get(cluster)) is None:
            return True
        if key in found.ended or (key in found.going and found.going[key].end >= end):
            return False
        found.going.pop(key, None)
        return True
