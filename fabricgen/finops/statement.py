"""The rate card and the estimate as data. The items add up to the total by part, by site and by tenant alike."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from fabricgen.diagnostics import dotted
from fabricgen.finops import card
from fabricgen.finops.estimate import estimate
from fabricgen.finops.items import NOTHING, PARTS, Item, Part, Total
from fabricgen.finops.money import HOURS_A_MONTH, as_text, rounded, split
from fabricgen.finops.shares import Held, shares, size
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy

Data = dict[str, Any]
VERSION = 1
_GRAIN = 10**9
"""Shares of a pool are weighed in these parts of a unit."""


class _Account:
    def __init__(self) -> None:
        self.total, self.parts = Total(), defaultdict[Part, Total](Total)

    def add(self, item: Item, amount: Decimal | None) -> None:
        self.total.add(amount, item.missing)
        self.parts[item.part].add(amount, item.missing)

    def data(self) -> Data:
        parts = {part: _total(self.parts[part]) for part in PARTS if part in self.parts}
        return {**_total(self.total), "missing": sorted(map(dotted, self.total.missing)), "parts": parts}


def _total(total: Total) -> Data:
    return {"amount": as_text(total.amount), "partial": bool(total.missing)}


def _spread(item: Item, weights: Mapping[Any, int]) -> Iterator[tuple[Any, Decimal | None]]:
    return iter((dict.fromkeys(weights) if item.amount is None else split(item.amount, weights)).items())


def _pool_weights(units: int, held: Held) -> dict[str | None, int]:
    """None stands for what no tenant may take."""
    weights: dict[str | None, int] = {name: round(some * _GRAIN) for name, some in held.items()}
    if (left := units - sum(held.values())) > 1e-6:
        weights[None] = round(left * _GRAIN)
    return {name: weight for name, weight in weights.items() if weight}


def _payers(fabric: Fabric, item: Item) -> Mapping[str | None, int]:
    if item.kind == "workload":
        return {fabric.workloads[item.name].tenant: 1}
    readers = fabric.datasets[item.name].tenants if item.kind == "dataset" else ()
    return dict.fromkeys(readers or [None], 1)


def _at_least(fabric: Fabric, items: Sequence[Item]) -> Decimal:
    """With each pool shrunk to its `min_nodes`."""
    least = NOTHING
    for item in items:
        pool = fabric.pools[item.name] if item.kind == "pool" else None
        least += rounded((item.amount or NOTHING) * (pool.min_nodes if pool else 1) / (pool.nodes if pool else 1))
    return least


def statement(fabric: Fabric, policy: Policy, now: datetime) -> Data:
    items, whole = estimate(fabric, policy), _Account()
    sites, pools = ({name: _Account() for name in names} for names in (fabric.sites, fabric.pools))
    for item in items:
        whole.add(item, item.amount)
        for site, amount in _spread(item, dict.fromkeys(item.sites, 1)):
            sites[site].add(item, amount)
        if item.kind == "pool":
            pools[item.name].add(item, item.amount)

    held = shares(fabric, policy, now, {name: float(one.total.known) for name, one in pools.items()})
    weights = {name: _pool_weights(size(pool), held[name]) for name, pool in fabric.pools.items()}
    tenants = {name: _Account() for name in (*fabric.tenants, None)}
    for item in items:
        for name, amount in _spread(item, weights[item.name] if item.kind == "pool" else _payers(fabric, item)):
            tenants[name].add(item, amount)

    def units(tenant: str | None) -> dict[str, float]:
        return {pool: round(some[tenant] / _GRAIN, 4) for pool, some in weights.items() if tenant in some}

    budget = fabric.monthly_budget
    least = None if whole.total.amount is None else _at_least(fabric, items)
    return {
        "version": VERSION,
        "name": fabric.name,
        "currency": fabric.currency,
        "hours": HOURS_A_MONTH,
        "rates": {name: card.entry(pool) for name, pool in fabric.pools.items()},
        "total": whole.data() | {"at_min_nodes": as_text(least)},
        "budget": None if budget is None else {"amount": as_text(budget), "status": whole.total.against(budget)},
        "sites": {name: one.data() for name, one in sites.items()},
        "pools": {name: one.data() for name, one in pools.items()},
        "tenants": {name: tenants[name].data() | {"units": units(name)} for name in fabric.tenants},
        "shared": tenants[None].data() | {"units": units(None)},
        "items": [
            {"kind": item.kind, "name": item.name, "part": item.part, "sites": list(item.sites)}
            | {"amount": as_text(item.amount), "missing": item.missing and dotted(item.missing)}
            | {"working": item.working}
            for item in items
        ],
    }
