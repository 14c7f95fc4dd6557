"""Kubernetes' list of its nodes, against a cluster's pools."""

from collections.abc import Collection, Iterator

from fabricgen.diagnostics import listed, plural, quoted
from fabricgen.drift import hardware, roster, rules
from fabricgen.drift.hardware import Verdicts
from fabricgen.drift.mismatch import Mismatch, Unknown
from fabricgen.drift.outcome import Outcome, Remark
from fabricgen.drift.pools import Pools, distance
from fabricgen.importers.kubernetes.gpus import Gpus
from fabricgen.importers.kubernetes.nodes import Node
from fabricgen.model.catalog import Catalog
from fabricgen.model.fabric import Cluster, GpuClass, Pool
from fabricgen.targets.nodes import POOL_LABEL, layout, node_selector


def compare(cluster: Cluster, shown: Collection[Node], whole: bool, pools: Pools, out: Outcome) -> dict[str, Pool]:
    """Gives the pool of each node that has one. Unless the list is `whole`, no node can be missing."""
    members: dict[str, list[str]] = {}
    homes, strangers = {}, []
    for node in shown:
        if pool := _pool_of(cluster, node, pools):
            members.setdefault(pool.name, []).append(node.name)
            homes[node.name] = pool
            found = [*_hardware(pool, node, pools.catalog), *_labels(cluster, pool, node), *_state(pool, node)]
            out.add(pool, node.name, found)
        elif node.gpus or POOL_LABEL in node.labels:
            strangers.append(node.name)
    roster.compare(cluster, members, () if whole else cluster.pools, out)
    roster.strangers(cluster, strangers, out)
    out.compared.append(Remark(cluster.name, cluster.path, f"{plural(len(shown), 'node')} as Kubernetes has them"))
    if not whole:
        out.not_compared.append(Remark(cluster.name, cluster.path, "whether nodes are missing: no list has them all"))
    return homes


def _labelled(cluster: Cluster, pool: Pool) -> bool:
    """Whether the pool's nodes have its labels by now."""
    return bool(pool.selector or {"nodes", "quotas"} & {*cluster.manage})


def _pool_of(cluster: Cluster, node: Node, pools: Pools) -> Pool | None:
    if named := pools.naming(node.name, cluster.name):
        return named[0]
    near = [pool for pool in cluster.pools.values() if node_selector(pool).items() <= node.labels.items()]
    if not near and POOL_LABEL not in node.labels:
        near = [pool for pool in cluster.pools.values() if not pool.hosts and not _labelled(cluster, pool)]
        near = [pool for pool in near if bool(pool.gpu) == bool(node.gpus) and (pool.gpu or pool.cpus == node.cpus)]

    def rank(pool: Pool) -> tuple[object, ...]:
        differs = distance(one for one in _hardware(pool, node, pools.catalog) if isinstance(one, Mismatch))
        return bool(pool.hosts), -len(pool.selector), differs, pool.cpus != node.cpus

    return near[0] if len(near) == 1 else min(near, key=rank, default=None)


def _labels(cluster: Cluster, pool: Pool, node: Node) -> Iterator[Mismatch]:
    lacking = [f"{name}={value}" for name, value in node_selector(pool).items() if node.labels.get(name) != value]
    if lacking and _labelled(cluster, pool):
        text = f"not labelled {listed(map(quoted, lacking))}"
        yield Mismatch(rules.MEMBERSHIP, (*pool.path, "selector"), text)


def _hardware(pool: Pool, node: Node, catalog: Catalog) -> Verdicts:
    gpus, wanted = node.gpus, pool.gpu_class
    if not gpus or not wanted:
        yield from hardware.count(pool, gpus.count if gpus else 0)
        return
    if other_vendor := [*hardware.vendor(pool, wanted, gpus.vendor)]:
        yield from other_vendor
        return
    identity = [*_model(pool, wanted, gpus, catalog)]
    yield from identity
    if gpus.memory and not any(isinstance(one, Mismatch) for one in identity):
        yield from hardware.memory(pool, wanted, gpus.memory)
    if gpus.driver:
        yield from hardware.driver(pool, wanted, node.name, gpus.driver)
    yield from _devices(pool, node, gpus)


def _model(pool: Pool, wanted: GpuClass, gpus: Gpus, catalog: Catalog) -> Verdicts:
    """The spec's own aliases come before the built-in catalog's reading."""
    by_alias = [*hardware.model(pool, wanted, gpus.product, catalog)]
    yield from hardware.model(pool, wanted, gpus.model, catalog) if by_alias and gpus.model else by_alias


def _split(gpus: Gpus) -> str:
    parts = [f"{hardware.layout_text(gpus.layout)} on each GPU"] if gpus.mig and gpus.layout else []
    if gpus.mig and not gpus.layout:
        parts = [hardware.layout_text(gpus.mig), *([plural(gpus.unsplit, "whole GPU")] if gpus.unsplit else [])]
    if gpus.sharing:
        parts.append(f"{gpus.replicas} {'time slices' if gpus.sharing == 'time_slice' else 'MPS replicas'} on each GPU")
    return "the node has " + listed(parts or [f"{gpus.partition} partitions" if gpus.partition else "whole GPUs"])


def _devices(pool: Pool, node: Node, gpus: Gpus) -> Verdicts:
    """Without feature discovery's labels, replicas and partitions look like GPUs."""
    how, offered = pool.sharing, sum(node.capacity.values())
    planned = {name: each * pool.gpus_per_node for name, each in layout(pool).items()}
    counted = "nvidia.com/gpu.count" in node.labels or bool(gpus.sharing or gpus.partition)
    if not counted and {name: number for name, number in node.capacity.items() if number} == planned:
        return
    instances = {profile: each * pool.gpus_per_node for profile, each in how.mig.items()}
    if gpus.mig and gpus.mig == instances and not gpus.unsplit and not gpus.sharing:
        differs: list[Mismatch | Unknown] = []
    elif gpus.mig or instances:
        same_layout = gpus.layout == dict(how.mig) and not gpus.sharing
        differs = [*hardware.count(pool, gpus.count)] if same_layout else [hardware.sharing(pool, _split(gpus))]
    elif not counted and pool.units_per_gpu > 1:
        differs = [hardware.sharing(pool, f"the node offers {offered:,} in all")]
    else:
        differs = [*hardware.count(pool, gpus.count)]
        shared = (pool.mode, pool.units_per_gpu) if pool.mode in ("time_slice", "mps") else ("", 1)
        if (gpus.sharing, gpus.replicas) != shared or gpus.partition != (how.partition or ""):
            differs.append(hardware.sharing(pool, _split(gpus)))
    yield from differs
    if not differs and offered < gpus.units:
        text = f"the device plugin offers {offered:,} of {plural(gpus.units, pool.unit)}"
        yield Mismatch(rules.GPU_COUNT, (*pool.path, "gpus_per_node"), text)


def _state(pool: Pool, node: Node) -> Iterator[Mismatch]:
    offered, well = sum(node.capacity.values()), sum(node.allocatable.values())
    if node.allocatable and well < offered:
        text = "the device plugin has marked GPUs unhealthy"
        yield Mismatch(rules.UNHEALTHY, pool.path, text, detail=f"{well:,} of {offered:,} are allocatable")
    if node.unschedulable:
        yield Mismatch(rules.RESTING, pool.path, "cordoned")
    elif node.ready is False:
        yield Mismatch(rules.UNHEALTHY, pool.path, "the node is not ready")
