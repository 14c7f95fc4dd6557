"""What a Kubernetes cluster with an `endpoint` needs for the daemon: its rights, and a rule against second starts."""

from collections.abc import Iterator

from fabricgen.model.fabric import Cluster, Fabric, Tenant
from fabricgen.policy.sharers import sharers
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.kubernetes.objects import right, thing
from fabricgen.targets.kubernetes.schedulers import scheduler_of
from fabricgen.targets.kubernetes.sizes import check_daemon
from fabricgen.targets.kubernetes.syntax import NAMESPACE
from fabricgen.targets.kubernetes.writer import Data, dump

NAME = "fabricgen-daemon"
"""Of its ServiceAccount, its group and its roles."""
HOME = "fabricgen-access"
"""Holds the ServiceAccount. The daemon may run in this cluster, and applying its namespace twice would strip labels."""
OWNER_LABEL = "fabricgen/owner"
SUBDOMAIN = "fabricgen-jobs"

_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io/v1"


def namespace_of(cluster: Cluster, tenant: Tenant) -> str:
    """Where its jobs go: one that policy covers, and the one of its own name before others."""
    return min(tenant.namespaces, key=lambda name: (name in cluster.exempt, name != tenant.name, name))


def _binding(kind: str, role: str, namespace: str | None = None) -> Data:
    account = {"kind": "ServiceAccount", "name": NAME, "namespace": HOME}
    subjects = [account, {"apiGroup": _RBAC, "kind": "Group", "name": NAME}]
    reference = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": role}
    return thing(f"{_RBAC}/v1", kind, NAME, namespace) | {"roleRef": reference, "subjects": subjects}


def _once() -> Iterator[Data]:
    """Kueue starts a Job that it has preempted again, whatever its `backoffLimit`. The first start is the first change
    to the Job's spec, so any later one has a higher generation."""
    rule = {"operations": ["UPDATE"], "apiGroups": ["batch"], "apiVersions": ["v1"], "resources": ["jobs"]}
    selector = {"matchExpressions": [{"key": OWNER_LABEL, "operator": "Exists"}]}
    validation = {
        "expression": "object.spec.suspend || !oldObject.spec.suspend || oldObject.metadata.generation == 1",
        "message": "fabricgen starts a job only once. The daemon sends a preemptible one again by itself.",
    }
    spec = {"matchConstraints": {"objectSelector": selector, "resourceRules": [rule]}, "validations": [validation]}
    yield thing(_ADMISSION, "ValidatingAdmissionPolicy", "fabricgen-once") | {"spec": spec}
    binding = {"policyName": "fabricgen-once", "validationActions": ["Deny"]}
    yield thing(_ADMISSION, "ValidatingAdmissionPolicyBinding", "fabricgen-once") | {"spec": binding}


def _objects(fabric: Fabric, policy: Policy, cluster: Cluster) -> Iterator[Data]:
    jobs = scheduler_of(cluster).jobs
    reading = [right("", ["nodes", "pods"], "list"), right(jobs.group, ["jobs"], "get", "list"), *jobs.reading]
    writing = [right(jobs.group, ["jobs"], "create", "patch", "delete"), *jobs.writing]
    yield {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": HOME}}
    yield thing("v1", "ServiceAccount", NAME, HOME) | {"automountServiceAccountToken": False}
    yield thing(f"{_RBAC}/v1", "ClusterRole", f"{NAME}-survey") | {"rules": reading}
    yield thing(f"{_RBAC}/v1", "ClusterRole", f"{NAME}-submit") | {"rules": writing}
    yield _binding("ClusterRoleBinding", f"{NAME}-survey")
    yield from _once() if jobs.restarted else ()
    tenants = {name for pool in cluster.pools.values() for name in sharers(policy, pool)}
    namespaces = {namespace_of(cluster, fabric.tenants[name]) for name in tenants}
    for namespace in sorted(name for name in namespaces if not NAMESPACE.fault(name)):
        yield _binding("RoleBinding", f"{NAME}-submit", namespace)
        if jobs.need_service:
            selector = {"fabricgen/subdomain": SUBDOMAIN}
            spec = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": selector}
            yield thing("v1", "Service", SUBDOMAIN, namespace) | {"spec": spec}


def _reached(fabric: Fabric) -> list[Cluster]:
    return [one for one in fabric.clusters.values() if one.on_kubernetes and one.endpoint]


def _path(cluster: Cluster) -> str:
    return f"clusters/{cluster.name}/kubernetes/70-daemon.yaml"


def _emit(fabric: Fabric, policy: Policy) -> Files:
    return {_path(one): dump(*_objects(fabric, policy, one)) for one in _reached(fabric)}


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    text = (
        f"The tenants' namespaces must be there. Then give the daemon a token of the ServiceAccount `{NAME}` in the "
        f"namespace `{HOME}`, or an identity in the group `{NAME}`, where the cluster's `credentials` point."
    )
    for one in _reached(fabric):
        yield Step(f"Let the daemon into `{one.name}`", text, (f"kubectl --context {one.name} apply -f {_path(one)}",))


TARGET = Target(check_daemon, _emit, _steps)
