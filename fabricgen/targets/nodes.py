"""The labels and taints of a pool's Kubernetes nodes: one source for what builds the nodes and what selects them."""

from typing import Literal, NamedTuple

from fabricgen.model.fabric import Pool

POOL_LABEL = "fabricgen/pool"
MIG_LABEL = "nvidia.com/mig.config"
PLUGIN_LABEL = "nvidia.com/device-plugin.config"
PARTITION_LABEL = "dcm.amd.com/gpu-config-profile"

_AMD_PROFILES = {"dpx": "dpx_nps2_all", "qpx": "qpx_nps1_all", "cpx": "cpx_nps1_all"}
"""Among those that AMD's operator brings."""


class Taint(NamedTuple):
    key: str
    value: str
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]


AKS_SPOT = Taint("kubernetes.azure.com/scalesetpriority", "spot", "NoSchedule")
"""AKS puts it on every spot node."""


def node_labels(pool: Pool) -> dict[str, str]:
    """Every label that a node of the pool must have, in key order. One that `selector` gives keeps its value."""
    return dict(sorted({POOL_LABEL: pool.name, **sharing_labels(pool), **pool.selector}.items()))


def node_selector(pool: Pool) -> dict[str, str]:
    """The labels that pick out the pool's nodes."""
    return dict(pool.selector) or {POOL_LABEL: pool.name}


def sharing_labels(pool: Pool) -> dict[str, str]:
    """The labels by which NVIDIA's operator picks a node's MIG layout and device plugin configuration, and AMD's
    its partitions.

    A value spells out the sharing, not the pool's name: the operator acts when a label changes, so a new layout under
    an old name would never reach the node.
    """
    if pool.gpu_class and pool.gpu_class.vendor == "amd" and pool.sharing.partition:
        return {PARTITION_LABEL: _AMD_PROFILES[pool.sharing.partition]}
    if pool.gpu_class is None or pool.gpu_class.vendor != "nvidia" or pool.mode not in ("mig", "time_slice", "mps"):
        return {}
    if pool.mode == "mig":
        layout = "_".join(f"{count}x{profile}" for profile, count in pool.sharing.mig.items())
        return {MIG_LABEL: layout.replace("+", "."), PLUGIN_LABEL: "mig"}
    return {PLUGIN_LABEL: f"{pool.mode.replace('_', '-')}-{pool.units_per_gpu}"}


def node_taints(pool: Pool) -> list[Taint]:
    """Keeps pods that need no GPU off GPU nodes. The GPU operators' daemons and Kueue's flavors tolerate it."""
    own = [Taint(f"{pool.gpu_class.vendor}.com/gpu", "present", "NoSchedule")] if pool.gpu_class else []
    return [*own, AKS_SPOT] if pool.spot and pool.site.provider == "azure" else own


def layout(pool: Pool) -> dict[str, int]:
    """What the device plugin offers for one GPU of the pool."""
    if pool.gpu_class is None:
        return {}
    if pool.gpu_class.vendor != "nvidia":
        return {f"{pool.gpu_class.vendor}.com/gpu": pool.units_per_gpu if pool.mode in ("partition", "sriov") else 1}
    if pool.mode == "mig":
        return {f"nvidia.com/mig-{name.replace('+', '.')}": count for name, count in pool.sharing.mig.items()}
    return {"nvidia.com/gpu": pool.units_per_gpu}
