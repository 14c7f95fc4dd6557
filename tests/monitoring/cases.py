"""For each alert, what the exporters of watched.yaml would emit before, during and after the trouble.

Values are in promtool's notation, one a minute.
"""

from typing import NamedTuple


class Case(NamedTuple):
    alert: str
    series: dict[str, str]
    minutes: tuple[int, int, int]
    """When it is still quiet, when it fires, and when it has cleared."""
    labels: dict[str, str]
    """Some of those of the one alert that fires."""


def spell(before, during, after, length=20):
    """A gauge: 10 minutes of one value, `length` of the next, and 40 of the last."""
    return f"{before}+0x9 {during}+0x{length - 1} {after}+0x40"


def rising(before, during, after, length=20):
    """A counter that rises by these amounts a minute, over the same times."""
    first, second = 10 * before, 10 * before + length * during
    return f"0+{before}x9 {first}+{during}x{length - 1} {second}+{after}x80"


def nvidia(metric, gpu=0, more=""):
    return f'{metric}{{node="g1", gpu="{gpu}"{more}}}'


def amd(metric, more=""):
    return f'{metric}{{node="g1", gpu_id="0"{more}}}'


def slurm(metric, tenant):
    return f'fabricgen_slurm_{metric}{{cluster="hpc", pool="main", tenant="{tenant}"}}'


def kueue(metric, queue, more=""):
    return f'kueue_{metric}{{cluster="lab", cluster_queue="{queue}"{more}}}'


def kueue_use(namespace, name="main", resource="nvidia.com/gpu"):
    labels = f'cluster="lab", namespace="{namespace}", name="{name}", flavor="main", resource="{resource}"'
    return f"kueue_local_queue_resource_usage{{{labels}}}"


def volcano(metric, queue, more=""):
    return f'volcano_queue_{metric}{{cluster="batch", queue_name="{queue}"{more}}}'


def volcano_use(queue):
    return volcano("allocated_scalar_resources", queue, ', resource="amd.com/gpu"')


def probe(metric="probe_success", link="north", more=""):
    return f'{metric}{{job="fabricgen-links", site="fra", link="{link}", instance="peer"{more}}}'


def wire(way):
    return f'node_network_{way}_bytes_total{{site="fra", device="eth1"}}'


def steps(counts, seconds):
    own = '{cluster="hpc", workload="llm"}'
    return {f"fabricgen_steps_total{own}": counts, f"fabricgen_step_seconds_total{own}": seconds}


GPU, LINK, PORT = {"node": "g1", "gpu": "0"}, {"site": "fra", "link": "north"}, {"instance": "g1"}
DRAIN, POD = GPU | {"remedy": "drain"}, ', namespace="a", pod="notebook"'
ON_PORT, ACTIVE, RTT = '{instance="g1", device="eth0"}', ', status="active"', ', phase="rtt"'
LLM, ALWAYS = {"cluster": "hpc", "workload": "llm"}, "+0x240"


def tenant(cluster):
    return {"cluster": cluster, "pool": "main", "tenant": "a"}


def both(alert, names, values, minutes, labels, more=""):
    """The same trouble on an NVIDIA and an AMD GPU."""
    one, other = names
    return [Case(alert, {name: values}, minutes, labels) for name in (nvidia(one, more=more), amd(other, more))]


