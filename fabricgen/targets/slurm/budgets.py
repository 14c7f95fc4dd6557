"""GPU-hour budgets. Slurm's own count decays with the half-life, so budgets.sh resets the cap from the job records."""

from collections.abc import Iterator
from typing import NamedTuple

from fabricgen.diagnostics import Diagnostic, listed, plural, quoted
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.policy.sharers import sharers
from fabricgen.policy.table import Policy
from fabricgen.spec.models.tenants import Budget
from fabricgen.targets.slurm import gres, nodes
from fabricgen.targets.slurm.accounts import Member
from fabricgen.targets.slurm.rules import BUDGET_IN_PART

SCRIPT = "budgets.sh"


class Capped(NamedTuple):
    member: Member
    units: dict[str, int]
    """How many of each TRES make a GPU."""
    budgets: list[tuple[Budget, list[Cluster]]]
    """Each with the Slurm clusters that it counts."""


def _counts(budget: Budget, cluster: Cluster) -> bool:
    return budget.gpu_hours is not None and budget.counts(None, cluster.at.zones)


def here(cluster: Cluster, member: Member) -> list[Budget]:
    """The tenant's budgets that its jobs on this cluster spend."""
    return [one for one in member.tenant.budgets if _counts(one, cluster) and any(pool.units for pool in member.pools)]


def units(pools: list[Pool]) -> dict[str, int]:
    """Where pools differ, the largest part counts, so that a budget is never overspent."""
    found: dict[str, int] = {}
    for pool in pools:
        for name, each in {"gres/gpu": 1, gres.counted_in(pool): pool.units_per_gpu}.items() if pool.units else ():
            found[name] = min(found.get(name, each), each)
    return dict(sorted(found.items()))


def capped(fabric: Fabric, cluster: Cluster, everyone: list[Member]) -> list[Capped]:
    slurm = [one for one in fabric.clusters.values() if not one.on_kubernetes]
    return [
        Capped(member, units([*member.pools]), [(one, [each for each in slurm if _counts(one, each)]) for one in own])
        for member in everyone
        if (own := here(cluster, member))
    ]


def parts(found: list[Capped]) -> Iterator[tuple[Cluster, str, str, int]]:
    """Each cluster, partition and TRES in which one job's unit is less than a GPU, with the units in one."""
    counted = {each.name: each for one in found for _, clusters in one.budgets for each in clusters}
    for _, cluster in sorted(counted.items()):
        pools = nodes.filled(cluster)
        for partition in sorted({name for pool in pools if pool.units_per_gpu > 1 for name in pool.partitions}):
            within = units([pool for pool in pools if partition in pool.partitions])
            yield from ((cluster, partition, name, each) for name, each in within.items() if each > 1)


def check(fabric: Fabric, policy: Policy, clusters: list[tuple[Cluster, list[Member]]]) -> Iterator[Diagnostic]:
    """One note for all budgets that Slurm holds, and that can also be spent elsewhere."""
    held = {member.tenant.name for cluster, everyone in clusters for member in everyone if here(cluster, member)}
    reach: dict[str, dict[str, Cluster]] = {name: {} for name in sorted(held)}
    for pool in fabric.pools.values() if held else ():
        for name in held.intersection(sharers(policy, pool)) if pool.units else ():
            reach[name][pool.cluster] = fabric.clusters[pool.cluster]
    made = {cluster.name for cluster, _ in clusters}
    databases, split = {name: _database(one) for name, one in fabric.clusters.items()} if held else {}, []
    for name, usable in reach.items():
        for index, budget in enumerate(fabric.tenants[name].budgets):
            counted = [one for one in usable.values() if _counts(budget, one)]
            if made.intersection(one.name for one in counted) and len({databases[one.name] for one in counted}) > 1:
                split.append((("tenants", name, "budgets", index), [one.name for one in counted]))
    if split:
        path, names = split[0]
        where = listed(map(quoted, names), most=4)
        more = f", as can {plural(len(split) - 1, 'more budget')}" if split[1:] else ""
        yield BUDGET_IN_PART.at(
            path,
            f"Slurm counts only what its own slurmdbd saw, and this can be spent on {where}{more}",
            "give Slurm clusters one `slurm.accounting_host`, or give each `zone` a budget of its own",
            needs=[("tenants",), ("clusters",), ("sites",)],
        )


def _database(cluster: Cluster) -> tuple[bool, str]:
    host = None if cluster.on_kubernetes else nodes.database(cluster)
    return (True, host) if host else (False, cluster.name)
