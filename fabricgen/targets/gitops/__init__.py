"""Argo CD or Flux objects that install the output in order. Without `gitops` they are Flux's, which need no address."""

from collections.abc import Iterator

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.gitops import argocd, checks, flux
from fabricgen.targets.gitops.stages import charts, settings, shared, stages
from fabricgen.targets.kubernetes.writer import dump


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    if not (one := stages(fabric, policy, cluster)):
        return {}
    make = argocd.files if settings(fabric).tool == "argocd" else flux.files
    return {f"gitops/{cluster.name}/{path}": dump(*some) for path, some in make(fabric, one).items()} | one.copies


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    given = settings(fabric)
    name, namespace = ("Argo CD", argocd.NAMESPACE) if given.tool == "argocd" else ("Flux", flux.NAMESPACE)
    text = [
        f"{name}, running in each cluster's namespace `{namespace}`, then installs the charts and applies the "
        "manifests from your repository, in place of the `helm` and `kubectl apply` commands above. Nodes still need "
        "their labels first."
    ]
    if fabric.gitops is None:
        text.append(
            "It expects this folder as `generated` in the repository of `flux bootstrap`, and `flux-system` in each "
            "cluster's `exempt`. The spec's `gitops` section chooses another place, or Argo CD."
        )
    clusters = (one for one in fabric.clusters.values() if one.on_kubernetes)
    names = [one.name for one in clusters if charts(fabric, one) or stages(fabric, policy, one)]
    if commands := tuple(f"kubectl --context {one} apply -f gitops/{one}/root/" for one in names):
        title = (
            f"Let {name} keep the clusters current" if fabric.gitops else "Optional: let Flux keep the clusters current"
        )
        yield Step(title, " ".join(text), commands)


TARGET = Target(checks.check, shared, _steps, _of_cluster)
