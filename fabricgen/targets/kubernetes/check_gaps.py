"""What a spec asks of a Kubernetes cluster that the queues do not bring about."""

from collections.abc import Iterator, Mapping

from fabricgen.checks.quotas import access_needs
from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, listed, quoted
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.kubernetes import wiring
from fabricgen.targets.kubernetes.schedulers import SCHEDULERS, scheduler_of
from fabricgen.targets.kubernetes.shares import Share, Shares, every

OWN_OPERATORS = Rule(
    "FG1105",
    "note",
    "The queues rest on settings of operators that you run",
    "With `quotas` in `manage` but not `operators`, no Helm values are generated. Weights count only if Kueue has "
    "`fairSharing` on, or Volcano runs the `capacity` plugin with `enableHierarchy` and the `reclaim` action. Volcano "
    "keeps a queue to its pool with the `nodegroup` plugin, ages jobs with `sla`, and reads the wiring with "
    "`network-topology-aware`; Kueue times a gang with `waitForPodsReady`. Kueue admits a pod that asks "
    "for RDMA, EFA or huge pages only if `excludeResourcePrefixes` lists them. Shared pools need NVIDIA's device "
    "plugin to offer MIG slices as under the `mixed` strategy, and replicas as `nvidia.com/gpu`. Where Terraform "
    "builds such nodes, name your own configurations in `selector`, as `nvidia.com/device-plugin.config` and "
    "`nvidia.com/mig.config`.",
)
OPEN_GROUP = Rule(
    "FG1144",
    "warning",
    "A tenant's group is everyone",
    "Each of a tenant's `groups` may run pods in its namespaces, and so read its datasets. Kubernetes puts every user "
    "or every service account in these groups by itself.",
)

_EVERYONE = frozenset({"system:authenticated", "system:unauthenticated", "system:serviceaccounts"})


def check(fabric: Fabric, shares: Mapping[str, Shares]) -> Iterator[Diagnostic]:
    """`shares` has the clusters whose quotas are generated."""
    clusters = [fabric.clusters[name] for name in shares]
    yield from _groups(fabric, shares)
    for name, scheduler in SCHEDULERS.items():
        yield from scheduler.check_clusters([one for one in clusters if one.scheduler == name], shares)
    for cluster in clusters:
        yield from _wiring(cluster)
        if "operators" not in cluster.manage:
            yield _own_operators(cluster)
        for pool in cluster.pools.values():
            yield from _pool(fabric, cluster, pool, shares[cluster.name][pool.name])


def _names(names: list[str]) -> str:
    return listed(map(quoted, names), most=4)


def _groups(fabric: Fabric, shares: Mapping[str, Shares]) -> Iterator[Diagnostic]:
    for name in sorted({share.tenant.name for some in shares.values() for share in every(some)}):
        tenant, home = fabric.tenants[name], ("tenants", name)
        lists: dict[SpecPath, tuple[str, ...]] = {home: tenant.groups}
        lists |= {(*home, "projects", project): one.groups for project, one in tenant.projects.items()}
        for path, groups in lists.items():
            for group in sorted(_EVERYONE.intersection(groups)):
                message = f"{quoted(group)} takes in other tenants, who could then work as {quoted(name)}"
                yield OPEN_GROUP.at((*path, "groups", group), message, "name a group of your identity provider")


def _wiring(cluster: Cluster) -> Iterator[Diagnostic]:
    if not wiring.switches(cluster):
        return
    nodes, whole = wiring.wired_nodes(cluster), wiring.wired_pools(cluster)
    named = {host.lower() for pool in cluster.pools.values() for host in pool.hosts}
    partly = [
        name
        for name, pool in cluster.pools.items()
        if name not in whole
        and pool.nodes
        and (not nodes.isdisjoint(map(str.lower, pool.hosts)) if pool.hosts else bool(nodes - named))
    ]
    if partly or not nodes:
        fate = scheduler_of(cluster).wording.unwired
        yield NOT_EXPRESSED.at(
            (*cluster.path, "fabric", "switches"),
            f"not every node of {_names(partly or list(cluster.pools) or [cluster.name])} is on a switch, so {fate}",
            "give the pools their `hosts`, as `kubectl get nodes` shows them, and put each on its switch",
            needs=[*cluster.needs("pools", "scheduler"), (*cluster.path, "fabric", "switches")],
            on_key=True,
        )


def _own_operators(cluster: Cluster) -> Diagnostic:
    setting = scheduler_of(cluster).config.weights_called
    shared = any(pool.mode != "dedicated" for pool in cluster.pools.values())
    message = f"the queues of {quoted(cluster.name)} need {setting} in your own {cluster.scheduler}"
    message += ", and GPUs shared as the spec says by your own device plugin" if shared else ""
    help = f"`fabricgen explain {OWN_OPERATORS.code}` lists the settings; or add `operators` to `manage`"
    return OWN_OPERATORS.at((*cluster.path, "manage"), message, help, on_key=True)


def _pool(fabric: Fabric, cluster: Cluster, pool: Pool, shares: list[Share]) -> Iterator[Diagnostic]:
    if not pool.gpu and not pool.cpus and len(shares) > 1:
        message = f"without `cpus`, tenants get {quoted(pool.id)} in the order of their jobs and not by weight"
        help = "give the pool `cpus` and `memory`"
        yield NOT_EXPRESSED.at(pool.path, message, help, needs=pool.needs("gpu", "cpus", "instance_type"), on_key=True)
    yield from scheduler_of(cluster).check_pool(pool, shares)
    for share in shares:
        lacking = [name.removeprefix("nvidia.com/mig-") for name, most in share.ceiling.items() if not most]
        if 0 < len(lacking) < len(share.ceiling):
            yield NOT_EXPRESSED.at(
                ("tenants", share.tenant.name, "quotas", pool.id, "limit"),
                f"Kubernetes limits each MIG profile apart, and this leaves {quoted(share.tenant.name)} no "
                f"{listed(lacking, 'or')}",
                f"a limit of {pool.units_per_gpu}, the slices of one GPU, gives it every profile",
                needs=[
                    *pool.needs("units"),
                    *cluster.needs("scheduler", "manage"),
                    *access_needs(fabric, pool, share.tenant.name),
                ],
            )
