"""The door that needs nothing installed: a ValidatingAdmissionPolicy and its binding, for each guarded cluster."""

from collections.abc import Iterator
from itertools import permutations

from fabricgen.diagnostics import Diagnostic, Related, Rule, quoted
from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.slices import SlicePool
from fabricgen.policy.table import Policy
from fabricgen.targets.admission import cel
from fabricgen.targets.admission.table import PodTable, guarded, is_guarded, pod_table, pod_tables, table_size
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.kubernetes.check_names import NAMESPACE
from fabricgen.targets.kubernetes.objects import CLIENT_SIDE_BYTES, MANAGED, NAME_LABEL, SERVER_SIDE
from fabricgen.targets.kubernetes.sizes import MOST_BYTES, stored_size
from fabricgen.targets.kubernetes.writer import Data, dump

TOO_LARGE = Rule(
    "FG1111",
    "error",
    "A cluster's slice of the policy is too large for Kubernetes",
    "The admission policy is one object, which must stay under 1 MiB. It names each dataset that is allowed at the "
    "cluster's site, each that lists `tenants`, and the namespaces of the site's tenants.",
)
FLAVOR_REFUSED = Rule(
    "FG1112",
    "warning",
    "The admission policy may refuse pods that Kueue sends to a pool",
    "Kueue gives a job's pods the `selector` of their pool. A pod must be admitted by every pool that it could land "
    "in, and only a label with another value rules a pool out. So these pods are also held to the other pool's limits.",
)
NO_SUCH_NAMESPACE = Rule(
    "FG1113",
    "warning",
    "An exempt name cannot be a namespace",
    "On Kubernetes, `exempt` lists whole names of namespaces, without patterns. This one exempts nothing.",
)

NAME = "fabricgen"
_SMALL = 24 * 1024

_API = "admissionregistration.k8s.io/v1"
_ACTIONS = {"enforce": ["Deny", "Audit"], "warn": ["Warn", "Audit"], "audit": ["Audit"]}
_JUDGED = (
    ("CREATE", "", ["pods", "pods/binding", "bindings"]),
    ("UPDATE", "", ["pods", "pods/status", "pods/resize", "pods/ephemeralcontainers"]),
    ("CREATE", "batch", ["jobs"]),
    ("CREATE", "jobset.x-k8s.io", ["jobsets"]),
    ("CREATE", "batch.volcano.sh", ["jobs"]),
)
_VALIDATIONS = (
    {
        "expression": "!variables.edited",
        "message": "fabricgen policy refuses this job (edit). edit: a pod's fabricgen/ annotations cannot change. "
        "Create a new pod.",
        "reason": "Forbidden",
    },
    {
        "expression": "size(variables.refusals) == 0",
        "messageExpression": "variables.message",
        "message": "fabricgen policy refuses this job. `fabricgen check` says why.",
        "reason": "Forbidden",
    },
)


def admission_policy(table: PodTable) -> Data:
    """Exempt namespaces are left out by a selector, so no expression runs for them, and none can fail."""
    exempt = [name for name in table["exempt"] if not NAMESPACE.fault(name)]
    spec = {
        "failurePolicy": "Fail",
        "matchConstraints": {
            "namespaceSelector": {"matchExpressions": [{"key": NAME_LABEL, "operator": "NotIn", "values": exempt}]},
            "resourceRules": [
                {"operations": [operation], "apiGroups": [group], "apiVersions": ["*"], "resources": resources}
                for operation, group, resources in _JUDGED
            ],
        },
        "validations": _VALIDATIONS,
        "variables": [{"name": name, "expression": text} for name, text in cel.variables(table).items()],
    }
    return _object("ValidatingAdmissionPolicy", spec)


def _object(kind: str, spec: Data) -> Data:
    return {"apiVersion": _API, "kind": kind, "metadata": {"name": NAME, "labels": MANAGED}, "spec": spec}


@once
def _policy(fabric: Fabric, policy: Policy, cluster: Cluster) -> Data:
    return admission_policy(pod_table(fabric, policy, cluster))


def _is_small(fabric: Fabric, policy: Policy, cluster: Cluster, table: PodTable) -> bool:
    """Whether its policy is within every limit, however the table is spelt in CEL, which also lists paths' folders."""
    folders = sum(len(mount["value"]) * mount["value"].count("/") for mount in table["mounts"])
    return table_size(fabric, policy, cluster) + 6 * folders < _SMALL


def _tables(fabric: Fabric, policy: Policy) -> Iterator[tuple[Cluster, PodTable]]:
    for name, table in pod_tables(fabric, policy, guarded(fabric)).items():
        yield fabric.clusters[name], table


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    if not is_guarded(cluster):
        return {}
    binding = {"policyName": NAME, "validationActions": _ACTIONS[cluster.enforcement]}
    objects = _policy(fabric, policy, cluster), _object("ValidatingAdmissionPolicyBinding", binding)
    return {f"clusters/{cluster.name}/kubernetes/05-admission.yaml": dump(*objects)}


