"""What the importers report."""

from fabricgen.diagnostics import Rule

UNREADABLE = Rule(
    "FG2001",
    "error",
    "A line of a Slurm file cannot be read",
    "Each line is `Key=value` pairs or an `Include`, with values as `man slurm.conf` gives them. No spec is written, "
    "because it would lack what the line defines.",
)
BAD_INCLUDE = Rule(
    "FG2002",
    "error",
    "An included file is not there, or includes itself",
    "An `Include` is looked for beside slurm.conf, then where it says. Copy every included file along with slurm.conf.",
)
BAD_CLUSTER = Rule(
    "FG2003",
    "error",
    "The files do not describe a cluster that a spec can hold",
    "They define no node, define a node or partition twice, or give a name or a figure that no spec can have.",
)
BAD_FLAG = Rule(
    "FG2004",
    "error",
    "`--site`, `--country` or `--cluster` cannot be used",
    "A name takes letters, digits, `-`, `_` and `.`. A country is a two-letter ISO 3166 code. With `--into`, they must "
    "agree with the spec, and tell a new cluster from those that it has.",
)
BAD_OUTPUT = Rule(
    "FG2201",
    "error",
    "A tool's saved output cannot be read",
    "Give what `kubectl get -o json` or `-o yaml`, `scontrol show nodes`, `sinfo --json` or `sacctmgr dump` wrote, "
    "whole and unedited. No spec is written, because it would lack what the file describes.",
    shows_source=False,
)
CANNOT_MERGE = Rule(
    "FG2202",
    "error",
    "The import cannot be merged into the spec",
    "With it the spec would not validate, as when a pool shrinks below its guarantees; or a value that has to change "
    "is shared through a YAML anchor. No file is touched. Mend the line that is named, and import again.",
)
KEPT = Rule(
    "FG2203",
    "warning",
    "The spec and the cluster differ, and the spec is left as it is",
    "An import updates what only the machines know. It does not remove a pool that it sees nothing of, or change what "
    "holds in other clusters too, such as a tenant's weight.",
)
ACCESS = Rule(
    "FG2101",
    "warning",
    "A restriction is not carried over",
    "It names groups, QOS, taints or scripts that the spec does not define, or a passing state of some nodes. It holds "
    "while the cluster manages only `policy`. After that, what is generated is open where the site's is closed.",
)
ASSUMED = Rule(
    "FG2102",
    "warning",
    "The import had to assume something",
    "A cluster's files do not say all that a spec does, above all which model a GPU is. A comment in the spec marks "
    "each assumption about hardware.",
)
LEFT_BEHIND = Rule(
    "FG2103",
    "note",
    "Settings are not carried over",
    "A spec describes hardware and who may use it. Slurm's other settings can be passed on with `overrides.slurm`; or "
    "leave `nodes` out of the cluster's `manage`, and keep your slurm.conf. Values are not printed: some are secret.",
)
STRANGERS = Rule(
    "FG2104",
    "note",
    "A line names hosts that slurm.conf does not define",
    "Only `NodeName` lines of slurm.conf make a host part of the cluster, so these are neither imported nor counted.",
)
