"""Which nodes a cluster has, against which the spec gives it."""

from collections.abc import Collection, Mapping, Sequence

from fabricgen.diagnostics import plural, quoted
from fabricgen.drift import rules
from fabricgen.drift.hardware import short
from fabricgen.drift.outcome import Outcome, hosts_text
from fabricgen.drift.pools import named_hosts
from fabricgen.model.fabric import Cluster, Pool


def compare(cluster: Cluster, members: Mapping[str, Sequence[str]], may_hide: Collection[str], out: Outcome) -> None:
    """`members` are the nodes by pool. The pools in `may_hide` have nodes that the list need not show."""
    for name, pool in cluster.pools.items():
        present, least = members.get(name, ()), 0 if name in may_hide else pool.min_nodes
        if hosts := named_hosts(cluster, pool):
            _by_name(pool, hosts, present, least, out)
        elif len(present) < least:
            key = "min_nodes" if pool.min_nodes < pool.nodes else "nodes"
            message = f"{quoted(pool.id)} has {plural(len(present), 'node')}, where the spec has "
            message += f"{'at least ' * (key == 'min_nodes')}{least:,}"
            out.found.append(rules.MISSING_NODE.at((*pool.path, key), message, rules.HELP[rules.MISSING_NODE]))
        elif len(present) > pool.nodes:
            too_many(pool, present, out)


def too_many(pool: Pool, present: Sequence[str], out: Outcome) -> None:
    message = f"{quoted(pool.id)} has {plural(len(present), 'node')}, where the spec has "
    message += f"{'at most ' * (pool.min_nodes < pool.nodes)}{pool.nodes:,}"
    help = "raise `nodes`, or take some out of the cluster"
    out.about_nodes(rules.EXTRA_NODE.at((*pool.path, "nodes"), message, help, working=[hosts_text(present)]), present)


def _by_name(pool: Pool, hosts: Sequence[str], present: Sequence[str], least: int, out: Outcome) -> None:
    path = (*pool.path, "hosts" if pool.hosts else "nodes")
    here, named = set(map(short, present)), set(map(short, hosts))
    absent = [host for host in hosts if short(host) not in here]
    if len(hosts) - len(absent) < least:
        message = f"{quoted(pool.id)} lacks {hosts_text(absent)}"
        message += f", and needs {least:,} of its {pool.nodes:,} nodes" if least < pool.nodes else ""
        out.about_nodes(rules.MISSING_NODE.at(path, message, rules.HELP[rules.MISSING_NODE]), absent)
    if extra := [name for name in present if short(name) not in named]:
        message = f"{quoted(pool.id)} also has {hosts_text(extra)}"
        help = "add them to `hosts`, or take them out of the pool"
        out.about_nodes(rules.EXTRA_NODE.at(path, message, help), extra)


def strangers(cluster: Cluster, names: Sequence[str], out: Outcome) -> None:
    if names:
        message = f"no pool of {quoted(cluster.name)} has {hosts_text(names)}"
        out.about_nodes(rules.EXTRA_NODE.at((*cluster.path, "pools"), message, rules.HELP[rules.EXTRA_NODE]), names)
