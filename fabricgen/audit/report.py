"""All that the log says of one dataset and of those derived from it, as data."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import pairwise

from fabricgen.audit.chain import seconds
from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.log import timestamp
from fabricgen.audit.specs import Specs
from fabricgen.audit.uses import History
from fabricgen.diagnostics import quoted, suggest
from fabricgen.policy.table import close_of

_DECLARED = ("classification", "at", "zones", "pinned", "tenants", "derived_from", "transform", "approval")


def _reach(start: Iterable[str], edges: Iterable[tuple[str, str]]) -> set[str]:
    after: dict[str, set[str]] = {}
    for one, other in edges:
        after.setdefault(one, set()).add(other)
    found = list(seen := set(start))
    for name in found:
        found += (new := after.get(name, set()) - seen)
        seen |= new
    return seen


def _versions(specs: Specs, name: str) -> Iterator[Data]:
    """Each way that the specs have declared a dataset, with the time for which that was in force."""
    said: list[Data | None] = []
    for digest in specs.hashes:
        spec = specs.written[digest]
        one = spec.get("datasets", {}).get(name)
        countries = {site: spec["sites"][site]["country"] for site in (one or {}).get("at", ())}
        said.append(one and {key: one.get(key) for key in _DECLARED} | {"countries": countries})
    changes = [index for index, one in enumerate(said) if not index or one != said[index - 1]]
    for first, following in zip(changes, [*changes[1:], None], strict=True):
        if one := said[first]:
            span = {"since": timestamp(specs.times[first]), "until": following and timestamp(specs.times[following])}
            yield {"dataset": name, **span, "spec": specs.hashes[first], **one}


def _overruns(specs: Specs, use: Data, now: float) -> list[Data]:
    """The daemon placed it to end in time. This finds one that went on, by its own spec or a later one."""
    start, end = seconds(use["started"]), seconds(use["ended"]) if use["ended"] else now
    found: dict[str, Data] = {}
    for index in range(max(specs.index(start), 0), specs.index(end) + 1):
        until = min([end, *specs.times[index + 1 : index + 2]])
        rules = specs.compiled(specs.hashes[index]).policy.datasets
        for name in use["datasets"]:
            if name in rules and use["site"] not in rules[name].era(until).allowed:
                detail = "it was still running when its data was no longer allowed there"
                found[name] = {"reason": "residency", "subject": name, "detail": detail}
    return list(found.values())


def _places(uses: list[Data], family: set[str]) -> list[Data]:
    groups: dict[tuple[str, ...], list[Data]] = {}
    for use in uses:
        for name in family.intersection([*use["datasets"], *use["outputs"]]):
            how = "read" if name in use["datasets"] else "written"
            groups.setdefault((use["country"], use["site"], name, how), []).append(use)
    return [
        dict(zip(("country", "site", "dataset", "how"), key, strict=True))
        | {
            "tenants": sorted({use["tenant"] or use["identity"] for use in some}),
            "jobs": len({use["job"] for use in some}),
            "direct": len({use["job"] for use in some if use["source"] == "cluster"}),
            "first": some[0]["started"],
            "last": max(use["ended"] for use in some) if all(use["ended"] for use in some) else None,
        }
        for key, some in sorted(groups.items())
    ]


def _unexplained(history: History, uses: list[Data], family: set[str]) -> list[Data]:
    """Where a job read a dataset, though no spec had put a copy there and no transfer had brought one."""
    arrived: dict[tuple[str, str], str] = {}
    for move in (move for move in history.moves if move["what"] == "copy"):
        for site in move["sites"]:
            arrived.setdefault((move["datasets"][0], site), move["time"])
    found = {
        (name, use["site"], use["country"])
        for use in uses
        for name in family.intersection(use["datasets"])
        if use["site"] not in history.specs.written[use["spec"]].get("datasets", {}).get(name, {}).get("at", ())
        and use["source"] == "cluster"
        and arrived.get((name, use["site"]), "9999") > use["started"]
    }
    return [dict(zip(("dataset", "site", "country"), one, strict=True)) for one in sorted(found)]


def report(history: History, dataset: str, start: float | None, end: float | None, now: float) -> Data:
    """`now` is when the log was read or sealed. Whatever overlaps the period is in it."""
    specs, uses = history.specs, sorted(history.uses(), key=lambda use: (use["started"], use["record"]))
    declared = [pair for spec in specs.written.values() for pair in spec.get("datasets", {}).items()]
    known = {name for name, _ in declared}.union(*(use["datasets"] + use["outputs"] for use in uses))
    if dataset not in known:
        raise Fault(f"the log knows no dataset {quoted(dataset)}; {suggest(dataset, known)}")
    renames = [(name, one["renamed_from"]) for name, one in declared if one.get("renamed_from")]
    renames += [(old, new) for new, old in renames]
    made = {(name, output) for use in uses for name in use["datasets"] for output in use["outputs"] if name != output}
    edges = made.union(((parent, name) for name, one in declared for parent in one.get("derived_from", ())), renames)
    own, family = _reach([dataset], renames), _reach([dataset], edges)
    ancestors = _reach([dataset], ((child, parent) for parent, child in edges)) - own

    def within(since: str, until: str | None) -> bool:
        return (end is None or seconds(since) <= end) and (start is None or not until or seconds(until) >= start)

    def versions(names: set[str]) -> list[Data]:
        """One that no spec had in the period is still shown, as it last or first was."""
        found = []
        for every in (list(_versions(specs, name)) for name in sorted(names)):
            before = [one for one in every if end is None or seconds(one["since"]) <= end]
            found += [one for one in every if within(one["since"], one["until"])] or before[-1:] or every[:1]
        return found

    uses = [use for use in uses if family.intersection(use["datasets"] + use["outputs"])]
    uses = [use for use in uses if within(use["started"], use["ended"])]
    uses = [use | {"violations": _overruns(specs, use, now)} if use["source"] == "daemon" else use for use in uses]
    moves = [
        move | {"borders": [[one, other] for one, other in pairwise(move["countries"]) if one != other]}
        for move in sorted(history.moves, key=lambda move: (move["time"], move["record"]))
        if family.intersection(move["datasets"]) and within(move["time"], move["until"])
    ]
    origin, derived = versions(own) + versions(ancestors), versions(family - own - ancestors)
    approvals = {
        (one["dataset"], str(one["approval"]), str(one["zones"])): {name: one[name] for name in ("dataset", "zones")}
        | {"ref": None}
        | one["approval"]
        | {"expired": close_of(date.fromisoformat(one["approval"]["expires"])) < min(now, end or now)}
        for one in origin + derived
        if one["approval"]
    }
    brief = ("job", "record", "name", "person", "tenant", "site", "country", "started", "datasets")
    return {
        "fabric": specs.written[specs.hashes[-1]].get("name"),
        "dataset": dataset,
        "from": None if start is None else timestamp(start),
        "to": None if end is None else timestamp(end),
        "family": sorted(family),
        "origin": origin,
        "derived": derived,
        "outputs": [
            {"dataset": output, "from": sorted(name for name, other in made if other == output)}
            for output in sorted({output for use in uses for output in use["outputs"]} - {name for name, _ in declared})
        ],
        "approvals": list(approvals.values()),
        "places": _places(uses, family),
        "uses": uses,
        "crossings": [move for move in moves if move["borders"]],
        "domestic": [move for move in moves if not move["borders"]],
        "unexplained": _unexplained(history, uses, family),
        "purges": [one for one in history.purges if one["dataset"] in family and within(one["time"], one["time"])],
        "violations": [
            {name: use[name] for name in brief} | {"spec_assumed": use.get("spec_assumed", False)} | one
            for use in uses
            for one in use["violations"]
        ],
        "refusals": [
            one for one in history.refusals if family.intersection(one["datasets"]) and within(one["time"], one["time"])
        ],
    }
