"""When nodes fail and spot nodes are taken, by the spec's own rates. Each pool has its own stream of chance."""

import random
from functools import lru_cache
from math import inf

from fabricgen.finops.rework import best_interval
from fabricgen.model.fabric import Fabric, Pool

_YEAR = 365 * 86400
_interval = lru_cache(1024)(best_interval)


class Hazard:
    def __init__(self, fabric: Fabric, pool: Pool, seed: int) -> None:
        plan = fabric.planning.gpu_classes.get(pool.gpu or "") if fabric.planning else None
        rate, self._repair = (plan.failure_rate or 0, plan.repair_time or 0) if plan else (0, 0)
        self._per_node = rate / _YEAR if self._repair else 0.0
        self.losses = 1 / every if pool.cost and (every := pool.cost.interrupted_every) else 0.0
        """Of one job, in a second."""
        self._pool = pool
        self._failing, self._losing = (random.Random(f"{seed} {what} {pool.id}") for what in ("fail", "lose"))

    def next_failure(self) -> tuple[float, int, float]:
        """In how many seconds, which node, and for how long."""
        if not self._per_node or not self._pool.nodes:
            return inf, 0, 0.0
        draw, nodes = self._failing, self._pool.nodes
        return draw.expovariate(self._per_node * nodes), draw.randrange(nodes), draw.expovariate(1 / self._repair)

    def next_loss(self) -> float:
        return self._losing.expovariate(self.losses)

    def saved(self, ran: float, nodes: int, warned: bool) -> float:
        """The seconds that a job with a checkpoint need not repeat, less the time that it takes to start again.

        It saves at the interval that suits its risk, and when it is `warned` early enough to write.
        """
        pricing, risk = self._pool.pricing, self.losses + self._per_node * nodes
        if not warned:
            every = _interval(1 / risk, pricing.checkpoint_time) + pricing.checkpoint_time if risk else inf
            ran -= ran % every
        return max(ran - pricing.restart_time, 0.0)
