"""A Kubernetes cluster's namespaces, roles and queues, as manifests."""

from collections.abc import Iterator, Mapping

from fabricgen.diagnostics import Diagnostic, listed
from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.kubernetes import (
    access,
    check_gaps,
    check_names,
    check_order,
    check_routes,
    guard,
    multikueue,
)
from fabricgen.targets.kubernetes.multikueue import Route
from fabricgen.targets.kubernetes.schedulers import scheduler_of
from fabricgen.targets.kubernetes.shares import Shares, cluster_shares, every
from fabricgen.targets.kubernetes.writer import Data, dump


def _has_queues(cluster: Cluster) -> bool:
    return cluster.on_kubernetes and "quotas" in cluster.manage


@once
def _routes(fabric: Fabric, policy: Policy) -> dict[str, list[Route]]:
    return multikueue.routes(fabric, shared_out(fabric, policy))


def shared_out(fabric: Fabric, policy: Policy) -> dict[str, Shares]:
    """By cluster, for those whose queues are generated."""
    return {one.name: cluster_shares(fabric, policy, one) for one in fabric.clusters.values() if _has_queues(one)}


def _check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    shares = shared_out(fabric, policy)
    yield from check_names.check(fabric, shares)
    yield from check_gaps.check(fabric, shares)
    yield from check_order.check(fabric, shares)
    yield from check_routes.check(fabric, policy, shares)


def _tenants(shares: Shares) -> list[str]:
    return sorted({share.tenant.name for share in every(shares)})


def _manifests(
    fabric: Fabric, policy: Policy, cluster: Cluster, shares: Shares, routes: Mapping[str, list[Route]]
) -> dict[str, list[Data]]:
    """Objects by file. The names sort in the order in which the files are applied."""
    tenants = [fabric.tenants[name] for name in _tenants(shares)]
    own, guarded = routes.get(cluster.name, []), bool(tenants) and "policy" in cluster.manage
    notes = guard.annotations(fabric, policy, cluster, shares, own) if guarded else {}
    files = {
        "00-namespaces": access.namespaces(tenants, notes),
        "06-sharing": guard.objects(fabric, cluster) if guarded else [],
        **scheduler_of(cluster).queues.manifests(fabric, cluster, shares),
        "45-multikueue": [*multikueue.manager_objects(own), *multikueue.worker_objects(cluster, routes)],
        "55-roles": list(access.roles(cluster, tenants)),
    }
    return {name: some for name, some in files.items() if some}


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    if not _has_queues(cluster):
        return {}
    shares, fences = cluster_shares(fabric, policy, cluster), access.ingress(fabric, policy, cluster)
    made = _manifests(fabric, policy, cluster, shares, _routes(fabric, policy))
    made["51-ingress"] = [one for name in _tenants(shares) for one in fences.get(name, ())]
    return {f"clusters/{cluster.name}/kubernetes/{name}.yaml": dump(*some) for name, some in made.items() if some}


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    shares = shared_out(fabric, policy)
    routes = _routes(fabric, policy)
    for name, some in shares.items():
        cluster = fabric.clusters[name]
        if not every(some) and not _manifests(fabric, policy, cluster, some, routes):
            continue
        scheduler, label = scheduler_of(cluster), f"kubectl --context {name} label nodes --overwrite"
        text = [scheduler.wording.usage]
        if any(share.parts for share in every(some)):
            text += ["A project's queue ends in `.PROJECT`.", *scheduler.wording.projects]
        if commands := [f"{label} {arguments}" for arguments in scheduler.queues.labelling(cluster, some)]:
            text.append("The queues use no node without the labels below, so give them to nodes that join later too.")
        if workers := multikueue.workers(routes.get(name, [])):
            text.append(
                f"The queues `any.POOL` and `ZONE.POOL` send jobs to {listed(f'`{one}`' for one in workers)}. Put a "
                "kubeconfig for each in `$KUBECONFIGS/CLUSTER`, with the rights that Kueue's MultiKueue guide lists."
            )
            commands += [
                f"kubectl --context {name} --namespace kueue-system create secret generic {multikueue.secret(one)} "
                f'--from-file=kubeconfig="$KUBECONFIGS/{one}"'
                for one in workers
            ]
        # With `policy`, that step applies the folder, in the way that the policy needs.
        if "policy" not in cluster.manage:
            commands.append(f"kubectl --context {name} apply -f clusters/{name}/kubernetes/")
        yield Step(f"Share out `{name}`", " ".join(text), tuple(commands))


TARGET = Target(_check, steps=_steps, of_cluster=_of_cluster)
