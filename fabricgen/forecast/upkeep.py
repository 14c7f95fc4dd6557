"""What failures call for: spare nodes, and an interval between checkpoints."""

from collections.abc import Iterator
from math import ceil, exp, isfinite, lgamma, log, log1p
from typing import Any

from fabricgen.checks.reliability import usual_spares
from fabricgen.diagnostics import dotted
from fabricgen.finops.card import percent
from fabricgen.finops.money import figure
from fabricgen.finops.rework import best_interval, overhead
from fabricgen.model.fabric import Fabric, Pool, Workload
from fabricgen.spec.models.planning import ClassPlan

Data = dict[str, Any]
CONFIDENCE = 0.99
_YEAR = 365 * 86400


def plan_of(fabric: Fabric, gpu: str | None) -> ClassPlan:
    return (fabric.planning and fabric.planning.gpu_classes.get(gpu or "")) or ClassPlan()


def share_down(plan: ClassPlan) -> float | None:
    """Of its time, a node is in repair."""
    if plan.failure_rate is None or plan.repair_time is None:
        return None
    return plan.repair_time / (plan.repair_time + _YEAR / plan.failure_rate)


def spares_for(nodes: int, down: float) -> int:
    """The fewest that cover the nodes in repair 99% of the time, if nodes fail independently."""
    covered = 0.0
    for count in range(nodes):
        ways = lgamma(nodes + 1) - lgamma(count + 1) - lgamma(nodes - count + 1)
        covered += exp(ways + count * log(down) + (nodes - count) * log1p(-down))
        if covered >= CONFIDENCE:
            return count
    return nodes


def spares(fabric: Fabric) -> Iterator[tuple[str, Data]]:
    """A cloud replaces a broken node itself."""
    for name, pool in fabric.pools.items():
        if pool.gpus and not pool.site.in_cloud:
            plan = plan_of(fabric, pool.gpu)
            down, keys = share_down(plan), [key for key in ("failure_rate", "repair_time") if not getattr(plan, key)]
            working = f"no failure rate; {' to '.join(map(str, sorted(set(usual_spares(pool.nodes)))))} would be usual"
            if down:
                working = (
                    f"{figure(plan.failure_rate)} failures a year x {figure((plan.repair_time or 0) / 86400)} days "
                    f"keep a node out {percent(down)} of the time: {pool.nodes * down:,.2f} nodes on average"
                )
            found = {"nodes": pool.nodes, "has": pool.spares, "needs": down and spares_for(pool.nodes, down)}
            missing = [f"planning.gpu_classes.{pool.gpu}.{key}" for key in keys]
            yield name, found | {"missing": missing, "working": working}


def _interruptions(fabric: Fabric, pool: Pool, gpus: int) -> tuple[float, str | None]:
    """How many a second hit a job of this size, and the key that would tell if that is unknown."""
    if pool.cost and pool.cost.interrupted_every:
        return 1 / pool.cost.interrupted_every, None
    if pool.spot:
        return 0, dotted((*pool.path, "cost", "interrupted_every"))
    if rate := plan_of(fabric, pool.gpu).failure_rate:
        return ceil(gpus / (pool.gpus_per_node * pool.units_per_gpu or 1)) * rate / _YEAR, None
    return 0, f"planning.gpu_classes.{pool.gpu}.failure_rate"


def _write_time(fabric: Fabric, workload: Workload, home: Pool) -> float:
    storage = fabric.clusters[home.cluster].storage
    if workload.checkpoint and storage and "checkpoint_time" not in home.pricing.model_fields_set:
        return workload.checkpoint.size * 8 / storage.bandwidth
    return home.pricing.checkpoint_time


def _advice(rates: list[tuple[float, str | None]], write: float, restart: float, now: float | None) -> Data:
    missing = sorted({key for _, key in rates if key})
    every = None if missing else 1 / sum(rate for rate, _ in rates)
    best = every and best_interval(every, write)

    def lost(interval: float | None) -> float | None:
        share = overhead(interval, every, write, restart) if every and interval else None
        return round(share, 4) if share is not None and isfinite(share) else None

    seconds = {"interrupted_every": every, "write": write, "restart": restart, "best": best, "current": now}
    found = {f"{name}_seconds": value and round(value, 1) for name, value in seconds.items()}
    return found | {"best_overhead": lost(best), "current_overhead": lost(now), "missing": missing}


def checkpoints(fabric: Fabric) -> Iterator[Data]:
    """For each pool that interrupts its jobs, and each training workload."""
    for name, pool in fabric.pools.items():
        if pool.spot or (pool.cost and pool.cost.interrupted_every):
            rates, terms = [_interruptions(fabric, pool, 1)], pool.pricing
            yield {"kind": "pool", "name": name} | _advice(rates, terms.checkpoint_time, terms.restart_time, None)
    for name, workload in fabric.workloads.items():
        if workload.kind == "training" and workload.gpus:
            rates = [_interruptions(fabric, fabric.pools[pool], gpus) for pool, gpus in workload.gpus.items()]
            home = fabric.pools[max(workload.gpus, key=workload.gpus.__getitem__)]
            write, now = _write_time(fabric, workload, home), workload.checkpoint.every if workload.checkpoint else None
            yield {"kind": "workload", "name": name} | _advice(rates, write, home.pricing.restart_time, now)