CASES = [
    *both(
        "GpuHeldIdle",
        ("DCGM_FI_DEV_GPU_UTIL", "gpu_gfx_activity"),
        spell(90, 0, 90, 125),
        (125, 132, 140),
        {"pod": "notebook"},
        POD,
    ),
    Case(
        "GpuMemoryFull",
        {nvidia("DCGM_FI_DEV_FB_USED"): "80000" + ALWAYS, nvidia("DCGM_FI_DEV_FB_FREE"): spell(2000, 100, 2000, 35)},
        (35, 42, 50),
        GPU,
    ),
    Case(
        "GpuMemoryFull",
        {amd("gpu_total_vram"): "1000" + ALWAYS, amd("gpu_used_vram"): spell(980, 995, 10, 35)},
        (35, 42, 50),
        GPU,
    ),
    *both(
        "GpuTooHot",
        ("DCGM_FI_DEV_GPU_TEMP", "gpu_junction_temperature"),
        spell(80, 97, 80),
        (15, 22, 35),
        GPU | {"remedy": "cap"},
    ),
    Case("GpuTooHot", {nvidia("DCGM_FI_DEV_THERMAL_VIOLATION"): rising(10**9, 30 * 10**9, 0)}, (15, 25, 40), GPU),
    Case("GpuTooHot", {amd("gpu_violation_socket_thermal_residency_percentage"): spell(1, 50, 0)}, (15, 25, 40), GPU),
    *both(
        "GpuUncorrectedMemoryError",
        ("DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", "gpu_ecc_uncorrect_total"),
        spell(3, 4, 4),
        (9, 12, 30),
        DRAIN,
    ),
    # The error ends the job, and with it the series that had its pod's labels.
    Case(
        "GpuUncorrectedMemoryError",
        {
            nvidia("DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", more=POD): "0+0x9 stale",
            nvidia("DCGM_FI_DEV_ECC_DBE_VOL_TOTAL"): "_x10 1+0x30",
        },
        (9, 12, 30),
        DRAIN,
    ),
    *both(
        "GpuCorrectedMemoryErrors",
        ("DCGM_FI_DEV_ECC_SBE_VOL_TOTAL", "gpu_ecc_correct_total"),
        rising(1, 100, 0),
        (12, 28, 95),
        GPU,
    ),
    Case("GpuUnhealthy", {nvidia("DCGM_FI_DEV_ROW_REMAP_FAILURE"): spell(0, 1, 0)}, (9, 14, 33), DRAIN),
    Case("GpuUnhealthy", {amd("gpu_health"): spell(1, 0, 1)}, (9, 14, 33), DRAIN),
    Case(
        "GpuFatalXid",
        {
            nvidia("DCGM_EXP_XID_ERRORS_COUNT", more=', xid="79"'): spell(0, 1, 0, 5),
            nvidia("DCGM_EXP_XID_ERRORS_COUNT", more=', xid="13"'): "1" + ALWAYS,
        },
        (9, 11, 17),
        DRAIN | {"xid": "79"},
    ),
    Case(
        "GpuContainedXid",
        {nvidia("DCGM_EXP_XID_ERRORS_COUNT", more=POD + ', xid="94"'): spell(0, 1, 0, 5)},
        (9, 11, 17),
        {"pod": "notebook", "remedy": "requeue"},
    ),
    *both(
        "GpuPcieReplays", ("DCGM_FI_DEV_PCIE_REPLAY_COUNTER", "pcie_replay_count"), rising(1, 50, 1), (10, 25, 50), GPU
    ),
    *both(
        "GpuLinkErrors",
        ("DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL", "gpu_ecc_uncorrect_xgmi_wafl"),
        spell(0, 1, 1),
        (9, 12, 30),
        DRAIN,
    ),
    Case("NodeUnfit", {nvidia("fabricgen_agent_fault", more=', reason="lost"'): "_x10 1+0x9 stale"}, (11, 15, 25), GPU),
    Case(
        "AgentNotHeard",
        {'fabricgen_agent_delivery_timestamp_seconds{node="g1"}': "0+60x9 540+0x19 1800+60x20"},
        (17, 25, 35),
        {"node": "g1"},
    ),
    Case(
        "GpuMissing",
        {nvidia("DCGM_FI_DEV_GPU_UTIL"): "9" + ALWAYS, nvidia("DCGM_FI_DEV_GPU_UTIL", 1): "9+0x9 stale _x19 9+0x20"},
        (15, 25, 35),
        {"node": "g1"},
    ),
    Case(
        "ExporterDown",
        {'up{job="fabricgen-gpus"}': spell(1, 0, 1), 'up{job="other"}': "0" + ALWAYS},
        (15, 25, 35),
        {"job": "fabricgen-gpus"},
    ),
    Case(
        "TenantWaitsTooLong",
        {slurm("oldest_pending_seconds", "a"): "0+60x45 0+0x20", slurm("oldest_pending_seconds", "b"): "0+60x70"},
        (30, 40, 50),
        tenant("hpc"),
    ),
    Case(
        "TenantWaitsTooLong",
        {kueue("pending_workloads", "a-main.x", ACTIVE): spell(0, 2, 1, 45)},
        (38, 50, 60),
        tenant("lab"),
    ),
    # A queue that stays as long, but moves, is judged by the waits of the jobs that it admits.
    Case(
        "TenantWaitsTooLong",
        {
            kueue("pending_workloads", "a-main", ACTIVE): "5" + ALWAYS,
            kueue("admitted_workloads_total", "a-main"): "0+1x120",
            kueue("admission_wait_time_seconds_count", "a-main"): "0+1x120",
            kueue("admission_wait_time_seconds_sum", "a-main"): "0+60x49 3000+4000x29 123000+60x40",
        },
        (48, 75, 100),
        tenant("lab"),
    ),
    Case(
        "TenantWaitsTooLong",
        {
            volcano("pod_group_pending_count", "a-main"): "0" + ALWAYS,
            volcano("pod_group_inqueue_count", "a-main"): spell(0, 1, 0, 45),
        },
        (38, 50, 60),
        tenant("batch"),
    ),
    Case(
        "TenantBelowGuarantee",
        {
            kueue_use("a"): spell(4, 4, 8, 35),
            kueue_use("a", resource="cpu"): "64" + ALWAYS,
            kueue_use("b"): spell(0, 28, 24, 35),
            kueue("pending_workloads", "a-main", ACTIVE): "1" + ALWAYS,
        },
        (35, 43, 50),
        tenant("lab"),
    ),
    Case(
        "TenantBelowGuarantee",
        {
            volcano_use("a-main"): spell(4000, 4000, 8000, 35),
            volcano_use("a-main--all"): "4000" + ALWAYS,
            volcano_use("b-main"): spell(0, 28000, 24000, 35),
            volcano("pod_group_pending_count", "a-main"): "1" + ALWAYS,
            volcano("pod_group_inqueue_count", "a-main"): "0" + ALWAYS,
        },
        (35, 43, 50),
        tenant("batch"),
    ),
    Case(
        "TenantBelowShare",
        {
            slurm("gpus_used", "a"): spell(26, 8, 26, 125),
            slurm("gpus_used", "b"): spell(6, 24, 6, 125),
            slurm("jobs_pending", "a"): "3" + ALWAYS,
        },
        (125, 133, 140),
        tenant("hpc"),
    ),
    Case(
        "QueueInactive",
        {
            kueue("cluster_queue_status", "a-main", ACTIVE): spell(1, 0, 1),
            kueue("cluster_queue_status", "a-main", ', status="pending"'): spell(0, 1, 0),
        },
        (15, 25, 35),
        tenant("lab"),
    ),
    Case(
        "SchedulerSilent",
        {
            slurm("jobs_pending", "a"): "0+0x9 stale _x24 0+0x20",
            kueue("pending_workloads", "a-main", ACTIVE): "0" + ALWAYS,
            volcano("pod_group_pending_count", "a-main"): "0" + ALWAYS,
            volcano("pod_group_inqueue_count", "a-main"): "0" + ALWAYS,
        },
        (20, 30, 40),
        {"cluster": "hpc"},
    ),
    Case("PortErrors", {f"node_infiniband_port_errors_received_total{ON_PORT}": rising(0, 60, 0)}, (10, 28, 45), PORT),
    Case(
        "PortErrors",
        {
            f"node_infiniband_port_errors_received_total{ON_PORT}": "0" + ALWAYS,
            f"node_infiniband_symbol_error_total{ON_PORT}": rising(1, 60, 1),
        },
        (10, 28, 45),
        PORT,
    ),
    Case(
        "PortErrors",
        {
            f"node_network_receive_errs_total{ON_PORT}": rising(1, 600, 1),
            f"node_network_transmit_errs_total{ON_PORT}": "0" + ALWAYS,
        },
        (10, 28, 45),
        PORT,
    ),
    Case(
        "PortFlapping",
        {f"node_infiniband_link_downed_total{ON_PORT}": "0+0x9 1+0x9 2+0x50"},
        (19, 22, 45),
        PORT | {"remedy": "drain"},
    ),
    Case("LinkDown", {probe(): spell(1, 0, 1), wire("receive"): "0+100x70"}, (9, 14, 32), LINK),
    Case(
        "LinkFull",
        {wire("transmit"): rising(60 * 10**9, 72 * 10**9, 10**9, 45), wire("receive"): "0+1000x120"},
        (35, 50, 65),
        LINK,
    ),
    Case(
        "LinkFull",
        {wire("receive"): rising(60 * 10**9, 72 * 10**9, 10**9, 45), wire("transmit"): "0+1000x120"},
        (35, 50, 65),
        LINK,
    ),
    Case("LinkLosesPackets", {probe(): "1+0x9 " + "0 1 1 1 " * 8 + "1+0x40"}, (25, 38, 60), LINK),
    Case(
        "LinkSlow",
        {probe(): "1" + ALWAYS, probe("probe_icmp_duration_seconds", more=RTT): spell(0.028, 0.05, 0.02, 25)},
        (20, 32, 45),
        LINK,
    ),
    Case("StepsSlowerThanSpec", steps(rising(6, 4, 6, 35), "0+60x120"), (20, 40, 60), LLM),
    Case("StepsSlowerThanUsual", steps("0+10x59 600+7x34 845+10x30", "0+60x125"), (65, 90, 110), LLM),
    Case("StepsStalled", steps(rising(6, 0, 6, 40), rising(60, 0, 60, 40)), (30, 45, 55), LLM),
]

