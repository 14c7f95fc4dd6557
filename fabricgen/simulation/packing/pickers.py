"""The ways to pick a node for a pod."""

import heapq
from collections.abc import Callable, Sequence
from random import Random
from typing import Protocol

from fabricgen.simulation.packing.nodes import WHOLE, Ask, Free
from fabricgen.simulation.packing.stranding import Stranding

Score = tuple[float, ...]
"""The lowest wins, and among equals the first node."""
Scorer = Callable[[Free, Free], Score]
"""Takes a node before and after."""

_GUESSES = 16


class Picker(Protocol):
    def place(self, ask: Ask) -> int | None:
        """Gives the pod to a node and returns its index; None if it fits on none."""


class AtRandom:
    def __init__(self, nodes: Sequence[Free], random: Random) -> None:
        self._nodes, self._random = list(nodes), random
        self._refused: set[Ask] = set()

    def place(self, ask: Ask) -> int | None:
        nodes = self._nodes
        if ask in self._refused:
            return None
        guesses = (self._random.randrange(len(nodes)) for _ in range(_GUESSES))
        if (at := next((one for one in guesses if nodes[one].ways(ask)), None)) is None:
            if not (fitting := [one for one, node in enumerate(nodes) if node.ways(ask)]):
                self._refused.add(ask)
                return None
            at = self._random.choice(fitting)
        nodes[at] = self._random.choice(nodes[at].ways(ask))
        return at


class ByScore:
    """Keeps a heap for each kind of pod, and scores only the nodes that changed since that kind last came."""

    def __init__(self, nodes: Sequence[Free], scorer: Scorer) -> None:
        self._nodes, self._scorer = list(nodes), scorer
        self._changed = list(range(len(nodes)))
        self._heaps: dict[Ask, list[tuple[Score, int, Free, Free]]] = {}
        self._seen: dict[Ask, int] = {}

    def place(self, ask: Ask) -> int | None:
        heap, best = self._heaps.setdefault(ask, []), dict[Free, tuple[Score, Free] | None]()
        for at in set(self._changed[self._seen.get(ask, 0) :]):
            if (node := self._nodes[at]) not in best:
                ways = ((self._scorer(node, way), way) for way in node.ways(ask))
                best[node] = min(ways, key=lambda pair: pair[0], default=None)
            if found := best[node]:
                heapq.heappush(heap, (found[0], at, node, found[1]))
        self._seen[ask] = len(self._changed)
        while heap:
            _, at, before, after = heapq.heappop(heap)
            if self._nodes[at] == before:
                self._nodes[at] = after
                self._changed.append(at)
                return at
        return None


def best_fit(nodes: Sequence[Free]) -> Scorer:
    """The least CPU and GPU left, in equal parts of the largest node's, in whole points as kube-scheduler scores."""
    cpu, gpu = max(node.cpu for node in nodes) or 1, max(sum(node.gpus) for node in nodes) or WHOLE
    return lambda before, after: (-int(100 * (1 - 0.5 * after.cpu / cpu - 0.5 * sum(after.gpus) / gpu)),)


def least_stranded(usual: Sequence[Ask]) -> Scorer:
    """What strands the least more GPU, and then the fullest node."""
    stranded = Stranding(usual).of
    return lambda before, after: (round(stranded(after) - stranded(before), 3), sum(after.gpus), after.cpu)
