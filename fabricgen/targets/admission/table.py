"""A cluster's slice of the policy, with what it takes to read a Pod against it."""

import posixpath
import re
from typing import TypedDict

from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.advice import sentences
from fabricgen.policy.slices import Slice, slice_of
from fabricgen.policy.table import Policy
from fabricgen.targets.kubernetes.charts import CHARTS
from fabricgen.targets.kubernetes.sizes import stored_size
from fabricgen.targets.nodes import layout, node_labels, node_selector, node_taints

SYSTEM_NAMESPACES = (
    "kube-system",
    "kube-public",
    "kube-node-lease",
    "gatekeeper-system",
    "cert-manager",
    "flux-system",
    "argocd",
    *(chart.namespace for chart in CHARTS.values()),
)


class Nodes(TypedDict):
    """What is known of a pool's nodes."""

    selector: dict[str, str]
    """A pod whose node selector has all of these names the pool."""
    labels: dict[str, str]
    """A pod whose node selector gives one of these another value cannot land there."""
    taint: str
    """The key of their NoSchedule taint; empty if they have none."""
    resources: list[str]


class Mount(TypedDict):
    dataset: str
    kind: str
    """`path` (absolute and ending in `/`), `claim` or `bucket`."""
    value: str


class PodTable(TypedDict):
    policy: Slice
    exempt: list[str]
    nodes: dict[str, Nodes]
    """By pool."""
    mounts: list[Mount]
    words: list[dict[str, str]]


def is_guarded(cluster: Cluster) -> bool:
    return cluster.on_kubernetes and "policy" in cluster.manage


def guarded(fabric: Fabric) -> list[Cluster]:
    return list(filter(is_guarded, fabric.clusters.values()))


def pod_tables(fabric: Fabric, policy: Policy, clusters: list[Cluster]) -> dict[str, PodTable]:
    return {cluster.name: pod_table(fabric, policy, cluster) for cluster in clusters}


@once
def pod_table(fabric: Fabric, policy: Policy, cluster: Cluster) -> PodTable:
    table = slice_of(fabric, policy, cluster)
    mounts = (_mount(name, one["location"]) for name, one in table["datasets"].items() if one["location"])
    return {
        "policy": table,
        # A tenant's own namespace is judged even if it has the name of a chart's.
        "exempt": sorted({*cluster.exempt, *(set(SYSTEM_NAMESPACES) - table["identities"].keys())}),
        "nodes": {
            name: {
                "selector": node_selector(pool),
                "labels": node_labels(pool),
                "taint": next((taint.key for taint in node_taints(pool)), ""),
                "resources": list(layout(pool)),
            }
            for name, pool in cluster.pools.items()
        },
        "mounts": [mount for mount in mounts if mount],
        "words": sentences(kubernetes=True),
    }


def _mount(dataset: str, location: str) -> Mount | None:
    """`/lustre/scans` and `nfs://host/scans` are paths, `pvc://name` is a claim, and `s3://name/key` a bucket."""
    url = re.match(r"(\w+)://([^/]*)", location)
    scheme, host, path = (url[1], url[2], location[url.end() :]) if url else ("", "", location)
    if scheme.lower() in ("", "nfs", "file") and path.startswith("/"):
        return {
            "dataset": dataset,
            "kind": "path",
            "value": posixpath.normpath("/" + path.lstrip("/")).rstrip("/") + "/",
        }
    kind = {"pvc": "claim", "s3": "bucket", "gs": "bucket"}.get(scheme.lower())
    return {"dataset": dataset, "kind": kind, "value": host} if kind and host else None


@once
def table_size(fabric: Fabric, policy: Policy, cluster: Cluster) -> int:
    """In bytes, as part of a Kubernetes object."""
    return stored_size(pod_table(fabric, policy, cluster))
