"""Offers an empty cluster more pods than it can hold, one by one, and counts how much GPU is handed out.

No pod leaves, and one that fits nowhere is dropped. This is the experiment of Weng et al., "Beware of Fragmentation"
(USENIX ATC 2023).
"""

from collections.abc import Callable, Sequence
from random import Random
from statistics import fmean

from fabricgen.simulation.alibaba import Node, Pod
from fabricgen.simulation.packing.nodes import WHOLE, Ask, Free
from fabricgen.simulation.packing.pickers import AtRandom, ByScore, Picker, best_fit, least_stranded

OFFERED = 130
"""The demand at which arrivals stop, in percent of the cluster's GPUs."""

STRATEGIES: dict[str, Callable[[Sequence[Free], Sequence[Ask], Random], Picker]] = {
    "random": lambda nodes, usual, random: AtRandom(nodes, random),
    "best-fit": lambda nodes, usual, random: ByScore(nodes, best_fit(nodes)),
    "fabricgen": lambda nodes, usual, random: ByScore(nodes, least_stranded(usual)),
}


def arrivals(usual: Sequence[Ask], capacity: int, random: Random) -> list[Ask]:
    """All of the pods, shuffled, and then copies drawn at random."""
    asks = random.sample(usual, len(usual))
    total = sum(ask.demand for ask in asks)
    while total + (drawn := random.choice(usual)).each <= capacity * OFFERED / 100:
        asks.append(drawn)
        total += drawn.demand
    return asks


def allocation(nodes: Sequence[Node], pods: Sequence[Pod], strategy: str, seed: int) -> dict[int, float]:
    """The share of GPU handed out, by the percent of it that has been asked for. There must be GPUs in both lists."""
    usual, capacity = (
        [Ask.of(pod) for pod in sorted(pods, key=lambda pod: pod.name)],
        WHOLE * sum(n.gpus for n in nodes),
    )
    random = Random(seed)
    asks = arrivals(usual, capacity, random)
    picker = STRATEGIES[strategy]([Free.of(node) for node in sorted(nodes)], usual, random)
    asked, given, seen = 0, 0, dict[int, list[float]]()
    for ask in asks:
        asked += ask.demand
        given += 0 if picker.place(ask) is None else ask.demand
        seen.setdefault(round(100 * asked / capacity), []).append(given / capacity)
    return {percent: fmean(shares) for percent, shares in seen.items()}


def at(shares: dict[int, float], percent: int) -> float:
    """On a small cluster, one pod can step over a percent; then it is the last figure before."""
    return shares.get(max((one for one in shares if one <= percent), default=-1), 0.0)
