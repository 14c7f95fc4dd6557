"""The pools that policy leaves a job, best first. Jobs that differ only in size, length or name share the answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from math import inf
from typing import Any, Literal, NamedTuple

from fabricgen.finops.energy import minutes_to_off_peak
from fabricgen.finops.rates import gpu_hour, rate_of
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.placement.hauls import NO_HAUL, Haul, Hauls
from fabricgen.placement.room import per_node
from fabricgen.policy.decide import refusals
from fabricgen.policy.table import Policy
from fabricgen.spec.models.root import CRITERIA
from fabricgen.spec.models.tenants import Job

Strategy = Literal["engine", "first-fit", "cheapest-first"]
"""The last two are yardsticks for the simulator: pools by name, and by the price of an hour alone."""

_DOORS = 16384
_OPTIONS = 400_000
"""In all the rankings that are kept."""


class Place:
    """What placing needs to know of a pool, worked out once."""

    __slots__ = ("id", "off_peak", "per_node", "pool", "rented", "seconds", "site", "unpriced")

    def __init__(self, pool: Pool, overflow: bool) -> None:
        self.pool, self.id, self.site, self.per_node = pool, pool.id, pool.site.name, per_node(pool)
        self.unpriced = pool.gpu_class is not None and rate_of(pool).gpu_hour is None
        self.rented = overflow and pool.site.in_cloud
        self.off_peak = bool(pool.site.energy and pool.site.energy.off_peak)
        self.seconds = 3600 * pool.units_per_gpu
        """Of one unit in an hour of one GPU."""


class Option(NamedTuple):
    id: str
    tier: int
    """Options of one tier differ in the pool's name alone."""
    place: Place
    haul: Haul
    price: Decimal
    """Of a GPU-hour."""


@dataclass(slots=True)
class Ranking:
    options: tuple[Option, ...]
    pools: frozenset[str]
    readers: frozenset[str] | None = None
    """The tenants that may read the data."""
    after: float = -inf
    until: float = inf
    """It holds for jobs that end in this stretch, in which no approval runs out."""
    by_size: bool = False
    """Whether egress has a price, so that the order depends on how much the job uses."""


class Door(NamedTuple):
    """What is open to a job whatever its data."""

    places: frozenset[Place]
    most: Mapping[str, int]
    """The units that one job may have in each, by the pool's size and by quotas."""


_NOWHERE = Ranking((), frozenset())


