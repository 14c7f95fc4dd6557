"""The flags of `import`."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    importing = Command(
        commands,
        "import",
        "turn a running cluster's configuration into a spec",
        "fabricgen import slurm /etc/slurm/slurm.conf --site fra --country DE > fabric.yaml",
        more="The spec goes to standard output, and what was assumed or left behind to standard error.",
    )
    importing.add("system", choices=["slurm"], help="what to read")
    importing.path("file", "FILE", "slurm.conf; gres.conf, topology.conf and includes are found beside it")
    importing.add("--site", required=True, metavar="NAME", help="the name to give the site")
    importing.add("--country", required=True, metavar="CC", help="the site's ISO 3166 country code")
    importing.reports()
