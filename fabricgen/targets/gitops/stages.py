"""What a controller installs in one cluster, in order: its charts, then its folders of manifests."""

from pathlib import PurePosixPath
from typing import NamedTuple

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.software import GitOps
from fabricgen.targets import agent, monitoring, power, rdma
from fabricgen.targets.admission import egress, gatekeeper
from fabricgen.targets.base import Files, shared_files
from fabricgen.targets.kubernetes import network, queues, software, volcano
from fabricgen.targets.kubernetes.addons import addons_of
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.charts import charts_of, optional_charts
from fabricgen.targets.kubernetes.shares import cluster_shares, every
from fabricgen.targets.kubernetes.writer import Data

_ALERTS = "gitops/_shared/alerts"
"""No cluster's name starts with `_`."""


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


def _has_manifests(fabric: Fabric, policy: Policy, cluster: Cluster) -> bool:
    """A controller fails on a folder that is not there. With `policy` it always is; else the targets are asked."""
    folder, targets = f"clusters/{cluster.name}/kubernetes/", (queues, software, rdma, power, agent)
    paths = (path for target in targets for path in target.TARGET.files(fabric, policy, cluster))
    return "policy" in cluster.manage or any(path.startswith(folder) for path in paths)


def charts(fabric: Fabric, cluster: Cluster) -> list[Chart]:
    optional = optional_charts(cluster) if settings(fabric).gatekeeper else ()
    return [*addons_of(cluster), *charts_of(cluster), *optional]


def shared(fabric: Fabric, policy: Policy) -> Files:
    """What every watched cluster applies."""
    alerts = shared_files(fabric, policy, monitoring.TARGET).get("monitoring/objects.yaml")
    return {f"{_ALERTS}/objects.yaml": alerts} if alerts else {}


def stages(fabric: Fabric, policy: Policy, cluster: Cluster) -> Stages | None:
    """None if there is nothing to install."""
    if not cluster.on_kubernetes:
        return None
    given, home, copies = settings(fabric), f"clusters/{cluster.name}", {}
    folders = [Folder("manifests", f"{home}/kubernetes")] if _has_manifests(fabric, policy, cluster) else []
    folders += [Folder("addresses", f"{home}/addresses")] if network.transport(cluster) == "roce" else []
    for part in ("template", "constraint") if given.gatekeeper else ():
        if content := gatekeeper.TARGET.files(fabric, policy, cluster).get(f"{home}/gatekeeper/{part}.yaml"):
            folders.append(Folder(f"gatekeeper-{part}", f"gitops/{cluster.name}/gatekeeper-{part}"))
            copies[f"{folders[-1].path}/{part}.yaml"] = content
    # Last, so that a cluster without the Prometheus operator gets all else.
    if own := monitoring.TARGET.files(fabric, policy, cluster).get(f"monitoring/{home}/objects.yaml"):
        folders.append(Folder("alerts", _ALERTS, given.monitoring_namespace))
        folders.append(Folder("scrapes", f"gitops/{cluster.name}/scrapes", given.monitoring_namespace))
        copies[f"{folders[-1].path}/objects.yaml"] = own
    if not (folders or charts(fabric, cluster)):
        return None
    fence = egress.TARGET.files(fabric, policy, cluster).get(f"{home}/kubernetes/50-egress.yaml")
    kept = ["*-namespaces.yaml", *["50-egress.yaml"] * ("\nkind: Namespace\n" in str(fence))]
    return Stages(cluster, charts(fabric, cluster), folders, copies, kept, _inner_queues(fabric, policy, cluster))


def _inner_queues(fabric: Fabric, policy: Policy, cluster: Cluster) -> list[Data]:
    if cluster.scheduler != "volcano" or "quotas" not in cluster.manage:
        return []
    shares = cluster_shares(fabric, policy, cluster)
    nested = any(share.parts for share in every(shares))
    tree = volcano.manifests(fabric, cluster, shares)["30-queues"] if nested else []
    return [queue for queue in tree if queue["spec"]["parent"] != "root"]
