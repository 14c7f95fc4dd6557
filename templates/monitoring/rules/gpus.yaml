# Prometheus rules, each alert with its `summary`, `severity`, `runbook` and, if one is safe, its `remedy`.
#
# The records give NVIDIA's and AMD's figures one name and one unit. They drop the pod's labels, which change with each
# job and would break a series in two.

- record: fabricgen:gpu_use:ratio
  expr: |
    avg by (cluster, node, gpu) (DCGM_FI_DEV_GPU_UTIL) / 100
    or avg by (cluster, node, gpu) (DCGM_FI_PROF_GR_ENGINE_ACTIVE)
    or avg by (cluster, node, gpu) (label_replace(gpu_gfx_activity, "gpu", "$1", "gpu_id", "(.*)")) / 100
- record: fabricgen:gpu_memory:ratio
  expr: |
    sum by (cluster, node, gpu) (DCGM_FI_DEV_FB_USED)
      / sum by (cluster, node, gpu) (DCGM_FI_DEV_FB_USED + DCGM_FI_DEV_FB_FREE)
    or max by (cluster, node, gpu) (label_replace(gpu_used_vram / gpu_total_vram, "gpu", "$1", "gpu_id", "(.*)"))
- record: fabricgen:gpu_temperature:celsius
  expr: |
    max by (cluster, node, gpu) (
      DCGM_FI_DEV_GPU_TEMP or label_replace(gpu_junction_temperature, "gpu", "$1", "gpu_id", "(.*)"))
- record: fabricgen:gpu_power:watts
  expr: |
    max by (cluster, node, gpu) (DCGM_FI_DEV_POWER_USAGE or label_replace(gpu_power_usage, "gpu", "$1", "gpu_id", "(.*)"))
- record: fabricgen:gpu_heat_throttling:ratio
  expr: |
    max by (cluster, node, gpu) (rate(DCGM_FI_DEV_THERMAL_VIOLATION[5m])) / 1e9
    or max by (cluster, node, gpu) (
      label_replace(gpu_violation_socket_thermal_residency_percentage, "gpu", "$1", "gpu_id", "(.*)")) / 100
- record: fabricgen:gpu_corrected_errors:total
  expr: |
    max by (cluster, node, gpu) (
      DCGM_FI_DEV_ECC_SBE_VOL_TOTAL or label_replace(gpu_ecc_correct_total, "gpu", "$1", "gpu_id", "(.*)"))
- record: fabricgen:gpu_uncorrected_errors:total
  expr: |
    max by (cluster, node, gpu) (
      DCGM_FI_DEV_ECC_DBE_VOL_TOTAL or label_replace(gpu_ecc_uncorrect_total, "gpu", "$1", "gpu_id", "(.*)"))
- record: fabricgen:gpu_pcie_replays:total
  expr: |
    max by (cluster, node, gpu) (
      DCGM_FI_DEV_PCIE_REPLAY_COUNTER or label_replace(pcie_replay_count, "gpu", "$1", "gpu_id", "(.*)"))
- record: fabricgen:gpu_link_errors:total
  expr: |
    max by (cluster, node, gpu) (
      DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL
      or label_replace(gpu_ecc_uncorrect_xgmi_wafl, "gpu", "$1", "gpu_id", "(.*)"))
- record: fabricgen:node_gpus:count
  expr: count by (cluster, node) (fabricgen:gpu_use:ratio)

- alert: GpuHeldIdle
  expr: |
    max by (cluster, namespace, pod, node) (
      DCGM_FI_DEV_GPU_UTIL{pod!="", namespace!="gpu-operator"} or gpu_gfx_activity{pod!="", namespace!="kube-amd-gpu"}
    ) < 1
  for: 2h
  severity: info
  summary: "{{ $labels.namespace }}/{{ $labels.pod }} has not used its GPUs on {{ $labels.node }} for two hours."
  runbook: |
    A pod holds GPUs and runs nothing on them. It is often a notebook left open, or a job that waits for data or for a
    dead peer. Ask its owner before you delete it: it may hold work that is not saved.

- alert: GpuMemoryFull
  expr: fabricgen:gpu_memory:ratio > 0.99
  for: 30m
  severity: info
  summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} has less than 1% of its memory free."
  runbook: |
    The next allocation may fail. On a time-sliced GPU, one replica can starve the others: move it to a MIG slice or a
    whole GPU. A framework that takes all memory at start is harmless.

- alert: GpuTooHot
  expr: fabricgen:gpu_heat_throttling:ratio > 0.05 or fabricgen:gpu_temperature:celsius > 95
  for: 10m
  severity: warning
  remedy: cap
  summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} is slowed by heat, or above 95 C."
  runbook: |
    A throttled GPU holds back every job that it is part of. Lower its power cap now. If its neighbours are hot too,
    check the rack's intake and set the pool's `power.cap`; if it is alone, have its fan, cold plate or paste looked at.

