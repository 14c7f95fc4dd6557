"""Turns what other systems recorded into a trace: sacct's output, and the pods of Alibaba's 2023 GPU trace."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.ingest import clock, comment, files, sacct
from fabricgen.audit.ingest.rows import rows
from fabricgen.diagnostics import Span, listed, plural, quoted
from fabricgen.model.fabric import Fabric
from fabricgen.simulation.alibaba import POD_COLUMNS, read_pods
from fabricgen.simulation.demand import stand_in_tags
from fabricgen.simulation.trace import BAD_TRACE, Arrival, BadTrace, Counting, Trace, lines_of, read_jobs
from fabricgen.spec.models.base import frozen
from fabricgen.spec.table import has_columns
from fabricgen.spec.tree import Unreadable
from fabricgen.targets.slurm.accounts import Member

FORMAT = "JobIDRaw,Cluster,Account,ReqTRES,Submit,Start,End,Elapsed,Timelimit,State,Comment"

_NEEDED = ("JobIDRaw JobID", "Account", "ReqTRES AllocTRES", "Submit", "Start", "End")
_SACCT_JSON = re.compile(r'\s*\{\s*"(meta|jobs|errors|warnings)"\s*:')
_TYPE = re.compile(r"gres/gpu:([^=,]+)")
_HEAD = 20


def read_trace(
    path: Path, fabric: Fabric, start: float, fixed: bool, zone: tzinfo, seed: int, progress: Counting
) -> Trace:
    """Of whichever kind the file is. Raises `BadTrace`."""
    lines = lines_of(path, progress)
    head = "".join(first := list(islice(lines, _HEAD)))
    every, file = chain(first, lines), str(path)
    try:
        if _SACCT_JSON.match(head):
            trace = _Sacct(fabric).from_json(files.document("".join(every)))
        elif head.lstrip()[:1] in ("{", "[", ""):
            trace = read_jobs(every, file, start, fixed)
        elif has_columns(head, POD_COLUMNS):
            trace = _from_pods(path, fabric, start, seed)
        elif re.search("jobid", head, re.IGNORECASE):
            trace = _Sacct(fabric).from_text(every, zone)
        else:
            raise Fault("this is neither JSON Lines, nor what `sacct --parsable2` prints, nor Alibaba's pod list")
    except Unreadable as error:
        raise BadTrace(error.diagnostic) from None
    except Fault as fault:
        message, _, help = fault.message.partition("; ")
        help = help or "give one JSON object a line, or what sacct printed, with its header"
        raise BadTrace(BAD_TRACE.at((), message, help, span=Span(file, fault.line or 1, 1))) from None
    if not trace.arrivals:
        help = " ".join(trace.notes) or "write each job as one JSON object, with `submit`"
        raise BadTrace(BAD_TRACE.at((), "the trace holds no job to replay", help, span=Span(file, 1, 1)))
    return trace


def _notes(left_out: Counter[str]) -> list[str]:
    told = [f"{plural(count, 'job')} {why}" for why, count in left_out.items()]
    return [f"Left out: {listed(told)}."] if told else []


class _Sacct:
    """A job may go to any pool that policy allows, not only to the partition that it ran in."""

    def __init__(self, fabric: Fabric) -> None:
        self._fabric, self._tags = fabric, stand_in_tags(fabric)
        self._classes = {name.lower(): name for name in fabric.gpu_classes}
        self._owners: dict[str, dict[str, str]] = {}
        for tenant in fabric.tenants.values():
            member = Member(tenant, (), True)
            self._owners |= {
                one.account: {"tenant": tenant.name, "project": str(one.path[-1])} for one in member.projects
            }
            self._owners |= {name.lower(): {"tenant": tenant.name} for name in (member.account, *tenant.accounts)}
        self._arrivals: dict[tuple[str, str, float], Arrival] = {}
        self._left_out: Counter[str] = Counter()
        self._untagged = 0

    def from_text(self, lines: Iterator[str], zone: tzinfo) -> Trace:
        for number, row in rows(lines, _NEEDED, FORMAT):
            try:
                if id := sacct.job_id(row):
                    start, end = clock.readings(row, zone)[0]
                    submit = clock.readings({"start": row["submit"], "end": ""}, zone)[0][0]
                    raw = row.get("timelimitraw", "")
                    limit = int(raw) * 60 if raw.isdecimal() else clock.duration(row.get("timelimit", ""))
                    start = None if row.get("nodelist") == "None assigned" else start
                    self._add(id, row, row.get("reqtres") or row.get("alloctres", ""), submit, start, end, limit)
            except (ValueError, OverflowError) as error:
                raise Fault(str(error), line=number) from None
        return self._trace()

    def from_json(self, data: Data) -> Trace:
        def add(job: Data) -> None:
            run, submit = sacct.from_json(job), job["time"]["submission"]
            row = {"cluster": run.cluster, "account": run.identity, "state": run.state, "comment": run.comment}
            submit = float(submit["number"] if isinstance(submit, dict) else submit)
            self._add(run.ids[0], row, run.held, submit, run.started, run.ended, run.limit)

        for _ in files.each(data.get("jobs"), "jobs", add):
            pass
        return self._trace()

    def _add(self, id: str, row: dict[str, str], tres: str, *times: float | None) -> None:
        (submit, start, end, limit), held, state = times, sacct.counts(tres), row.get("state", "").upper()
        if not submit or not 0 < submit < 1e11:
            raise ValueError("this job has no time of submission")
        if start and end and end < start:
            raise ValueError("this job ends before it starts")
        gpus = held.get("gpu") or held.get("shard") or int(bool(held.get("mps")))
        if state.startswith("REQUEUED"):
            self._left_out["that ran again later"] += 1
        elif not start or not end or start == end or state in ("RUNNING", "SUSPENDED"):
            self._left_out["that never ran or had not ended"] += 1
        elif not gpus:
            self._left_out["without GPUs"] += 1
        else:
            account = row["account"].lower()
            given: dict[str, Any] = {"name": id, "gpus": gpus, "duration": float(max(limit or 0, end - start))}
            given |= self._owners.get(account) or {"tenant": account}
            given["gpu"] = tuple(
                sorted({self._classes[one] for one in _TYPE.findall(tres.lower()) if one in self._classes})
            )
            self._arrivals[row.get("cluster", ""), id, start] = Arrival(
                submit, end - start, given | self._said(row.get("comment", ""))
            )

    def _said(self, text: str) -> dict[str, Any]:
        datasets, said = comment.read(text, self._fabric.datasets)
        strict = any(one.lower() not in ("", "relaxed") for one in said.pop("latency", ()))
        preemptible = {one.lower() for one in said.pop("preemptible", ())} == {"true"}
        tags = {key: value for key, values in said.items() if key != "datasets" for value in values[::-1] if value}
        self._untagged += not tags.keys() >= self._tags.keys()
        return {
            "datasets": tuple(sorted(datasets)),
            "latency": "strict" if strict else "relaxed",
            "preemptible": preemptible,
            "tags": frozen({**self._tags, **tags}) if tags else self._tags,
        }

    def _trace(self) -> Trace:
        tagged = [f"{plural(self._untagged, 'job')} got stand-ins for required tags."] * bool(self._untagged)
        return Trace(list(self._arrivals.values()), _notes(self._left_out) + tagged)


def _from_pods(path: Path, fabric: Fabric, start: float, seed: int) -> Trace:
    rng, tags, left_out, arrivals = random.Random(seed), stand_in_tags(fabric), Counter[str](), []
    classes = {(name or "").lower(): gpu.name for gpu in fabric.gpu_classes.values() for name in (gpu.model, gpu.name)}
    names, weights = list(fabric.tenants), [tenant.weight for tenant in fabric.tenants.values()]
    pods, foreign = read_pods(path), set[str]()
    for pod, tenant in zip(pods, rng.choices(names or [""], weights or None, k=len(pods)), strict=True):
        if not pod.gpus:
            left_out["without GPUs"] += 1
        elif pod.created is None or pod.scheduled is None or pod.deleted is None or pod.deleted <= pod.scheduled:
            left_out["that never ran or had not ended"] += 1
        elif max(pod.created, pod.deleted) > 10**9:
            raise Fault(f"the times of {quoted(pod.name)} are out of range; give seconds from the start of the trace")
        else:
            foreign.update(one for one in pod.models if one.lower() not in classes)
            gpu = tuple(sorted({classes[one.lower()] for one in pod.models if one.lower() in classes}))
            given = {"name": pod.name, "tenant": tenant, "gpus": pod.gpus, "gpu": gpu, "tags": tags}
            given |= {"duration": float(pod.deleted - pod.scheduled), "preemptible": pod.qos == "BE"}
            arrivals.append(Arrival(start + pod.created, None, given))
    notes = ["Pods are dealt to the tenants by weight, and one that shares a GPU takes a whole GPU, slice or replica."]
    notes += [f"No class is named {listed(sorted(foreign), 'or')}, so those wishes are dropped."] * bool(foreign)
    return Trace(arrivals, _notes(left_out) + notes * bool(arrivals))
