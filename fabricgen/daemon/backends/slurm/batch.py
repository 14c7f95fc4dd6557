"""A launch as options for `sbatch`, and a batch script."""

import json
import math
import re
import shlex
from collections import Counter
from collections.abc import Mapping

from fabricgen.daemon.backends import common
from fabricgen.daemon.backends.base import Launch, Rejected
from fabricgen.daemon.backends.slurm.machines import Node, by_pool
from fabricgen.daemon.backends.slurm.shell import Columns, slurm
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.placement.room import per_node
from fabricgen.spec import hostlist
from fabricgen.targets.slurm import accounts, gres, qos
from fabricgen.targets.slurm.accounts import Member

FOLDER = ".fabricgen"
"""In the user's home. It holds each job's log and report."""
SEALED = re.compile(r"fabricgen=([0-9a-f]{24})(?:@(sha256:[0-9a-f]{64}))?")
"""How a comment begins: the seal, and the digest of the image."""
USE = Columns("QOS", "tres-alloc")
USE_COMMAND = slurm("squeue", "--local", "--all", "--noheader", "--array", str(USE))

_COMMENT_BYTES = 1024
_DOORS_OWN = re.compile(r"(latency|preemptible|(.*[^\w.-])?datasets)", re.IGNORECASE | re.DOTALL | re.ASCII)


def _word(text: str) -> str:
    if re.fullmatch(r"[\w.:/@+-]+", text, re.ASCII):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n") + '"'


def comment(fabric: Fabric, launch: Launch, seal: str) -> str:
    """What the cluster's policy reads, then the other tags that fit. The manifest has them all."""
    job, digest = launch.job, common.digest(launch.job.image)
    words = [f"fabricgen={seal}" + (f"@{digest}" if digest else "")]
    words += [f"latency={job.latency}", f"preemptible={str(job.preemptible).lower()}"]
    words += [f"datasets={','.join(map(_word, job.datasets))}"] if job.datasets else []
    judged = {"export_class", *fabric.required_tags}
    for name in sorted(job.tags, key=lambda name: name not in judged):
        word = f"{_word(name)}={_word(job.tags[name])}"
        fits = len(" ".join([*words, word]).encode()) <= _COMMENT_BYTES
        if not _DOORS_OWN.fullmatch(name) and (fits or name in judged):
            words.append(word)
    return " ".join(words)


def _partition(cluster: Cluster, launch: Launch, member: Member, pools: Mapping[str, list[Node]]) -> str:
    """Of those that allow its duration: one that admits the tenant, of the pool's own, and with the lowest limit."""
    pool, shared = launch.pool, {one.name for one in member.pools}
    limits = {name: most for node in pools[pool.name] for name, most in node.partitions.items()}

    def rank(name: str) -> tuple[bool, int, float]:
        others = {one.name for one in cluster.pools.values() if one.nodes and name in one.partitions}
        return not others <= shared, len(others), limits[name]

    if not (usable := [name for name in pool.partitions if limits.get(name, 0) >= launch.job.duration]):
        raise Rejected("none of its partitions is up and allows a job that long")
    return min(usable, key=rank)


def _account(launch: Launch, member: Member) -> str:
    projects = {one.path[-1]: one.account for one in member.projects}
    own = [name.lower() for name in launch.tenant.accounts]
    return projects.get(launch.job.project or "") or (member.account if member.account in own else own[0])


def _qos(fabric: Fabric, cluster: Cluster, launch: Launch, member: Member, partition: str, use: str) -> str | None:
    """job_submit.lua puts no held job in a guarantee, so this does. The script still judges the choice."""
    if not accounts.wanted(cluster, [member]):
        return None
    asked = qos.name_of(cluster.name, launch.job.priority) if launch.job.priority else None
    taken: Counter[str] = Counter()
    for row in USE.read(use):
        taken[row["QOS"]] += sum(map(int, re.findall(rf"{gres.counted_in(launch.pool)}=(\d+)", row["tres-alloc"])))
    for one in qos.guarantees(member) if qos.steers(cluster) else ():
        if (
            one.pool.id == launch.pool.id
            and _account(launch, member) in one.holder.covers
            and partition in qos.partitions_of(cluster, one.pool)
            and (asked or qos.BORROWED) in qos.sources(fabric, one)
            and taken[one.qos] + launch.nodes * launch.units_per_node <= one.number
        ):
            return one.qos
    return asked


