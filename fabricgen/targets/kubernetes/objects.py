"""The shape that every generated object has, and the selectors that several use."""

import math
from collections.abc import Iterable

from fabricgen.model.fabric import Cluster, Pool, Tenant
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.kubernetes import KubernetesCluster
from fabricgen.targets.kubernetes.sizes import stored_size as stored_size
from fabricgen.targets.kubernetes.syntax import NAMESPACE
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.nodes import POOL_LABEL

TENANT_LABEL = "fabricgen/tenant"
NAME_LABEL = "kubernetes.io/metadata.name"
MANAGED = {"app.kubernetes.io/managed-by": "fabricgen"}

CLIENT_SIDE_BYTES = 255 * 1024
"""A plain `kubectl apply` copies an object into an annotation, and those hold 256 KiB."""
SERVER_SIDE = ("--server-side", "--field-manager=fabricgen", "--force-conflicts")


def thing(api: str, kind: str, name: str, namespace: str | None = None, labels: Data | None = None) -> Data:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), "labels": MANAGED | (labels or {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata}


def manifest(
    api: str, kind: str, name: str, spec: Data, pool: Pool, tenant: Tenant | None = None, namespace: str | None = None
) -> Data:
    labels = {POOL_LABEL: pool.name} | ({TENANT_LABEL: tenant.name} if tenant else {})
    return thing(api, kind, name, namespace, labels) | {"spec": spec}


def among(names: Iterable[str], key: str = NAME_LABEL, operator: str = "In") -> Data:
    """A term of a label selector."""
    return {"key": key, "operator": operator, "values": list(names)}


def tenants_namespaces(cluster: Cluster) -> Data:
    """Selects those that are not exempt. Naming `kube-system` shows Kueue that it is left out."""
    exempt = sorted({"kube-system", *(name for name in cluster.exempt if not NAMESPACE.fault(name))})
    return {"matchExpressions": [{"key": TENANT_LABEL, "operator": "Exists"}, among(exempt, operator="NotIn")]}


def settings(cluster: Cluster) -> KubernetesCluster:
    return cluster.kubernetes or defaults(KubernetesCluster)


def duration(seconds: float) -> str:
    """As Go reads it, and never zero."""
    return f"{max(math.ceil(seconds), 1)}s"


def right(group: str, resources: list[str], *verbs: str) -> Data:
    """One rule of a role."""
    return {"apiGroups": [group], "resources": resources, "verbs": list(verbs)}
