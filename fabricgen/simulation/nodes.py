"""A pool's nodes, as its cluster keeps them: which job has which, and who is stopped to honour a guarantee."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from fabricgen.model.fabric import Pool
from fabricgen.placement.live import Cap
from fabricgen.placement.room import Room, per_node

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Seat(Generic[T]):
    """What one part of a job has in a pool."""

    owner: T
    tenant: str
    count: int
    each: int
    nodes: list[int] | None = None


class Nodes(Generic[T]):
    """A job gets the fullest nodes that hold it."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.size = pool, per_node(pool)
        self._free = [self.size] * pool.nodes
        self._levels: dict[int, set[int]] = defaultdict(set, {self.size: set(range(pool.nodes))})
        """The working nodes, by what they have free."""
        self.down: set[int] = set()
        self.seated: dict[Seat[T], None] = {}
        self.queued: dict[Seat[T], None] = {}
        """Sent by the scheduler, and still without nodes."""

    def room(self) -> Room:
        room = Room({free: len(nodes) for free, nodes in self._levels.items()})
        for seat in self.queued:
            room.take(seat.count, seat.each)
        return room

    def seat(self, seat: Seat[T]) -> bool:
        chosen: list[int] = []
        levels, each = self._levels, seat.each
        for free in sorted(levels) if each else ():
            if free >= each:
                nodes = levels[free]
                while nodes and len(chosen) < seat.count:
                    chosen.append(nodes.pop())
        enough = not each or len(chosen) == seat.count
        for node in chosen:
            self._free[node] -= each * enough
            levels[self._free[node]].add(node)
        if enough:
            seat.nodes, self.seated[seat] = chosen, None
        return enough

    def leave(self, seat: Seat[T], room: Room | None) -> None:
        """Keeps `room` in step."""
        if seat.nodes is None:
            del self.queued[seat]
            return
        del self.seated[seat]
        for node in seat.nodes:
            before = self._free[node]
            after = self._free[node] = before + seat.each
            self._levels[before].remove(node)
            self._levels[after].add(node)
            if room:
                room.move(before, after)

    def on(self, node: int) -> list[Seat[T]]:
        return [seat for seat in self.seated if node in (seat.nodes or ())]

    def fail(self, node: int) -> None:
        """Its jobs must have left."""
        self.down.add(node)
        self._levels[self.size].remove(node)

    def repair(self, node: int) -> None:
        self.down.remove(node)
        self._levels[self.size].add(node)

    def victims(self, seat: Seat[T], owed: Mapping[str, Cap]) -> list[Seat[T]]:
        """The youngest jobs beyond their tenants' guarantees whose end would make room. None, if it would not."""
        lacking = seat.count - sum(len(nodes) for free, nodes in self._levels.items() if free >= seat.each)
        gained: dict[int, int] = {}
        taken: Counter[str] = Counter()
        found, cleared = [], list[int]()
        for other in reversed(self.seated):
            if (cap := owed.get(other.tenant)) and cap.held - taken[other.tenant] <= cap.guaranteed:
                continue
            if useful := [node for node in other.nodes or () if gained.get(node, self._free[node]) < seat.each]:
                found.append(other)
                taken[other.tenant] += other.count * other.each
                for node in useful:
                    gained[node] = gained.get(node, self._free[node]) + other.each
                    cleared += [node] * (gained[node] >= seat.each)
                if len(cleared) >= lacking:
                    needed = set(cleared[:lacking])
                    return [one for one in found if not needed.isdisjoint(one.nodes or ())]
        return []
