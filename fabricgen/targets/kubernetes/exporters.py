"""What the GPU exporters emit, and the values that make them. Alerts and dashboards use no other GPU metric."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from fabricgen.model.fabric import Cluster
from fabricgen.targets.kubernetes.writer import Data


class Counter(NamedTuple):
    type: Literal["gauge", "counter", "label"]
    """A `label` is no series of its own: it is put on all the others."""
    help: str
    """Without a comma, which would end the field."""


DCGM_COUNTERS: Mapping[str, Counter] = {
    "DCGM_FI_DEV_GPU_UTIL": Counter("gauge", "Percent of time that a kernel ran. Absent under MIG."),
    "DCGM_FI_DEV_MEM_COPY_UTIL": Counter("gauge", "Percent of time that memory was read or written."),
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE": Counter("gauge", "Share of time that the GPU or MIG instance worked (0 to 1)."),
    "DCGM_FI_PROF_SM_ACTIVE": Counter("gauge", "Share of multiprocessor cycles that had work (0 to 1)."),
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE": Counter("gauge", "Share of cycles that tensor cores worked (0 to 1)."),
    "DCGM_FI_PROF_DRAM_ACTIVE": Counter("gauge", "Share of cycles that memory moved data (0 to 1)."),
    "DCGM_FI_DEV_FB_USED": Counter("gauge", "MiB of memory in use."),
    "DCGM_FI_DEV_FB_FREE": Counter("gauge", "MiB of memory free."),
    "DCGM_FI_DEV_FB_RESERVED": Counter("gauge", "MiB of memory that the driver keeps."),
    "DCGM_FI_DEV_GPU_TEMP": Counter("gauge", "Degrees Celsius of the GPU."),
    "DCGM_FI_DEV_MEMORY_TEMP": Counter("gauge", "Degrees Celsius of its memory."),
    "DCGM_FI_DEV_POWER_USAGE": Counter("gauge", "Watts drawn."),
    "DCGM_FI_DEV_POWER_MGMT_LIMIT": Counter("gauge", "Watts at which the GPU is capped."),
    "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION": Counter("counter", "Millijoules used."),
    "DCGM_FI_DEV_SM_CLOCK": Counter("gauge", "MHz of the multiprocessors."),
    "DCGM_FI_DEV_MEM_CLOCK": Counter("gauge", "MHz of the memory."),
    "DCGM_FI_DEV_POWER_VIOLATION": Counter("counter", "Nanoseconds throttled by the power cap."),
    "DCGM_FI_DEV_THERMAL_VIOLATION": Counter("counter", "Nanoseconds throttled by heat."),
    "DCGM_FI_DEV_ECC_SBE_VOL_TOTAL": Counter("counter", "Single-bit memory errors since the driver loaded."),
    "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL": Counter("counter", "Double-bit memory errors since the driver loaded."),
    "DCGM_FI_DEV_ECC_SBE_AGG_TOTAL": Counter("counter", "Single-bit memory errors in the life of the GPU."),
    "DCGM_FI_DEV_ECC_DBE_AGG_TOTAL": Counter("counter", "Double-bit memory errors in the life of the GPU."),
    "DCGM_FI_DEV_CORRECTABLE_REMAPPED_ROWS": Counter("counter", "Memory rows replaced after correctable errors."),
    "DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS": Counter("counter", "Memory rows replaced after uncorrectable errors."),
    "DCGM_FI_DEV_ROW_REMAP_PENDING": Counter("gauge", "1 if a row waits for a reset to be replaced."),
    "DCGM_FI_DEV_ROW_REMAP_FAILURE": Counter("gauge", "1 if a row could not be replaced."),
    "DCGM_FI_DEV_PCIE_REPLAY_COUNTER": Counter("counter", "PCIe packets sent again."),
    "DCGM_FI_PROF_PCIE_TX_BYTES": Counter("gauge", "Bytes a second sent over PCIe."),
    "DCGM_FI_PROF_PCIE_RX_BYTES": Counter("gauge", "Bytes a second received over PCIe."),
    "DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL": Counter("counter", "Traffic on all NVLink lanes."),
    "DCGM_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL": Counter("counter", "NVLink checksum errors in flow control."),
    "DCGM_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL": Counter("counter", "NVLink checksum errors in data."),
    "DCGM_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL": Counter("counter", "NVLink packets sent again."),
    "DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL": Counter("counter", "Times that an NVLink had to recover."),
    "DCGM_FI_DEV_XID_ERRORS": Counter("gauge", "Number of the last Xid error. It stays after the error has passed."),
    "DCGM_EXP_XID_ERRORS_COUNT": Counter("gauge", "Xid errors in the last five minutes by the label xid."),
    "DCGM_FI_DRIVER_VERSION": Counter("label", "Version of the driver."),
    "DCGM_FI_DEV_VBIOS_VERSION": Counter("label", "Version of the firmware."),
}
"""A GPU that lacks a figure, as a consumer card lacks ECC, has no series for it."""

AMD_METRICS: Mapping[str, str] = {
    "gpu_health": "1 if the GPU is healthy, else 0.",
    "gpu_gfx_activity": "Percent of time that it worked.",
    "gpu_used_vram": "MB of memory in use.",
    "gpu_total_vram": "MB of memory.",
    "gpu_junction_temperature": "Degrees Celsius at its hottest spot. MI300 and later.",
    "gpu_memory_temperature": "Degrees Celsius of its memory.",
    "gpu_power_usage": "Watts drawn.",
    "gpu_energy_consumed": "Microjoules used.",
    "gpu_violation_ppt_residency_percentage": "Percent of time throttled by power. MI300 and later.",
    "gpu_violation_socket_thermal_residency_percentage": "Percent of time throttled by heat. MI300 and later.",
    "gpu_ecc_correct_total": "Correctable errors.",
    "gpu_ecc_uncorrect_total": "Uncorrectable errors.",
    "gpu_ecc_correct_xgmi_wafl": "Correctable errors on the links between GPUs.",
    "gpu_ecc_uncorrect_xgmi_wafl": "Uncorrectable errors on the links between GPUs.",
    "pcie_replay_count": "PCIe packets sent again. MI300 and later.",
}
"""Among those that AMD's exporter emits without a configuration, which is also without a prefix."""

