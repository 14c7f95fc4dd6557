"""What a controller installs in one cluster, in order: its charts, then its folders of manifests."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import yaml

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.software import GitOps
from fabricgen.targets import monitoring, power, rdma
from fabricgen.targets.admission import egress, gatekeeper
from fabricgen.targets.base import Files
from fabricgen.targets.kubernetes import network, queues, software
from fabricgen.targets.kubernetes.addons import addons_of
from fabricgen.targets.kubernetes.charts import Chart, charts_of, optional_charts
from fabricgen.targets.kubernetes.writer import Data


class Folder(NamedTuple):
    name: str
    path: str
    """Within the output."""
    namespace: str | None = None
    """For objects that name none."""


class Stages(NamedTuple):
    cluster: Cluster
    charts: list[Chart]
    folders: list[Folder]
    copies: Files
    """Files that a folder needs apart from their neighbours."""
    with_namespaces: list[str]
    """Patterns of the manifests' files that hold a Namespace."""
    inner_queues: list[Data]
    """Volcano's queues whose parent is generated too."""


def settings(fabric: Fabric) -> GitOps:
    return fabric.gitops or defaults(GitOps)


def in_repository(given: GitOps, path: str) -> str:
    return str(PurePosixPath(given.path) / path)


def _with_manifests(fabric: Fabric, policy: Policy, clusters: list[Cluster]) -> set[str]:
    """A controller fails on a folder that is not there. With `policy` it always is; else the targets are asked."""
    names = {cluster.name for cluster in clusters if "policy" in cluster.manage}
    if others := {cluster.name: cluster for cluster in clusters if cluster.name not in names}:
        for target in (queues, software, rdma, power):
            paths = map(PurePosixPath, target.TARGET.files(fabric, policy))
            names |= {path.parts[1] for path in paths if path.match("clusters/*/kubernetes/*")} & others.keys()
    return names


def stages(fabric: Fabric, policy: Policy) -> Iterator[Stages]:
    clusters = [cluster for cluster in fabric.clusters.values() if cluster.on_kubernetes]
    filled, with_gatekeeper = _with_manifests(fabric, policy, clusters), settings(fabric).gatekeeper
    constraints = gatekeeper.TARGET.files(fabric, policy) if with_gatekeeper else {}
    alerts, watching = (
        monitoring.TARGET.files(fabric, policy) if clusters else {},
        settings(fabric).monitoring_namespace,
    )
    fences = egress.TARGET.files(fabric, policy) if settings(fabric).tool == "argocd" else {}
    nested = any(one.scheduler == "volcano" for one in clusters) and any(
        one.projects for one in fabric.tenants.values()
    )
    shares = queues.TARGET.files(fabric, policy) if nested else {}
    for cluster in clusters:
        home, copies = f"clusters/{cluster.name}", {}
        charts = [*addons_of(cluster), *charts_of(cluster), *(optional_charts(cluster) if with_gatekeeper else ())]
        folders = [Folder("manifests", f"{home}/kubernetes")] if cluster.name in filled else []
        folders += [Folder("addresses", f"{home}/addresses")] if network.transport(cluster) == "roce" else []
        for part in ("template", "constraint"):
            if content := constraints.get(f"{home}/gatekeeper/{part}.yaml"):
                folders.append(Folder(f"gatekeeper-{part}", f"gitops/{cluster.name}/gatekeeper-{part}"))
                copies[f"{folders[-1].path}/{part}.yaml"] = content
        # Last, so that a cluster without the Prometheus operator gets all else. No cluster's name starts with `_`.
        if own := alerts.get(f"monitoring/{home}/objects.yaml"):
            for name, path, content in (
                ("alerts", "gitops/_shared/alerts", alerts["monitoring/objects.yaml"]),
                ("scrapes", f"gitops/{cluster.name}/scrapes", own),
            ):
                folders.append(Folder(name, path, watching))
                copies[f"{path}/objects.yaml"] = content
        if charts or folders:
            fence = f"{home}/kubernetes/50-egress.yaml"
            kept = ["*-namespaces.yaml", *["50-egress.yaml"] * ("\nkind: Namespace\n" in str(fences.get(fence)))]
            tree = yaml.safe_load_all(shares.get(f"{home}/kubernetes/30-queues.yaml", ""))
            inner = [queue for queue in tree if queue["spec"].get("parent", "root") != "root"]
            yield Stages(cluster, charts, folders, copies, kept, inner)
