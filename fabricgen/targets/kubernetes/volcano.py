"""Volcano: a queue for each tenant in each pool that it shares, with its projects below, under the capacity plugin.

No queue stands for a pool. Under a parent of finite size an idle guarantee is held empty, and the webhook refuses to
raise one child before another is lowered, so a change of weight could not be applied at once.
"""

from collections.abc import Iterator, Sequence

from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.targets.kubernetes import wiring
from fabricgen.targets.kubernetes.objects import duration, manifest, thing
from fabricgen.targets.kubernetes.shares import (
    Amounts,
    Share,
    Shares,
    by_weight,
    devices,
    every,
    host_resources,
    quantities,
)
from fabricgen.targets.kubernetes.writer import Data, Embedded
from fabricgen.targets.nodes import layout, node_labels

API = "scheduling.volcano.sh/v1beta1"
GROUP_LABEL = "volcano.sh/nodegroup-name"


def tied(pool: Pool) -> bool:
    """Whether its queues keep to nodes with `GROUP_LABEL`. In a cloud, a label put on by hand does not last."""
    return not pool.site.in_cloud or GROUP_LABEL in node_labels(pool)


def node_group(pool: Pool) -> str:
    return node_labels(pool).get(GROUP_LABEL, pool.name)


def manifests(fabric: Fabric, cluster: Cluster, shares: Shares) -> dict[str, list[Data]]:
    # A queue may take without limit whatever its capability does not name, so each names every kind of device.
    closed = {name: 0 for pool in cluster.pools.values() for name in layout(pool)}
    return {
        "10-hypernodes": [_hypernode(domain) for domain in wiring.domains(cluster)],
        # `preemptionPolicy: Never` would also keep a job from taking back its tenant's guarantee.
        "15-priorities": [
            thing("scheduling.k8s.io/v1", "PriorityClass", name) | {"value": one.value}
            for name, one in fabric.priorities.items()
            if every(shares)
        ],
        "30-queues": [
            queue for name, pool in cluster.pools.items() for queue in _queues(cluster, pool, shares[name], closed)
        ],
    }


def _hypernode(domain: wiring.Domain) -> Data:
    kind = "Node" if domain.tier == 1 else "HyperNode"
    members = [{"type": kind, "selector": {"exactMatch": {"name": name}}} for name in domain.members]
    spec = {"tier": domain.tier, "tierName": f"switch-{domain.tier}", "members": members}
    return thing("topology.volcano.sh/v1alpha1", "HyperNode", domain.name) | {"spec": spec}


def _deserved(totals: Amounts, shares: Sequence[Share]) -> dict[str, Amounts]:
    """By queue. The capacity plugin ignores `weight`, so each deserves its floor and its weight's part of the rest."""
    weights = {share.queue: share.weight for share in shares}
    found: dict[str, Amounts] = {share.queue: {} for share in shares}
    for name, total in totals.items():
        floors = {share.queue: share.floor.get(name, 0) for share in shares}
        room = {share.queue: share.ceiling.get(name, total) - floors[share.queue] for share in shares}
        extra = by_weight(total - sum(floors.values()), weights, room)
        for queue, floor in floors.items():
            found[queue][name] = floor + extra[queue]
    return found


def _queues(cluster: Cluster, pool: Pool, shares: list[Share], closed: Amounts) -> Iterator[Data]:
    """Parents first. What a tenant does not lend is taken off the others' capability."""
    totals = devices(pool) or host_resources(pool)
    deserved = _deserved(totals, shares)
    open_to_all = {name: total - sum(share.kept.get(name, 0) for share in shares) for name, total in totals.items()}
    for share in shares:
        most = {name: min(share.ceiling.get(name, n), n + share.kept.get(name, 0)) for name, n in open_to_all.items()}
        yield _queue(cluster, share, "root", share.floor, deserved[share.queue], closed | most)
        inner = _deserved(deserved[share.queue], share.parts) if share.parts else {}
        for part in share.parts:
            # Below the root a `guarantee` is never lent, and a capability that is left out is the parent's.
            own = {} if part.quota.limit is None else {name: min(n, most[name]) for name, n in part.ceiling.items()}
            yield _queue(cluster, part, share.queue, part.kept, inner[part.queue], own)


def _queue(cluster: Cluster, share: Share, parent: str, floor: Amounts, deserved: Amounts, most: Amounts) -> Data:
    spec: Data = {"parent": parent, "reclaimable": cluster.preemption.enabled}
    if floor := {name: count for name, count in floor.items() if count}:
        spec["guarantee"] = {"resource": floor}
    if deserved:
        spec["deserved"] = quantities(deserved)
    if most:
        spec["capability"] = quantities(most)
    if tied(share.pool):
        required = {"requiredDuringSchedulingIgnoredDuringExecution": [node_group(share.pool)]}
        spec["affinity"] = {"nodeGroupAffinity": required}
    return manifest(API, "Queue", share.queue, spec, share.pool, share.tenant)


def values(cluster: Cluster, fabric: Fabric) -> Data:
    """The first tier that has a view decides, so `capacity` stands there, or guarantees would not count.

    So does `sla`, which holds nodes for a job that has waited too long although `gang` would free them. `gang` has no
    say in evictions, as it would spare every job that runs at its least size. With `enableHierarchy` an idle guarantee
    is lent out instead of held empty.
    """
    deciding: list[Data] = [
        {"name": "priority"},
        {"name": "sla", "arguments": {"sla-waiting-time": duration(cluster.ordering.starvation)}},
        {"name": "conformance"},
        {"name": "capacity", "enableHierarchy": True, "arguments": {"ancestorReclaimLevel": 1}},
    ]
    gpus = sorted({name for pool in cluster.pools.values() for name in devices(pool)})
    placing: list[Data] = [
        {"name": "gang", "enablePreemptable": False, "enableReclaimable": False},
        {"name": "drf", "enablePreemptable": False},
        {"name": "predicates"},
        # By default the first spreads pods, and the second does not count GPUs.
        {"name": "nodeorder", "arguments": {"leastrequested.weight": 0}},
        {"name": "binpack", "arguments": {"binpack.memory": 0, "binpack.resources": ", ".join(gpus)}},
    ]
    if "quotas" in cluster.manage:
        placing.append({"name": "nodegroup", "arguments": {"strict": False}})
        placing += [{"name": "network-topology-aware"}] if wiring.switches(cluster) else []
    actions = ["enqueue", "allocate", "backfill"]
    if cluster.preemption.enabled:
        by_priority = any(one.preempts for one in fabric.priorities.values())
        actions += ["reclaim", "preempt"] if by_priority else ["reclaim"]
    config = Embedded(actions=", ".join(actions), tiers=[{"plugins": deciding}, {"plugins": placing}])
    return {"custom": {"scheduler_config_override": config}}
