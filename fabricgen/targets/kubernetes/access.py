"""Tenants' namespaces: who may work in each, and whose pods may connect to it."""

from collections.abc import Iterator, Mapping
from functools import cache
from ipaddress import collapse_addresses
from typing import Any

from fabricgen.model.fabric import Cluster, Fabric, Tenant
from fabricgen.policy.table import Policy
from fabricgen.targets.admission import egress
from fabricgen.targets.copies import SERVICE_ACCOUNT
from fabricgen.targets.kubernetes.objects import NAME_LABEL, TENANT_LABEL, among, thing
from fabricgen.targets.kubernetes.writer import Data

ROLE = "fabricgen-tenant"

_RBAC = "rbac.authorization.k8s.io"
_READ = ["get", "list", "watch"]
_WRITE = [*_READ, "create", "update", "patch", "delete", "deletecollection"]

# Not the built-in `edit`, which may change network policies, and grows by whatever charts add to it.
_WRITABLE = {
    "": ["configmaps", "persistentvolumeclaims", "pods", "secrets", "services"],
    "apps": ["deployments", "deployments/scale", "replicasets", "statefulsets", "statefulsets/scale"],
    "autoscaling": ["horizontalpodautoscalers"],
    "batch": ["cronjobs", "jobs"],
    "batch.volcano.sh": ["cronjobs", "jobs"],
    "jobset.x-k8s.io": ["jobsets"],
    "kubeflow.org": ["jaxjobs", "mpijobs", "pytorchjobs", "tfjobs"],
    "leaderworkerset.x-k8s.io": ["leaderworkersets"],
    "ray.io": ["rayclusters", "rayjobs", "rayservices"],
    "scheduling.volcano.sh": ["podgroups"],
    "trainer.kubeflow.org": ["trainjobs"],
}
_READABLE = {
    "": ["events", "limitranges", "pods/log", "resourcequotas", "serviceaccounts"],
    "events.k8s.io": ["events"],
    "kueue.x-k8s.io": ["localqueues", "workloads"],
    "networking.k8s.io": ["networkpolicies"],
}
_RULES = [
    *({"apiGroups": [group], "resources": names, "verbs": _WRITE} for group, names in _WRITABLE.items()),
    *({"apiGroups": [group], "resources": names, "verbs": _READ} for group, names in _READABLE.items()),
    {"apiGroups": [""], "resources": ["pods/attach", "pods/exec", "pods/portforward"], "verbs": ["get", "create"]},
]


def namespaces(tenants: list[Tenant], notes: Mapping[str, Mapping[str, str]]) -> list[Data]:
    """`notes` are annotations, by tenant. Namespaces lack `managed-by`, so that pruning by it never deletes one."""
    found = []
    for name, tenant in sorted((name, one.name) for one in tenants for name in one.namespaces):
        metadata: Data = {"name": name, "labels": {TENANT_LABEL: tenant, NAME_LABEL: name}}
        if notes.get(tenant):
            metadata["annotations"] = notes[tenant]
        found.append({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    return found


def roles(cluster: Cluster, tenants: list[Tenant]) -> Iterator[Data]:
    """A tenant without groups gets its binding too, so that taking its last group away takes the access away."""
    if tenants:
        yield thing(f"{_RBAC}/v1", "ClusterRole", ROLE) | {"rules": _RULES}
    for tenant in tenants:
        groups = sorted({*tenant.groups, *(name for one in tenant.projects.values() for name in one.groups)})
        binding = {
            "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": ROLE},
            "subjects": [{"apiGroup": _RBAC, "kind": "Group", "name": name} for name in groups],
        }
        for namespace in tenant.namespaces:
            yield thing(f"{_RBAC}/v1", "RoleBinding", ROLE, namespace, {TENANT_LABEL: tenant.name}) | binding
            if cluster.at.in_cloud:
                yield thing("v1", "ServiceAccount", SERVICE_ACCOUNT, namespace, {TENANT_LABEL: tenant.name})


def ingress(fabric: Fabric, policy: Policy, cluster: Cluster) -> dict[str, list[Data]]:
    """By tenant. Open to the tenant's own pods, to namespaces of no tenant, and to some other sites.

    Those are the sites that its pods may connect to, since an answer carries data as well as a request does. A range
    that may hold this cluster's pods stays closed, as it would let the other tenants in.
    """
    found: dict[str, list[Data]] = {}
    twins = egress.overlapping(fabric)

    @cache
    def ranges(sites: frozenset[str]) -> list[str]:
        near = [block for block in (cluster.at.cidr, cluster.pod_cidr) if block]
        opened = (fabric.sites[name].cidr for name in sites if twins.get(name, set()) <= sites)
        far: list[Any] = [block for block in opened if block and not any(map(block.overlaps, near))]
        return [str(one) for kind in (4, 6) for one in collapse_addresses(it for it in far if it.version == kind)]

    for tenant, sites in egress.fenced(fabric, policy).get(cluster.name, ()):
        peers = [
            {"namespaceSelector": {"matchExpressions": [among(tenant.namespaces)]}},
            {"namespaceSelector": {"matchExpressions": [{"key": TENANT_LABEL, "operator": "DoesNotExist"}]}},
            *({"ipBlock": {"cidr": block}} for block in ranges(sites)),
        ]
        spec = {"podSelector": {}, "policyTypes": ["Ingress"], "ingress": [{"from": peers}]}
        found[tenant.name] = [
            thing("networking.k8s.io/v1", "NetworkPolicy", "fabricgen-ingress", namespace) | {"spec": spec}
            for namespace in tenant.namespaces
            if namespace not in cluster.exempt
        ]
    return found