class Ranker:
    def __init__(self, fabric: Fabric, policy: Policy, hauls: Hauls, overflow: bool, strategy: Strategy) -> None:
        self._fabric, self._policy, self._hauls, self._strategy = fabric, policy, hauls, strategy
        self.places = {name: Place(pool, overflow) for name, pool in fabric.pools.items()}
        asked = fabric.placement.rank_by if fabric.placement else ()
        self._order = [CRITERIA.index(one) for one in dict.fromkeys((*asked, *CRITERIA))]
        self.thrifty = self._order[0] == CRITERIA.index("cost")
        self._doors: Callable[..., Door] = lru_cache(_DOORS)(self._door)
        self._shared: Callable[[frozenset[Any]], frozenset[Any]] = lru_cache(_DOORS)(lambda members: members)
        """Equal sets become one object, which then compares in no time."""
        self._rankings: dict[tuple[object, ...], Ranking] = {}
        self._kept = 0
        timed = (site for site in fabric.sites.values() if site.energy and site.energy.off_peak)
        self._clocks = {(s.timezone, s.energy.off_peak.hours): s for s in timed if s.energy and s.energy.off_peak}
        self._minute: tuple[float, tuple[bool, ...]] = (-1, ())
        self._prices: dict[tuple[bool, ...], dict[str, Decimal]] = {}

    def rank(self, job: Job, now: float) -> tuple[Door, Ranking]:
        """What is unknown ranks after what is known: it is never taken for zero."""
        tags, required = job.tags, self._policy.required_tags
        tagged = not required or all(map(tags.get, required))
        door = self._doors(
            job.tenant,
            job.project,
            job.priority,
            job.gpus > 0,
            job.gpu,
            job.latency,
            job.preemptible,
            tags.get("export_class"),
            tagged,
        )
        key = (door.places, job.datasets, self._off_peak(now) if self._clocks else ())
        ranking, end = self._rankings.get(key), now + job.duration
        if ranking is None or not ranking.after < end <= ranking.until:
            ranking = self._ranking(door.places, job.datasets, key[2], now, end)
            self._kept += len(ranking.options) + 1
            if self._kept > _OPTIONS:
                self._rankings, self._kept = {}, 0
            self._rankings[key] = ranking
        if ranking.readers is not None and job.tenant not in ranking.readers:
            return door, Ranking((), frozenset(), ranking.readers)
        if ranking.by_size:
            options = self._sorted([option[2:] for option in ranking.options], use_of(job))
            return door, Ranking(options, ranking.pools, None, ranking.after, ranking.until)
        return door, ranking

    def _off_peak(self, now: float) -> tuple[bool, ...]:
        """Prices change on the minute."""
        minute, cheap = self._minute
        if minute != now // 60:
            moment = datetime.fromtimestamp(now, UTC)
            cheap = tuple(minutes_to_off_peak(site, moment) == 0 for site in self._clocks.values())
            self._minute = (now // 60, cheap)
        return cheap

    def _door(self, name: str | None, project: str | None, priority: str | None, *asked: Any) -> Door:
        tenant, urgency = self._fabric.tenants.get(name or ""), self._fabric.priorities.get(priority or "")
        if tenant is None or (project and project not in tenant.projects):
            return Door(frozenset(), {})
        if priority and (urgency is None or name not in (urgency.tenants or (name,))):
            return Door(frozenset(), {})
        *plain, export_class, tagged = asked
        tags = dict.fromkeys(self._policy.required_tags if tagged else (), "given") | {"export_class": export_class}
        job = Job.model_construct(
            tenant=name, tags=tags, **dict(zip(("gpus", "gpu", "latency", "preemptible"), plain, strict=True))
        )
        sites, most = self._policy.tenants[tenant.name].sites, {}
        for id, place in self.places.items():
            if (sites is None or place.site in sites) and place.pool.nodes and not refusals(self._policy, job, id, 0):
                quotas = (tenant.quotas.get(id), tenant.projects[project].quotas.get(id) if project else None)
                most[id] = min([place.pool.units, *(one.limit for one in quotas if one and one.limit is not None)])
        return Door(self._shared(frozenset(self.places[id] for id in most)), most)

    def _ranking(
        self, places: frozenset[Place], names: tuple[str, ...], cheap: tuple[bool, ...], now: float, end: float
    ) -> Ranking:
        after, until, readers, allowed = -inf, inf, None, []
        for name in names:
            if (rule := self._policy.datasets.get(name)) is None:
                return _NOWHERE
            for era in rule.eras:
                if era.until is None or end <= era.until:
                    allowed.append(era.allowed)
                    until = min(until, era.until or inf)
                    break
                after = max(after, era.until)
            if rule.tenants is not None:
                readers = rule.tenants if readers is None else readers & rule.tenants
        hauls, prices, rows = self._hauls.to_sites(names, allowed) if names else None, self._prices, []
        known = prices.get(cheap) or prices.setdefault(cheap, {})
        for place in places:
            if haul := NO_HAUL if hauls is None else hauls.get(place.site):
                if (price := known.get(place.id)) is None:
                    price = gpu_hour(place.pool, datetime.fromtimestamp(now, UTC)) if place.pool.gpu else Decimal(0)
                    known[place.id] = price
                rows.append((place, haul, price))
        options = self._sorted(rows, Decimal(1))
        pools = self._shared(frozenset([option.id for option in options]))
        return Ranking(options, pools, readers, after, until, any(haul.cost for _, haul, _ in rows))

    def cost(self, place: Place, haul: Haul, price: Decimal, use: Decimal) -> Decimal:
        return (self._hauls.unpaid(haul) if haul.cost else 0) + price * use / place.seconds

    def _sorted(self, rows: list[tuple[Place, Haul, Decimal]], use: Decimal) -> tuple[Option, ...]:
        (first, second, third), keyed = self._order, []
        for place, haul, price in rows:
            if self._strategy == "engine":
                cost = self.cost(place, haul, price, use)
                by = (haul[1:3], (place.rented, place.unpriced, cost), haul.seconds)
                rank: tuple[object, ...] = (by[first], by[second], by[third])
            else:
                rank = (
                    (place.id,) if self._strategy == "first-fit" else (place.unpriced, price / place.seconds, place.id)
                )
            keyed.append((rank, place.id, place, haul, price))
        keyed.sort()
        options, tier, last = [], 0, None
        for rank, id, place, haul, price in keyed:
            tier, last = tier + (rank != last), rank
            options.append(Option(id, tier, place, haul, price))
        return tuple(options)


def use_of(job: Job) -> Decimal:
    """In seconds of one unit."""
    return job.gpus * _exact(job.duration)


@lru_cache(4096)
def _exact(seconds: float) -> Decimal:
    return Decimal(repr(seconds))
