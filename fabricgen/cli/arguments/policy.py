"""The commands that show the policy, or judge files by it."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    check = Command(
        commands,
        "check",
        "judge job files and Kubernetes manifests by the policy, before they are applied",
        "fabricgen check jobs/train.yaml --spec fabric.yaml",
        "fabricgen check deploy/ --spec fabric.yaml --cluster serve",
        more="The exit status is 1 if anything would be refused.",
    ).reads_spec(flag=True)
    check.path("files", "FILE", "job files, manifests, folders of them, or - for standard input", nargs="+")
    check.add("--cluster", metavar="NAME", help="the cluster that manifests are for (default: those they could be for)")
    check.add("--namespace", metavar="NAME", help="the namespace of manifests that name none (default: default)")

    policy = Command(commands, "policy", "show the policy as a whole", "fabricgen policy matrix fabric.yaml")
    actions = policy.parser.add_subparsers(dest="action", title="commands", metavar="COMMAND", required=True)
    Command(
        actions,
        "matrix",
        "show who may run where, who may read what, and which data may go where",
        "fabricgen policy matrix fabric.yaml",
        "fabricgen policy matrix fabric.yaml --format html > policy.html",
    ).reads_spec("csv", "html")
    for parent, words in ((actions, "policy why"), (commands, "why")):
        why = Command(
            parent,
            "why",
            "explain one cell of the policy matrix, down to the spec's lines",
            f"fabricgen {words} fabric.yaml --dataset scans --site mtl",
            f"fabricgen {words} fabric.yaml --tenant students --pool rented/b200",
            more="Give a tenant and a pool, a tenant and a dataset, a dataset and a site or pool, or all three.",
        ).reads_spec()
        why.add("--tenant", metavar="NAME", help="who")
        why.add("--dataset", metavar="NAME", help="what")
        where = why.parser.add_mutually_exclusive_group()
        where.add_argument("--pool", metavar="C/P", help="where")
        where.add_argument("--site", metavar="NAME", help="where, for a dataset")
