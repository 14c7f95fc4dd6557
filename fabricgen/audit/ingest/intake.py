"""Decides what a cluster's records add to the log, and adds it."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from fabricgen.audit import log
from fabricgen.audit.chain import seconds
from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.ingest import files, kubectl, sacct
from fabricgen.audit.ingest.doors import PodDoor, SlurmDoor
from fabricgen.audit.ingest.runs import Run, keys_in
from fabricgen.audit.proof import contents
from fabricgen.audit.specs import Specs
from fabricgen.audit.store import Store
from fabricgen.audit.uses import GOING
from fabricgen.database import Transaction
from fabricgen.diagnostics import CannotRun, listed, quoted, suggest
from fabricgen.policy.advice import sentences
from fabricgen.spec.source import encoding_of

_BATCH = 200
_SKEW = 300.0
"""Seconds by which a cluster's clock may be ahead of the daemon's."""
_IMPOSTOR = "it has the name of a job of the daemon's, and is not that job as it was sent"


def read(content: bytes, zone: tzinfo) -> list[Run]:
    text = content.decode(encoding_of(content), "replace")
    if not text.lstrip().startswith("{"):
        return list(sacct.from_text(text, zone))
    data = files.document(text)
    if "jobs" in data:
        return list(files.each(data["jobs"], "jobs", sacct.from_json))
    return list(files.each(data.get("items", [data] if "kind" in data else None), "items", kubectl.from_json))


def facts(data: Data) -> set[tuple[str, ...]]:
    """What of an `ingested` record an auditor must not lose."""
    broken = (("violation", one["reason"], one["subject"]) for one in data["violations"])
    return {*(("dataset", name) for name in data["datasets"]), *broken}


def _history(tx: Transaction, job: str) -> list[Data]:
    return [json.loads(line) for (line,) in tx.rows("SELECT line FROM audit WHERE job = ? ORDER BY seq", job)]


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    """`added`, `updated`, `known`, `daemon`, `not_started` and `exempt`; and `assumed`, which is among the others."""
    flagged: list[Data] = field(default_factory=list)


class Intake:
    def __init__(self, store: Store, cluster: str) -> None:
        self._store, self._cluster = store, cluster
        self._doors: dict[str, PodDoor | SlurmDoor] = {}
        with store.database.read() as tx:
            rows = tx.rows("SELECT line FROM audit WHERE kind = 'spec' ORDER BY seq")
        self._specs = Specs(json.loads(line) for (line,) in rows)
        if not rows:
            raise CannotRun("the log has no spec to judge by; run `fabricgen serve` on this state once")
        known = {name for spec in self._specs.written.values() for name in spec.get("clusters", ())}
        if cluster not in known:
            raise Fault(f"no spec in the log has a cluster {quoted(cluster)}; {suggest(cluster, known)}")

    def _spec(self, run: Run) -> tuple[str, bool]:
        """The one in force as the job started; if that lacks its cluster, the next that has it, or else the last."""
        specs, slurm = self._specs, isinstance(run, sacct.SlurmRun)
        then = specs.index(run.started or 0)
        for index in (*range(max(then, 0), len(specs.hashes)), *range(then - 1, -1, -1)):
            cluster = specs.written[specs.hashes[index]].get("clusters", {}).get(self._cluster)
            if cluster and (cluster["scheduler"] == "slurm") == slurm:
                return specs.hashes[index], index != then
        raise Fault(f"{quoted(self._cluster)} does not run {'Slurm' if slurm else 'Kubernetes'}, as these jobs did")

    def _judge(self, run: Run) -> Data:
        digest, assumed = self._spec(run)
        compiled = self._specs.compiled(digest)
        if digest not in self._doors:
            self._doors[digest] = (SlurmDoor if isinstance(run, sacct.SlurmRun) else PodDoor)(compiled, self._cluster)
        try:
            found = self._doors[digest].judge(run)
            held = sacct.counts(run.held) if isinstance(run, sacct.SlurmRun) else kubectl.counts(run)
        except files.MALFORMED:
            raise Fault(f"{quoted(run.name)} is not as its cluster writes it") from None
        cluster = compiled.fabric.clusters[self._cluster]
        violations = [
            {"reason": reason, "subject": subject, "detail": words["wrong"]}
            for words in sentences(cluster.on_kubernetes)
            for reason, subject in sorted(found.faults)
            if reason == words["reason"] and not found.exempt
        ]
        return {
            "cluster": cluster.name,
            "site": cluster.site,
            "country": cluster.at.country,
            "pools": [f"{cluster.name}/{name}" for name in found.pools],
            **{name: getattr(run, name) for name in ("name", "member", "person", "identity", "nodes", "state")},
            **{name: getattr(found, name) for name in ("tenant", "datasets", "tags", "exempt")},
            "started": log.timestamp(run.started or 0),
            "ended": run.ended and log.timestamp(run.ended),
            "held": held,
            "spec": digest,
            "spec_assumed": assumed,
            "violations": violations,
        }

    def _sent(self, tx: Transaction, run: Run, data: Data) -> Iterator[bool]:
        """For each job of the daemon's that this is named after, whether it is that job.

        Anyone can copy a name or a manifest, and on Kubernetes an owner too. So it must also have the id that the
        cluster gave the daemon, and do nothing that the manifest does not say.
        """
        for key, job in keys_in(run.claims):
            history = [one for one in _history(tx, job) if one["data"].get("key") == key]
            ends = [seconds(one["time"]) for one in history if one["data"].get("phase", "held") not in GOING]
            for sent in (one["data"] for one in history if one["kind"] == "dispatched"):
                manifest = contents(sent["manifest"])
                yield (
                    sent["cluster"] == self._cluster
                    and not set(re.split(r"[/:@ ]", sent["handle"])).isdisjoint(run.ids)
                    and manifest["tenant"] == data["tenant"]
                    and manifest["pool"] in data["pools"]
                    and set(data["datasets"]) <= set(manifest["request"].get("datasets", ()))
                    and all((run.started or 0) <= end + _SKEW for end in ends)
                )

    def _standing(self, tx: Transaction, run: Run, data: Data, earlier: list[Data]) -> str:
        if any(claims := list(self._sent(tx, run, data))):
            return "daemon"
        if claims:
            data["violations"].append({"reason": "impersonation", "subject": "", "detail": _IMPOSTOR})
        if data["exempt"] and not facts(data):
            return "exempt"
        # A Job is known by its pods too.
        same = [one for one in earlier if run.member in ("", one["member"])]
        if not same:
            return "added"
        ends = data["ended"] and not any(one["ended"] for one in same)
        return "updated" if ends or facts(data).difference(*map(facts, same)) else "known"

    def add(self, runs: Sequence[Run], now: float, write: bool) -> Outcome:
        """All are judged before any is added. Short transactions leave the daemon its turn."""
        if len(names := {run.cluster for run in runs if isinstance(run, sacct.SlurmRun) and run.cluster}) > 1:
            raise Fault(f"these jobs ran on {listed(map(quoted, sorted(names)))}; give sacct one with `--clusters`")
        started = sorted((run for run in runs if run.started), key=lambda run: (not run.member, run.started))
        judged = [(run, self._judge(run)) for run in started]
        outcome, database = Outcome(Counter(not_started=len(runs) - len(started))), self._store.database
        unwritten: dict[str, list[Data]] = {}
        flagged: dict[str, set[tuple[str, ...]]] = {}
        for first in range(0, len(judged), _BATCH):
            with database.write() if write else database.read() as tx:
                known: dict[str, list[Data]] = {} if write else unwritten
                for run, data in judged[first : first + _BATCH]:
                    if (job := f"{self._cluster}/{run.group}") not in known:
                        known[job] = [one["data"] for one in _history(tx, job)]
                    standing = self._standing(tx, run, data, known[job])
                    outcome.counts[standing] += 1
                    if standing in ("added", "updated"):
                        known[job].append(data)
                        outcome.counts["assumed"] += data["spec_assumed"]
                        if write:
                            log.append(tx, now, "ingested", data, job)
                    if standing != "daemon" and data["violations"] and not facts(data) <= flagged.get(job, set()):
                        flagged.setdefault(job, set()).update(facts(data))
                        outcome.flagged.append({"job": job} | data)
        if write and outcome.counts["added"] + outcome.counts["updated"]:
            with database.write() as tx:
                log.checkpoint(tx, now, self._store.signer)
        return outcome
