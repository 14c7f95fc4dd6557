"""The fabric as it is now: free nodes, what has been sent where, and what keeps a job out of a pool for the moment."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fabricgen.diagnostics import plural, quoted
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.model.power import node_watts, pools_by_site, worst_pue
from fabricgen.placement.ledger import Charge, Ledger
from fabricgen.placement.room import Room, per_node
from fabricgen.policy.decide import Refusal

Drain = tuple[str, str]
"""`pool`, `cluster`, `site` or `link`, and its name."""

FULL = Refusal("capacity", "too few GPUs are free")


@dataclass(frozen=True)
class Booking:
    pool: str
    nodes: int
    each: int
    ends: float
    """At the latest, if it starts at once."""
    charge: Charge

    @property
    def units(self) -> int:
        return self.nodes * self.each


class Live:
    def __init__(self, fabric: Fabric, ledger: Ledger, drains: Collection[Drain] = ()) -> None:
        self.fabric, self.ledger, self._drains = fabric, ledger, frozenset(drains)
        self.rooms: dict[str, Room] = {}
        """Of the pools whose cluster answers."""
        self._short: dict[str, Refusal | None] = {}
        self._bookings: dict[str, Booking] = {}
        self._in_pool: dict[str, dict[str, Booking]] = {}
        self._held: Counter[tuple[str | None, ...]] = Counter()
        self._by_site = pools_by_site(fabric)

    def observe(
        self, pool: Pool, free: Sequence[int], unhealthy: int, started: Collection[str], why: Refusal | None = None
    ) -> None:
        """`free` already leaves out the bookings in `started`. A cloud pool may grow by the nodes that it lacks.

        `why` is what a job is told if the `unhealthy` nodes leave too few for it.
        """
        self._short[pool.id] = why
        absent = pool.nodes - len(free) - unhealthy if pool.min_nodes < pool.nodes else 0
        room = self.rooms[pool.id] = Room([*free, *[per_node(pool)] * absent])
        for key, booking in self._in_pool.get(pool.id, {}).items():
            if key not in started:
                room.take(booking.nodes, booking.each)

    def book(self, key: str, booking: Booking, charged: bool = False) -> None:
        """`charged` if the ledger has it already."""
        if key not in self._bookings:
            self._bookings[key] = self._in_pool.setdefault(booking.pool, {})[key] = booking
            self._count(booking, 1)
            if not charged:
                self.ledger.add(booking.charge)
            if room := self.rooms.get(booking.pool):
                room.take(booking.nodes, booking.each)

    def settle(self, key: str, used: Charge | None = None) -> None:
        """Gives back all that it did not use. Its nodes are free again once they are seen to be."""
        if booking := self._bookings.pop(key, None):
            del self._in_pool[booking.pool][key]
            self._count(booking, -1)
            self.ledger.add(booking.charge.times(-1))
            if used:
                self.ledger.add(used)

    def _count(self, booking: Booking, sign: int) -> None:
        self._held[booking.pool, booking.charge.tenant] += sign * booking.units
        self._held[booking.pool, booking.charge.tenant, booking.charge.project] += sign * booking.units

    def drained(self, pool: Pool) -> bool:
        places = (("pool", pool.id), ("cluster", pool.cluster), ("site", pool.site.name))
        return not self._drains.isdisjoint(places)

    def against(self, pool: Pool, booking: Booking) -> Refusal | None:
        """`FULL` only if nothing else stands in its way."""
        room, charge = self.rooms.get(pool.id), booking.charge
        if self.drained(pool):
            return Refusal("health", "it is drained")
        if room is None:
            return Refusal("health", "it does not answer")
        if room.nodes < booking.nodes:
            return self._short.get(pool.id) or Refusal("health", f"it has {plural(room.nodes, 'healthy node')}")
        tenant = self.fabric.tenants[charge.tenant]
        quota, project = tenant.quotas.get(pool.id), tenant.projects.get(charge.project or "")
        held = self._held[pool.id, charge.tenant] + booking.units
        if quota and quota.limit is not None and held > quota.limit:
            return Refusal("quota", f"{quoted(tenant.name)} may use {plural(quota.limit, pool.unit)} here at once")
        own = project and project.quotas.get(pool.id)
        if (
            own
            and own.limit is not None
            and self._held[pool.id, charge.tenant, charge.project] + booking.units > own.limit
        ):
            return Refusal("quota", f"{quoted(charge.project)} may use {plural(own.limit, pool.unit)} here at once")
        if tenant.budgets and (budget := self.ledger.overdrawn(charge)):
            return Refusal("budget", f"too little is left of this {budget.per}'s budget")
        if not room.fits(booking.nodes, booking.each):
            # Within a guarantee it is sent all the same, because the cluster then stops work that borrows.
            cluster = self.fabric.clusters[pool.cluster]
            reclaims = quota and 0 < held <= quota.guaranteed and "quotas" in cluster.manage
            return None if reclaims and cluster.preemption.enabled else FULL
        return self._power(pool, booking.units)

    def _power(self, pool: Pool, units: int) -> Refusal | None:
        """Each unit in use draws its share of a loaded node."""
        if not (ceiling := pool.site.facility and pool.site.facility.power_budget):
            return None
        watts = 0.0
        for other in self._by_site[pool.site.name]:
            room = self.rooms.get(other.id)
            busy = room.nodes * per_node(other) - room.free if room else other.nodes * per_node(other)
            watts += (busy + (units if other is pool else 0)) * (node_watts(other) or 0) / per_node(other)
        over = watts * worst_pue(pool.site) > ceiling * (1 + 1e-9)
        return Refusal("power", f"{quoted(pool.site.name)} would pass its power ceiling") if over else None

    def frees_up(self, booking: Booking, now: float) -> float | None:
        """When enough units will be free, going by durations. None if that waits on work that others sent."""
        free, when = self.rooms[booking.pool].free, now
        for other in sorted(self._in_pool.get(booking.pool, {}).values(), key=lambda one: one.ends):
            if free >= booking.units:
                break
            free, when = free + other.units, max(other.ends, now)
        return when if free >= booking.units else None
