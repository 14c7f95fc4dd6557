"""The commands that run the daemon, and those that talk to it."""

import argparse
from typing import Any

from fabricgen.cli.arguments.base import Command, count
from fabricgen.daemon.api.flags import FLAGS

STATES = ["waiting", "staging", "starting", "running", "succeeded", "failed", "cancelled"]


def add(commands: Any) -> None:
    _add_serve(commands)
    _add_token(commands)
    _add_job_commands(commands)
    _add_drain_commands(commands)
    _add_nodes(commands)


def _add_serve(commands: Any) -> None:
    serve = Command(
        commands,
        "serve",
        "run the placement daemon: one queue in front of every cluster",
        "fabricgen serve generated/daemon --state state --simulate",
        "fabricgen serve generated/daemon --state /var/lib/fabricgen --listen 0.0.0.0:8443 "
        "--tls-cert tls.crt --tls-key tls.key",
        more="Plain HTTP is served on loopback only. SIGHUP reads the spec, certificates and keys again.",
    ).path("folder", "DIR", "the folder `daemon` of what generate wrote", "directory")
    serve.path("--config", "FILE", "YAML with any of these flags as keys (default: DIR/config.yaml); a flag wins")
    for name, flag in FLAGS.items():
        if flag.metavar is None:
            serve.add(f"--{name}", action="store_const", const="true", help=flag.help)
        else:
            default = f" (default: {flag.default})" if flag.default else ""
            action = serve.add(f"--{name}", metavar=flag.metavar, help=flag.help + default)
            if kind := {"FILE": "file", "DIR": "directory"}.get(flag.metavar):
                action.__dict__["completes"] = kind


def _add_token(commands: Any) -> None:
    example = "fabricgen token --state state --tenant imaging --user ada"
    summary = "make, list or revoke the daemon's bearer tokens"
    more = "Without a command it makes one. The token is printed once, and only its hash is kept."
    token = Command(commands, "token", summary, example, "fabricgen token list --state state", more=more)
    actions = token.parser.add_subparsers(dest="action", title="commands", metavar="COMMAND")
    example = "fabricgen token create --state state --role operator --user ops --ttl 8h"
    create = Command(actions, "create", "make a token and print it", example)
    listing = Command(actions, "list", "show every token but its secret", "fabricgen token list --state state")
    revoke = Command(actions, "revoke", "end a token at once", "fabricgen token revoke 9f2c41d07b3a --state state")
    revoke.add("id", metavar="ID", help="as `token list` shows it")
    # A default in a subcommand would replace what was given before its name.
    unset = argparse.SUPPRESS
    for one in (token, create, listing, revoke):
        one.path("--state", "DIR", "the folder of `serve --state`", "directory", default=unset)
        one.add("--format", choices=["text", "json"], default=unset, help="how to print the result (default: text)")
    for one in (token, create):
        one.add("--user", metavar="NAME", default=unset, help="the person whom receipts will name")
        one.add("--tenant", metavar="NAME", default=unset, help="the tenant that they submit as")
        one.add("--role", choices=["user", "operator", "auditor"], default=unset, help="default: user")
        one.add("--ttl", metavar="TIME", default=unset, help="how long it lasts, such as 8h (default: 30d)")
    token.parser.set_defaults(state=None, format="text", user=None, tenant=None, role="user", ttl="30d")


def add_credentials(group: Any, *first: tuple[str, str, str]) -> None:
    """The flags for TLS, after those given as name, metavar and help. Each has its default in the environment."""
    for flag, metavar, what in (
        *first,
        ("ca", "FILE", "the authority that signed its certificate, if the system does not trust that"),
        ("cert", "FILE", "your client certificate, in place of a token"),
        ("key", "FILE", "that certificate's private key"),
    ):
        action = group.add_argument(f"--{flag}", metavar=metavar, help=f"{what} (default: $FABRICGEN_{flag.upper()})")
        if metavar == "FILE":
            action.__dict__["completes"] = "file"


def client(commands: Any, name: str, summary: str, *examples: str, more: str = "") -> Command:
    command = Command(commands, name, summary, *examples, more=more).reports()
    group = command.parser.add_argument_group("reaching the daemon")
    add_credentials(
        group,
        ("server", "URL", "its address"),
        ("token", "TOKEN", "a bearer token; other users of this machine can see a flag"),
        ("tenant", "NAME", "which of your tenants you act as; for an operator or an auditor, whose jobs to list"),
    )
    return command


