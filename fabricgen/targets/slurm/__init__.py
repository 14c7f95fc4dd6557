"""Slurm: a whole configuration or a fragment for the site's own, the tenants' accounts, and the policy's door."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, listed, quoted
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.slices import slice_of
from fabricgen.policy.table import Policy
from fabricgen.targets.base import NOT_EXPRESSED, NOT_GENERATED, Files, Step, Target
from fabricgen.targets.slurm import (
    accounts,
    budgets,
    door,
    files,
    gres,
    held,
    names,
    nodes,
    numa,
    ordering,
    overrides,
    partitions,
    qos,
    scripts,
    topology,
)
from fabricgen.targets.slurm.accounts import Member
from fabricgen.targets.slurm.rules import ASSUMED, BAD_SETTING
from fabricgen.targets.slurm.syntax import lookup, overridden


def _clusters(fabric: Fabric) -> list[Cluster]:
    return [cluster for cluster in fabric.clusters.values() if not cluster.on_kubernetes]


def _has_files(cluster: Cluster) -> bool:
    if "nodes" in cluster.manage:
        return bool(nodes.filled(cluster))
    return bool({"policy", "quotas"} & set(cluster.manage) or nodes.overrides(cluster))


def _has_output(cluster: Cluster) -> bool:
    """A cluster that is only monitored has scripts, and no configuration."""
    return _has_files(cluster) or ("monitoring" in cluster.manage and bool(nodes.filled(cluster)))


def _check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    named: list[tuple[Member, bool]] = []
    with_accounts: list[tuple[Cluster, list[Member]]] = []
    for cluster in _clusters(fabric):
        everyone = accounts.members(fabric, policy, cluster)
        yield from overrides.check(cluster)
        yield from partitions.check(fabric, cluster, everyone)
        for pool in cluster.pools.values():
            yield from gres.check(cluster, pool)
            yield from numa.check(cluster, pool)
        whole, made = "nodes" in cluster.manage, accounts.wanted(cluster, everyone)
        if whole and not _has_files(cluster):
            message = f"{quoted(cluster.name)} gets no Slurm configuration: slurmctld does not start without a node"
            yield NOT_GENERATED.at(cluster.path, message, "give a pool its `hosts`", needs=cluster.needs("pools"))
            continue
        yield from _check_whole(cluster) if whole else _check_fragment(cluster, made)
        settings = overridden(files.accounting(fabric, cluster, everyone), nodes.overrides(cluster))
        yield from door.check_accounts(fabric, cluster, settings)
        if whole or made:
            yield from names.check_cluster(cluster)
        if made:
            with_accounts.append((cluster, everyone))
            yield from held.check(cluster, everyone)
        elif cluster.scheduling and fabric.tenants and "quotas" not in cluster.manage:
            message = "this has no effect: without `quotas` in `manage`, the site orders and stops jobs itself"
            help, needs = "add `quotas` to `manage`, or remove it", cluster.needs("manage", "scheduler")
            yield NOT_EXPRESSED.at((*cluster.path, "scheduling"), message, help, needs=needs, on_key=True)
        if guarded := partitions.guarded(fabric, cluster):
            yield from names.check_exempt(cluster)
        named += [(member, made) for member in everyone if made or guarded]
    yield from names.check_tenants(fabric, named)
    yield from accounts.check(with_accounts)
    yield from qos.check(with_accounts)
    yield from ordering.check(fabric, with_accounts)
    yield from budgets.check(fabric, policy, with_accounts)
    yield from door.check(fabric, policy, list(filter(_has_files, _clusters(fabric))))
    yield from _unnamed_controllers(fabric)


def _check_whole(cluster: Cluster) -> Iterator[Diagnostic]:
    yield from names.check_nodes(cluster)
    yield from topology.check(cluster)
    for pool in nodes.filled(cluster):
        yield from nodes.check(cluster, pool)
    if nodes.of_cluster(cluster).memory_reserve == 1:
        path = (*cluster.path, "slurm", "memory_reserve")
        yield BAD_SETTING.at(path, "a reserve of 100% leaves jobs no memory", "a few percent is usual")


def _check_fragment(cluster: Cluster, made: bool) -> Iterator[Diagnostic]:
    unused = [(*pool.path, "overrides", "slurm") for pool in cluster.pools.values() if nodes.overrides(pool)]
    own = nodes.of_cluster(cluster)
    unused += [(*cluster.path, "slurm", key) for key in ("default_partition", "partitions") if getattr(own, key)]
    unused += [(*cluster.path, "slurm", "topology")] if own.topology != "tree" else []
    for path in unused:
        message = "this has no effect: without `nodes` in `manage`, the site writes its own node and partition lines"
        yield NOT_EXPRESSED.at(path, message, "set it in the site's slurm.conf, or add `nodes` to `manage`")
    if made:
        yield ASSUMED.at(
            (*cluster.path, "manage"),
            f"the quotas of {quoted(cluster.name)} need slurmdbd, and yield to what the site's own slurm.conf sets",
            f"include `{files.FRAGMENT}` on its first line; `accounts.sh` says which settings are still lacking",
        )


def _unnamed_controllers(fabric: Fabric) -> Iterator[Diagnostic]:
    unnamed = [
        cluster
        for cluster in _clusters(fabric)
        if "nodes" in cluster.manage and nodes.filled(cluster)
        if not nodes.of_cluster(cluster).controllers and not lookup(nodes.overrides(cluster), "SlurmctldHost")
    ]
    if unnamed:
        hosts = listed((quoted(files.controllers(cluster)[0]) for cluster in unnamed), most=4)
        needs = [path for cluster in unnamed for path in cluster.needs("slurm", "overrides", "scheduler", "name")]
        message = f"slurm.conf expects slurmctld on a host with a made-up name: {hosts}"
        yield ASSUMED.at(unnamed[0].path, message, "name the real hosts in `slurm.controllers`", needs=needs)


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    if cluster.on_kubernetes or not _has_output(cluster):
        return {}
    everyone = accounts.members(fabric, policy, cluster)
    texts = scripts.scripts(fabric, cluster, everyone)
    if _has_files(cluster):
        texts |= files.files(fabric, cluster, everyone)
    if door.wanted(cluster):
        texts[door.SCRIPT] = door.script(fabric, cluster, everyone, slice_of(fabric, policy, cluster))
    return {f"clusters/{cluster.name}/slurm/{name}": text for name, text in texts.items()}


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    for cluster in filter(_has_output, _clusters(fabric)):
        everyone, folder = accounts.members(fabric, policy, cluster), f"clusters/{cluster.name}/slurm"
        if door.wanted(cluster):
            yield door.step(cluster)
        if ordering.signal(fabric, cluster, everyone):
            yield scripts.filter_step(cluster)
        if _has_files(cluster):
            yield _configure(cluster, everyone, folder)
        yield from scripts.cron_step(cluster, everyone)


def _configure(cluster: Cluster, everyone: list[Member], folder: str) -> Step:
    text = "With slurmdbd running, copy the files to the controllers and to every node, and restart their daemons."
    commands = [f"install -m 644 {folder}/*.conf /etc/slurm/", "systemctl restart slurmctld"]
    if "nodes" not in cluster.manage:
        text = f"Put `Include {files.FRAGMENT}` on the first line of your slurm.conf, and copy the file beside it "
        text += "on the controllers and on every node."
    if accounts.wanted(cluster, everyone):
        text += " Then load the accounts, and add each user with `sacctmgr add user NAME account=ACCOUNT`."
        commands.append(f"sh {folder}/accounts.sh")
    return Step(f"Configure Slurm on `{cluster.name}`", text, tuple(commands))


TARGET = Target(_check, steps=_steps, of_cluster=_of_cluster)