- alert: GpuUncorrectedMemoryError
  expr: increase(fabricgen:gpu_uncorrected_errors:total[15m]) > 0
  severity: critical
  remedy: drain
  summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} had a memory error that it could not correct."
  runbook: |
    Drain the node, and restart its job from a checkpoint older than the error. Reset the GPU and run its vendor's
    diagnostics. Replace it if the error comes back.

- alert: GpuCorrectedMemoryErrors
  expr: increase(fabricgen:gpu_corrected_errors:total[1h]) > 1000
  severity: warning
  summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} corrected over 1,000 memory errors in an hour."
  runbook: |
    Results are still right, but the memory may be failing. Reset the GPU when its job ends, and run its vendor's
    diagnostics.

- alert: GpuUnhealthy
  expr: |
    max by (cluster, node, gpu) (DCGM_FI_DEV_ROW_REMAP_FAILURE) > 0
    or min by (cluster, node, gpu) (label_replace(gpu_health, "gpu", "$1", "gpu_id", "(.*)")) == 0
  for: 2m
  severity: critical
  remedy: drain
  summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} reports that it is not fit for work."
  runbook: |
    An NVIDIA GPU could not replace a bad row of memory, or AMD's exporter has marked the GPU unhealthy. Drain the node,
    run the vendor's diagnostics, and ask for a replacement.

- alert: GpuFatalXid
  expr: max by (cluster, node, gpu, xid) (DCGM_EXP_XID_ERRORS_COUNT{xid=~"46|48|62|64|74|79|95|119|120|140"}) > 0
  severity: critical
  remedy: drain
  summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} raised Xid {{ $labels.xid }}, and needs a reset."
  runbook: |
    Drain the node, and keep the output of `nvidia-bug-report.sh`. Reset the GPU; after Xid 79, restart the node. Look
    the number up in NVIDIA's Xid catalog. The alert ends five minutes after the error, mended or not.

- alert: GpuContainedXid
  expr: max by (cluster, node, gpu, xid, namespace, pod) (DCGM_EXP_XID_ERRORS_COUNT{xid="94"}) > 0
  severity: warning
  remedy: requeue
  summary: "A memory error on GPU {{ $labels.gpu }} of {{ $labels.node }} has stopped one program."
  runbook: |
    The error touched only that program. Requeue its job, and reset the GPU when it is next idle.

- alert: GpuPcieReplays
  expr: increase(fabricgen:gpu_pcie_replays:total[15m]) > 100
  for: 5m
  severity: warning
  summary: "GPU {{ $labels.gpu }} of {{ $labels.node }} keeps sending PCIe packets again."
  runbook: |
    The slot, riser or cable has a bad signal. Compare the link's speed and width in `lspci -vv` with its neighbours',
    and reseat the GPU when the node is next free.

- alert: GpuLinkErrors
  expr: increase(fabricgen:gpu_link_errors:total[15m]) > 0
  severity: critical
  remedy: drain
  summary: "A link between GPU {{ $labels.gpu }} of {{ $labels.node }} and its neighbours has failed."
  runbook: |
    NVLink had to recover, or xGMI had an error that it could not correct. Collectives on the node may hang. Drain it,
    reset its GPUs, and run nccl-tests or rccl-tests on it alone.

- alert: GpuMissing
  expr: fabricgen:node_gpus:count < max_over_time(fabricgen:node_gpus:count[1h])
  for: 10m
  severity: critical
  summary: "{{ $labels.node }} reports only {{ $value }} of the GPUs that it had an hour ago."
  runbook: |
    Unless its GPUs were just partitioned anew, one has left the bus: drain the node, read `dmesg`, and restart it. The
    alert ends after an hour, mended or not.

- alert: NodeUnfit
  expr: max by (cluster, node, gpu, reason) (fabricgen_agent_fault) > 0
  for: 2m
  severity: critical
  summary: "The agent finds {{ $labels.node }} unfit for jobs: {{ $labels.reason }}."
  runbook: |
    Run `fabricgen agent` on the node to see which GPU is at fault, and why. If the agent reports to the daemon, that
    already keeps its own jobs off the node. Drain it to keep off the others, then reset the GPU or restart the node.

- alert: AgentNotHeard
  expr: time() - max by (cluster, node) (fabricgen_agent_delivery_timestamp_seconds) > 300
  for: 5m
  severity: warning
  summary: "The daemon has taken no report from {{ $labels.node }} for five minutes."
  runbook: |
    The daemon would not learn of a fault there, and the node's attestation will lapse. The agent's log says why. Most
    often its certificate is missing or has expired, or the daemon cannot be reached.

- alert: ExporterDown
  expr: up{job=~"fabricgen-.+|nvidia-dcgm-exporter"} == 0
  for: 10m
  severity: warning
  summary: "Prometheus cannot scrape {{ $labels.job }} at {{ $labels.instance }}."
  runbook: |
    No other alert can fire for what this exporter watches. Check that the host is up, that the exporter runs, and that
    its port is open to Prometheus.
