"""Argo CD: an application of applications, one for each chart and folder, in sync waves.

Argo CD waits between such waves only if it has been told how to judge an Application's health. So each also tries
again without end, and one that came too early succeeds once its CRDs are there.
"""

from fabricgen.model.fabric import Fabric
from fabricgen.spec.models.software import GitOps
from fabricgen.targets.gitops.stages import Stages, in_repository, settings
from fabricgen.targets.kubernetes.addons import AUTOSCALER, EFA
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.charts import CHARTS, client_side
from fabricgen.targets.kubernetes.objects import MANAGED
from fabricgen.targets.kubernetes.writer import Data, Embedded

NAMESPACE = "argocd"
WAVE = "argocd.argoproj.io/sync-wave"

_HERE = "https://kubernetes.default.svc"


def _object(kind: str, name: str, wave: int, spec: Data) -> Data:
    metadata = {"name": name, "namespace": NAMESPACE, "labels": MANAGED, "annotations": {WAVE: str(wave)}}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def _application(source: Data, namespace: str, *options: str, prune: bool = True, heal: bool = True) -> Data:
    retry = {"limit": -1, "refresh": True, "backoff": {"duration": "10s", "factor": 2, "maxDuration": "3m"}}
    policy = {"automated": {"prune": prune, "selfHeal": heal}, "syncOptions": list(options), "retry": retry}
    destination = {"server": _HERE, "namespace": namespace}
    return {"project": "fabricgen", "source": source, "destination": destination, "syncPolicy": policy}


def _address(chart: Chart) -> str:
    return chart.repository.removeprefix("oci://")


def _chart(fabric: Fabric, stages: Stages, chart: Chart) -> Data:
    """Not healed: the charts' controllers write their own certificates into what the charts made."""
    source = {
        "repoURL": _address(chart),
        "chart": chart.upstream_name,
        "targetRevision": chart.version,
        "helm": {"releaseName": chart.name, "values": Embedded(chart.values(fabric, stages.cluster))},
    }
    how = () if client_side(stages.cluster, chart) else ("ServerSideApply=true",)
    return _application(source, chart.namespace, "CreateNamespace=true", *how, heal=False)


def _folder(given: GitOps, path: str, namespace: str | None = None, prune: bool = True, **directory: str) -> Data:
    source: Data = {"repoURL": given.repository, "targetRevision": given.branch, "path": in_repository(given, path)}
    source |= {"directory": directory} if directory else {}
    return _application(source, namespace or NAMESPACE, "ServerSideApply=true", prune=prune)


def files(fabric: Fabric, stages: Stages) -> dict[str, list[Data]]:
    """Objects by path within the cluster's folder. Without a finalizer, removing an Application uninstalls nothing."""
    given = settings(fabric)
    specs = {chart.name: _chart(fabric, stages, chart) for chart in stages.charts}
    for name, path, namespace in stages.folders:
        if name == "manifests":
            # A namespace takes its volumes along, so nothing of a file that holds one is pruned.
            kept = ",".join(stages.with_namespaces)
            kept = f"{{{kept}}}" if "," in kept else kept
            specs["namespaces"] = _folder(given, path, prune=False, include=kept)
            specs[name] = _folder(given, path, exclude=kept)
        else:
            specs[name] = _folder(given, path, namespace)
    project = {
        "sourceRepos": [given.repository, *sorted({_address(chart) for chart in (*CHARTS.values(), AUTOSCALER, EFA)})],
        "destinations": [{"server": _HERE, "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    # The root does not list itself: it would wait for its own health before the first wave.
    root = [
        _object("AppProject", "fabricgen", 0, project),
        _object("Application", "fabricgen-root", 0, _folder(given, f"gitops/{stages.cluster.name}/applications")),
    ]
    apps = [_object("Application", f"fabricgen-{name}", wave, one) for wave, (name, one) in enumerate(specs.items(), 1)]
    return {"root/sync.yaml": root, "applications/all.yaml": apps}
