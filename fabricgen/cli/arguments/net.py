"""The flags of `net`."""

from typing import Any

from fabricgen.cli.arguments.base import Command, count


def add(commands: Any) -> None:
    net = Command(commands, "net", "say whether the network can carry the work", "fabricgen net report fabric.yaml")
    actions = net.parser.add_subparsers(dest="action", title="commands", metavar="COMMAND", required=True)
    ops = ["all_reduce", "all_gather", "reduce_scatter", "all_to_all"]

    report = Command(
        actions,
        "report",
        "show what limits each workload, each single point of failure, and each cluster's switches",
        "fabricgen net report fabric.yaml --out report",
        "fabricgen net report fabric.yaml --without fra-osl",
        "fabricgen net report fabric.yaml --format mermaid",
        more="The exit status is 1 if a workload does not fit, or the network has another error.",
    ).reads_spec("html", "svg", "mermaid", "dot")
    report.path("--out", "DIR", "also write report.html and the diagram as SVG, Mermaid and DOT", "directory")
    report.add(
        "--without", action="append", metavar="NAME", help="with this link, conduit or site down; may be repeated"
    )

    collective = Command(
        actions,
        "collective",
        "predict how long a collective takes",
        "fabricgen net collective fabric.yaml --pool train/h100 --nodes 4 --op all_reduce --bytes 8GiB",
        "fabricgen net collective fabric.yaml --pool fra/h100 --pool osl/h100 --bytes 140GB",
    ).reads_spec()
    collective.add("--pool", action="append", required=True, metavar="C/P", help="the pool; repeat it to span sites")
    collective.add("--nodes", type=count, metavar="N", help="nodes of each pool (default: all)")
    collective.add("--gpus-per-node", type=count, metavar="N", help="GPUs used in each node (default: all)")
    collective.add("--op", choices=ops, default="all_reduce", help="default: all_reduce")
    collective.add("--bytes", required=True, metavar="B", help="one GPU's whole buffer: bytes, or a size such as 8GiB")
    collective.add("--dataset", action="append", metavar="NAME", help="between sites, keep to this dataset's paths")

    calibrate = Command(
        actions,
        "calibrate",
        "keep your own measurements as a baseline, and compare later ones with it",
        "fabricgen net calibrate fabric.yaml all_reduce.txt --pool train/h100 --baseline baseline.yaml",
        "fabricgen net calibrate fabric.yaml iperf3.json ping.txt --link fra-osl --baseline baseline.yaml --check",
        more="The exit status is 1 if a run departs from the baseline, which is then left as it was.",
    ).reads_spec(baseline=True)
    calibrate.path("files", "FILE", "the output of nccl-tests, iperf3 or ping", nargs="+")
    subject = calibrate.parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--pool", metavar="C/P", help="the pool that nccl-tests ran on")
    subject.add_argument("--link", metavar="NAME", help="the link that iperf3 or ping crossed")
    calibrate.add("--op", choices=ops, help="the collective, for a file that does not name it")
    either = calibrate.parser.add_mutually_exclusive_group()
    either.add_argument("--check", action="store_true", help="write nothing; without a baseline, compare with the spec")
    either.add_argument("--accept", action="store_true", help="replace the baseline's figures with these")
