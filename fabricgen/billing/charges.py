"""What a bill is made of. Every table, total and file is a sum of these, so they all agree."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

from fabricgen.billing.period import Period

Item = Literal["compute", "energy", "egress", "storage"]
Kind = Literal["use", "idle", "tiers"]
"""`tiers` takes back what the factors for isolation charged beyond the cost."""
Unit = Literal["GPU-Hours", "Node-Hours", "kWh", "GB", "GB-Hours", "Hours"]
"""`Hours` is of something whose size is not known."""

ITEMS: tuple[Item, ...] = ("compute", "energy", "egress", "storage")
PLACES = 6
"""Of a quantity."""


class Owner(NamedTuple):
    tenant: str | None = None
    project: str | None = None
    tags: tuple[tuple[str, str], ...] = ()
    account: str | None = None
    """Without a tenant: the account, namespace or name that no tenant has."""


def owner(tenant: str | None, account: str | None, project: str | None, tags: Mapping[str, str]) -> Owner:
    kept = tuple(sorted((name, value) for name, value in tags.items() if value))
    return Owner(tenant, project or tags.get("project") or None, kept, None if tenant else account or None)


class What(NamedTuple):
    item: Item
    unit: Unit
    resource: str
    """A pool, a link or a dataset."""
    site: str | None
    gpu_class: str | None = None
    lacks: str | None = None
    """Why it has no price."""
    kind: Kind = "use"


class Charge(NamedTuple):
    """One line of the bill, on one day."""

    owner: Owner
    what: What
    slot: int
    quantity: Decimal
    cost: Decimal | None


def settled(
    period: Period, who: Owner, what: What, quantities: Mapping[int, Decimal], costs: Mapping[int, Decimal] | None
) -> Iterator[Charge]:
    """One line's exact amounts by slot, as charges in whole cents."""
    cents = {} if costs is None else period.settle(costs, 2)
    for slot, quantity in period.settle(quantities, PLACES).items():
        yield Charge(who, what, slot, quantity, cents.get(slot))
