"""The estimate of a month against `monthly_budget`, before and after a change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from fabricgen.diagnostics import Diagnostic, Rule, dotted, listed, quoted
from fabricgen.finops.items import Item, Total
from fabricgen.finops.money import as_text
from fabricgen.model.fabric import Fabric
from fabricgen.reports import comment

PATH = ("monthly_budget",)
UNSURE = Rule(
    "FG2507",
    "note",
    "Unknown prices leave the budget in doubt",
    "What has a price is within `monthly_budget`, and the rest may not be. `plan` fails if the change adds to what "
    "has no price, or under `--fail-on budget`. `fabricgen cost` lists the keys to set.",
)


@dataclass(frozen=True)
class Budget:
    limit: Decimal
    currency: str
    total: Total
    was_over: Decimal
    """By how much the base was over its own budget."""
    more_unknown: list[str]
    """The keys that would price what the change adds."""
    changed: bool

    @classmethod
    def of(cls, old: Fabric, new: Fabric, before: Sequence[Item], after: Sequence[Item]) -> "Budget | None":
        if new.monthly_budget is None:
            return None
        was, total, over = Total.of(before), Total.of(after), Decimal(0)
        if old.monthly_budget is not None and old.currency == new.currency:
            over = max(was.known - old.monthly_budget, over)
        had = _unknown(before)
        grown = sorted({key for (*which, key), now in _unknown(after).items() if now > had[*which, key]})
        changed = bool(grown) or (was, old.monthly_budget, old.currency) != (total, new.monthly_budget, new.currency)
        return cls(new.monthly_budget, new.currency, total, over, grown, changed)

    @property
    def status(self) -> str:
        return self.total.against(self.limit)

    @property
    def sentence(self) -> str:
        known, least = self.total.known, "at least " * bool(self.total.missing)
        start = f"a month costs {least}{known:,.2f} {self.currency}"
        budget, gap = f"the budget of {self.limit:,.2f}", f"{abs(known - self.limit):,.2f}"
        if self.status == "unknown":
            keys = listed(map(quoted, sorted(map(dotted, self.total.missing))), most=3)
            return f"cannot tell whether {budget} holds: {start}, without {keys}"
        return f"{start}, {gap} {'over' if self.status == 'over' else 'under'} {budget}"

    def reasons(self, strict: bool) -> Iterator[str]:
        """Why the change must be approved. With `strict`, any doubt is a reason."""
        if self.total.known - self.limit > self.was_over:
            yield self.sentence + (f", and was {self.was_over:,.2f} over" if self.was_over else "")
        elif strict and self.status == "unknown":
            yield self.sentence
        if self.more_unknown:
            keys = listed(map(quoted, self.more_unknown), most=3)
            yield f"cannot tell what the change adds to a month without {keys}"

    def sections(self) -> list[comment.Section]:
        mark = {"over": "-", "unknown": "!", "within": " "}[self.status]
        return [comment.Section("Budget", [comment.Item(mark, self.sentence)])] if self.changed else []

    def findings(self) -> list[Diagnostic]:
        doubt = self.changed and self.status == "unknown"
        return [UNSURE.at(PATH, self.sentence, "set the keys that `fabricgen cost` lists")] if doubt else []

    def as_json(self) -> dict[str, Any]:
        return {
            "amount": as_text(self.limit),
            "status": self.status,
            "missing": sorted(map(dotted, self.total.missing)),
        }


def _unknown(items: Sequence[Item]) -> dict[tuple[str, ...], Decimal]:
    """How much of each thing has no price."""
    found: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
    for item in items:
        if item.missing:
            found[item.kind, item.name, dotted(item.missing)] += item.quantity
    return found
