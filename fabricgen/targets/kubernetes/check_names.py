"""Names that Kubernetes would refuse, or that would become one."""

from collections.abc import Iterator, Mapping

from fabricgen.checks.quotas import access_needs
from fabricgen.diagnostics import Diagnostic, Related, Rule, SpecPath, quoted
from fabricgen.model.fabric import Cluster, Fabric, Tenant
from fabricgen.targets.base import ILLEGAL_NAME, NAME_CLASH
from fabricgen.targets.kubernetes.charts import CHARTS
from fabricgen.targets.kubernetes.schedulers import scheduler_of
from fabricgen.targets.kubernetes.shares import Share, Shares, every
from fabricgen.targets.kubernetes.syntax import LABEL, NAMESPACE, OBJECT, SUBDOMAIN

__all__ = ["LABEL", "NAMESPACE", "OBJECT", "SUBDOMAIN", "check", "is_system"]

SYSTEM_NAMESPACE = Rule(
    "FG1101",
    "error",
    "A tenant has a system namespace",
    "Kubernetes keeps the names that start with `kube-` for itself, and each operator has a namespace of its own. "
    "Their pods would count as the tenant's, and whoever may run pods there can take over the cluster.",
)
TAG_NOT_ANNOTATION = Rule(
    "FG1102",
    "warning",
    "No pod can carry a required tag",
    "A pod gives a tag as the annotation `fabricgen/tag.NAME`. Kubernetes allows 63 characters after the slash: "
    "letters, digits, `-`, `_` and `.`, ending with a letter or digit.",
)


_OPERATOR_NAMESPACES = {"cert-manager", "fabricgen-system", *(chart.namespace for chart in CHARTS.values())}


def is_system(namespace: str) -> bool:
    return namespace.startswith("kube-") or namespace in _OPERATOR_NAMESPACES


def check(fabric: Fabric, shares: Mapping[str, Shares]) -> Iterator[Diagnostic]:
    """`shares` has the clusters whose quotas are generated."""
    first: dict[str, Share] = {}
    for name, of_cluster in shares.items():
        yield from _queues(fabric, fabric.clusters[name], of_cluster)
        for share in every(of_cluster):
            first.setdefault(share.tenant.name, share)
    for share in first.values():
        needs = fabric.clusters[share.pool.cluster].needs("scheduler", "manage")
        yield from _tenant(share.tenant, needs + access_needs(fabric, share.pool, share.tenant.name))
        yield from _projects(share.tenant, needs)
    yield from _priorities(fabric, [fabric.clusters[name] for name, some in shares.items() if every(some)])
    yield from _tags(fabric)


def _tenant(tenant: Tenant, needs: list[SpecPath]) -> Iterator[Diagnostic]:
    path, own = ("tenants", tenant.name), "namespaces" not in tenant.model_fields_set
    if fault := OBJECT.fault(tenant.name):
        message = f"the tenant's name {quoted(tenant.name)} cannot be part of a Kubernetes queue's name"
        yield ILLEGAL_NAME.at(path, message, fault, needs=needs, on_key=True)
        if own:
            return
    for name in tenant.namespaces:
        here = path if own else (*path, "namespaces", name)
        rests_on = [*needs, (*path, "namespaces")] if own else needs
        if fault := NAMESPACE.fault(name):
            help = f"give the tenant `namespaces`; or {fault}" if own else fault
            message = f"{quoted(name)} cannot be a Kubernetes namespace"
            yield ILLEGAL_NAME.at(here, message, help, needs=rests_on, on_key=own)
        elif is_system(name):
            message = f"the namespace {quoted(name)} is the system's, and cannot belong to {quoted(tenant.name)}"
            help = "give the tenant other `namespaces`; a cluster's `exempt` lists those that policy leaves alone"
            yield SYSTEM_NAMESPACE.at(here, message, help, needs=rests_on, on_key=own)


def _projects(tenant: Tenant, needs: list[SpecPath]) -> Iterator[Diagnostic]:
    for name in tenant.projects:
        if fault := OBJECT.fault(name):
            message = f"the project's name {quoted(name)} cannot be part of a Kubernetes queue's name"
            yield ILLEGAL_NAME.at(("tenants", tenant.name, "projects", name), message, fault, needs=needs, on_key=True)


