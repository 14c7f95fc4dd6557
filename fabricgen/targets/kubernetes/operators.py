"""Values for NVIDIA's and AMD's GPU operators."""

from collections.abc import Iterator, Mapping

from fabricgen.model.clouds import nodes_at
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.targets.kubernetes import amd_drivers, exporters, nvidia_drivers
from fabricgen.targets.kubernetes.overrides import merged
from fabricgen.targets.kubernetes.writer import Data, Embedded
from fabricgen.targets.nodes import MIG_LABEL, PLUGIN_LABEL, node_labels, node_taints

NO_MIG = "all-disabled"
"""The layout that the operator gives a node without the label."""

_AMD_MANAGER = "docker.io/rocm/device-config-manager:v1.5.1"


def pools_of(cluster: Cluster, vendor: str) -> list[Pool]:
    return [pool for pool in cluster.pools.values() if pool.gpu_class and pool.gpu_class.vendor == vendor]


def mixes_mig_and_mps(cluster: Cluster) -> bool:
    return {"mig", "mps"} <= {pool.mode for pool in pools_of(cluster, "nvidia")}


def mig_strategies(cluster: Cluster) -> tuple[str, ...]:
    """The values of `mig.strategy` under which every pool works, the best first.

    The operator forces a strategy on all nodes, and MPS does not start under `mixed`. Without one, each node takes its
    own from its device plugin configuration.
    """
    modes = {pool.mode for pool in pools_of(cluster, "nvidia")}
    if "mig" in modes:
        return ("",) if "mps" in modes else ("mixed", "")
    return ("single", "none", "") if "mps" in modes else ("single", "none", "mixed", "")


def mig_layout(pool: Pool | None) -> Data:
    if pool and pool.mode == "mig":
        return {"devices": "all", "mig-enabled": True, "mig-devices": dict(pool.sharing.mig)}
    return {"devices": "all", "mig-enabled": False}


def _plugin_config(pool: Pool) -> Data:
    config = Embedded(version="v1", flags={"migStrategy": "mixed" if pool.mode == "mig" else "none"})
    if way := {"time_slice": "timeSlicing", "mps": "mps"}.get(pool.mode):
        config["sharing"] = {way: {"resources": [{"name": "nvidia.com/gpu", "replicas": pool.units_per_gpu}]}}
    return config


def named_configs(cluster: Cluster, label: str) -> Iterator[tuple[str, Data, Pool]]:
    """For each pool whose nodes have `label`: its value, and the configuration that the value must stand for."""
    for pool in pools_of(cluster, "nvidia"):
        if (name := node_labels(pool).get(label)) is not None:
            yield name, mig_layout(pool) if label == MIG_LABEL else _plugin_config(pool), pool


def _monitor_labels(fabric: Fabric) -> Mapping[str, str]:
    return fabric.monitoring.labels if fabric.monitoring else {}


def nvidia(fabric: Fabric, cluster: Cluster) -> Data:
    nodes = nodes_at(cluster.at)
    values: Data = {
        "driver": {"enabled": not nodes.brings_driver},
        "toolkit": {"enabled": True},
        "mig": {"strategy": mig_strategies(cluster)[0]},
        "dcgmExporter": exporters.dcgm(cluster, _monitor_labels(fabric)),
    }
    values = merged(values, nodes.nvidia_values)
    if objects := nvidia_drivers.objects(cluster):
        values["driver"] |= nvidia_drivers.values(cluster)
        values["extraObjects"] = [*values.get("extraObjects", ()), *objects]
    if configs := {name: config for name, config, _ in named_configs(cluster, PLUGIN_LABEL)}:
        values["devicePlugin"] = {"config": _config_map("fabricgen-device-plugin", "", configs)}
    if layouts := {name: [layout] for name, layout, _ in named_configs(cluster, MIG_LABEL)}:
        file = Embedded({"version": "v1", "mig-configs": {NO_MIG: [mig_layout(None)], **layouts}})
        values["migManager"] = {"config": _config_map("fabricgen-mig-layouts", NO_MIG, {"config.yaml": file})}
        if cluster.at.in_cloud:
            # A virtual machine cannot reset its GPUs, which turning MIG on needs.
            values["migManager"]["env"] = [{"name": "WITH_REBOOT", "value": "true"}]
    if len(tolerations := tolerations_of(pools_of(cluster, "nvidia"))) > 1:
        values["daemonsets"] = {"tolerations": tolerations}
    if pools_of(cluster, "amd") or len(tolerations) > 1:
        values["node-feature-discovery"] = discovery(cluster)
    return values


def _config_map(name: str, default: str, data: Data) -> Data:
    return {"create": True, "name": name, "default": default, "data": data}


def amd(fabric: Fabric, cluster: Cluster) -> Data:
    pools = pools_of(cluster, "amd")
    tolerations = tolerations_of(pools)
    spec: Data = {
        "devicePlugin": {"devicePluginTolerations": tolerations, "nodeLabellerTolerations": tolerations},
        "metricsExporter": exporters.amd(cluster, _monitor_labels(fabric)) | {"tolerations": tolerations},
    }
    if any(pool.mode == "partition" for pool in pools):
        spec["configManager"] = {"enable": True, "image": _AMD_MANAGER, "configManagerTolerations": tolerations}
    spec |= nodes_at(cluster.at).amd_settings
    if installs_drivers := any(amd_drivers.installs(cluster, pool) for pool in pools):
        spec["driver"] = amd_drivers.values(cluster)
    return {
        # Only driver installation needs KMM, and only KMM needs cert-manager.
        "kmm": {"enabled": installs_drivers, "watch": installs_drivers},
        # A cluster runs one node feature discovery: NVIDIA's, if it has both.
        "node-feature-discovery": {"enabled": False} if pools_of(cluster, "nvidia") else discovery(cluster),
        "crds": {"defaultCR": {"upgrade": True}},
        "deviceConfig": {"spec": spec},
    }


def tolerations_of(pools: list[Pool]) -> list[Data]:
    keys = {taint.key for pool in pools for taint in node_taints(pool)}
    return [{"key": key, "operator": "Exists"} for key in sorted(keys)]


def discovery(cluster: Cluster) -> Data:
    """The list replaces the chart's own, so it repeats the taints that either chart tolerates."""
    known = ("amd-dcm", "amd-gpu-unhealthy", "node-role.kubernetes.io/control-plane")
    others = [{"key": key, "operator": "Exists"} for key in known]
    return {"worker": {"tolerations": tolerations_of(list(cluster.pools.values())) + others}}