def _add_job_commands(commands: Any) -> None:
    submit = client(
        commands,
        "submit",
        "send jobs to the daemon, and print their ids",
        "fabricgen submit job.yaml --wait",
        "fabricgen submit --gpus 8 --duration 2h --dataset scans --tag project=lungs --command 'python train.py'",
        more="A flag replaces the file's key. The exit status is 1 if a job is refused or, with --wait, fails.",
    ).path("file", "FILE", "one job or a list of them, or - for standard input", nargs="?")
    submit.add("--name", "-J", metavar="NAME", help="what to call it")
    submit.add("--gpus", "-G", metavar="N", help="how many GPUs")
    submit.add("--duration", "-t", metavar="TIME", help="the longest that it runs, such as 90m")
    submit.add("--gpu", action="append", metavar="CLASS", help="a GPU class that will do; may be repeated")
    submit.add("--dataset", action="append", metavar="NAME", help="a dataset that it reads; may be repeated")
    submit.add("--output", action="append", metavar="NAME", help="a dataset that it writes; may be repeated")
    submit.add("--tag", action="append", default=[], metavar="KEY=VALUE", help="may be repeated")
    submit.add("--project", metavar="NAME", help="one of your tenant's projects")
    submit.add("--priority", metavar="NAME", help="one of the spec's priorities")
    submit.add("--deadline", metavar="TIME", help="when it must have ended, in RFC 3339")
    submit.add("--preemptible", action="store_const", const=True, help="it can be stopped and started again")
    submit.add("--checkpoint", metavar="PATH", help="where it saves its state")
    submit.add("--image", metavar="IMAGE", help="its container image")
    submit.add("--command", dest="words", metavar="TEXT", help="what it runs, split into words as a shell would")
    submit.add("--idempotency-key", metavar="KEY", help="sending the same key again gives the same jobs, not new ones")
    submit.add("--wait", "-W", action="store_true", help="return when the jobs have ended")

    jobs = client(
        commands,
        "jobs",
        "list jobs, or say why one is where it is",
        "fabricgen jobs",
        "fabricgen jobs --state failed --limit 10",
        "fabricgen jobs 5d1c0e9a7b3f4a26",
    )
    jobs.add("id", nargs="?", metavar="ID", help="the job to explain")
    jobs.add("--receipt", action="store_true", help="print that job's signed receipt instead")
    jobs.add("--state", action="append", choices=STATES, help="default: those that have not ended; may be repeated")
    jobs.add("--all", "-a", action="store_true", help="also those that have ended")
    jobs.add("--limit", type=count, default=100, metavar="N", help="the most to show, newest first (default: 100)")

    cancel = client(commands, "cancel", "stop jobs", "fabricgen cancel 5d1c0e9a7b3f4a26")
    cancel.add("ids", nargs="+", metavar="ID", help="the jobs")


def _add_drain_commands(commands: Any) -> None:
    summary = "send no new job to a pool, cluster or site, or over a link"
    example = "fabricgen drain pool train/h100 --reason 'new firmware'"
    drain = client(commands, "drain", summary, example, more="What runs there goes on. It needs an operator.")
    undrain = client(commands, "undrain", "take what was drained back into use", "fabricgen undrain pool train/h100")
    for one in (drain, undrain):
        one.add("kind", choices=["pool", "cluster", "site", "link"], help="what it is")
        one.add("name", metavar="NAME", help="its name in the spec; a pool's is CLUSTER/POOL")
    drain.add("--reason", required=True, metavar="TEXT", help="why, for the audit log and the dashboard")


def _add_nodes(commands: Any) -> None:
    summary = "list the nodes that the daemon keeps jobs off, and why"
    examples = ("fabricgen nodes", "fabricgen nodes --forget train/gpu07")
    nodes = client(commands, "nodes", summary, *examples, more="It needs an operator, or to list, an auditor.")
    what = "drop a node's last report instead: for one that was mended or replaced, and no longer reports"
    nodes.add("--forget", type=node, metavar="CLUSTER/NODE", help=what)


def node(text: str) -> tuple[str, str]:
    cluster, _, name = text.partition("/")
    if not cluster or not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not a cluster and a node, such as train/gpu07")
    return cluster, name