AMD_IMAGE = "docker.io/rocm/device-metrics-exporter:v1.5.1"

_NODE = {"action": "replace", "sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "node"}


def dcgm_csv() -> str:
    """The exporter's counters file."""
    return "".join(f"{name}, {counter.type}, {counter.help}\n" for name, counter in DCGM_COUNTERS.items())


def dcgm(cluster: Cluster, labels: Mapping[str, str]) -> Data:
    """`dcgmExporter` of NVIDIA's chart. Without `honorLabels`, `pod` and `namespace` would be the exporter's."""
    monitor: Data = {"enabled": "monitoring" in cluster.manage}
    if monitor["enabled"]:
        monitor |= {"honorLabels": True, "additionalLabels": dict(labels), "relabelings": [_NODE]}
    values = {"config": {"name": "fabricgen-dcgm-counters", "create": True, "data": dcgm_csv()}}
    return values | {"serviceMonitor": monitor}


def amd(cluster: Cluster, labels: Mapping[str, str]) -> Data:
    """`metricsExporter` of a DeviceConfig. It runs even without `monitoring`: the device plugin asks it for health."""
    monitor: Data = {"enable": "monitoring" in cluster.manage}
    if monitor["enable"]:
        monitor |= {"honorLabels": True, "labels": dict(labels), "relabelings": [_NODE]}
    return {"enable": True, "image": AMD_IMAGE, "prometheus": {"serviceMonitor": monitor}}
