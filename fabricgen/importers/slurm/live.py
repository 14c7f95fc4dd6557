"""Nodes and partitions as a running slurmctld shows them: `scontrol show`, and the JSON of `sinfo` and `scontrol`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fabricgen.diagnostics import Span, quoted
from fabricgen.importers.documents import Saved, at, documents, list_at, refusal, text_at, whole
from fabricgen.spec import hostlist
from fabricgen.spec.units import Invalid
from fabricgen.targets.slurm import gres
from fabricgen.targets.slurm.gres import Gres

_PAIR = re.compile(r"(?<!\S)([A-Z][A-Za-z_/:]*)=(\S*)")
_FREE_TEXT = re.compile(
    r"(?<!\S)(Reason|Comment|Extra)=(.*?)(?= (?:Comment|Extra|InstanceId|ReservationName)=|$)", re.M
)
_NOTHING = ("(null)", "N/A", "n/a", "None", "none")
_OUT = {"DOWN", "DRAIN", "DRAINED", "DRAINING", "FAIL", "FAILING", "ERROR", "FUTURE", "INVAL", "INVALID_REG"}
_OUT |= {"NOT_RESPONDING", "MAINT", "MAINTENANCE"}
_MARKS = {"*": "NOT_RESPONDING", "~": "POWERED_DOWN", "#": "POWERING_UP", "%": "POWERING_DOWN", "$": "MAINTENANCE"}
_MOST_LISTED = 500_000
_HOW = "save `scontrol show nodes`, `scontrol show nodes --json` or `sinfo --json` as it is"


@dataclass(frozen=True)
class Node:
    """None and the empty text mean that the output does not say."""

    name: str
    state: tuple[str, ...] = ()
    """The base state and its flags, in capitals: `("IDLE", "DRAIN")`."""
    reason: str = ""
    partitions: tuple[str, ...] = ()
    gres: tuple[Gres, ...] = ()
    features: tuple[str, ...] = ()
    cpus: int | None = None
    sockets: int | None = None
    """On all boards together."""
    cores: int | None = None
    threads: int | None = None
    memory: int | None = None
    """`RealMemory`, in MiB."""
    weight: int | None = None
    address: str = ""
    hostname: str = ""
    version: str = ""
    """slurmd's, such as `24.05`."""
    least: bool = False
    """Whether `sinfo` gave one row for unlike nodes, so that the figures are the least among them."""
    span: Span = field(default=Span("", 1, 1), compare=False)

    @property
    def usable(self) -> bool:
        """Whether Slurm would start a job on it."""
        return _OUT.isdisjoint(self.state)


@dataclass(frozen=True)
class Record:
    """One entry of `scontrol show`."""

    fields: Mapping[str, str]
    span: Span


def is_shown(saved: Saved) -> bool:
    """Whether this is `scontrol show nodes` or `partitions`, and not the `NodeName` lines of a slurm.conf."""
    marks = r"(?m)^[^#\n]*\b(CPUTot|CPUAlloc|TotalNodes)="
    return bool(re.search(r"(?m)^(Node|Partition)Name=", saved.text) and re.search(marks, saved.text))


def read(saved: Saved) -> list[Node]:
    """Each node once, whichever of the formats the text is in. Raises `Unreadable`."""
    if saved.is_json:
        lines = _name_lines(saved)
        return distinct(node for document in documents(saved) for node in _from_json(document, saved, lines))
    if is_shown(saved) or saved.text.strip() == "No nodes in the system":
        return distinct(map(_from_text, records(saved, "NodeName")))
    raise refusal(saved.span(), "this is not a list of Slurm's nodes", _HOW)


def distinct(nodes: Iterable[Node]) -> list[Node]:
    """`sinfo` lists a node once for each of its partitions."""
    merged: dict[str, Node] = {}
    for count, node in enumerate(nodes):
        if len(merged) > hostlist.MAX_HOSTS or count > _MOST_LISTED:
            message = f"this lists over {hostlist.MAX_HOSTS:,} nodes, or over {_MOST_LISTED:,} with repeats"
            raise refusal(node.span, message, _HOW)
        if before := merged.get(node.name):
            partitions = tuple(sorted({*before.partitions, *node.partitions}))
            node = replace(node if before.least and not node.least else before, partitions=partitions)
        merged[node.name] = node
    return list(merged.values())


def records(saved: Saved, opener: str) -> Iterator[Record]:
    """The entries that start with `opener=`, each on one line or on several."""
    starts = [*re.finditer(r"(?m)^(NodeName|PartitionName)=", saved.text)]
    line, seen = 1, 0
    for start, end in zip(starts, [*(one.start() for one in starts[1:]), len(saved.text)], strict=False):
        line, seen = line + saved.text.count("\n", seen, start.start()), start.start()
        if start[1] == opener:
            text = saved.text[seen:end]
            pairs = [*_PAIR.findall(_FREE_TEXT.sub("", text)), *_FREE_TEXT.findall(text)]
            fields = {key: "" if value in _NOTHING else value.strip() for key, value in reversed(pairs)}
            fields[opener] = pairs[0][1]
            yield Record(fields, Span(saved.name, line, 1, len(opener) + 1 + len(fields[opener])))


