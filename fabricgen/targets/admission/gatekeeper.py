"""For clusters that run Gatekeeper: one fixed ConstraintTemplate, and a constraint with the cluster's table."""

import re
from collections.abc import Container, Iterator
from functools import cache
from itertools import count
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

from fabricgen.diagnostics import Diagnostic, Rule, quoted
from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.slices import FOREVER
from fabricgen.policy.table import Policy
from fabricgen.targets.admission import rego
from fabricgen.targets.admission.pods import PREFIX, judge_pod
from fabricgen.targets.admission.table import PodTable, guarded, is_guarded, pod_table, table_size
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.kubernetes.sizes import stored_size
from fabricgen.targets.kubernetes.writer import Data, dump

TOO_LARGE = Rule(
    "FG1130",
    "warning",
    "A cluster's policy is too large for a Gatekeeper constraint",
    "The constraint holds the tenants, pools and datasets that matter at the cluster, and `kubectl apply` takes no "
    "object over 256 KiB. Nothing is written for Gatekeeper on that cluster.",
)

KIND = "FabricgenPolicy"
_MOST_BYTES = 250 * 1024
_ACTIONS = {"enforce": "deny", "warn": "warn", "audit": "dryrun"}
_JUDGED = {"": "Pod", "batch": "Job", "jobset.x-k8s.io": "JobSet", "batch.volcano.sh": "Job"}
_LABELS = {"app.kubernetes.io/managed-by": "fabricgen"}
_NAMESPACE = re.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?")


def _schema(hint: Any) -> Data:
    """The structural schema of a type. The API server would drop a parameter that it left out."""
    if is_typeddict(hint):
        fields = {name: _schema(inner) for name, inner in get_type_hints(hint).items()}
        return {"type": "object", "required": list(fields), "properties": fields}
    if get_origin(hint) is dict:
        return {"type": "object", "additionalProperties": _schema(get_args(hint)[1])}
    if get_origin(hint) is list:
        return {"type": "array", "items": _schema(get_args(hint)[0])}
    return {"type": {str: "string", bool: "boolean", int: "integer"}[hint]}


@cache
def _template() -> str:
    """`code` is the only place for Rego v1. Tabs become spaces so that YAML can show the rules as a block."""
    rules, *libs = (
        text.expandtabs(2) for name in ("fabricgen/gatekeeper", rego.LIBRARY) for text in rego.package(name).values()
    )
    validation = {"legacySchema": False, "openAPIV3Schema": _schema(PodTable)}
    code = {"engine": "Rego", "source": {"version": "v1", "rego": rules, "libs": libs}}
    made = {
        "apiVersion": "templates.gatekeeper.sh/v1",
        "kind": "ConstraintTemplate",
        "metadata": {"name": KIND.lower(), "labels": _LABELS},
        "spec": {
            "crd": {"spec": {"names": {"kind": KIND}, "validation": validation}},
            "targets": [{"target": "admission.k8s.gatekeeper.sh", "code": [code]}],
        },
    }
    return dump(made)


def _constraint(cluster: Cluster, table: PodTable) -> Data:
    match = {
        "scope": "Namespaced",
        "kinds": [{"apiGroups": [group], "kinds": [kind]} for group, kind in _JUDGED.items()],
        # Gatekeeper would read a `*` here as a wildcard.
        "excludedNamespaces": [name for name in table["exempt"] if _NAMESPACE.fullmatch(name)],
    }
    return {
        "apiVersion": "constraints.gatekeeper.sh/v1beta1",
        "kind": KIND,
        "metadata": {"name": "fabricgen", "labels": _LABELS},
        "spec": {"enforcementAction": _ACTIONS[cluster.enforcement], "match": match, "parameters": table},
    }


@once
def _size(fabric: Fabric, policy: Policy, cluster: Cluster) -> int:
    frame = _constraint(cluster, pod_table(fabric, policy, cluster))
    frame["spec"]["parameters"] = {}
    return stored_size(frame) - len("{}") + table_size(fabric, policy, cluster)


def _is_served(fabric: Fabric, policy: Policy, cluster: Cluster) -> bool:
    return is_guarded(cluster) and _size(fabric, policy, cluster) <= _MOST_BYTES


