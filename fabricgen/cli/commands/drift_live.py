"""Asks the clusters and the daemon for evidence. Every command here only reads."""

import os
import re
import shlex
import subprocess
from argparse import Namespace
from contextlib import closing

from fabricgen.agent.report import BadReport
from fabricgen.checks import endpoints
from fabricgen.cli.client import Client, Declined
from fabricgen.daemon.backends.base import Unreachable
from fabricgen.daemon.backends.slurm.shell import Shell, slurm
from fabricgen.diagnostics import CannotRun, Diagnostic, quoted
from fabricgen.drift import rules
from fabricgen.drift.evidence import Reported, Seen
from fabricgen.drift.files import reports_in
from fabricgen.drift.queues import KINDS
from fabricgen.importers.documents import Saved
from fabricgen.importers.kubernetes.objects import things
from fabricgen.importers.slurm import accounts, live
from fabricgen.model.fabric import Cluster
from fabricgen.spec.tree import Unreadable
from fabricgen.targets.slurm.names import cluster_name

_SECONDS = 120
_GROUPS = {"kueue": "kueue.x-k8s.io", "volcano": "scheduling.volcano.sh"}
_QOS_COLUMNS = (
    "Name,Description,Priority,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmitJobs,GrpWall,MaxTRES,"
    "MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitJobsPU,MaxTRESPA,MaxJobsPA,MaxSubmitJobsPA"
)


def ask(cluster: Cluster, seen: Seen, quotas: bool) -> list[Diagnostic]:
    """Gives what could not be asked. What was answered before that stays in `seen`."""
    if cluster.on_kubernetes:
        help = f"`kubectl --context {cluster.name} get nodes` must work, and the same for its queues"
    else:
        help = "run this on one of its hosts, or give it an `ssh://` `endpoint`; `sacctmgr dump` needs an admin"
    try:
        (_kubernetes if cluster.on_kubernetes else _slurm)(cluster, seen, quotas)
    except (CannotRun, Unreachable, Unreadable) as error:
        why = error.diagnostic.message if isinstance(error, Unreadable) else str(error)
        return [rules.NOT_ASKED.at(cluster.path, f"cannot ask {quoted(cluster.name)}: {why}", help)]
    return []


def _kubectl(cluster: Cluster, resource: str) -> Saved:
    command = ["kubectl", f"--context={cluster.name}", "get", resource, "--all-namespaces", "--output=json"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False)
    except OSError as error:
        raise Unreachable(f"cannot run kubectl: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise Unreachable(f"kubectl gave no answer in {_SECONDS} seconds") from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unreachable(last[-300:] or f"kubectl ended with {done.returncode}")
    return Saved(cluster.name, done.stdout.decode(errors="replace"))


def _kubernetes(cluster: Cluster, seen: Seen, quotas: bool) -> None:
    seen.add_things(things(_kubectl(cluster, "nodes")))
    seen.whole.add("Node")
    for kind in KINDS[cluster.scheduler] if quotas else ():
        try:
            seen.add_things(things(_kubectl(cluster, f"{kind.lower()}s.{_GROUPS[cluster.scheduler]}")))
        except Unreachable as error:
            # Older releases of Kueue have no such kind.
            if kind != "Cohort" or "have a resource type" not in str(error):
                raise
        seen.whole.add(kind)


def _slurm(cluster: Cluster, seen: Seen, quotas: bool) -> None:
    """The spec's `credentials` lie on the daemon's host. Elsewhere ssh uses its own configuration."""
    name, key = cluster_name(cluster), cluster.credentials or ""
    endpoint = endpoints.parse(cluster.endpoint or "") or endpoints.Endpoint("local")
    shell = Shell.at(endpoint, key if os.access(key.removeprefix("file:"), os.R_OK) else None)
    config, nodes = shell.run(
        slurm("scontrol", "show", "config"), slurm("scontrol", "--local", "--all", "show", "nodes")
    )
    found = re.search(r"(?m)^ClusterName\s*= (\S+)", config.answer())
    if not found or found[1].lower() != name:
        raise Unreachable(f"the Slurm that answers is {quoted(found[1]) if found else 'unnamed'}, not {quoted(name)}")
    seen.slurm_nodes = live.read(Saved(cluster.name, nodes.answer()))
    if not quotas:
        return
    dump = f'slurm sacctmgr dump {shlex.quote(name)} "file=$file" >&2'
    script = f'file=$(mktemp) && {dump} && cat "$file"; status=$?; rm -f "$file"; exit $status'
    dumped, table = shell.run(script, slurm("sacctmgr", "--parsable2", "show", "qos", f"format={_QOS_COLUMNS}"))
    seen.qos = accounts.read_qos(Saved(cluster.name, table.answer() or "Name|"))
    seen.dump = accounts.read(Saved(cluster.name, dumped.answer()))


def from_daemon(args: Namespace) -> tuple[list[Reported], list[Diagnostic]]:
    try:
        with closing(Client(args)) as client:
            return [Reported(one, args.server) for one in reports_in(client.call("GET", "/v1/reports"))], []
    except (CannotRun, BadReport, Declined) as error:
        why = error.answer.get("message") if isinstance(error, Declined) else str(error).partition("; --server")[0]
        help = "check --daemon, and use an operator's or an auditor's token"
        return [], [rules.NOT_ASKED.at((), f"cannot ask the daemon: {why}", help)]
