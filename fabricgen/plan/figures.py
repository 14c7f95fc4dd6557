"""Capacity, cost, headroom and single points of failure, before and after."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from fabricgen.capacity.fit import Assessment, Fit
from fabricgen.finops.estimate import estimate
from fabricgen.finops.items import NOTHING, Item, Total
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.plan.budget import Budget
from fabricgen.plan.side import Side
from fabricgen.reports.network import failure_report


@dataclass(frozen=True)
class Size:
    gpu: str | None = None
    nodes: int = 0
    gpus: int = 0
    units: int = 0


def _size(pool: Pool | None) -> Size:
    return Size(pool.gpu, pool.nodes, pool.gpus, pool.units) if pool else Size()


def capacity(old: Fabric, new: Fabric) -> dict[str, tuple[Size, Size]]:
    """The pools that differ."""
    sizes = {name: (_size(old.pools.get(name)), _size(new.pools.get(name))) for name in {*old.pools, *new.pools}}
    return {name: sizes[name] for name in sorted(sizes) if sizes[name][0] != sizes[name][1]}


@dataclass(frozen=True)
class Monthly:
    known: Decimal = NOTHING
    unpriced: int = 0
    """The GPUs, the nodes of a CPU-only cloud pool, or the link, that `known` leaves out."""


def _monthly(fabric: Fabric, items: list[Item]) -> dict[tuple[str, str], Monthly]:
    found: dict[tuple[str, str], Monthly] = {}
    for item in items:
        so_far = found.get((item.kind, item.name), Monthly())
        unpriced = so_far.unpriced or int(item.part == "link" and item.amount is None)
        if item.part == "hardware" and item.amount is None:
            pool = fabric.pools[item.name]
            unpriced = pool.gpus or (pool.nodes if pool.site.in_cloud else 0)
        found[item.kind, item.name] = Monthly(so_far.known + (item.amount or 0), unpriced)
    return found


@dataclass(frozen=True)
class Cost:
    currencies: tuple[str, str]
    before: Decimal
    after: Decimal
    items: dict[tuple[str, str], tuple[Monthly, Monthly]]
    """The pools, links, datasets and workloads that differ."""
    budget: Budget | None

    @property
    def delta(self) -> Decimal | None:
        """None between two currencies."""
        return None if len(set(self.currencies)) > 1 else self.after - self.before

    @property
    def unpriced(self) -> list[tuple[str, str]]:
        """The items that have more without a price than they had."""
        return [item for item, (before, after) in self.items.items() if after.unpriced > before.unpriced]


def cost(old: Fabric, new: Fabric) -> Cost:
    was, now = estimate(old), estimate(new)
    before, after, none = _monthly(old, was), _monthly(new, now), Monthly()
    pairs = {item: (before.get(item, none), after.get(item, none)) for item in sorted({*before, *after})}
    differing = {item: pair for item, pair in pairs.items() if pair[0] != pair[1]}
    totals = Total.of(was).known, Total.of(now).known
    return Cost((old.currency, new.currency), *totals, differing, Budget.of(old, new, was, now))


@dataclass(frozen=True)
class Room:
    fits: bool
    headroom: float | None
    """The bandwidth that it has over what it needs, as a share. None if no link limits it."""


def _room(fit: Fit) -> Room:
    shares = [
        max(one.exchange.budget - one.exchange.fixed - one.latency, 0) / one.transfer - 1
        for one in fit.judged
        if one.exchange.budget and one.transfer
    ]
    return Room(fit.fits, round(min(shares), 3) if shares else None)


def rooms(old: Side, new: Side) -> dict[str, tuple[Room | None, Room | None]]:
    """The workloads that differ."""
    assessed = (Assessment.of(side.fabric, side.policy) for side in (old, new))
    before, after = ({name: _room(one.fit(name)) for name in one.plans} for one in assessed)
    pairs = {name: (before.get(name), after.get(name)) for name in sorted({*before, *after})}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


@dataclass(frozen=True)
class WeakPoint:
    """What one failure takes with it in one fabric, and not in the other."""

    kind: str
    name: str
    sites: list[str]
    datasets: list[str]
    workloads: list[str]


_Losses = dict[tuple[str, str], list[set[str]]]


def _losses(side: Side) -> _Losses:
    return {
        (one["kind"], one["name"]): [
            set(one["cut_off"]),
            set(one["datasets_cut_off"]),
            {*one["workloads"], *one["gpus_left"]},
        ]
        for one in failure_report(side.fabric, side.policy, Assessment.of(side.fabric, side.policy))
    }


def _only_in(has: _Losses, lacks: _Losses) -> Iterator[WeakPoint]:
    for failure, lost in has.items():
        others = lacks.get(failure, [set(), set(), set()])
        if any(more := [sorted(one - other) for one, other in zip(lost, others, strict=True)]):
            yield WeakPoint(*failure, *more)


def weak_points(old: Side, new: Side) -> tuple[list[WeakPoint], list[WeakPoint]]:
    """The new ones, and those that are gone."""
    before, after = _losses(old), _losses(new)
    for (kind, name), (cut_off, *_) in after.items():
        # The same split, where only the side with most GPUs is now the other one.
        was = before.get((kind, name), [set()])[0]
        if was and was == new.fabric.sites.keys() - cut_off - ({name} if kind == "site" else set()):
            before[kind, name][0] = cut_off
    return list(_only_in(after, before)), list(_only_in(before, after))
