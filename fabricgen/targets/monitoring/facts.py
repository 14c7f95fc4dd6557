"""The spec's figures as constant series, which the fixed rules compare with what they see."""

from collections.abc import Iterator

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.network.lines import Line
from fabricgen.policy.table import Policy
from fabricgen.targets.kubernetes.shares import cluster_shares, every
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.sites.gateways import End


def _fact(metric: str, value: float, **labels: str) -> Data:
    return {"record": f"fabricgen_{metric}", "expr": f"vector({value:.12g})", "labels": labels}


def has_tenant_figures(cluster: Cluster) -> bool:
    """Queues that the site made itself cannot be told apart by tenant. Slurm's accounts can."""
    return "monitoring" in cluster.manage and (not cluster.on_kubernetes or "quotas" in cluster.manage)


def of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> list[Data]:
    return [*(_tenants(fabric, policy, cluster) if has_tenant_figures(cluster) else ()), *_workloads(fabric, cluster)]


def _tenants(fabric: Fabric, policy: Policy, cluster: Cluster) -> Iterator[Data]:
    shares = cluster_shares(fabric, policy, cluster)
    if not cluster.on_kubernetes:
        shares = {name: some for name, some in shares.items() if cluster.pools[name].nodes}
    for name, pool in cluster.pools.items():
        if pool.gpu and shares.get(name):
            yield _fact("pool_gpus", pool.assured_units, cluster=cluster.name, pool=name)
    for share in every(shares):
        labels = {"cluster": cluster.name, "pool": share.pool.name, "tenant": share.tenant.name}
        yield _fact("tenant_weight", share.weight, **labels)
        if share.quota.guaranteed:
            yield _fact("tenant_guaranteed", share.quota.guaranteed, **labels)
        if share.quota.limit is not None:
            yield _fact("tenant_limit", share.quota.limit, **labels)
        for leaf in share.leaves if cluster.on_kubernetes else ():
            yield _fact("queue", 1, **labels, queue=leaf.queue)
    for name in sorted({share.tenant.name for share in every(shares)}):
        tenant = fabric.tenants[name]
        if tenant.max_wait is not None:
            yield _fact("tenant_max_wait_seconds", tenant.max_wait, cluster=cluster.name, tenant=name)
        for namespace in tenant.namespaces if cluster.scheduler == "kueue" else ():
            yield _fact("namespace", 1, cluster=cluster.name, tenant=name, namespace=namespace)


def _workloads(fabric: Fabric, cluster: Cluster) -> Iterator[Data]:
    pools = {pool.id for pool in cluster.pools.values()}
    for workload in fabric.workloads.values():
        if not pools.isdisjoint(workload.gpus) and workload.step_time:
            overhead = 1.0 if workload.max_overhead is None else workload.max_overhead
            most = workload.step_time * (1 + overhead)
            yield _fact("workload_step_seconds", most, cluster=cluster.name, workload=workload.name)


def of_link(end: End, line: Line) -> Iterator[Data]:
    """A measured figure takes the place of the declared one, as in the network checks."""
    labels = {"site": end.site.name, "link": end.link.name}
    yield _fact("link_capacity_bits_per_second", line.capacity, **labels)
    yield _fact("link_loss_ratio", line.loss, **labels)
    if line.rtt:
        yield _fact("link_rtt_seconds", line.rtt, **labels)
    if end.far.in_cloud:
        yield _fact("link_to_cloud", 1, **labels)
    for interface in sorted({session.interface for session in end.sessions}):
        yield _fact("link_interface", 1, **labels, device=interface)
