"""Partitions, and the accounts that each admits."""

from collections.abc import Iterator
from dataclasses import dataclass

from fabricgen.diagnostics import Diagnostic, SpecPath, listed, quoted, suggest
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.spec import hostlist
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.slurm import gres, nodes, ordering, qos
from fabricgen.targets.slurm.accounts import Member
from fabricgen.targets.slurm.rules import BAD_SETTING
from fabricgen.targets.slurm.syntax import Settings, lookup, overridden, text


@dataclass(frozen=True)
class Partition:
    name: str
    pools: list[Pool]
    admitted: list[Member]
    """A job may land on any of its nodes, so these are the tenants that share every one of its pools."""


def partitions(cluster: Cluster, everyone: list[Member]) -> list[Partition]:
    holding: dict[str, list[Pool]] = {}
    for pool in cluster.pools.values():
        for name in pool.partitions:
            holding.setdefault(name, []).append(pool)
    shared = [(one, {pool.name for pool in one.pools}) for one in everyone]
    found = []
    for name, pools in sorted(holding.items()):
        pools = [pool for pool in pools if pool.nodes] or pools
        names = {pool.name for pool in pools}
        found.append(Partition(name, pools, [one for one, own in shared if names <= own]))
    return found


def guarded(fabric: Fabric, cluster: Cluster) -> bool:
    """Whether partitions refuse other accounts. A spec without tenants says nothing of who may run."""
    return bool(fabric.tenants) and "nodes" in cluster.manage and _open_because(cluster) is None


def _open_because(cluster: Cluster) -> tuple[str, str, str] | None:
    if "nodes" not in cluster.manage and "policy" not in cluster.manage:
        return "manage", "the site's own slurm.conf defines its partitions", "add `policy` to `manage`"
    if not {"policy", "quotas"} & set(cluster.manage):
        return "manage", "neither its policy nor its quotas are managed", "add `policy` to `manage`"
    if cluster.enforcement != "enforce":
        return "enforcement", f"`{cluster.enforcement}` refuses no job", "set `enforcement: enforce` to close them"
    return None


def default(cluster: Cluster, found: list[Partition]) -> str:
    """slurmctld logs an error without one. Unless the spec chooses, it is the one that is open to most."""
    own = nodes.of_cluster(cluster)

    def rank(one: Partition) -> tuple[bool, bool, int, bool, int]:
        given = {key.lower(): text(key, value).upper() for key, value in own.partitions.get(one.name, {}).items()}
        size = sum(pool.nodes for pool in one.pools)
        shut = given.get("state", "UP") != "UP" or "YES" in (given.get("hidden"), given.get("rootonly")) or not size
        return given.get("default") != "YES", shut, -len(one.admitted), any(pool.gpu for pool in one.pools), -size

    return own.default_partition or min(found, key=rank).name


def settings(fabric: Fabric, cluster: Cluster, partition: Partition, is_default: bool) -> Settings:
    given = nodes.of_cluster(cluster).partitions.get(partition.name, {})
    line: Settings = {
        "PartitionName": partition.name,
        "Nodes": _hosts(partition.pools),
        "Default": is_default or None,
    }
    if not any("memper" in key.lower() for key in (*given, *nodes.overrides(cluster))):
        line["DefMemPerCPU"] = _memory_per_cpu(cluster, partition)
    if "quotas" in cluster.manage and partition.admitted:
        line["TRESBillingWeights"] = _billing(cluster, [pool for pool in partition.pools if pool.nodes])
        if qos.steers(cluster) and lookup(given, "MaxTime") is None:
            line["DefaultTime"] = ordering.DEFAULT_MINUTES
    if guarded(fabric, cluster):
        # `root` is never listed: newer releases admit all accounts below a listed one.
        accounts = {name for one in partition.admitted for name in one.job_accounts}
        accounts |= {name.lower() for name in cluster.exempt} - {"root"}
        line |= {"AllowAccounts": sorted(accounts)} if accounts else {"State": "INACTIVE"}
    return overridden(line, given)


