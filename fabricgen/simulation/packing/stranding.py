"""How much of a node's free GPU the pods that usually come could not use."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from fabricgen.simulation.packing.nodes import Ask, Free

_AHEAD = 0.25
"""The weight of what a run of like pods could use, against that of what the next one could."""
_KINDS = 48
_KEPT = 1 << 17


class Stranding:
    """Each common kind of pod reaches the GPUs that have room for it, if the node has its CPU and memory.

    That alone sees a shortage of CPU only once it is too late. So a part of the weight goes to how much of those GPUs
    the node's CPU and memory would let such pods fill, one after another.
    """

    def __init__(self, usual: Iterable[Ask]) -> None:
        kinds = Counter(ask for ask in usual if ask.gpus).most_common(_KINDS)
        total = sum(count for _, count in kinds)
        self._kinds = [(ask, count / total) for ask, count in kinds]
        self._reach, self.of = lru_cache(_KEPT)(self._within_reach), lru_cache(_KEPT)(self._stranded)

    def _within_reach(self, gpus: tuple[int, ...], model: str) -> list[tuple[int, int, float, float, float]]:
        """For each kind: the CPU and memory of one pod, those of enough to fill what it reaches, and its weight."""
        return [
            (ask.cpu, ask.memory, ask.cpu * pods, ask.memory * pods, share * sum(roomy))
            for ask, share in self._kinds
            if len(roomy := [has for has in gpus if has >= ask.each]) >= ask.gpus and ask.accepts(model)
            for pods in [sum(roomy) / ask.demand]
        ]

    def _stranded(self, node: Free) -> float:
        cpu, memory, gpus, model = node
        reached = filled = 0.0
        for one_cpu, one_memory, all_cpu, all_memory, weight in self._reach(gpus, model):
            if one_cpu <= cpu and one_memory <= memory:
                by_cpu = 1.0 if cpu >= all_cpu else cpu / all_cpu
                by_memory = 1.0 if memory >= all_memory else memory / all_memory
                reached += weight
                filled += weight * (by_cpu if by_cpu < by_memory else by_memory)
        return sum(gpus) - (1 - _AHEAD) * reached - _AHEAD * filled
