"""Flux: a chain of HelmReleases, and a chain of Kustomizations of which the first waits for those."""

import json
import re
from collections.abc import Iterator

from fabricgen.model.fabric import Fabric
from fabricgen.spec.models.software import GitOps
from fabricgen.targets.gitops.stages import Folder, Stages, in_repository, settings
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.charts import client_side
from fabricgen.targets.kubernetes.objects import MANAGED
from fabricgen.targets.kubernetes.writer import Data

NAMESPACE = "flux-system"

_SOURCES = "source.toolkit.fluxcd.io/v1"
_GPU_OPERATORS = ("gpu-operator", "amd-gpu-operator")
"""These are ready only once every GPU node is, and one broken node must not hold up the policy."""
_KEPT = {"name": "any", "annotations": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}
_KEEP_NAMESPACES = {
    "target": {"kind": "Namespace"},
    "patch": json.dumps({"apiVersion": "v1", "kind": "Namespace", "metadata": _KEPT}),
}


def url(repository: str) -> str:
    """Flux does not read Git's short form of an SSH address."""
    return re.sub("^([^/@:]+@[^/:]+):/?", r"ssh://\1/", repository)


def _object(api: str, kind: str, name: str, spec: Data) -> Data:
    metadata = {"name": name, "namespace": NAMESPACE, "labels": MANAGED}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}


def _release(fabric: Fabric, stages: Stages, chart: Chart, before: Chart | None) -> Iterator[Data]:
    name = f"fabricgen-{chart.name}"
    spec: Data = {"interval": "1h", "timeout": "15m"}
    if chart.repository.startswith("oci://"):
        layer = {"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "operation": "copy"}
        source = {"url": f"{chart.repository}/{chart.upstream_name}", "ref": {"tag": chart.version}}
        yield _object(_SOURCES, "OCIRepository", name, {"interval": "1h", **source, "layerSelector": layer})
        spec["chartRef"] = {"kind": "OCIRepository", "name": name}
    else:
        yield _object(_SOURCES, "HelmRepository", name, {"interval": "1h", "url": chart.repository})
        source = {"kind": "HelmRepository", "name": name}
        spec["chart"] = {"spec": {"chart": chart.upstream_name, "version": chart.version, "sourceRef": source}}
    # The release is named and stored as by the README's commands, so Flux takes over one that they made.
    spec |= {"releaseName": chart.name, "targetNamespace": chart.namespace, "storageNamespace": chart.namespace}
    spec |= {"dependsOn": [{"name": f"fabricgen-{before.name}"}]} if before else {}
    both: Data = {"crds": "CreateReplace", "remediation": {"retries": 3}}
    both |= {"disableWait": True} if chart.name in _GPU_OPERATORS else {}
    spec |= {"install": both | {"createNamespace": True}, "upgrade": dict(both)}
    if client_side(stages.cluster, chart):
        spec["install"]["serverSideApply"], spec["upgrade"]["serverSideApply"] = False, "disabled"
    spec["values"] = chart.values(fabric, stages.cluster)
    yield _object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec)


def _kustomization(given: GitOps, folder: Folder, **more: object) -> Data:
    spec = {
        "interval": "10m",
        "retryInterval": "1m",
        "sourceRef": {"kind": "GitRepository", "name": "fabricgen" if given.repository else NAMESPACE},
        "path": f"./{in_repository(given, folder.path)}",
        "prune": True,
        "deletionPolicy": "Orphan",
        **({"targetNamespace": folder.namespace} if folder.namespace else {}),
    }
    return _object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", f"fabricgen-{folder.name}", spec | more)


def _repository(given: GitOps, address: str) -> Data:
    spec: Data = {"interval": "1m", "url": address, "ref": {"branch": given.branch}}
    if secret := given.credentials or (NAMESPACE if address.startswith("ssh://") else None):
        spec["secretRef"] = {"name": secret}
    return _object(_SOURCES, "GitRepository", "fabricgen", spec)


def _without(queues: list[Data]) -> Data:
    names = "|".join(queue["metadata"]["name"].replace(".", "[.]") for queue in queues)
    patch = {"$patch": "delete", "apiVersion": queues[0]["apiVersion"], "kind": "Queue", "metadata": {"name": "any"}}
    return {"target": {"kind": "Queue", "name": f"^({names})$"}, "patch": json.dumps(patch)}


def files(fabric: Fabric, stages: Stages) -> dict[str, list[Data]]:
    """Objects by path within the cluster's folder. Removing a chart from them never uninstalls it."""
    given, home = settings(fabric), f"gitops/{stages.cluster.name}"
    root = [_repository(given, url(given.repository))] if given.repository else []
    root.append(_kustomization(given, Folder("root", f"{home}/root")))
    made = {"root/sync.yaml": root}
    for chart, before in zip(stages.charts, [None, *stages.charts], strict=False):
        made[f"charts/{chart.name}.yaml"] = list(_release(fabric, stages, chart, before))
    last = None
    if stages.charts:
        root.append(_kustomization(given, Folder("charts", f"{home}/charts"), prune=False, wait=True, timeout="30m"))
        last = "charts"
    for folder in stages.folders:
        after = {"dependsOn": [{"name": f"fabricgen-{last}"}]} if last else {}
        patches = [_KEEP_NAMESPACES]
        if folder.name == "manifests" and stages.inner_queues:
            # Flux tries a whole folder before it applies any of it, and Volcano judges a queue by the parent and the
            # children that it has now. Apart, and with neither waiting for the other, the two levels converge.
            made["project-queues/queues.yaml"] = stages.inner_queues
            root.append(_kustomization(given, Folder("project-queues", f"{home}/project-queues"), **after))
            patches.append(_without(stages.inner_queues))
        root.append(_kustomization(given, folder, **after, patches=patches))
        last = folder.name
    return made
