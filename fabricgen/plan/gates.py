"""What stops a plan, and the approvals that let one named change through."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from fabricgen.diagnostics import CannotRun, SpecPath, dotted, listed, plural, quoted, suggest
from fabricgen.plan import budget
from fabricgen.plan.planner import Plan
from fabricgen.plan.rulings import IMPACTS
from fabricgen.plan.sentences import money, sentence

NAMES = ("destructive", "disruptive", "access-opened", "access-closed", "new-warning", "budget")


@dataclass(frozen=True)
class Gates:
    names: frozenset[str] = frozenset()
    most: Decimal | None = None
    """That the monthly cost may rise by."""

    @classmethod
    def parse(cls, texts: Sequence[str]) -> "Gates":
        names, limits = set(), []
        for word in filter(None, ("".join(part.split()) for text in texts for part in text.split(","))):
            if limit := re.fullmatch(r"cost>([0-9]{1,18}(?:\.[0-9]{1,9})?)", word):
                limits.append(Decimal(limit[1]))
            elif word in NAMES:
                names.add(word)
            elif word.startswith("cost"):
                raise CannotRun("--fail-on: write a limit in digits alone, and quote it for the shell: 'cost>5000'")
            else:
                raise CannotRun(f"--fail-on: {quoted(word)} is no gate; {suggest(word, [*NAMES, 'cost>N'])}")
        return cls(frozenset(names), min(limits, default=None))


@dataclass(frozen=True)
class Stop:
    """One named thing that trips gates."""

    name: str
    path: SpecPath
    gates: tuple[str, ...]
    reasons: tuple[str, ...]
    seal: str
    """A hash of the edit and of all that it leads to, so that an approval does not outlive a change to either."""
    approved: bool = False

    @property
    def token(self) -> str:
        return f"{self.name}@{self.seal}"

    def answers(self, approval: str) -> bool:
        return approval == self.name or approval.endswith(f"@{self.seal}")


_Trip = tuple[SpecPath, str, str, object]
"""What is edited, the gate, the reason, and what else the seal covers."""


def _trips(plan: Plan, gates: Gates) -> Iterator[_Trip]:
    least = min((IMPACTS.index(name) for name in IMPACTS if name in gates.names), default=len(IMPACTS))
    for change in plan.changes:
        edit, ruling = change.edit, change.ruling
        if IMPACTS.index(ruling.impact) >= least:
            yield edit.path, ruling.impact, ruling.why, (edit.before, edit.after)
    for gate, some, opened in (("access-opened", plan.opened, True), ("access-closed", plan.closed, False)):
        for one in some if gate in gates.names else ():
            for path, values in [(edit.path, (edit.before, edit.after)) for edit in one.causes] or [(("access",), ())]:
                yield path, gate, sentence(one, opened), values
    for found in plan.new_findings if "new-warning" in gates.names else ():
        if found.severity == "warning":
            yield found.path, "new-warning", f"{found.code}: {found.message}", None
    if gates.most is not None:
        yield from ((("cost",), f"cost>{gates.most}", reason, None) for reason in _dearer(plan, gates.most))
    if plan.cost.budget:
        yield from ((budget.PATH, "budget", why, None) for why in plan.cost.budget.reasons("budget" in gates.names))
    elif "budget" in gates.names:
        yield budget.PATH, "budget", "the spec has no `monthly_budget`", None


def _dearer(plan: Plan, most: Decimal) -> Iterator[str]:
    cost = plan.cost
    if cost.delta is None:
        yield "the currency changes, so the costs cannot be compared"
    elif cost.delta > most:
        yield f"the monthly cost rises by {money(cost.delta, cost.currencies[1])}"
    if unpriced := [name for kind, name in cost.unpriced if kind == "pool" and plan.new.fabric.pools[name].gpus]:
        more = sum(cost.items["pool", name][1].unpriced - cost.items["pool", name][0].unpriced for name in unpriced)
        yield f"{plural(more, 'more GPU')} in {listed(map(quoted, unpriced))} would have no `rate`"


def stops(plan: Plan, gates: Gates, approvals: Sequence[str]) -> list[Stop]:
    by_path: dict[SpecPath, list[_Trip]] = {}
    for trip in _trips(plan, gates):
        by_path.setdefault(trip[0], []).append(trip)
    found = []
    for path, trips in by_path.items():
        seal = hashlib.sha256(json.dumps(trips, sort_keys=True).encode()).hexdigest()[:16]
        tripped, reasons = (tuple(dict.fromkeys(str(trip[index]) for trip in trips)) for index in (1, 2))
        stop = Stop(dotted(path), path, tripped, reasons, seal)
        found.append(replace(stop, approved=any(map(stop.answers, approvals))))
    return found