HEALTHY = {
    nvidia("DCGM_FI_DEV_GPU_UTIL", more=POD): "95" + ALWAYS,
    nvidia("DCGM_FI_DEV_GPU_UTIL", 1, ', namespace="gpu-operator", pod="exporter"'): "0" + ALWAYS,
    nvidia("DCGM_FI_DEV_FB_USED"): "60" + ALWAYS,
    nvidia("DCGM_FI_DEV_FB_FREE"): "20" + ALWAYS,
    nvidia("DCGM_FI_DEV_GPU_TEMP"): "70" + ALWAYS,
    nvidia("DCGM_FI_DEV_POWER_USAGE"): "300" + ALWAYS,
    nvidia("DCGM_FI_DEV_ECC_DBE_VOL_TOTAL"): "2" + ALWAYS,
    slurm("gpus_used", "a"): "26" + ALWAYS,
    slurm("gpus_used", "b"): "6" + ALWAYS,
    slurm("jobs_pending", "a"): "9" + ALWAYS,
    slurm("oldest_pending_seconds", "a"): "600" + ALWAYS,
    kueue_use("a"): "20" + ALWAYS,
    kueue_use("a", "main.x"): "12" + ALWAYS,
    kueue("pending_workloads", "b-main", ACTIVE): "0" + ALWAYS,
    volcano_use("a-main.x"): "20000" + ALWAYS,
    volcano_use("b-main"): "12000" + ALWAYS,
    volcano("pod_group_pending_count", "a-main"): "0" + ALWAYS,
    volcano("pod_group_inqueue_count", "a-main"): "0" + ALWAYS,
    probe(): "1" + ALWAYS,
    probe("probe_icmp_duration_seconds", more=RTT): "0.02" + ALWAYS,
    probe(link="cloud"): "0" + ALWAYS,
    wire("transmit"): "0+6000000000x240",
    wire("receive"): "0+60x240",
    **steps("0+6x240", "0+60x240"),
}
"""With a cloud's router that answers no ping; the test adds the BGP traffic of its tunnel."""