def _from_text(record: Record) -> Node:
    fields, name = record.fields, record.fields["NodeName"]
    if missing := [key for key in ("CPUTot", "State") if key not in fields]:
        raise refusal(record.span, f"the node {quoted(name)} has no `{missing[0]}`; is the file cut short?", _HOW)

    def number(key: str) -> int | None:
        if fields.get(key) and whole(fields[key]) is None:
            raise refusal(record.span, f"`{key}` of {quoted(name)} is not a whole number", _HOW)
        return whole(fields.get(key, ""))

    return Node(
        name,
        state=_states([fields["State"]]),
        reason=re.sub(r" \[[^\[\]]*@[^\[\]]*\]$", "", fields.get("Reason", "")),
        partitions=tuple(sorted(_names(fields.get("Partitions")))),
        gres=_gres(fields.get("Gres", ""), record.span),
        features=_names(fields.get("AvailableFeatures") or fields.get("Features")),
        cpus=number("CPUTot"),
        sockets=number("Sockets"),
        cores=number("CoresPerSocket"),
        threads=number("ThreadsPerCore"),
        memory=number("RealMemory"),
        weight=number("Weight"),
        address=fields.get("NodeAddr", ""),
        hostname=fields.get("NodeHostName", ""),
        version=_release(fields.get("Version", "")),
        span=record.span,
    )


def _release(version: str) -> str:
    return ".".join(version.split(".")[:2]) if re.match(r"[0-9]{2}\.[0-9]{2}", version) else ""


def _states(given: list[Any]) -> tuple[str, ...]:
    text = "+".join(one for one in given if isinstance(one, str)).upper()
    return tuple(dict.fromkeys([*re.findall("[A-Z_]+", text), *(_MARKS[mark] for mark in _MARKS if mark in text)]))


def _names(given: Any) -> tuple[str, ...]:
    """A list, or in older releases one text with commas."""
    names = given.split(",") if isinstance(given, str) else given if isinstance(given, list) else []
    return tuple(name for name in names if isinstance(name, str) and name and name not in _NOTHING)


def _gres(text: str, span: Span) -> tuple[Gres, ...]:
    try:
        return tuple(gres.parse("" if text in _NOTHING else text))
    except Invalid as error:
        raise refusal(span, error.message, _HOW) from None


def _number(data: Any, *path: str) -> int | None:
    """From 23.02 on, some numbers are `{"set": true, "number": 1}`."""
    value = at(data, *path)
    if isinstance(value, Mapping):
        return whole(text_at(value, "number")) if value.get("set", True) and not value.get("infinite") else None
    return whole(text_at(value))


def _from_json(document: Any, saved: Saved, lines: Mapping[str, int]) -> Iterator[Node]:
    for error in list_at(document, "errors"):
        said = text_at(error, "description") or text_at(error, "error") or text_at(error)
        raise refusal(saved.span(), f"Slurm reported an error in place of its nodes: {quoted(said)}", _HOW)
    if isinstance(at(document, "sinfo"), list):
        for row in document["sinfo"]:
            yield from _from_row(row, saved.span())
    elif isinstance(at(document, "nodes"), list):
        for entry in document["nodes"]:
            if not (name := text_at(entry, "name")):
                raise refusal(saved.span(), "a node has no `name`", _HOW)
            yield _from_entry(entry, name, Span(saved.name, lines.get(name, 1), 1))
    else:
        raise refusal(saved.span(), "this JSON has neither `nodes` nor `sinfo`", _HOW)


def _name_lines(saved: Saved) -> dict[str, int]:
    matches = (re.match(r'\s*"name"\s*:\s*"([^"]*)"', line) for line in saved.text.split("\n"))
    return {match[1]: number for number, match in enumerate(matches, start=1) if match}


def _from_entry(entry: Any, name: str, span: Span) -> Node:
    """`scontrol show nodes --json`, slurmrestd, and `sinfo --json` before 23.02."""
    return Node(
        name,
        state=_states([text_at(entry, "state"), *list_at(entry, "state"), *list_at(entry, "state_flags")]),
        reason=text_at(entry, "reason"),
        partitions=tuple(sorted(_names(at(entry, "partitions")))),
        gres=_gres(text_at(entry, "gres"), span),
        features=_names(at(entry, "features")),
        cpus=_number(entry, "cpus"),
        sockets=_number(entry, "sockets"),
        cores=_number(entry, "cores"),
        threads=_number(entry, "threads"),
        memory=_number(entry, "real_memory"),
        weight=_number(entry, "weight"),
        address=text_at(entry, "address"),
        hostname=text_at(entry, "hostname"),
        version=_release(text_at(entry, "version") or text_at(entry, "slurmd_version")),
        span=span,
    )


def _from_row(row: Any, span: Span) -> Iterator[Node]:
    """`sinfo --json` from 23.02 on: a row for like nodes of one partition."""
    figures = ("cpus", "sockets", "cores", "threads", "memory", "weight")
    least = {key: _number(row, key, "minimum") for key in figures}
    like = Node(
        "",
        state=_states([text_at(row, "node", "state"), *list_at(row, "node", "state")]),
        reason=text_at(row, "reason", "description") or text_at(row, "reason"),
        partitions=_names(text_at(row, "partition", "name")),
        gres=_gres(text_at(row, "gres", "total"), span),
        features=_names(at(row, "features", "total")),
        cpus=least["cpus"],
        sockets=least["sockets"],
        cores=least["cores"],
        threads=least["threads"],
        memory=least["memory"],
        weight=least["weight"],
        least=any(_number(row, key, "maximum") not in (None, least[key]) for key in figures[:-1]),
        span=span,
    )
    try:
        listed = at(row, "nodes", "nodes")
        names = ",".join(_names(listed)) if isinstance(listed, list) else text_at(listed)
        yield from (replace(like, name=name) for name in (hostlist.as_written(names) if names else ()))
    except Invalid as error:
        raise refusal(span, error.message, _HOW) from None
