"""One rule for each kind of drift. Drift is a warning, so that the spec can waive it."""

from fabricgen.diagnostics import Rule

MISSING_NODE = Rule(
    "FG2601",
    "warning",
    "A pool lacks nodes that the spec gives it",
    "Only a cluster's own list of its nodes shows this, never the absence of a report. A pool with `min_nodes` may "
    "have any size from that to `nodes`.",
)
EXTRA_NODE = Rule(
    "FG2602",
    "warning",
    "A cluster has nodes that the spec does not",
    "No check counts them, and no quota or policy knows their pool. Kubernetes nodes without GPUs that no pool "
    "selects, such as the control plane's, are left alone.",
)
GPU_COUNT = Rule(
    "FG2603",
    "warning",
    "A node has more or fewer GPUs than its pool",
    "Quotas, guarantees and the power checks all count `gpus_per_node`. A GPU that is listed and does not answer is "
    "FG2610.",
)
MODEL = Rule(
    "FG2604",
    "warning",
    "A node has another GPU model than its pool",
    "Export classes and prices follow the model. The driver's name is looked up among the catalog's aliases; a Slurm "
    "type such as `a100` is held only to what it says. A name that the catalog lacks is listed as not compared.",
)
MEMORY = Rule(
    "FG2605",
    "warning",
    "A GPU has more or less memory than its class",
    "Memory is sold in GB that are GiB, and the driver and ECC keep some, so anything from 13% below the class's "
    "figure to 11% above it agrees.",
)
DRIVER = Rule(
    "FG2606",
    "warning",
    "A node runs another driver than its pool pins",
    "Canary hosts are held to the canary version, and all others to the pool's. A pin such as `580` takes any version "
    "of that branch.",
)
FIRMWARE = Rule(
    "FG2607",
    "warning",
    "A GPU runs other firmware than its pool pins",
    "NVIDIA's VBIOS version or AMD's PLDM bundle is compared, on canary hosts with the canary's.",
)
SHARING = Rule(
    "FG2608",
    "warning",
    "A node's GPUs are split otherwise than its pool says",
    "This covers MIG layouts, time slicing, MPS and AMD's partitions. Quotas count slices or replicas, so they no "
    "longer add up to what the pool has.",
)
POWER_CAP = Rule(
    "FG2609",
    "warning",
    "A GPU's power cap is not its pool's",
    "Above `power.cap`, the rack and site checks no longer hold. Below it, or below the GPU's default where the pool "
    "has no cap, jobs run slower than planned.",
)
UNHEALTHY = Rule(
    "FG2610",
    "warning",
    "A node or one of its GPUs is unfit for jobs",
    "Its report shows no driver, a GPU off the bus, uncorrectable memory errors, a pending or failed repair or a "
    "hardware slowdown; or its cluster has it down, or has marked some of its GPUs unhealthy.",
)
GPU_LINK = Rule(
    "FG2611",
    "warning",
    "A GPU's NVLink or PCIe link is degraded",
    "Some of its NVLinks are down, or PCIe runs on fewer lanes than it can. A lower PCIe generation is no drift, since "
    "an idle GPU saves power that way. Nor are links that MIG turns off, or that a node with part of a board cannot "
    "use.",
)
SITE_LINK = Rule(
    "FG2612",
    "warning",
    "A link between sites is down or departs from its figures",
    "The agents' probes are compared with the link's `measured` baseline, or else with its `rtt` and `loss`, within "
    "20% as in `net calibrate`. The median over the nodes that probe it counts.",
)
QUOTA_EDITED = Rule(
    "FG2613",
    "warning",
    "A quota, limit or weight is not what the spec gives",
    "Someone changed it in the cluster, or the output of a newer spec has not been applied. Values are compared, so "
    "`1Ti` equals `1024Gi`.",
)
QUOTA_REMOVED = Rule(
    "FG2614",
    "warning",
    "A queue, account or QOS that the spec gives is not in the cluster",
    "Someone removed it, or the output has not been applied. Its tenant has lost its guarantee, or cannot run there.",
)
QUOTA_ADDED = Rule(
    "FG2615",
    "warning",
    "A cluster has a queue, account or QOS that the spec does not",
    "It can take GPUs that the spec has shared out. Accounts and namespaces in the cluster's `exempt` are left alone.",
)
MEMBERSHIP = Rule(
    "FG2616",
    "warning",
    "A node is not in its pool's partitions, or lacks its labels",
    "The spec names the host, and the cluster has it, but jobs for its pool do not reach it, or those for another do.",
)
RESTING = Rule(
    "FG2617",
    "note",
    "A node takes no jobs for now",
    "It is drained or cordoned, or has not answered its scheduler lately. That is everyday work, and no drift.",
)
NOT_COMPARED = Rule(
    "FG2620",
    "note",
    "There is no evidence on a part of the spec",
    "Drift there would go unseen. `fabricgen drift --help` lists what can be given as evidence.",
)
STALE = Rule(
    "FG2621",
    "note",
    "A node's report is old",
    "It is compared all the same, but shows the node as it was more than 15 minutes ago. Its agent may have stopped.",
)
NOT_ASKED = Rule(
    "FG2622",
    "error",
    "A cluster or the daemon could not be asked",
    "Everything else is still compared, and `drift` exits with 2.",
)
UNRECOGNISED = Rule(
    "FG2623",
    "error",
    "A file is no evidence, or does not say whose it is",
    "`drift` reads nodes' reports, Kubernetes' nodes and queues, and Slurm's nodes, accounts and QOS. `--cluster`, "
    "`--pool` and `--node` say whose a file is, and so does a file or folder that is named after a cluster or host.",
)

_CORRECT = "or correct the spec"
HELP = {
    MISSING_NODE: f"bring them back, {_CORRECT}",
    EXTRA_NODE: "add them to a pool, or take them out of the cluster",
    GPU_COUNT: "look for a failed GPU with `nvidia-smi` or `amd-smi`, or give these nodes a pool of their own",
    MODEL: "correct `gpu`, or give these nodes a pool of their own",
    MEMORY: "correct the class's `model` or `memory`, or give these nodes a pool of their own",
    DRIVER: f"install the pinned driver, {_CORRECT}",
    FIRMWARE: f"install the pinned firmware, {_CORRECT}",
    SHARING: f"split the GPUs as the spec says, {_CORRECT}",
    POWER_CAP: f"set the cap again, {_CORRECT}",
    UNHEALTHY: "drain the node, and reset or repair it",
    GPU_LINK: "drain the node, and reset or reseat the GPU; waive this if it is wired so",
    MEMBERSHIP: f"apply the generated output again, {_CORRECT}",
    RESTING: "resume or uncordon them when the work is done",
}
"""For the findings on nodes."""
