"""The flags of `drift`."""

from typing import Any

from fabricgen.cli.arguments.base import Command
from fabricgen.cli.arguments.daemon import add_credentials

_MORE = """\
Evidence is any of these, in files or folders; each is recognised by its content:
  `fabricgen agent --format json`, `nvidia-smi -q -x`, `amd-smi static --json`
  `kubectl get -o json` of nodes, and of Kueue's or Volcano's queues
  `scontrol show nodes`, `sinfo --json`, slurm.conf, `sacctmgr dump`, `sacctmgr -P show qos`
It changes nothing, and says what it had no evidence for.
The exit status is 1 on drift, and 2 if something could not be asked or nothing was compared."""


def add(commands: Any) -> None:
    drift = Command(
        commands,
        "drift",
        "compare the spec with what the nodes and clusters say",
        "fabricgen drift fabric.yaml --live",
        "fabricgen drift fabric.yaml --daemon https://fabricgen.example.com:8443 --format sarif",
        "fabricgen drift fabric.yaml smi.xml --node gpu07",
        more=_MORE,
    ).reviews_spec()
    # With `*`, argparse would refuse files that follow a flag.
    files = drift.add(
        "files", metavar="FILE", nargs="+", default=[], help="saved evidence, or a folder of it; optional"
    )
    files.required, files.__dict__["completes"] = False, "file"
    ask = "ask this cluster, or every one, with kubectl or with scontrol and sacctmgr; may be repeated"
    drift.add("--live", nargs="?", action="append", const="", default=[], metavar="CLUSTER", help=ask)
    whose = drift.parser.add_argument_group("where a file cannot say whose it is")
    whose.add_argument("--cluster", metavar="NAME", help="the cluster that the files are from")
    whose.add_argument("--pool", metavar="CLUSTER/POOL", help="the pool that the reports are from")
    whose.add_argument("--node", metavar="HOST", help="the node that a report is from")
    daemon = drift.parser.add_argument_group("the nodes' latest reports, from the daemon")
    daemon.add_argument("--daemon", dest="server", metavar="URL", help="its address")
    add_credentials(
        daemon,
        ("token", "TOKEN", "an operator's or an auditor's token; other users of this machine can see a flag"),
    )
    drift.parser.set_defaults(tenant=None)
