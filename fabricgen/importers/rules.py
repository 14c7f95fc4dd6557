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
    "`--site` or `--country` cannot be used",
    "A site's name takes letters, digits, `-`, `_` and `.`. A country is a two-letter ISO 3166 code.",
)
BAD_OUTPUT = Rule(
    "FG2201",
    "error",
    "A tool's saved output cannot be read",
    "Give what `kubectl get -o json` or `-o yaml`, `scontrol show nodes`, `sinfo --json` or `sacctmgr dump` wrote, "
    "whole and unedited. No spec is written, because it would lack what the file describes.",
)
ACCESS = Rule(
    "FG2101",
    "warning",
    "A restriction is not carried over",
    "It names groups, accounts, QOS or scripts that the spec does not define, or a passing state of some nodes. A "
    "configuration generated from the spec is open where the site's is closed, until you add it back.",
)
ASSUMED = Rule(
    "FG2102",
    "warning",
    "The import had to assume something",
    "Slurm's files do not say all that a spec does, above all which model a GPU is. A comment in the spec marks each "
    "assumption about hardware.",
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
