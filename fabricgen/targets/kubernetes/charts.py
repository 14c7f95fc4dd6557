"""The Helm charts, their pinned versions, and which of them a cluster gets."""

import json
import re

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.targets.kubernetes import network, operators
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.schedulers import SCHEDULERS, scheduler_of
from fabricgen.targets.kubernetes.writer import Data

_PLAIN = re.compile("[a-z0-9-]+")

CHARTS = {
    chart.name: chart
    for chart in (
        Chart(
            "gpu-operator",
            "gpu-operator",
            "https://helm.ngc.nvidia.com/nvidia",
            "v26.7.0",
            "gpu-operator",
            operators.nvidia,
        ),
        Chart(
            "amd-gpu-operator",
            "gpu-operator-charts",
            "https://rocm.github.io/gpu-operator",
            "v1.5.1",
            "kube-amd-gpu",
            operators.amd,
        ),
        Chart(
            "network-operator",
            "network-operator",
            "https://helm.ngc.nvidia.com/nvidia",
            network.VERSION,
            network.NAMESPACE,
            network.values,
        ),
        Chart(
            "gatekeeper",
            "gatekeeper",
            "https://open-policy-agent.github.io/gatekeeper/charts",
            "3.23.0",
            "gatekeeper-system",
            lambda fabric, one: _gatekeeper(fabric, one),
        ),
        *(scheduler.chart for scheduler in SCHEDULERS.values()),
    )
}


def charts_of(cluster: Cluster) -> list[Chart]:
    """In the order to install them. Each needs the one before it: for node feature discovery, or to be let in."""
    if "operators" not in cluster.manage:
        return []
    vendors = {"gpu-operator": "nvidia", "amd-gpu-operator": "amd"}
    names = [name for name, vendor in vendors.items() if operators.pools_of(cluster, vendor)]
    names += ["network-operator"] if network.transport(cluster) else []
    return [*(CHARTS[name] for name in names), scheduler_of(cluster).chart]


def optional_charts(cluster: Cluster) -> list[Chart]:
    """Their values are written, but they are installed only on request."""
    return [CHARTS["gatekeeper"]] if {"operators", "policy"} <= set(cluster.manage) else []


def client_side(cluster: Cluster, chart: Chart) -> bool:
    """Whether a server-side apply would refuse what the chart renders."""
    return chart.name == "gpu-operator" and operators.mixes_mig_and_mps(cluster)


def _gatekeeper(fabric: Fabric, cluster: Cluster) -> Data:
    """A webhook that fails closed sees only what the policy judges, or an outage would stop its own repair."""
    values: Data = {"disableMutation": True, "logDenies": True}
    if cluster.enforcement == "enforce":
        spared = sorted({"kube-system", "cert-manager", *cluster.exempt, *(one.namespace for one in CHARTS.values())})
        judged = (
            'request.resource.group.endsWith("gatekeeper.sh") || request.resource.resource in ["pods", "jobs", '
            f'"jobsets"] && !(request.namespace in {json.dumps([name for name in spared if _PLAIN.fullmatch(name)])})'
        )
        values["validatingWebhookFailurePolicy"] = "Fail"
        values["validatingWebhookMatchConditions"] = [{"name": "judged-by-fabricgen", "expression": judged}]
    return values
