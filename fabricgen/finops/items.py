"""One item of an estimate, and sums of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, get_args

from fabricgen.diagnostics import SpecPath

Part = Literal["hardware", "spares", "rework", "energy", "link", "egress", "storage", "checkpoints"]
PARTS: tuple[Part, ...] = get_args(Part)
NOTHING = Decimal("0.00")


@dataclass(frozen=True)
class Item:
    kind: Literal["pool", "link", "dataset", "workload"]
    name: str
    part: Part
    sites: tuple[str, ...]
    """They bear it in equal parts."""
    amount: Decimal | None
    """A month of it, in whole cents."""
    quantity: Decimal
    """What the price is multiplied by, or 1 if that is unknown too. It tells whether an unknown amount grows."""
    working: str
    missing: SpecPath | None = None
    """The key to set, if the amount is unknown."""


@dataclass
class Total:
    known: Decimal = NOTHING
    priced: bool = False
    missing: set[SpecPath] = field(default_factory=set)

    @classmethod
    def of(cls, items: Iterable[Item]) -> "Total":
        total = cls()
        for item in items:
            total.add(item.amount, item.missing)
        return total

    def add(self, amount: Decimal | None, missing: SpecPath | None) -> None:
        if amount is not None:
            self.known, self.priced = self.known + amount, True
        if missing:
            self.missing.add(missing)

    def against(self, budget: Decimal) -> Literal["within", "over", "unknown"]:
        return "over" if self.known > budget else "unknown" if self.missing else "within"

    @property
    def amount(self) -> Decimal | None:
        """What is known of it, and None if nothing is."""
        return None if self.missing and not self.priced else self.known
