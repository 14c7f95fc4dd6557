"""What a node has free, and the ways in which it can take a pod."""

from functools import lru_cache
from typing import NamedTuple

from fabricgen.simulation.alibaba import Node, Pod

WHOLE = 1000


class Ask(NamedTuple):
    cpu: int
    memory: int
    gpus: int
    each: int
    """Thousandths of each GPU. A pod with several takes them whole."""
    models: tuple[str, ...] = ()

    @classmethod
    def of(cls, pod: Pod) -> "Ask":
        each = 0 if not pod.gpus else pod.gpu_milli if pod.gpus == 1 and pod.gpu_milli else WHOLE
        return cls(pod.cpu_milli, pod.memory_mib, pod.gpus, each, pod.models if pod.gpus else ())

    @property
    def demand(self) -> int:
        return self.gpus * self.each

    def accepts(self, model: str) -> bool:
        return not self.models or model in self.models


class Free(NamedTuple):
    cpu: int
    memory: int
    gpus: tuple[int, ...]
    """The thousandths left of each GPU, the least first."""
    model: str

    @classmethod
    def of(cls, node: Node) -> "Free":
        return cls(node.cpu_milli, node.memory_mib, (WHOLE,) * node.gpus, node.model)

    def ways(self, ask: Ask) -> list["Free"]:
        """What would be left, once for each GPU that a sharing pod could take, the fullest first."""
        if ask.cpu > self.cpu or ask.memory > self.memory or not ask.accepts(self.model):
            return []
        cpu, memory = self.cpu - ask.cpu, self.memory - ask.memory
        return [Free(cpu, memory, left, self.model) for left in _taken(self.gpus, ask.gpus, ask.each)]


@lru_cache(1 << 16)
def _taken(free: tuple[int, ...], count: int, each: int) -> list[tuple[int, ...]]:
    if count != 1:
        return [(0,) * count + free[: len(free) - count]] if free.count(WHOLE) >= count else []
    return [tuple(sorted((*free[:at], has - each, *free[at + 1 :]))) for at, has in enumerate(free) if has >= each]
