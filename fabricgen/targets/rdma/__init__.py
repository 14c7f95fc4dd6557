"""RDMA partitions and bandwidth classes: partition keys and service levels on InfiniBand, VLANs on RoCE."""

import re
from collections.abc import Iterator

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.base import HEADER, Files, Step, Target
from fabricgen.targets.kubernetes.node_files import host_names
from fabricgen.targets.kubernetes.writer import dump
from fabricgen.targets.rdma import checks, opensm, pods
from fabricgen.targets.rdma.members import Member, members, obstacle, transport
from fabricgen.targets.templating import template

_WORD = re.compile("[!-~]+")
_HOME = "/etc/fabricgen/rdma"


def _divided(fabric: Fabric, policy: Policy, cluster: Cluster) -> list[Member]:
    return members(fabric, policy, cluster) if transport(cluster) and not obstacle(cluster) else []


def _table(cluster: Cluster, some: list[Member]) -> str:
    """For the scripts, and for whoever sets up the switches. No real host or account has a space in its name."""
    rows: list[tuple[object, ...]] = []
    for member in some:
        if key := f"0x{member.pkey:04x}" if transport(cluster) == "infiniband" else member.vlan:
            kind = "namespace" if cluster.on_kubernetes else "account"
            rows += [
                (kind, name.lower(), key, member.share.level, member.given.bandwidth) for name in member.identities
            ]
            rows += [("pool", pool.name, key) for pool in member.pools]
    lines = [" ".join(map(str, row)) for row in rows if _WORD.fullmatch(str(row[1]))]
    for pool in cluster.pools.values():
        hosts = [host.lower().partition(".")[0] for host in host_names(cluster, pool)]
        lines += [f"host {host} {pool.name}" for host in filter(_WORD.fullmatch, hosts)]
        lines += [f"unnamed {pool.name}"] if pool.nodes and not hosts and _WORD.fullmatch(pool.name) else []
    legend = "account|namespace NAME PARTITION LEVEL CLASS; host NAME POOL; pool NAME PARTITION; unnamed POOL"
    return "\n".join([f"# {HEADER}", f"# {legend}", *sorted(lines), ""])


def _scripts(cluster: Cluster, some: list[Member]) -> list[str] | None:
    """None if the hosts get no file at all."""
    prolog = [] if cluster.on_kubernetes else ["task-prolog.sh"]
    if transport(cluster) == "infiniband":
        named = any(host_names(cluster, pool) for pool in cluster.pools.values())
        return ["add-ports.sh", *prolog] if named else prolog
    if not any(member.vlan for member in some):
        return None
    return prolog and ["add-vlans.sh", *prolog]


def _host_files(cluster: Cluster, some: list[Member]) -> Files:
    if (scripts := _scripts(cluster, some)) is None:
        return {}
    files = opensm.files(cluster, some) if transport(cluster) == "infiniband" else {}
    return files | {"members.txt": _table(cluster, some)} | {name: template(f"rdma/{name}") for name in scripts}


def _objects(cluster: Cluster, some: list[Member]) -> Files:
    """Settings go into the namespaces, which are made only with the queues."""
    made = []
    if cluster.on_kubernetes and transport(cluster) == "roce":
        made = pods.networks(cluster, some)
    if cluster.on_kubernetes and "quotas" in cluster.manage:
        made += pods.settings(cluster, some)
    return {f"clusters/{cluster.name}/kubernetes/60-rdma.yaml": dump(*made)} if made else {}


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    if not (some := _divided(fabric, policy, cluster)):
        return {}
    files: Files = {f"clusters/{cluster.name}/rdma/{name}": text for name, text in _host_files(cluster, some).items()}
    return files | _objects(cluster, some)


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    for cluster in fabric.clusters.values():
        some = _divided(fabric, policy, cluster)
        folder, names = f"clusters/{cluster.name}/rdma", _scripts(cluster, some)
        if not some or names is None:
            continue
        if transport(cluster) == "infiniband":
            partitions = f"cp {folder}/partitions.conf /etc/opensm/"
            if "add-ports.sh" in names:
                new = "/etc/opensm/partitions.new"
                partitions = (
                    f"ibnetdiscover -p | sh {folder}/add-ports.sh >{new} && mv {new} /etc/opensm/partitions.conf"
                )
            yield Step(
                f"Divide the InfiniBand fabric of `{cluster.name}`",
                f"On each host that runs OpenSM, first merge `{folder}/opensm.conf` into its own. These replace its "
                "partitions and QoS policy. The default partition stays open, so no traffic stops.",
                (partitions, f"cp {folder}/qos-policy.conf /etc/opensm/", "systemctl restart opensm"),
            )
        else:
            text = f"The switches must carry the VLANs of `{folder}/members.txt` on every node's port."
            yield Step(f"Divide the RoCE fabric of `{cluster.name}`", text)
        if "task-prolog.sh" in names:
            commands = [f"install -D -m 755 -t {_HOME} {folder}/task-prolog.sh {folder}/members.txt"]
            commands += [f"sh {folder}/add-vlans.sh PORTS"] if "add-vlans.sh" in names else []
            text = f"Run this on each node, and set `TaskProlog: {_HOME}/task-prolog.sh` in `overrides.slurm`."
            text += " `PORTS` are its RoCE interfaces; the VLANs last until it reboots." * ("add-vlans.sh" in names)
            yield Step(f"Put the jobs of `{cluster.name}` into their partitions", text, tuple(commands))


TARGET = Target(checks.check, steps=_steps, of_cluster=_of_cluster)
