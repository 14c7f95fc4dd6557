"""Gathers from the log who used data, and where it went, in one pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.proof import contents
from fabricgen.audit.specs import Specs

GOING = ("held", "queued", "running")
"""The phases, as the log names them, of a job that has not ended."""


@dataclass
class _Attempt:
    request: Data
    updates: list[Data]
    keys: list[str]
    released: str | None = None


@dataclass
class Sent:
    part: Data
    request: Data
    cluster: str
    handle: str


@dataclass
class History:
    every: bool = False
    """Whether to follow the jobs that use no data too, and to keep `submitted` and `sent`."""
    submitted: dict[str, Data] = field(default_factory=dict)
    sent: list[Sent] = field(default_factory=list)
    first: str | None = None
    last: str | None = None
    """The times of the log's first and last records."""
    specs: Specs = field(default_factory=Specs)
    moves: list[Data] = field(default_factory=list)
    purges: list[Data] = field(default_factory=list)
    refusals: list[Data] = field(default_factory=list)
    _requests: dict[str, Data] = field(default_factory=dict)
    _attempts: dict[str, list[_Attempt]] = field(default_factory=dict)
    _parts: dict[str, Data] = field(default_factory=dict)
    _heard: dict[int, str] = field(default_factory=dict)
    _direct: dict[str, dict[str, Data]] = field(default_factory=dict)

    def read(self, records: Iterable[Data]) -> "History":
        """A forged record is read before the signature that shows it up, so the fault of a later one goes first."""
        odd = None
        for record in records:
            try:
                self._add(record, record["kind"], record["job"], record["data"])
            except (LookupError, TypeError, ValueError, AttributeError):
                odd = odd or record["seq"]
        if odd:
            raise Fault(f"record {odd} is not as this release writes one")
        for job, attempts in self._attempts.items():
            self.moves += [move for attempt in attempts for move in self._exchanges(job, attempt)]
        return self

    def _add(self, record: Data, kind: str, job: str, data: Data) -> None:
        about = {"time": record["time"], "record": record["seq"], "job": job}
        self.first, self.last = self.first or record["time"], record["time"]
        if kind == "spec":
            self.specs.add(record)
        elif kind == "transfer":
            moved = {name: data[name] for name in ("sites", "countries", "links", "bytes")}
            self.moves.append(about | moved | {"what": "copy", "datasets": [data["dataset"]], "until": about["time"]})
        elif kind == "purged":
            self.purges.append(about | data)
        elif kind == "refused":
            said = {name: data[name] for name in ("person", "tenant", "reasons", "message")}
            self.refusals.append(about | said | {"datasets": data["request"].get("datasets", [])})
        elif kind == "ingested":
            self._ingested(about, data)
        elif kind == "submitted":
            if self.every:
                self.submitted[job] = data["request"]
            if self.every or {"datasets", "outputs", "workload"} & data["request"].keys():
                self._requests[job] = data["request"]
        elif job in self._requests:
            self._follow(about, kind, job, data)

    def _follow(self, about: Data, kind: str, job: str, data: Data) -> None:
        if kind == "placed":
            keys = [part["key"] for part in data["parts"]]
            self._attempts.setdefault(job, []).append(_Attempt(self._requests[job], data["updates"], keys))
        elif kind == "dispatched":
            manifest = contents(data["manifest"])
            self._parts[data["key"]] = self._part(about, manifest)
            if self.every:
                self.sent.append(Sent(self._parts[data["key"]], manifest["request"], data["cluster"], data["handle"]))
        elif kind == "released":
            self._attempts[job][-1].released = about["time"]
        elif kind == "observed" and (part := self._parts.get(data["key"])):
            part.update(state=data["phase"], nodes=data["nodes"])
            if data["phase"] == "running":
                part["started"] = part["started"] or about["time"]
            elif data["phase"] not in GOING:
                part["ended"] = about["time"]
                # It may have run between two looks, or on a cluster that then lost it.
                if data["nodes"] or data["phase"] in ("succeeded", "failed", "missing"):
                    part["started"] = part["started"] or self._attempts[job][-1].released
        elif kind == "receipt":
            for said in contents(data["signed"])["parts"]:
                if part := self._parts.get(said["key"]):
                    part.update({name: said[name] for name in ("started", "ended", "image_digest") if said[name]})
                    part["record"] = about["record"]
        elif kind == "ended":
            del self._requests[job]

    def _part(self, about: Data, manifest: Data) -> Data:
        request = manifest["request"]
        return {
            "job": about["job"],
            "record": about["record"],
            "source": "daemon",
            "name": request.get("name"),
            **{name: manifest[name] for name in ("person", "tenant", "site", "spec", "attempt")},
            "country": self.specs.written[manifest["spec"]]["sites"][manifest["site"]]["country"],
            "pools": [manifest["pool"]],
            **{name: request.get(name, []) for name in ("datasets", "outputs")},
            **dict.fromkeys(("started", "ended", "image_digest")),
            "nodes": [],
            "state": "held",
            "violations": [],
        }

    def _exchanges(self, job: str, attempt: _Attempt) -> Iterator[Data]:
        """What the parts of one job sent each other. Of a workload's gradients, only the two ends are known."""
        parts = [part for key in attempt.keys if (part := self._parts.get(key)) and part["started"]]
        if len(parts) < 2:
            return
        ends = [part["ended"] for part in parts]
        about = {"job": job, "record": parts[0]["record"], "bytes": None}
        about |= {"time": min(part["started"] for part in parts), "until": max(ends) if all(ends) else None}
        if federated := attempt.request.get("federated"):
            yield from (
                about | path | {"what": "updates", "datasets": [federated["updates"]]} for path in attempt.updates
            )
            return
        countries = {part["site"]: part["country"] for part in parts}
        for sites in combinations(countries, 2):
            path = {"sites": list(sites), "countries": [countries[site] for site in sites], "links": []}
            yield about | path | {"what": "gradients", "datasets": parts[0]["datasets"]}

    def _ingested(self, about: Data, data: Data) -> None:
        """A later record of a job adds to the earlier, and takes nothing back."""
        members = self._direct.setdefault(about["job"], {})
        use = {"job": about["job"], "record": about["record"], "source": "cluster", "outputs": []} | data
        if before := members.get(data["member"]):
            use["datasets"] = sorted({*before["datasets"], *use["datasets"]})
            use["violations"] = before["violations"] + [v for v in use["violations"] if v not in before["violations"]]
            use["ended"] = use["ended"] or before["ended"]
        members[data["member"]] = use
        self._heard[about["record"]] = about["time"]

    def heard(self, use: Data) -> str:
        """When a direct job was last ingested."""
        return self._heard[use["record"]]

    def uses(self) -> Iterator[Data]:
        yield from (part for part in self._parts.values() if part["started"])
        yield from self.direct()

    def direct(self) -> Iterator[Data]:
        for members in self._direct.values():
            pods = [use for member, use in members.items() if member]
            yield from pods
            if whole := members.get(""):
                told = all(
                    any(one in pod[name] for pod in pods) for name in ("datasets", "violations") for one in whole[name]
                )
                yield from [] if pods and told else [whole]