def _priorities(fabric: Fabric, clusters: list[Cluster]) -> Iterator[Diagnostic]:
    for name in fabric.priorities if clusters else ():
        if fault := OBJECT.fault(name) or (name.startswith("system-") and "Kubernetes keeps `system-` for itself"):
            message = f"{quoted(name)} cannot be the name of a Kubernetes priority class"
            needs = clusters[0].needs("scheduler", "manage")
            yield ILLEGAL_NAME.at(("priorities", name), message, fault, needs=needs, on_key=True)


def _queues(fabric: Fabric, cluster: Cluster, shares: Shares) -> Iterator[Diagnostic]:
    legal: list[Share] = []
    for pool in cluster.pools.values():
        if fault := OBJECT.fault(pool.name):
            message = f"the pool's name {quoted(pool.name)} cannot be part of a Kubernetes queue's name"
            yield ILLEGAL_NAME.at(pool.path, message, fault, on_key=True)
            continue
        for share in (one for one in shares[pool.name] if not OBJECT.fault(one.tenant.name)):
            legal += [share, *(part for part in share.parts if not (part.project and OBJECT.fault(part.project)))]
    yield from _clashes(fabric, cluster, legal)
    queues = scheduler_of(cluster).queues
    lengths = [(len(queues.named(one)), one) for one in legal]
    length, longest = max((pair for pair in lengths if not pair[1].parts), key=lambda pair: pair[0], default=(0, None))
    if longest and length > LABEL.longest:
        shape = queues.shape + (".PROJECT" if longest.project else "")
        yield ILLEGAL_NAME.at(
            _home(longest),
            f"the queue of {_whose(longest)} would have a name of {length} characters",
            f"{cluster.scheduler.title()} labels pods with `{shape}`, which allows 63; shorten the pool's or the "
            f"{'project' if longest.project else 'tenant'}'s name",
            related=[Related(("tenants", longest.tenant.name), "the tenant")],
            needs=access_needs(fabric, longest.pool, longest.tenant.name),
            on_key=True,
        )


def _clashes(fabric: Fabric, cluster: Cluster, shares: list[Share]) -> Iterator[Diagnostic]:
    taken: dict[str, Share] = {}
    reported = set()
    for share in shares:
        pair = (share.tenant.name, share.pool.name)
        if pair in reported:
            continue
        if (other := taken.setdefault(share.queue, share)) is not share:
            reported.add(pair)
            yield NAME_CLASH.at(
                _home(share),
                f"{_whose(share)} and {_whose(other)} would both have the queue {quoted(share.queue)}",
                f"a queue is named `TENANT-POOL{'.PROJECT' if share.project or other.project else ''}`; "
                "rename one of the pools or tenants",
                related=[Related(other.pool.path, "the other pool")],
                needs=[need for one in (share, other) for need in access_needs(fabric, one.pool, one.tenant.name)],
                on_key=True,
            )
        elif share.parts and cluster.scheduler == "kueue" and share.queue in cluster.pools:
            message = f"this pool and the projects of {_whose(share)} would both have the cohort {quoted(share.queue)}"
            needs = access_needs(fabric, share.pool, share.tenant.name)
            yield NAME_CLASH.at(cluster.pools[share.queue].path, message, "rename the pool", needs=needs, on_key=True)


def _home(share: Share) -> SpecPath:
    return ("tenants", share.tenant.name, "projects", share.project) if share.project else share.pool.path


def _whose(share: Share) -> str:
    owner = f"{share.tenant.name}/{share.project}" if share.project else share.tenant.name
    return f"{quoted(owner)} in {quoted(share.pool.name)}"


def _tags(fabric: Fabric) -> Iterator[Diagnostic]:
    cluster = next((one for one in fabric.clusters.values() if one.on_kubernetes), None)
    for tag in fabric.required_tags:
        if cluster and LABEL.fault(f"tag.{tag}"):
            message = (
                f"no pod can have the tag {quoted(tag)}: {quoted(f'fabricgen/tag.{tag}')} is not an annotation key"
            )
            help = f"use up to 59 {LABEL.characters}, ending with a letter or digit"
            yield TAG_NOT_ANNOTATION.at(("required_tags", tag), message, help, needs=cluster.needs("scheduler"))
