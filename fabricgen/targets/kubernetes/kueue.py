"""Kueue: a flavor and a cohort for each pool, and in each a ClusterQueue for every tenant that shares the pool."""

from collections.abc import Iterable

from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.targets.kubernetes import priorities, wiring
from fabricgen.targets.kubernetes.objects import among, duration, manifest, settings, tenants_namespaces, thing
from fabricgen.targets.kubernetes.shares import Amounts, Share, Shares, devices, every, host_resources, quantity
from fabricgen.targets.kubernetes.writer import Data, Embedded
from fabricgen.targets.nodes import node_selector, node_taints

API = "kueue.x-k8s.io/v1beta2"
TOPOLOGY = "switches"

AMPLE = {"cpu": "1M", "memory": "1Pi", "ephemeral-storage": "1Pi"}
"""Each queue's own quota of what the spec gives no figure for. It admits any pod and is never borrowed."""

UNCOUNTED = (
    "hugepages-",
    "networking.gke.io.networks/",
    "nvidia.com/hostdev",
    "nvidia.com/mlnxnics",
    "rdma/",
    "vpc.amazonaws.com/",
)
"""Prefixes of what pods ask for beside their GPUs. Kueue admits no pod with a resource neither covered nor excluded."""

_FRAMEWORKS = (
    "batch/job",
    "deployment",
    "jobset.x-k8s.io/jobset",
    "kubeflow.org/jaxjob",
    "kubeflow.org/mpijob",
    "kubeflow.org/pytorchjob",
    "kubeflow.org/tfjob",
    "leaderworkerset.x-k8s.io/leaderworkerset",
    "pod",
    "ray.io/raycluster",
    "ray.io/rayjob",
    "ray.io/rayservice",
    "statefulset",
    "trainer.kubeflow.org/trainjob",
    "workload.codeflare.dev/appwrapper",
)


def manifests(fabric: Fabric, cluster: Cluster, shares: Shares) -> dict[str, list[Data]]:
    leaves = [(share, leaf) for share in every(shares) for leaf in share.leaves]
    wired = wiring.wired_pools(cluster)
    levels = [{"nodeLabel": label} for label in (*reversed(wiring.LABELS), "kubernetes.io/hostname")]
    topology = thing(API, "Topology", TOPOLOGY) | {"spec": {"levels": levels}}
    return {
        "10-flavors": [
            *([topology] if wired else []),
            *(_flavor(pool, wired=pool.name in wired) for pool in cluster.pools.values()),
        ],
        "15-priorities": [
            thing(API, "WorkloadPriorityClass", name) | {"value": one.value}
            for name, one in fabric.priorities.items()
            if leaves
        ],
        "20-cohorts": [
            *(_pool_cohort(pool, shares[name]) for name, pool in cluster.pools.items()),
            *(_tenant_cohort(share) for share in every(shares) if share.parts),
        ],
        "30-cluster-queues": [
            _cluster_queue(fabric, cluster, leaf, share.queue if share.parts else share.pool.name)
            for share, leaf in leaves
        ],
        "40-local-queues": [
            manifest(API, "LocalQueue", leaf.local_queue, {"clusterQueue": leaf.queue}, leaf.pool, leaf.tenant, name)
            for _, leaf in leaves
            for name in leaf.tenant.namespaces
        ],
    }


def _flavor(pool: Pool, *, wired: bool) -> Data:
    spec: Data = {"nodeLabels": node_selector(pool)}
    if taints := node_taints(pool):
        spec["tolerations"] = [{"key": taint.key, "operator": "Exists", "effect": taint.effect} for taint in taints]
    if wired:
        spec["topologyName"] = TOPOLOGY
    return manifest(API, "ResourceFlavor", pool.name, spec, pool)


