"""An admission policy that keeps a tenant to its own queues and priorities, and its pods off the node itself.

The rules are fixed. What differs by tenant is in annotations of its namespaces, which it cannot edit.
"""

import json
import math
from functools import cache

from fabricgen.assets import POLICIES
from fabricgen.model.fabric import Cluster, Fabric, Tenant
from fabricgen.policy.table import Policy
from fabricgen.targets.kubernetes import multikueue, priorities
from fabricgen.targets.kubernetes.multikueue import Route
from fabricgen.targets.kubernetes.objects import settings, tenants_namespaces, thing
from fabricgen.targets.kubernetes.schedulers import scheduler_of
from fabricgen.targets.kubernetes.shares import Shares, every
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.templating import read_yaml

NAME = "fabricgen-sharing"

_API = "admissionregistration.k8s.io/v1"
_ACTIONS = {"enforce": ["Deny", "Audit"], "warn": ["Warn", "Audit"], "audit": ["Audit"]}
_JUDGED = {
    "": ["pods", "pods/ephemeralcontainers"],
    "batch": ["jobs"],
    "jobset.x-k8s.io": ["jobsets"],
    "kueue.x-k8s.io": ["workloads"],
    "batch.volcano.sh": ["jobs"],
    "scheduling.volcano.sh": ["podgroups"],
}


@cache
def _logic() -> dict[str, str]:
    return dict(read_yaml(POLICIES / "cel/sharing.yaml"))


def grace(cluster: Cluster) -> int | None:
    """The longest that a pod may take to stop. Only a `grace` that the spec states is held against pods."""
    stated = cluster.preemption.enabled and "grace" in cluster.preemption.model_fields_set
    return math.ceil(cluster.preemption.grace) if stated else None


def objects(fabric: Fabric, cluster: Cluster) -> list[Data]:
    own, seconds = settings(cluster), grace(cluster)
    data = {
        "volcano": cluster.scheduler == "volcano",
        "requireQueue": own.require_queue,
        "hostAccess": own.host_access,
        # A pod that says nothing is given 30 seconds.
        "grace": -1 if seconds is None else max(seconds, 30),
        "classes": list(fabric.priorities),
    }
    variables = {name: f"dyn({json.dumps(value)})" for name, value in data.items()} | _logic()
    rules = [
        {"operations": ["CREATE", "UPDATE"], "apiGroups": [group], "apiVersions": ["*"], "resources": resources}
        for group, resources in _JUDGED.items()
    ]
    validation = {
        "expression": "size(variables.refusals) == 0",
        "messageExpression": "'fabricgen refuses this job: ' + variables.refusals.join('; ')",
        "message": "fabricgen refuses this job: it asks for what is not its tenant's.",
        "reason": "Forbidden",
    }
    spec = {
        "failurePolicy": "Fail",
        "matchConstraints": {"namespaceSelector": tenants_namespaces(cluster), "resourceRules": rules},
        "validations": [validation],
        "variables": [{"name": name, "expression": text} for name, text in variables.items()],
    }
    binding = {"policyName": NAME, "validationActions": _ACTIONS[cluster.enforcement]}
    return [
        thing(_API, "ValidatingAdmissionPolicy", NAME) | {"spec": spec},
        thing(_API, "ValidatingAdmissionPolicyBinding", NAME) | {"spec": binding},
    ]


def annotations(
    fabric: Fabric, policy: Policy, cluster: Cluster, shares: Shares, routes: list[Route]
) -> dict[str, dict[str, str]]:
    """By tenant. Each is a list with commas between."""
    tenants: dict[str, Tenant] = {share.tenant.name: share.tenant for share in every(shares)}
    lists = {name: {"fabricgen/priorities": priorities.allowed(fabric, one)} for name, one in tenants.items()}
    for share in every(shares) if scheduler_of(cluster).queues.cluster_wide else ():
        lists[share.tenant.name].setdefault("fabricgen/queues", []).extend(leaf.queue for leaf in share.leaves)
    found = {name: {key: ",".join(items) for key, items in some.items() if items} for name, some in lists.items()}
    for route in routes:
        permits = multikueue.permits(fabric, policy, cluster, route)
        found[route.tenant.name][f"route.fabricgen/{route.local_queue}"] = ",".join(permits)
    return found
