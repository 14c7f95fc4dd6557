"""Puts a plan together."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from fabricgen import compiler
from fabricgen.diagnostics import Diagnostic, Progress, silent
from fabricgen.model.resolve import resolve
from fabricgen.model.snapshot import as_written
from fabricgen.output import manifest
from fabricgen.output.aside import aside, workers
from fabricgen.plan import access, figures, files
from fabricgen.plan.bases import Base
from fabricgen.plan.causes import Edited
from fabricgen.plan.changes import Change, changes
from fabricgen.plan.edits import edits
from fabricgen.plan.renames import Renames
from fabricgen.plan.side import Side
from fabricgen.policy.table import compile_policy
from fabricgen.spec.models.root import Spec
from fabricgen.targets import opa
from fabricgen.targets.kubernetes.sizes import Oversized

_NETWORK = {"sites", "clusters", "links", "datasets", "workloads", "gpu_classes", "measured", "headroom"}


@dataclass(frozen=True)
class Plan:
    base: str
    first: bool
    base_errors: int
    """If the base has errors, it is compared as far as it could be read, and files and the network are left out."""
    new: Side
    changes: list[Change]
    opened: list[access.Access]
    closed: list[access.Access]
    purges: list[access.Purge]
    capacity: dict[str, tuple[figures.Size, figures.Size]]
    cost: figures.Cost
    rooms: dict[str, tuple[figures.Room | None, figures.Room | None]]
    new_weak_points: list[figures.WeakPoint]
    gone_weak_points: list[figures.WeakPoint]
    outputs: files.Outputs | None
    new_findings: list[Diagnostic]
    old_findings: list[Diagnostic]
    fixed_findings: list[Diagnostic]

    @property
    def differs(self) -> bool:
        return bool(self.changes or self.outputs)


def plan(
    base: Base, before: compiler.Report | None, after: compiler.Report, now: datetime, progress: Progress = silent
) -> Plan:
    """`after` is sound, and `before`, which is None in a first plan, has a draft."""
    assert after.sound
    new = Side(after.sound.fabric, after.sound.policy)
    original = old = Side(before.draft.fabric, before.draft.policy) if before and before.draft else _empty(new)
    progress("Comparing", 0, 0)
    renames = Renames(original.fabric, new.fabric)
    if found := list(renames.edits()):
        fabric = renames.applied(as_written(original.fabric))
        old = Side(fabric, compile_policy(fabric))
    found += edits(old.fabric, new.fabric)

    edited, moment = Edited(found), now.timestamp()
    opened, closed = access.only_in(new, old, edited, moment), access.only_in(old, new, edited, moment)
    purges = list(access.purges(old, new, edited, moment))
    sound = before is None or before.sound is not None
    network = sound and any(edit.path[0] in _NETWORK for edit in found)
    was, built = (before.diagnostics, before.sound) if before else ([], None)
    fresh, standing = _split(after.diagnostics, was)
    return Plan(
        base.label,
        before is None,
        0 if sound else sum(one.severity == "error" for one in was),
        new,
        changes(found, (original, old, new), closed, purges),
        opened,
        closed,
        purges,
        figures.capacity(old.fabric, new.fabric),
        figures.cost(old.fabric, new.fabric),
        figures.rooms(old, new) if network else {},
        *(figures.weak_points(old, new) if network else ([], [])),
        _outputs(base, built, after.compiled, progress) if sound and after.compiled else None,
        fresh,
        standing,
        _split(was, after.diagnostics)[0],
    )


def _empty(like: Side) -> Side:
    spec = Spec.model_construct(fabricgen=like.fabric.fabricgen, name=like.fabric.name, currency=like.fabric.currency)
    fabric, _ = resolve(spec)
    return Side(fabric, compile_policy(fabric))


def _split(some: Sequence[Diagnostic], others: Sequence[Diagnostic]) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Those that `others` lack, and the rest. A finding that has only moved is the same finding."""

    def identity(found: Diagnostic) -> tuple[object, ...]:
        places = (found.path, *(other.path for other in found.related))
        return found.code, found.message, frozenset(tuple(s for s in path if isinstance(s, str)) for path in places)

    known = set(map(identity, others))
    return [one for one in some if identity(one) not in known], [one for one in some if identity(one) in known]


def _outputs(
    base: Base, before: compiler.Compiled | None, after: compiler.Compiled, progress: Progress
) -> files.Outputs | None:
    def hashes(side: compiler.Compiled, part: compiler.Part) -> dict[str, str]:
        return manifest.hashes(compiler.spread(side, part, progress))

    if before and base.hashes is None:
        part = compiler.differing(before, after)
        large = bool(part.targets) and workers(len(after.fabric.clusters)) > 0
        with aside(lambda: manifest.hashes(compiler.build_part(before, part)), fork=large) as old_hashes:
            new, steps = hashes(after, part), compiler.steps(after)
            try:
                return files.outputs(old_hashes(), new, steps)
            except Oversized:
                # The base had no output, and the change that mends that must still be planned.
                return None
    # What is on disk may come from another release. Its bundle may also hold the user's own Rego, and a signature.
    on_disk, bundle = base.hashes or {}, hashes(before, compiler.Part([opa.TARGET], ())) if before else {}
    old = {path: digest for path, digest in on_disk.items() if not path.startswith("opa/")}
    old |= {path: digest for path, digest in bundle.items() if path in on_disk}
    return files.outputs(old, hashes(after, compiler.whole(after)), compiler.steps(after))