def _check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    for cluster in guarded(fabric):
        if (size := _size(fabric, policy, cluster)) > _MOST_BYTES:
            yield TOO_LARGE.at(
                cluster.path,
                f"the Gatekeeper constraint of {quoted(cluster.name)} would take {size // 1024:,} KiB, "
                f"and the limit is {_MOST_BYTES // 1024} KiB, so none is written",
                "give datasets and tenants `zones` that leave this site out; or waive this if it runs no Gatekeeper",
                needs=[("datasets",), ("tenants",)],
            )


def _pod(name: str, namespace: str, notes: dict[str, str], selector: dict[str, str], devices: list[str]) -> Data:
    container: Data = {"name": "pause", "image": "registry.k8s.io/pause:3.10"}
    container |= {"resources": {"limits": {devices[0]: 1}}} if devices else {}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": f"fabricgen-{name}", "namespace": namespace, "annotations": notes},
        "spec": {**({"nodeSelector": selector} if selector else {}), "containers": [container]},
    }


def _unused(stem: str, taken: Container[str]) -> str:
    return next(name for number in count() if (name := f"{stem}-{number}" if number else stem) not in taken)


def _examples(table: PodTable) -> dict[str, Data]:
    """Two Pods that differ in one annotation. Where no tenant may run, only an exempt namespace admits one."""
    policy = table["policy"]
    notes = {f"{PREFIX}preemptible": "true"} | {f"{PREFIX}tag.{tag}": "example" for tag in policy["required_tags"]}
    unknown = notes | {f"{PREFIX}datasets": _unused("no-such-dataset", policy["datasets"])}
    for namespace, tenant in policy["identities"].items():
        if policy["tenants"][tenant]["here"] and namespace not in table["exempt"]:
            for nodes in table["nodes"].values():
                where = (nodes["selector"], nodes["resources"])
                pod = _pod("admitted", namespace, notes, *where)
                if not judge_pod(table, pod, namespace, FOREVER).reasons:
                    return {"admitted": pod, "refused": _pod("refused", namespace, unknown, *where)}
    return {
        "admitted": _pod("admitted", table["exempt"][0], notes, {}, []),
        "refused": _pod("refused", _unused("default", table["exempt"]), unknown, {}, []),
    }


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    if not _is_served(fabric, policy, cluster):
        return {}
    table = pod_table(fabric, policy, cluster)
    files = {"template": _template(), "constraint": dump(_constraint(cluster, table))}
    files |= {f"examples/{name}": dump(pod) for name, pod in _examples(table).items()}
    return {f"clusters/{cluster.name}/gatekeeper/{name}.yaml": text for name, text in files.items()}


def _commands(cluster: Cluster) -> Iterator[str]:
    kubectl, folder = f"kubectl --context {cluster.name}", f"clusters/{cluster.name}/gatekeeper"
    yield f"{kubectl} apply -f {folder}/template.yaml"
    yield f"{kubectl} wait --for=jsonpath='{{.status.created}}'=true constrainttemplate/{KIND.lower()}"
    yield f"{kubectl} wait --for=condition=Established crd/{KIND.lower()}.constraints.gatekeeper.sh"
    yield f"{kubectl} apply -f {folder}/constraint.yaml"
    yield f"{kubectl} create --dry-run=server -f {folder}/examples/"


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    if clusters := [cluster for cluster in guarded(fabric) if _is_served(fabric, policy, cluster)]:
        yield Step(
            "Optional: enforce the policy with Gatekeeper",
            "This is an alternative to the built-in ValidatingAdmissionPolicy in `kubernetes/`, for a cluster that "
            "already runs Gatekeeper 3.19 or later; one of the two is enough. Each cluster's last command tries two "
            "Pods without creating them: under `enforcement: enforce`, `fabricgen-refused` must be refused by "
            "`validation.gatekeeper.sh`, and `fabricgen-admitted` must pass. Gatekeeper admits everything while it is "
            "down, unless its chart has `validatingWebhookFailurePolicy: Fail`.",
            tuple(command for cluster in clusters for command in _commands(cluster)),
        )


TARGET = Target(_check, steps=_steps, of_cluster=_of_cluster)
