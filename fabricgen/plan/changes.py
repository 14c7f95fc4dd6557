"""Each edit with its impact: that of its key, raised by what it leads to elsewhere."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from fabricgen.diagnostics import SpecPath, quoted
from fabricgen.plan.access import Access, Purge
from fabricgen.plan.causes import Edited
from fabricgen.plan.edits import Edit
from fabricgen.plan.impacts import JUDGES
from fabricgen.plan.rulings import IMPACTS, UNKNOWN, Case, Ruling, judged
from fabricgen.plan.side import Side
from fabricgen.targets.copies import Copy

_Raised = Iterator[tuple[Iterable[Edit], Ruling]]


@dataclass(frozen=True)
class Change:
    edit: Edit
    ruling: Ruling


def changes(
    edits: Sequence[Edit], sides: tuple[Side, Side, Side], closed: Sequence[Access], purges: Sequence[Purge]
) -> list[Change]:
    """The gravest first. `sides` are as in `Case`."""
    original, _, new = sides
    rulings = {id(edit): judged(JUDGES.get(edit.field, UNKNOWN), Case(edit, *sides)) for edit in edits}
    for causes, ruling in (*_buckets(original, new, edits), *_purged(purges), *_closed(closed)):
        for edit in causes:
            if IMPACTS.index(ruling.impact) > IMPACTS.index(rulings[id(edit)].impact):
                rulings[id(edit)] = ruling
    found = [Change(edit, rulings[id(edit)]) for edit in edits]
    return sorted(found, key=lambda one: (-IMPACTS.index(one.ruling.impact), one.edit.path))


def _bucket(copy: Copy) -> tuple[str, str] | None:
    return (copy.site.name, copy.address.bucket) if copy.built and copy.address else None


def _buckets(old: Side, new: Side, edits: Sequence[Edit]) -> _Raised:
    kept, edited = set(map(_bucket, new.buckets)), Edited(edits)
    renamed = {edit.before: edit for edit in edits if edit.action == "renamed" and edit.path[0] == "datasets"}
    for copy in old.buckets:
        name, site = copy.dataset.name, copy.site.name
        if (bucket := _bucket(copy)) and bucket not in kept:
            rename = renamed.get(name)
            home = rename.path if rename else ("datasets", name)
            paths: list[SpecPath] = [(*home, "at", site), (*home, "managed")]
            for workload in old.fabric.workloads.values():
                if name in workload.datasets and site in workload.to and site not in copy.dataset.at:
                    paths += [(*workload.path, key) for key in ("kind", "datasets", "to")]
            why = f"the bucket {quoted(bucket[1])} at {quoted(site)} is deleted"
            if rename and not copy.dataset.at.get(site):
                yield [rename], Ruling("destructive", f"{why}; give its URL under `at` to keep it")
            yield edited.among(paths), Ruling("destructive", why)


def _purged(purges: Sequence[Purge]) -> _Raised:
    for one in purges:
        if one.listed:
            why = f"the copy of {quoted(one.dataset)} at {quoted(one.site)} must be purged"
            yield one.causes, Ruling("destructive", why)


def _closed(closed: Sequence[Access]) -> _Raised:
    for one in closed:
        if one.kind in ("dataset", "reader", "pool"):
            yield one.causes, Ruling("disruptive", "jobs that rely on the access that it closes are refused")
