"""The free units of a pool's nodes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping

from fabricgen.model.fabric import Pool


def per_node(pool: Pool) -> int:
    return pool.gpus_per_node * pool.units_per_gpu or 1


def shape(pool: Pool, units: int) -> tuple[int, int]:
    return spread(units, per_node(pool))


def spread(units: int, on_a_node: int) -> tuple[int, int]:
    """The fewest nodes that hold this many, and how many on each. A count that does not divide is rounded up."""
    nodes = -(-units // on_a_node) or 1
    return nodes, -(-units // nodes)


class Room:
    """Counts nodes by how much each has free, so that no step takes longer in a larger pool."""

    __slots__ = ("_nodes", "free", "nodes")

    def __init__(self, free: Iterable[int] | Mapping[int, int]) -> None:
        """Takes what each node has free, or how many nodes have each amount."""
        self._nodes = {units: count for units, count in Counter(free).items() if count}
        self.nodes = sum(self._nodes.values())
        self.free = sum(units * count for units, count in self._nodes.items())

    def copy(self) -> "Room":
        return Room(self._nodes)

    def fits(self, nodes: int, each: int) -> bool:
        each = each or 1
        if self.free >= nodes * each:
            for free, count in self._nodes.items():
                if free >= each and (nodes := nodes - count) <= 0:
                    return True
        return False

    def left_over(self, each: int) -> int:
        """On the fullest node that has this many."""
        return min([free - each for free in self._nodes if free >= each], default=0)

    def take(self, nodes: int, each: int) -> None:
        """From the fullest nodes that will do, which leaves whole ones free; and failing those, from any."""
        levels = sorted(self._nodes.items()) if each else []
        cut = bisect_left(levels, (each, 0))
        for free, count in levels[cut:] + levels[:cut][::-1]:
            self.move(free, max(free - each, 0), min(count, nodes))
            if (nodes := nodes - count) <= 0:
                break

    def move(self, before: int, after: int, count: int = 1) -> None:
        """Nodes that had `before` units free now have `after`."""
        nodes = self._nodes
        if left := nodes.pop(before) - count:
            nodes[before] = left
        nodes[after] = nodes.get(after, 0) + count
        self.free += count * (after - before)