def _check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    for cluster, table in _tables(fabric, policy):
        if not _is_small(fabric, policy, cluster, table):
            yield from _size(cluster, _policy(fabric, policy, cluster))
        if cluster.scheduler == "kueue" and "quotas" in cluster.manage:
            yield from _flavors(cluster, table)
        for name in cluster.exempt:
            if fault := NAMESPACE.fault(name):
                message = f"{quoted(name)} cannot be a Kubernetes namespace, so it exempts nothing"
                yield NO_SUCH_NAMESPACE.at((*cluster.path, "exempt", name), message, fault)


def _size(cluster: Cluster, made: Data) -> Iterator[Diagnostic]:
    longest = max(len(one["expression"]) for one in made["spec"]["variables"])
    if (size := stored_size(made)) > MOST_BYTES:
        excess = f"takes {size // 1024:,} KiB, and an object may take {MOST_BYTES // 1024:,}"
    elif longest > cel.LONGEST_EXPRESSION:
        excess = f"has an entry of {longest:,} characters, and CEL allows {cel.LONGEST_EXPRESSION:,}"
    else:
        return
    yield TOO_LARGE.at(
        cluster.path,
        f"the admission policy of {quoted(cluster.name)} {excess}",
        "merge datasets that have the same limits, keep them from this site with `zones`, or shorten the lists",
        needs=[("datasets",), ("tenants",)],
        on_key=True,
    )


def _flavors(cluster: Cluster, table: PodTable) -> Iterator[Diagnostic]:
    """One finding for a cluster, since one label mends every pair. The check of selectors has pools of one class."""
    rules = table["policy"]["pools"]
    for (name, own), (other, nodes) in permutations(table["nodes"].items(), 2):
        apart = any(own["selector"].get(key, value) != value for key, value in nodes["labels"].items())
        alike = not set(own["resources"]).isdisjoint(nodes["resources"])
        pool, rival = cluster.pools[name], cluster.pools[other]
        reported = pool.gpu == rival.gpu or own["selector"].items() <= nodes["labels"].items()
        if alike and not apart and not reported and _stricter(rules[other], rules[name]):
            yield FLAVOR_REFUSED.at(
                (*pool.path, "selector"),
                f"this does not rule out the nodes of {quoted(other)}, whose limits then hold for {quoted(name)} too",
                "give the two pools' selectors one key with different values",
                related=[Related(rival.path, "the stricter pool")],
                needs=[need for one in (pool, rival) for need in one.needs("selector", "units", "tenants", "spot")],
                on_key=True,
            )
            return


def _stricter(one: SlicePool, other: SlicePool) -> bool:
    """Whether `one` may refuse a job that `other` admits."""
    return (
        (bool(one["reserved"]) and not (other["reserved"] and set(other["reserved"]) <= set(one["reserved"])))
        or one["export_class"] not in ("", other["export_class"])
        or (not other["spot"] and (one["spot"] or one["shared"] > other["shared"]))
    )


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    for cluster, table in _tables(fabric, policy):
        kubectl, queues = f"kubectl --context {cluster.name}", "quotas" in cluster.manage
        fate = {"enforce": "is refused", "warn": "gets a warning", "audit": "is noted in the API server's audit log"}
        text = [
            f"This needs Kubernetes 1.30 or later. A new pod that breaks policy {fate[cluster.enforcement]}. Any "
            "pod outside the tenants' namespaces breaks it, so list those of add-ons in the cluster's `exempt`."
        ]
        flags = ""
        small = _is_small(fabric, policy, cluster, table)
        if not queues or (not small and stored_size(_policy(fabric, policy, cluster)) > CLIENT_SIDE_BYTES):
            flags = f" {' '.join(SERVER_SIDE)}"
            why = "the policy is too large for a plain apply" if queues else "it leaves your namespaces' labels alone"
            text.append(f"Keep `--server-side`: {why}.")
        if "nodes" not in cluster.manage and any(nodes["taint"] for nodes in table["nodes"].values()):
            text.append("The policy counts on GPU nodes having a `NoSchedule` taint `nvidia.com/gpu` or `amd.com/gpu`.")
        commands = [f"{kubectl} apply{flags} -f clusters/{cluster.name}/kubernetes/"]
        if cluster.enforcement == "enforce":
            text.append("Tenants' pods, also running ones, lose all egress but that which the spec opens.")
        else:
            text.append("The last command lifts the limits on egress, if the cluster enforced the policy before.")
            selector = ",".join(f"{key}={value}" for key, value in MANAGED.items())
            commands.append(f"{kubectl} delete networkpolicies --all-namespaces --selector {selector}")
        title = f"Apply the {'queues and ' if queues else ''}policy of `{cluster.name}`"
        yield Step(title, " ".join(text), tuple(commands))


TARGET = Target(_check, steps=_steps, of_cluster=_of_cluster)