def _size(cluster: Cluster, launch: Launch, own: list[Node]) -> list[str]:
    """A job has the same part of a node's CPUs as of its GPUs."""
    pool, units = launch.pool, launch.units_per_node
    found = [f"--nodes={launch.nodes}", "--ntasks-per-node=1"]
    if not pool.gpu:
        return found
    name = gres.counted_in(pool).removeprefix("gres/")
    if name != "gpu" and units > pool.units_per_gpu:
        # sbatch takes such a job, which then waits for ever.
        raise Rejected(f"Slurm gives a job the replicas of one GPU a node, which are {pool.units_per_gpu}")
    kinds = [one.type for one in gres.resources(cluster, pool) if one.name == name]
    found.append(f"--gres={name}:{kinds[0]}:{units}" if len(kinds) == 1 and kinds[0] else f"--gres={name}:{units}")
    if units == per_node(pool):
        return [*found, "--exclusive"]
    return [*found, f"--cpus-per-task={max(min(node.cpus for node in own) * units // per_node(pool), 1)}"]


def options(
    fabric: Fabric, cluster: Cluster, launch: Launch, member: Member, nodes: Mapping[str, Node], use: str
) -> list[str]:
    """`use` is the answer to `USE_COMMAND`. sbatch has no list of nodes to choose from, only one to leave out."""
    pools = by_pool(cluster, nodes)
    partition = _partition(cluster, launch, member, pools)
    others = {node.name for name, some in pools.items() if name != launch.pool.name for node in some}
    barred = (node for name, node in nodes.items() if name in others or not launch.fence.admits(name))
    given = {
        "job-name": launch.key,
        "account": _account(launch, member),
        "partition": partition,
        "qos": _qos(fabric, cluster, launch, member, partition, use),
        "exclude": hostlist.compress(node.name for node in barred if partition in node.partitions),
        "time": max(math.ceil(launch.job.duration / 60), 1),
        "output": f"{FOLDER}/{launch.key}.log",
    }
    named = [f"--{name}={value}" for name, value in given.items() if value]
    fixed = ["--hold", "--no-requeue", "--parsable", "--propagate=NONE"]
    return [*fixed, *named, *_size(cluster, launch, pools[launch.pool.name])]


def _command(launch: Launch) -> list[str]:
    job, gpu = launch.job, launch.pool.gpu_class
    if not job.image:
        if not job.command:
            raise Rejected("the job has neither a `command` nor an `image`")
        return list(job.command)
    flags = [{"nvidia": "--nv", "amd": "--rocm"}[gpu.vendor]] if gpu and gpu.vendor in ("nvidia", "amd") else []
    for place in json.loads(launch.environment.get("FABRICGEN_DATA", "{}")).values():
        if re.fullmatch("/[^:,]*", place):
            flags.append(f"--bind={place}:{place}:ro")
    # Apptainer refuses a name with both a tag and a digest.
    image = re.sub(":[^:/@]+@", "@", job.image)
    return ["apptainer", "exec" if job.command else "run", "--no-eval", *flags, f"docker://{image}", *job.command]


def report(home: str, key: str) -> str:
    return f"{home}/{FOLDER}/{key}.outputs"


def script(launch: Launch, home: str) -> str:
    """It runs the command once on each node. srun would take a `:` among its arguments for its own."""
    given = common.environment(launch) | {"FABRICGEN_OUTPUTS": report(home, launch.key)}
    each = f"export FABRICGEN_NODE_RANK=$SLURM_PROCID; exec {shlex.join(_command(launch))}"
    lines = [
        "#!/bin/sh",
        *(f"export {name}={shlex.quote(value)}" for name, value in given.items()),
        'export FABRICGEN_LEADER="$SLURMD_NODENAME"',
        f"exec srun --kill-on-bad-exit=1 /bin/sh -c {shlex.quote(each)}",
    ]
    # sbatch refuses DOS line ends. Here they can only be within quotes.
    return "\n".join(lines).replace("\r\n", "\r''\n") + "\n"
