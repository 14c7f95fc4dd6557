"""A driver for each pool, installed by NVIDIA's operator.

The objects go into the chart's `extraObjects`, so that they arrive with the operator and no node first gets the
chart's own version. A pinned pool always has a stable and a canary one: promotion and rollback then change a version,
and no node is left with a label that nothing selects.
"""

from collections.abc import Iterator
from hashlib import sha256

from fabricgen.diagnostics import Diagnostic, Rule, quoted, suggest
from fabricgen.model import drivers
from fabricgen.model.clouds import nodes_at
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.model.hardware import needs_of
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.kubernetes.overrides import override
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.nodes import POOL_LABEL, node_selector, node_taints

NO_IMAGE = Rule(
    "FG1160",
    "warning",
    "NVIDIA's operator may have no image of a driver",
    "The operator runs the driver from an image with the exact version in its tag, and NVIDIA builds those for some "
    "data centre releases only. Without one the nodes offer no GPU.",
)

TRACK_LABEL = "fabricgen/driver"

_PASSED_ON = ("repository", "image", "imagePullSecrets", "kernelModuleType", "usePrecompiled", "env", "rdma")
_PASSED_ON_BY_NAME = {"repoConfig": "configMapName", "certConfig": "name", "kernelModuleConfig": "name"}


def installs(cluster: Cluster, pool: Pool) -> bool:
    """Whether the operator puts the driver on the pool's nodes."""
    enabled = override(cluster, "gpu-operator", "driver", "enabled")
    return (
        cluster.on_kubernetes
        and "operators" in cluster.manage
        and (pool.gpu_class is not None and pool.gpu_class.vendor == "nvidia")
        and (not nodes_at(cluster.at).brings_driver if enabled is None else enabled is True)
    )


def has_tracks(cluster: Cluster, pool: Pool) -> bool:
    """A cloud replaces its nodes at will, so there none can be marked as a canary."""
    return installs(cluster, pool) and bool(drivers.pins(pool)[0].version) and not cluster.at.in_cloud


def _version(cluster: Cluster, pool: Pool) -> str | None:
    """Its pin; else a driver for GPUs that the chart's own has left behind."""
    if pinned := drivers.pins(pool)[0].version:
        return pinned
    fitting = drivers.operator_version(pool.gpu_class) if pool.gpu_class else None
    chosen = override(cluster, "gpu-operator", "driver", "version")
    return None if chosen or fitting == drivers.table().operator.versions[0] else fitting


def objects(cluster: Cluster) -> list[Data]:
    made = []
    for pool in cluster.pools.values():
        if has_tracks(cluster, pool):
            made += [_object(cluster, pool, pin.track, pin.version) for pin in drivers.pins(pool)]
        elif installs(cluster, pool) and (version := _version(cluster, pool)):
            made.append(_object(cluster, pool, "stable", version))
    return made


def values(cluster: Cluster) -> Data:
    """For the chart's `driver`, beside `objects`. Its version goes to the nodes that none of those selects."""
    versions = {_version(cluster, pool) for pool in cluster.pools.values() if installs(cluster, pool)}
    return {"nvidiaDriverCRD": {"enabled": True}} | ({"version": versions.pop()} if len(versions) == 1 else {})


def _object(cluster: Cluster, pool: Pool, track: str, version: str | None) -> Data:
    spec: Data = {
        "driverType": "gpu",
        "repository": "nvcr.io/nvidia",
        "image": "driver",
        "version": version,
        "nodeSelector": node_selector(pool) | ({TRACK_LABEL: track} if has_tracks(cluster, pool) else {}),
        "tolerations": [{"key": taint.key, "operator": "Exists"} for taint in node_taints(pool)],
        "manager": {"repository": "nvcr.io/nvidia/cloud-native", "image": "k8s-driver-manager", "version": "v0.12.0"},
        "upgradePolicy": {"autoUpgrade": True, "maxParallelUpgrades": 1},
    }
    spec |= {key: value for key in _PASSED_ON if (value := override(cluster, "gpu-operator", "driver", key))}
    for key, inner in _PASSED_ON_BY_NAME.items():
        if name := override(cluster, "gpu-operator", "driver", key, inner):
            spec[key] = {"name": name}
    if override(cluster, "gpu-operator", "driver", "upgradePolicy", "autoUpgrade") is False:
        spec["upgradePolicy"]["autoUpgrade"] = False
    # The operator puts this name into a label, so it must be short whatever the pool's is.
    metadata = {"name": f"{track}-{sha256(pool.name.encode()).hexdigest()[:8]}", "labels": {POOL_LABEL: pool.name}}
    return {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver", "metadata": metadata, "spec": spec}


def check(cluster: Cluster, pool: Pool) -> Iterator[Diagnostic]:
    gpu = pool.gpu_class
    if gpu is None or not installs(cluster, pool):
        return
    needs = [*pool.needs("gpu", "driver"), *needs_of(gpu, "vendor", "compute_capability"), (*cluster.path, "overrides")]
    images = drivers.table().containers.versions
    for path, version in drivers.written(pool, "version"):
        own_images = override(cluster, "gpu-operator", "driver", "repository")
        if version not in images and drivers.is_known("nvidia", version) and not own_images:
            near = [one for one in images if one.split(".")[0] == version.split(".")[0]]
            help = f"the newest of that branch is `{near[-1]}`" if near else suggest(version, images)
            yield NO_IMAGE.at(path, f"no release of NVIDIA's operator came with {quoted(version)}", help, needs=needs)
    chosen = drivers.pins(pool)[0].version or override(cluster, "gpu-operator", "driver", "version")
    if not chosen and not drivers.operator_version(gpu):
        message = f"no driver that comes with NVIDIA's operator runs {quoted(gpu.model or gpu.name)}"
        yield NOT_EXPRESSED.at((*pool.path, "gpu"), message, "pin an older one with `driver.version`", needs=needs)