def _with_hosts(pool: Pool, held: Amounts) -> Amounts:
    """These devices, with the same fraction of the pool's CPU and memory."""
    part, whole = sum(held.values()), sum(devices(pool).values()) or 1
    return held | {name: amount * part // whole for name, amount in host_resources(pool).items()}


def groups(flavor: str, quotas: dict[str, Data]) -> list[Data]:
    """One group, so that all that a pod asks for comes from one pool's nodes."""
    resources = [{"name": name, **quota} for name, quota in quotas.items()]
    return [{"coveredResources": list(quotas), "flavors": [{"name": flavor, "resources": resources}]}] if quotas else []


def _rest(whole: Amounts, shares: Iterable[Share]) -> dict[str, Data]:
    """Quotas of what is guaranteed to none of these, for all of them to borrow."""
    rest = dict(whole)
    for share in shares:
        for name, amount in _with_hosts(share.pool, share.floor).items():
            rest[name] = rest.get(name, 0) - amount
    return {name: {"nominalQuota": quantity(name, amount)} for name, amount in rest.items()}


def _own_quotas(share: Share) -> dict[str, Data]:
    nominal, kept = _with_hosts(share.pool, share.floor), _with_hosts(share.pool, share.kept)
    quotas = _rest(nominal, share.parts)
    if share.quota.limit is not None:
        for name, most in share.ceiling.items():
            quotas[name]["borrowingLimit"] = most - share.floor[name]
    for name in (name for name, amount in kept.items() if amount):
        quotas[name]["lendingLimit"] = quantity(name, nominal[name] - kept[name])
    return quotas


def _weight(weight: float) -> Data:
    return {"weight": int(weight) if weight.is_integer() else f"{weight:.9f}".rstrip("0").rstrip(".")}


def _pool_cohort(pool: Pool, shares: list[Share]) -> Data:
    rest = groups(pool.name, _rest(devices(pool) | host_resources(pool), shares))
    return manifest(API, "Cohort", pool.name, {"resourceGroups": rest} if rest else {}, pool)


def _tenant_cohort(share: Share) -> Data:
    """Stands for a tenant with projects among the other tenants, and holds what its projects are not promised."""
    spec: Data = {"parentName": share.pool.name, "fairSharing": _weight(share.weight)}
    if own := groups(share.pool.name, _own_quotas(share)):
        spec["resourceGroups"] = own
    return manifest(API, "Cohort", share.queue, spec, share.pool, share.tenant)


def _cluster_queue(fabric: Fabric, cluster: Cluster, share: Share, cohort: str) -> Data:
    """Kueue does not age jobs. Strict order keeps small jobs from passing a large one for ever, where sizes differ."""
    pool, tenant, quotas = share.pool, share.tenant, _own_quotas(share)
    quotas |= {name: {"nominalQuota": ample, "lendingLimit": 0} for name, ample in AMPLE.items() if name not in quotas}
    stops = cluster.preemption.enabled
    spec = {
        "cohortName": cohort,
        "namespaceSelector": {"matchExpressions": [among(tenant.namespaces)]},
        "fairSharing": _weight(share.weight),
        "queueingStrategy": "StrictFIFO" if pool.gpu and pool.mode == "dedicated" else "BestEffortFIFO",
        "preemption": {
            "reclaimWithinCohort": "Any" if stops else "Never",
            "withinClusterQueue": "LowerPriority" if stops and priorities.preempts(fabric, tenant) else "Never",
        },
        "resourceGroups": groups(pool.name, quotas),
    }
    return manifest(API, "ClusterQueue", share.queue, spec, pool, tenant)


def values(cluster: Cluster) -> Data:
    """The manager's configuration is one string to the chart, so what the chart would set is set here too."""
    workers = {"Job.batch": 5, "Pod": 5}
    own_kinds = {"Workload": 10, "LocalQueue": 5, "ClusterQueue": 5, "ResourceFlavor": 1}
    workers |= {f"{kind}.kueue.x-k8s.io": count for kind, count in own_kinds.items()}
    config = Embedded(
        apiVersion="config.kueue.x-k8s.io/v1beta2",
        kind="Configuration",
        health={"healthProbeBindAddress": ":8081"},
        metrics={"bindAddress": ":8443"},
        webhook={"port": 9443},
        leaderElection={"leaderElect": True, "resourceName": "c1f6bfd2.kueue.x-k8s.io"},
        controller={"groupKindConcurrency": workers},
        clientConnection={"qps": 300, "burst": 500},
        integrations={"frameworks": _FRAMEWORKS},
        fairSharing={"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]},
        resources={"excludeResourcePrefixes": UNCOUNTED},
        waitForPodsReady={"timeout": duration(cluster.ordering.gang_timeout)},
    )
    if settings(cluster).require_queue:
        config.update(manageJobsWithoutQueueName=True, managedJobsNamespaceSelector=tenants_namespaces(cluster))
    return {"managerConfig": {"controllerManagerConfigYaml": config}}
