"""Slurm's list of its nodes, against a cluster's pools."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from fabricgen.diagnostics import listed, plural, quoted
from fabricgen.drift import hardware, roster, rules
from fabricgen.drift.hardware import Verdicts
from fabricgen.drift.mismatch import Mismatch, Unknown
from fabricgen.drift.outcome import Outcome, Remark
from fabricgen.drift.pools import Pools, distance, named_hosts
from fabricgen.importers import cards
from fabricgen.importers.slurm.live import Node
from fabricgen.model.fabric import Cluster, GpuClass, Pool
from fabricgen.targets.slurm import gres, nodes
from fabricgen.targets.slurm.gres import Gres
from fabricgen.targets.slurm.syntax import lookup

_BROKEN = {"DOWN", "FAIL", "FAILING", "ERROR", "INVAL", "INVALID_REG"}
_SET_ASIDE = {"DRAIN", "DRAINED", "DRAINING", "MAINT", "MAINTENANCE"}
_OFF = {"POWERED_DOWN", "POWERING_DOWN", "POWERING_UP", "FUTURE"}


def compare(cluster: Cluster, shown: Sequence[Node], pools: Pools, out: Outcome) -> dict[str, Pool]:
    """Gives the pool of each node that has one."""
    members: dict[str, list[str]] = {}
    homes, strangers = {}, []
    unnamed = [pool for pool in cluster.pools.values() if not named_hosts(cluster, pool)]
    partitioned = any(node.partitions for node in shown)
    for node in shown:
        named = pools.naming(node.name, cluster.name)
        if pool := named[0] if named else _nearest(cluster, unnamed, node, partitioned):
            members.setdefault(pool.name, []).append(node.name)
            homes[node.name] = pool
            out.add(pool, node.name, [*_resources(cluster, pool, node), *_state(pool, node)])
            out.add(pool, node.name, _partitions(cluster, pool, node) if partitioned else [Unknown("the partitions")])
        elif (gres.total(node.gres, "gpu") or "nodes" in cluster.manage) and "FUTURE" not in node.state:
            strangers.append(node.name)
    hidden = [name for name, pool in cluster.pools.items() if _may_be_hidden(pool)]
    roster.compare(cluster, members, hidden, out)
    roster.strangers(cluster, strangers, out)
    source = "slurm.conf" if shown and not any(node.state for node in shown) else "Slurm"
    out.compared.append(Remark(cluster.name, cluster.path, f"{plural(len(shown), 'node')} as {source} has them"))
    return homes


def _may_be_hidden(pool: Pool) -> bool:
    return str(lookup(nodes.overrides(pool), "State")).upper() in ("FUTURE", "CLOUD")


def _nearest(cluster: Cluster, unnamed: list[Pool], node: Node, partitioned: bool) -> Pool | None:
    """Of the pools in its partitions. A node without GPUs may share those with GPU pools, and be in none."""
    near = [pool for pool in unnamed if not partitioned or {*pool.partitions} & {*node.partitions}]
    near = [pool for pool in near if bool(pool.gpu) == bool(gres.total(node.gres, "gpu"))]

    def rank(pool: Pool) -> tuple[object, ...]:
        differs = distance(one for one in _resources(cluster, pool, node) if isinstance(one, Mismatch))
        return differs, {*pool.partitions} != {*node.partitions}, pool.cpus != node.cpus

    return min(near, key=rank, default=None)


def _by_type(entries: Iterable[Gres]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for one in entries:
        counts.update({one.type.lower(): one.number} if one.name == "gpu" else {})
    return +counts


def _profiles(entries: Iterable[Gres]) -> Counter[str]:
    return sum((Counter({one.profile: one.number}) for one in entries if one.profile), Counter[str]())


def _resources(cluster: Cluster, pool: Pool, node: Node) -> Verdicts:
    wanted, gpu = gres.resources(cluster, pool), pool.gpu_class
    have, want = gres.total(node.gres, "gpu"), gres.total(wanted, "gpu")
    slices = _profiles(node.gres)
    planned = Counter({name: each * pool.gpus_per_node for name, each in pool.sharing.mig.items()}) or _profiles(wanted)
    if not gpu or not have:
        yield from hardware.count(pool, have)
        return
    if _by_type(node.gres) == _by_type(wanted) and "" not in _by_type(wanted):
        pass
    elif planned and not slices and have == want != pool.gpus_per_node:
        yield Unknown("the MIG profiles (the GPU types do not name them)")
    elif slices != planned:
        yield hardware.sharing(pool, f"Slurm offers {hardware.layout_text(slices) if slices else 'whole GPUs'} a node")
    elif have != want and want != pool.gpus_per_node:
        yield hardware.sharing(pool, f"Slurm offers {plural(have, 'GPU device')} a node")
    else:
        yield from hardware.count(pool, have) if have != want else ()
        yield from _types(pool, gpu, node, wanted)
    for name in ("shard", "mps") if have == want else ():
        if (number := gres.total(node.gres, name)) != gres.total(wanted, name):
            yield hardware.sharing(pool, f"Slurm offers {f'`{name}:{number}`' if number else f'no `{name}`'} a node")


def _types(pool: Pool, gpu: GpuClass, node: Node, wanted: list[Gres]) -> Verdicts:
    """A type that the spec gives must be there as it is, since jobs and limits name it. Another is a hint."""
    path = (*pool.path, "gpu")
    found, given = (_by_type(one for one in some if not one.profile) for some in (node.gres, wanted))
    if given and "" not in given:
        if found.keys() != given.keys() or found.total() == given.total() != (found & given).total():
            shown = [listed(quoted(one) for one in some if one.name == "gpu") for some in (node.gres, wanted)]
            text = f"Slurm offers {shown[0]}, where the spec has {shown[1]}"
            if found.keys() != given.keys():
                names = [listed(quoted(kind) if kind else "none" for kind in sorted(some)) for some in (found, given)]
                text = f"the GPU type is {names[0]}, where the spec has {names[1]}"
            yield Mismatch(rules.MODEL, path, text)
        return
    for kind in found.keys() - {gpu.name.lower()} if gpu.model else ():
        card, doubt = cards.identify(kind, (), pool.gpus_per_node, set(), gpu.vendor == "amd")
        if not card.model:
            yield Unknown("the model (Slurm's GPU type does not name it)")
        elif gpu.model not in (cards.family_of(kind) if doubt else [card.model]):
            yield Mismatch(rules.MODEL, path, f"the GPU type is {quoted(kind)}, where the spec has {gpu.model}")


def _partitions(cluster: Cluster, pool: Pool, node: Node) -> Iterator[Mismatch]:
    """An import gives nodes that are in no partition one that takes no job."""
    settings = nodes.of_cluster(cluster).partitions
    inactive = all(str(lookup(settings.get(name, {}), "State")).upper() == "INACTIVE" for name in pool.partitions)
    unassigned = inactive or all(name.startswith("unassigned") for name in pool.partitions)
    if {*node.partitions} != {*pool.partitions} and (node.partitions or not unassigned):
        found, wanted = (listed(map(quoted, names)) or "none" for names in (node.partitions, pool.partitions))
        yield Mismatch(rules.MEMBERSHIP, (*pool.path, "partitions"), f"the partitions are {found}, not {wanted}")


def _state(pool: Pool, node: Node) -> Iterator[Mismatch]:
    """slurmctld itself drains a node whose slurmd finds too few GPUs."""
    state, said = set(node.state), ": ".join(filter(None, ["+".join(node.state), node.reason]))
    by_itself = node.reason.startswith("gres/") or not state.isdisjoint({"INVAL", "INVALID_REG"})
    if by_itself or (state & _BROKEN and not state & _SET_ASIDE):
        yield Mismatch(rules.UNHEALTHY, pool.path, "Slurm has the node out of service", detail=said)
    elif not node.usable and not state & _OFF:
        text = "drained" if state & _SET_ASIDE else "not responding"
        yield Mismatch(rules.RESTING, pool.path, text, detail=said)
