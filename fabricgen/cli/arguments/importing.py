"""The flags of `import`."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    importing = Command(
        commands,
        "import",
        "turn a running cluster's nodes, queues and accounts into a spec",
        "fabricgen import slurm /etc/slurm/slurm.conf accounts.cfg --site fra --country DE > fabric.yaml",
        "kubectl get nodes -o json | fabricgen import kubernetes - --site ams --country NL --into fabric.yaml",
        more="The spec goes to standard output, and what was assumed or left behind to standard error.",
    )
    importing.add("system", choices=["slurm", "kubernetes"], help="what to read")
    what = "slurm.conf, or the saved output of scontrol, sinfo, sacctmgr or kubectl; - is standard input"
    importing.path("files", "FILE", what, nargs="+")
    importing.add("--site", required=True, metavar="NAME", help="the name to give the site")
    importing.add("--country", required=True, metavar="CC", help="the site's ISO 3166 country code")
    importing.add(
        "--cluster", metavar="NAME", help="the name to give the cluster (default: Slurm's own, or the site's)"
    )
    importing.path("--into", "SPEC", "merge into this file or folder, keeping its comments, and list the changes")
    importing.add("--manage", choices=["all"], help="take the whole configuration over (default: only audit policy)")
    importing.reports()
