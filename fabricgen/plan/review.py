"""From two sources to a plan that has been held to its gates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from fabricgen import compiler
from fabricgen.diagnostics import Diagnostic, Progress, plural, silent
from fabricgen.plan import data, findings, gates, planner, sections
from fabricgen.plan.bases import Base
from fabricgen.reports.comment import Section
from fabricgen.spec.source import Source
from fabricgen.targets.kubernetes.sizes import Oversized


class NoPlan(Exception):
    def __init__(self, whose: str, diagnostics: Sequence[Diagnostic]) -> None:
        """`whose` is `spec` or `base`."""
        self.whose, self.diagnostics = whose, diagnostics


@dataclass(frozen=True)
class Review:
    source: Source
    diagnostics: Sequence[Diagnostic]
    plan: planner.Plan
    stops: Sequence[gates.Stop]

    @classmethod
    def of(
        cls,
        source: Source,
        base: Base,
        now: datetime,
        wanted: gates.Gates,
        approvals: Sequence[str],
        progress: Progress = silent,
    ) -> "Review":
        after = compiler.check(source, now, progress=progress)
        if not after.sound:
            raise NoPlan("spec", after.diagnostics)
        before = compiler.check(base.source, now, progress=progress) if base.source else None
        if before and not before.draft:
            raise NoPlan("base", before.diagnostics)
        try:
            plan = planner.plan(base, before, after, now, progress)
        except Oversized as error:
            raise NoPlan("spec", source.locate([error.diagnostic])) from None
        return cls(source, after.diagnostics, plan, gates.stops(plan, wanted, approvals))

    @property
    def verdict(self) -> str:
        """Why it fails; empty if it passes."""
        waiting = sum(not stop.approved for stop in self.stops)
        errors = sum(found.severity == "error" for found in self.diagnostics)
        reasons = [f"the spec has {plural(errors, 'error')}"] if errors else []
        reasons += [f"{plural(waiting, 'change')} must be approved"] if waiting else []
        return f"Fails: {' and '.join(reasons)}." if reasons else ""

    @cached_property
    def sections(self) -> list[Section]:
        found, budget = sections.sections(self.plan, self.stops), self.plan.cost.budget
        at = next((index for index, one in enumerate(found, 1) if one.title == "Monthly cost"), len(found))
        return [*found[:at], *(budget.sections() if budget else ()), *found[at:]]

    @cached_property
    def findings(self) -> list[Diagnostic]:
        budget = self.plan.cost.budget
        own = [*findings.findings(self.plan, self.stops), *(budget.findings() if budget else ())]
        return [*self.diagnostics, *self.source.locate(own)]

    def as_json(self) -> dict[str, Any]:
        found, budget = data.as_json(self.plan, self.stops, self.source), self.plan.cost.budget
        return {"passed": not self.verdict, **found, "budget": budget and budget.as_json()}