def _hosts(pools: list[Pool]) -> str:
    if len(pools) == 1:
        return nodes.selector(pools[0])
    return hostlist.compress(host for pool in pools for host in nodes.hosts(pool))


def _memory_per_cpu(cluster: Cluster, partition: Partition) -> int | None:
    """Without a default, a job that names no memory takes all of a node's, and so the node's other GPUs too."""
    sizes = [nodes.in_effect(cluster, pool) for pool in partition.pools if pool.nodes]
    known = [max(memory // cpus, 1) for cpus, memory in sizes if cpus and memory]
    return min(known) if known and len(known) == len(sizes) else None


def _billing(cluster: Cluster, pools: list[Pool]) -> str | None:
    """Fair share goes by CPU time unless told otherwise. A GPU costs as much as its part of the node's CPUs."""
    weights: dict[str, int] = {}
    for pool in pools:
        cpus, offered = nodes.in_effect(cluster, pool)[0] or 1, gres.resources(cluster, pool)
        for name in ("gpu", "mps", "shard"):
            if count := gres.total(offered, name):
                weights[name] = max(weights.get(name, 1), cpus // count)
    return ",".join(["CPU=1", *(f"GRES/{name}={weights[name]}" for name in sorted(weights))]) if weights else None


def check(fabric: Fabric, cluster: Cluster, everyone: list[Member]) -> Iterator[Diagnostic]:
    found = partitions(cluster, everyone)
    own, names = nodes.of_cluster(cluster), [one.name for one in found]
    pools = [(*cluster.path, "pools")]
    named = [(("partitions", name), name) for name in own.partitions]
    for step, name in [*named, *([(("default_partition",), own.default_partition)] if own.default_partition else [])]:
        if name not in names:
            help = suggest(name, names, "add it to a pool's `partitions`")
            message = f"no pool is in the partition {quoted(name)}"
            yield BAD_SETTING.at((*cluster.path, "slurm", *step), message, help, needs=pools)
    needs = [*pools, ("tenants",), ("export_classes",), *cluster.at.needs("zones", "country")]
    if why := _open_because(cluster):
        closed = [one.name for one in found if len(one.admitted) < max(len(everyone), 1)]
        if closed and fabric.tenants and {"policy", "quotas"} & set(cluster.manage):
            key, reason, help = why
            message = f"nothing keeps other tenants out of {listed(map(quoted, closed), most=4)}: {reason}"
            yield NOT_EXPRESSED.at((*cluster.path, key), message, help, needs=needs)
    elif guarded(fabric, cluster):
        yield from _shut_out(cluster, found, everyone, needs)
        if "root" in map(str.lower, cluster.exempt):
            message = "partitions cannot exempt the account `root` without opening to every account below it"
            yield NOT_EXPRESSED.at((*cluster.path, "exempt"), message, "give administrators an account of their own")


def _shut_out(
    cluster: Cluster, found: list[Partition], everyone: list[Member], needs: list[SpecPath]
) -> Iterator[Diagnostic]:
    """Tenants that share a pool, and that none of its partitions admits."""
    ways_in = {(pool.name, one.tenant.name) for each in found for pool in each.pools for one in each.admitted}
    barred: dict[str, list[str]] = {}
    for one in everyone:
        for pool in one.pools:
            if pool.nodes and (pool.name, one.tenant.name) not in ways_in:
                barred.setdefault(pool.name, []).append(one.tenant.name)
    for name, tenants in sorted(barred.items()):
        pool = cluster.pools[name]
        yield NOT_EXPRESSED.at(
            (*pool.path, "partitions"),
            f"{listed(map(quoted, tenants), most=4)} cannot reach {quoted(pool.id)}: a partition admits only those "
            "who may use all of its pools",
            "also put the pool in a partition of its own",
            needs=needs,
        )
