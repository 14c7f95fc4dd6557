"""The fabric as it is now: free nodes, what has been sent where, and what keeps a job out of a pool for the moment."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf

from fabricgen.diagnostics import plural, quoted
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.model.power import node_watts, pools_by_site, worst_pue
from fabricgen.placement.ledger import Charge, Ledger
from fabricgen.placement.room import Room, per_node
from fabricgen.policy.decide import Refusal

Drain = tuple[str, str]
"""`pool`, `cluster`, `site` or `link`, and its name."""

FULL = Refusal("capacity", "too few GPUs are free")
_DRAINED, _SILENT = Refusal("health", "it is drained"), Refusal("health", "it does not answer")


@dataclass(slots=True)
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


class Cap:
    """A tenant's or project's quota in one pool, and what it holds there."""

    __slots__ = ("guaranteed", "held", "limit", "refusal")

    def __init__(self, name: str, pool: Pool, limit: int | None, guaranteed: int) -> None:
        self.limit, self.guaranteed, self.held = inf if limit is None else limit, guaranteed, 0
        self.refusal = Refusal("quota", f"{quoted(name)} may use {plural(limit or 0, pool.unit)} here at once")


class Live:
    def __init__(self, fabric: Fabric, ledger: Ledger, drains: Collection[Drain] = ()) -> None:
        self.fabric, self.ledger = fabric, ledger
        self.rooms: dict[str, Room] = {}
        """Of the pools whose cluster answers."""
        self.changed: dict[str, None] = {}
        """The pools that may have room for a waiting job, until the scheduler has looked."""
        self.drained = {
            name
            for name, pool in fabric.pools.items()
            if any(one in drains for one in (("pool", name), ("cluster", pool.cluster), ("site", pool.site.name)))
        }
        self.owed: dict[str, dict[str, Cap]] = defaultdict(dict)
        """By pool and tenant, the guarantees for which the cluster stops work that borrows."""
        self._caps: dict[tuple[str, str | None], dict[str, tuple[Cap, ...]]] = {}
        self._short: dict[str, Refusal | None] = {}
        self._bookings: dict[str, Booking] = {}
        self._ending: dict[str, list[tuple[float, str, int]]] = defaultdict(list)
        """By pool, the soonest first: each booking's end, key and units."""
        self._add_caps()
        self._draws: dict[str, tuple[float, dict[str, tuple[float, int, int]]]] = {}
        """By pool under a power ceiling: that; and for its site's pools, a unit's watts, units a node, and nodes."""
        for pools in pools_by_site(fabric).values():
            if pools and (site := pools[0].site).facility and (ceiling := site.facility.power_budget):
                draws = {one.id: ((node_watts(one) or 0) / per_node(one), per_node(one), one.nodes) for one in pools}
                self._draws |= dict.fromkeys(draws, (ceiling * (1 + 1e-9) / worst_pue(site), draws))

    def _add_caps(self) -> None:
        pools = self.fabric.pools
        for name, tenant in self.fabric.tenants.items():
            caps = self._caps[name, None] = {}
            for id, quota in tenant.quotas.items():
                cluster = self.fabric.clusters[pools[id].cluster]
                reclaims = "quotas" in cluster.manage and cluster.preemption.enabled
                caps[id] = (cap := Cap(name, pools[id], quota.limit, quota.guaranteed * reclaims),)
                if cap.guaranteed:
                    self.owed[id][name] = cap
            for part, project in tenant.projects.items():
                own = {id: (*caps.get(id, ()), Cap(part, pools[id], q.limit, 0)) for id, q in project.quotas.items()}
                self._caps[name, part] = caps | own

    def caps(self, tenant: str, project: str | None) -> dict[str, tuple[Cap, ...]]:
        """By pool, the tenant's before the project's."""
        return self._caps.get((tenant, project)) or self._caps.get((tenant, None), {})

    def observe(
        self, pool: Pool, free: Sequence[int], unhealthy: int, started: Collection[str], why: Refusal | None = None
    ) -> None:
        """`free` already leaves out the bookings in `started`. A cloud pool may grow by the nodes that it lacks.

        `why` is what a job is told if the `unhealthy` nodes leave too few for it.
        """
        self._short[pool.id] = why
        absent = pool.nodes - len(free) - unhealthy if pool.min_nodes < pool.nodes else 0
        room = self.rooms[pool.id] = Room([*free, *[per_node(pool)] * absent])
        for _, key, _ in self._ending[pool.id]:
            if key not in started:
                room.take(self._bookings[key].nodes, self._bookings[key].each)
        self.touch(pool.id)

    def touch(self, pool: str) -> None:
        """Power that one pool gives up is free for the others at its site."""
        self.changed[pool] = None
        if pool in self._draws:
            self.changed |= dict.fromkeys(self._draws[pool][1])

    def book(self, key: str, booking: Booking, charged: bool = False) -> None:
        """`charged` if the ledger has it already."""
        if key not in self._bookings:
            self._bookings[key], units, charge = booking, booking.units, booking.charge
            insort(self._ending[booking.pool], (booking.ends, key, units))
            for cap in self.caps(charge.tenant, charge.project).get(booking.pool, ()):
                cap.held += units
            if not charged:
                self.ledger.add(charge)
            if room := self.rooms.get(booking.pool):
                room.take(booking.nodes, booking.each)

    def settle(self, key: str, used: Charge | None = None) -> None:
        """Gives back all that it did not use. Its nodes are free again once they are seen to be."""
        if booking := self._bookings.pop(key, None):
            ending, charge = self._ending[booking.pool], booking.charge
            units = ending.pop(bisect_left(ending, (booking.ends, key)))[2]
            for cap in self.caps(charge.tenant, charge.project).get(booking.pool, ()):
                cap.held -= units
            if used is not charge:
                self.ledger.add(charge, -1)
                if used:
                    self.ledger.add(used)

    def against(self, pool: str, nodes: int, each: int, caps: Sequence[Cap]) -> Refusal | None:
        """What keeps a job out, if the pool's free units and power are left aside."""
        if pool in self.drained:
            return _DRAINED
        if (room := self.rooms.get(pool)) is None:
            return _SILENT
        if room.nodes < nodes:
            return self._short.get(pool) or Refusal("health", f"it has {plural(room.nodes, 'healthy node')}")
        for cap in caps:
            if cap.held + nodes * each > cap.limit:
                return cap.refusal
        return None

    def powered(self, pool: str, idle: bool = False) -> float:
        """How many more units its site has power for. Each unit in use draws its share of a loaded node."""
        if pool not in self._draws:
            return inf
        watts, draws = self._draws[pool]
        for other, (draw, on_a_node, nodes) in () if idle else draws.items():
            room = self.rooms.get(other)
            watts -= draw * (room.nodes * on_a_node - room.free if room else nodes * on_a_node)
        return watts / draws[pool][0] if draws[pool][0] else inf if watts >= 0 else -1

    def frees_up(self, pool: str, units: int, now: float) -> float | None:
        """When enough units will be free, going by durations. None if that waits on work that others sent."""
        free, when = self.rooms[pool].free, now
        for ends, _, more in self._ending[pool]:
            if free >= units:
                break
            free, when = free + more, ends
        return max(when, now) if free >= units else None
