"""Adds charges up, by any of their dimensions."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from typing import TypeVar

from fabricgen.billing.charges import ITEMS, Charge, Item, Unit

K = TypeVar("K", bound=Hashable)
Key = tuple[str | None, ...]

_DIMENSIONS: dict[str, Callable[[Charge], str | None]] = {
    "tenant": lambda charge: charge.owner.tenant,
    "project": lambda charge: charge.owner.project,
    "tag": lambda charge: ", ".join(map("=".join, charge.owner.tags)) or None,
    "class": lambda charge: charge.what.gpu_class,
    "site": lambda charge: charge.what.site,
}


class Sum:
    """An amount is None if all of it is unknown. If only some is, `unpriced` says so."""

    __slots__ = ("_costs", "_quantities", "unpriced")

    def __init__(self, charges: Iterable[Charge] = ()) -> None:
        self._costs: dict[Item, Decimal] = {}
        self._quantities: dict[tuple[Item, Unit], Decimal] = {}
        self.unpriced: frozenset[Item] = frozenset()
        for charge in charges:
            self.add(charge)

    def add(self, charge: Charge) -> None:
        _, what, _, quantity, cost = charge
        if cost is not None:
            self._costs[what.item] = self._costs.get(what.item, 0) + cost
        elif what.item not in self.unpriced:
            self.unpriced |= {what.item}
        if what.kind != "tiers":
            self._quantities[what.item, what.unit] = self._quantities.get((what.item, what.unit), 0) + quantity

    def cost(self, *items: Item) -> Decimal | None:
        known = [self._costs[item] for item in items or ITEMS if item in self._costs]
        total = sum(known, Decimal(0))
        return None if not total and self.partial(*items) else total

    def partial(self, *items: Item) -> bool:
        return not self.unpriced.isdisjoint(items or ITEMS)

    def quantity(self, item: Item, unit: Unit) -> Decimal | None:
        return self._quantities.get((item, unit), None if (item, "Hours") in self._quantities else Decimal(0))


def dimension(name: str) -> Callable[[Charge], str | None]:
    if name in _DIMENSIONS:
        return _DIMENSIONS[name]
    wanted = name.removeprefix("tag:")
    return lambda charge: next((value for key, value in charge.owner.tags if key == wanted), None)


def by(charges: Iterable[Charge], key: Callable[[Charge], K]) -> dict[K, Sum]:
    sums: defaultdict[K, Sum] = defaultdict(Sum)
    for charge in charges:
        sums[key(charge)].add(charge)
    return dict(sums)


def groups(charges: Iterable[Charge], names: Sequence[str]) -> list[tuple[Key, Sum]]:
    """Dearest first."""
    readers = [dimension(name) for name in names]
    found = by(charges, lambda charge: tuple(read(charge) for read in readers))
    return sorted(found.items(), key=lambda pair: (-(pair[1].cost() or 0), [name or "" for name in pair[0]]))
