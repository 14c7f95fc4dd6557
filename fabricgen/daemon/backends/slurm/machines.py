"""A Slurm cluster's nodes, as `sinfo` shows them."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from fabricgen.daemon.backends.base import PoolState
from fabricgen.daemon.backends.slurm.shell import Columns, Ran, slurm
from fabricgen.drift.pools import named_hosts
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.spec.units import Invalid
from fabricgen.targets.slurm import gres

_COLUMNS = Columns("NodeList", "PartitionName", "Available", "Time", "StateLong", "CPUsState", "Gres", "GresUsed")
COMMAND = slurm("sinfo", "--local", "--all", "--noheader", "--Node", str(_COLUMNS))

_WELL = re.compile("(idle|mixed|allocated|completing|planned|reserved|powered_down|powering_(up|down))[-+~#%!]?")
"""A cloud node that is powered down counts, since Slurm starts it for a job."""
_REPLICAS = re.compile(r"^NodeName=(\S+) .*? AllocTRES=\S*gres/(?:shard|mps)=(\d+)", re.MULTILINE)
_LIMIT = re.compile(r"(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)")


@dataclass(frozen=True)
class Node:
    name: str
    state: str
    cpus: int
    idle_cpus: int
    offered: list[gres.Gres]
    used: list[gres.Gres]
    replicas: int
    """Those in use, where Slurm tracks them."""
    partitions: dict[str, float] = field(default_factory=dict)
    """The time limit of each, in seconds; 0 for one that is not up."""


def _resources(text: str) -> list[gres.Gres]:
    try:
        return gres.parse(text.replace(":(null)", "").replace("N/A", ""))
    except Invalid:
        return []


def _seconds(limit: str) -> float:
    if not (match := _LIMIT.fullmatch(limit)):
        return float("inf")
    return sum(int(count or 0) * unit for count, unit in zip(match.groups(), (86400, 3600, 60, 1), strict=True))


def replicas_command(cluster: Cluster) -> str:
    """For shards, the `GresUsed` of Slurm 22.05 counts the GPUs that have some in use."""
    shared = any(gres.counted_in(pool) != "gres/gpu" for pool in cluster.pools.values())
    return slurm("scontrol", "--local", "--all", "--oneliner", "show", "nodes") if shared else "true"


def listed(shown: Ran, replicas: str = "") -> dict[str, Node]:
    found: dict[str, Node] = {}
    taken = dict(_REPLICAS.findall(replicas))
    for row in _COLUMNS.read(shown.answer()):
        if name := row["NodeList"]:
            _, idle, _, cpus = map(int, row["CPUsState"].split("/"))
            offered, used = _resources(row["Gres"]), _resources(row["GresUsed"])
            node = Node(name, row["StateLong"], cpus, idle, offered, used, int(taken.get(name, 0)))
            limit = _seconds(row["Time"]) if row["Available"] == "up" else 0
            found.setdefault(name, node).partitions[row["PartitionName"]] = limit
    return found


def by_pool(cluster: Cluster, every: Mapping[str, Node]) -> dict[str, list[Node]]:
    """A pool without host names has the nodes of its partitions that no other has, and that fit it best."""
    found = dict(every)
    pools = {
        name: [found.pop(host) for host in named_hosts(cluster, pool) if host in found]
        for name, pool in cluster.pools.items()
    }
    unnamed = [pool for pool in cluster.pools.values() if pool.nodes and not named_hosts(cluster, pool)]
    for node in found.values():
        if near := [pool for pool in unnamed if node.partitions.keys() & pool.partitions]:
            pools[max(near, key=lambda pool: _fits(cluster, pool, node)).name].append(node)
    return pools


def _counted(entries: list[gres.Gres], typed: bool) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for one in entries:
        if one.name in ("gpu", "shard", "mps"):
            counts[one.name, one.type.lower() if typed and one.name == "gpu" else ""] += one.number
    return +counts


def _fits(cluster: Cluster, pool: Pool, node: Node) -> bool:
    """Types count where the spec knows them, and replicas where it uses them."""
    wanted = gres.resources(cluster, pool)
    typed, names = any(one.type for one in wanted if one.name == "gpu"), {"gpu", *(one.name for one in wanted)}
    return _counted(wanted, typed) == _counted([one for one in node.offered if one.name in names], typed)


def _free(pool: Pool, node: Node) -> int:
    if not pool.gpu or not node.idle_cpus:
        return min(node.idle_cpus, 1)
    unit = gres.counted_in(pool).removeprefix("gres/")
    whole = gres.total(node.used, "gpu") * pool.units_per_gpu if unit != "gpu" else 0
    return max(gres.total(node.offered, unit) - max(gres.total(node.used, unit), node.replicas) - whole, 0)


def state(cluster: Cluster, pool: Pool, own: list[Node]) -> PoolState:
    well = [
        node
        for node in own
        if _WELL.fullmatch(node.state) and any(map(node.partitions.get, pool.partitions)) and _fits(cluster, pool, node)
    ]
    return PoolState.of({node.name: _free(pool, node) for node in well}, (node.name for node in own))
