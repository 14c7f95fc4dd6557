"""Hardware that is there, but should not be counted on: spares, and consumer cards."""

from collections import Counter
from collections.abc import Iterator
from math import ceil, floor

from fabricgen.checks.sites import OUT_OF_PLACE
from fabricgen.diagnostics import Diagnostic, Related, Rule, plural, quoted
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.model.hardware import needs_of
from fabricgen.policy.table import Policy

SPARES = Rule(
    "FG0561",
    "note",
    "A pool has unusually few or many spares",
    "Large pools always have nodes in repair, so 5 to 12% are usually kept out of guarantees. Spares still run work "
    "that is not guaranteed. This is not said of clouds, which replace a broken node, or of fewer than 10 nodes.",
)
CONSUMER = Rule(
    "FG0562",
    "warning",
    "A workload with a latency budget runs on consumer cards",
    "They have no MIG and mostly no ECC, and their clocks fall with heat, so the slowest responses are far slower "
    "than the usual ones.",
)

_FEWEST, _MOST, _SMALL = 0.05, 0.12, 10


def check_spares(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    for pool in fabric.pools.values():
        if pool.spares > pool.nodes:
            path = (*pool.path, "spares")
            message = f"`spares` is {pool.spares}, and counts among the pool's {plural(pool.nodes, 'node')}"
            help = "count the spares in `nodes` or `hosts` too"
            yield OUT_OF_PLACE.at(path, message, help, needs=pool.needs("nodes", "hosts"), spoils=[path])


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    promised: Counter[str] = Counter()
    for tenant in fabric.tenants.values():
        promised.update({name: quota.guaranteed for name, quota in tenant.quotas.items()})
    for pool in fabric.pools.values():
        if pool.nodes >= _SMALL and pool.units and not pool.site.in_cloud:
            yield from _advice(pool, promised[pool.id])
    for workload in fabric.workloads.values():
        for name in workload.gpus if workload.latency_budget else ():
            if (gpu := fabric.pools[name].gpu_class) and gpu.consumer:
                yield CONSUMER.at(
                    (*workload.path, "gpus", name),
                    f"{quoted(workload.name)} has a latency budget, and {quoted(gpu.name)} is a consumer card",
                    "move it to a pool of data centre GPUs, or leave room in the budget",
                    related=[Related((*workload.path, "latency_budget"), "the budget")],
                    needs=[*fabric.pools[name].needs("gpu"), *needs_of(gpu, "consumer")],
                    on_key=True,
                )


def usual_spares(nodes: int) -> tuple[int, int]:
    """The fewest and the most."""
    fewest = ceil(nodes * _FEWEST)
    return fewest, max(floor(nodes * _MOST), fewest)


def _advice(pool: Pool, promised: int) -> Iterator[Diagnostic]:
    fewest, most = usual_spares(pool.nodes)
    usual = f"{fewest}" if fewest == most else f"{fewest} to {most}"
    needs = [*pool.needs("units", "spares"), ("clusters", pool.cluster, "site"), *pool.site.needs("provider")]
    if pool.spares > most:
        message = f"{pool.spares / pool.nodes:.0%} of {quoted(pool.id)} is kept as spares"
        yield SPARES.at((*pool.path, "spares"), message, f"{usual} would be usual", needs=needs)
    elif pool.units // pool.nodes * (pool.nodes - fewest) < promised <= pool.assured_units:
        message = f"the guarantees in {quoted(pool.id)} cannot be kept with {plural(fewest, 'node')} in repair"
        help = f"keep {usual} of its nodes out of them, with `spares`"
        yield SPARES.at(pool.path, message, help, needs=[*needs, ("tenants",)], on_key=True)
