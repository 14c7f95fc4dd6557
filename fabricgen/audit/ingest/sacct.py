"""Reads what `sacct` prints: `--parsable2` text with its header, or `--json` of Slurm 21.08 and later."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.ingest import clock
from fabricgen.audit.ingest.rows import rows
from fabricgen.audit.ingest.runs import Run
from fabricgen.diagnostics import quoted
from fabricgen.spec import hostlist
from fabricgen.spec.units import Invalid

FORMAT = "JobIDRaw,User,Account,Partition,NodeList,ReqTRES,Start,End,Timelimit,State,JobName,Comment"

_NEEDED = ("JobIDRaw JobID", "JobName", "Account", "Partition", "ReqTRES AllocTRES", "Start", "End", "Comment")
_DEVICE = re.compile(r"(^|,)gres/(gpu|shard|mps)(:[^=,]*)?=0*[1-9]")
_ID = re.compile(r"[0-9][0-9_+%,:\[\]-]*(\.([0-9+]+|[A-Za-z]+))?")
_COUNTED = ("cpu", "node", "gpu", "shard", "mps")
_SCALED = re.compile(r"[0-9]+(\.[0-9]+)?k")
_NO_VAL = 0xFFFFFFFE
_GOING = ("RUNNING", "SUSPENDED", "COMPLETING")


@dataclass(frozen=True, kw_only=True)
class SlurmRun(Run):
    cluster: str
    partition: str
    gpus: bool
    limit: float | None
    comment: str
    held: str = field(default="", compare=False)
    """Its TRES: as allocated, or else as requested."""


def _run(id: object, name: str, account: str, nodes: str, tres: str, **more: Any) -> SlurmRun:
    """A job that is cancelled as it waits is given a start, but no nodes. Ids come round again; starts do not."""
    started, ended = more.pop("started"), more.pop("ended")
    started = None if nodes == "None assigned" else started
    try:
        hosts = hostlist.expand(nodes) if started and nodes else ()
    except Invalid:
        raise ValueError(f"{quoted(nodes)} is not a list of hosts") from None
    return SlurmRun(
        group=f"{id}@{int(started or 0)}",
        name=name,
        ids=(str(id),),
        claims=(name,),
        identity=account.lower(),
        nodes=hosts,
        gpus=bool(_DEVICE.search(tres)),
        started=started,
        ended=None if more["state"] in _GOING else ended,
        **more,
    )


def _limit(row: dict[str, str]) -> float | None:
    if row.get("timelimitraw", "").isdecimal():
        return int(row["timelimitraw"]) * 60 or None
    return clock.duration(row.get("timelimit", "")) or None


def job_id(row: dict[str, str]) -> str | None:
    """None for a step, which runs within its job's allocation."""
    id = row.get("jobidraw") or row.get("jobid", "")
    if not id.isdecimal() and not _ID.fullmatch(id):
        raise ValueError(f"{quoted(id)} is not a job's id")
    return None if "." in id else id


def counts(tres: str) -> dict[str, int]:
    """Of `cpu`, `node`, `gpu`, `shard` and `mps`. A typed count repeats a part of the untyped one, if that is there."""
    whole: dict[str, int] = {}
    typed: dict[str, int] = {}
    for item in filter(None, tres.lower().replace(" ", "").split(",")):
        name, sign, count = item.partition("=")
        kind, colon, _ = name.removeprefix("gres/").partition(":")
        if not sign or (kind in _COUNTED and not count.isdecimal() and not _SCALED.fullmatch(count)):
            raise ValueError(f"{quoted(tres)} is not a list of TRES, such as `cpu=8,gres/gpu=1`")
        if kind in _COUNTED:
            into = typed if colon else whole
            into[kind] = into.get(kind, 0) + (int(count) if count.isdecimal() else round(float(count[:-1]) * 1024))
    return typed | whole


def from_text(text: str, zone: tzinfo) -> Iterator[SlurmRun]:
    """Of two readings of a local time that `Elapsed` does not tell apart, it takes the earlier."""
    for number, row in rows(io.StringIO(text, newline="\n"), _NEEDED, FORMAT):
        try:
            if (id := job_id(row)) is None:
                continue
            started, ended = clock.readings(row, zone)[0]
            yield _run(
                id,
                row["jobname"],
                row["account"],
                row.get("nodelist", ""),
                row.get("reqtres") or row.get("alloctres", ""),
                person=row.get("user"),
                cluster=row.get("cluster", ""),
                partition=row["partition"],
                started=started,
                ended=ended,
                limit=_limit(row),
                state=row.get("state", "").partition(" ")[0],
                comment=row["comment"],
                held=row.get("alloctres") or row.get("reqtres", ""),
            )
        except (ValueError, OverflowError) as error:
            raise Fault(str(error), line=number) from None


def _number(value: Any) -> int | None:
    """Later releases wrap a number in an object that says whether it is set."""
    if isinstance(value, dict):
        value = value["number"] if value.get("set") and not value.get("infinite") else None
    return int(value) if value and 0 < value < _NO_VAL else None


def _tres(entries: list[Data]) -> str:
    return ",".join(f"{'/'.join(filter(None, (one['type'], one['name'])))}={one['count']}" for one in entries)


def from_json(job: Data) -> SlurmRun:
    times, state = job["time"], job["state"]["current"]
    asked, held = (_tres(job["tres"].get(name) or []) for name in ("requested", "allocated"))
    return _run(
        int(job["job_id"]),
        str(job["name"]),
        job["account"] or "",
        job["nodes"] or "",
        asked or held,
        held=held or asked,
        person=str(job.get("user") or "") or None,
        cluster=str(job.get("cluster", "")),
        partition=str(job["partition"]),
        started=_number(times["start"]),
        ended=_number(times["end"]),
        limit=(_number(times.get("limit")) or 0) * 60 or None,
        state=str(state[0] if isinstance(state, list) else state),
        comment=str(job["comment"]["job"] or ""),
    )
