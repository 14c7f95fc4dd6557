"""The names that Slurm cannot carry. It reads those of clusters, accounts and QOS in lower case."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from fabricgen.diagnostics import Diagnostic, Related, SpecPath, listed, quoted
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.spec.hostlist import compress
from fabricgen.targets.base import ILLEGAL_NAME, NAME_CLASH
from fabricgen.targets.slurm import gres, nodes, qos, topology
from fabricgen.targets.slurm.accounts import Member
from fabricgen.targets.slurm.qos import INDEXED
from fabricgen.targets.slurm.syntax import lookup

_CONTROLLER = re.compile(r"([^()]*)(?:\(([A-Za-z0-9.:_-]+)\))?")


@dataclass(frozen=True)
class Kind:
    noun: str
    longest: int
    punctuation: str = "-_."
    reserved: tuple[str, ...] = ()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(f"[A-Za-z0-9_][A-Za-z0-9{re.escape(self.punctuation)}]*")

    def fault(self, name: str) -> tuple[str, str] | None:
        """What is wrong with the name, and the fix."""
        if not self._pattern.fullmatch(name):
            allowed = listed(["letters", "digits", *map(quoted, self.punctuation)], most=12)
            return f"{quoted(name)} cannot be a Slurm {self.noun}", f"use {allowed}, a letter or digit first"
        if name.lower() in self.reserved:
            return f"Slurm reserves {quoted(name)}, so no {self.noun} can have that name", "choose another name"
        if len(name) > self.longest:
            message = f"the Slurm {self.noun} {quoted(name)} is {len(name)} characters long"
            return message, f"shorten it to {self.longest} or fewer"
        return None

    def check(self, name: str, path: SpecPath, instead: str = "", needs: Iterable[SpecPath] = ()) -> list[Diagnostic]:
        if not (fault := self.fault(name)):
            return []
        help = fault[1] + (f", or {instead}" if instead else "")
        return [ILLEGAL_NAME.at(path, fault[0], help, needs=needs, on_key=path[-1] == name)]


CLUSTER = Kind("cluster", 40, "-_")
PARTITION = Kind("partition", 64, "-_.+:@", ("default",))
HOST = Kind("host", 64, reserved=("all", "default"))
SERVER = Kind("server", 253, "-_.:")
SWITCH = Kind("switch", 64)
ACCOUNT = Kind("account", 64, reserved=("root", "all"))
PRIORITY = Kind("QOS", 255)
FEATURE = Kind("feature", 255, "-_.:=+/@")


def cluster_name(cluster: Cluster) -> str:
    return str(lookup(nodes.overrides(cluster), "ClusterName") or cluster.name).lower()


def controller(entry: str) -> tuple[str, str | None]:
    """The name and address in `name(address)`."""
    match = _CONTROLLER.fullmatch(entry)
    return (match[1], match[2]) if match else (entry, None)


def check_cluster(cluster: Cluster) -> Iterator[Diagnostic]:
    if renamed := [key for key, value in nodes.overrides(cluster).items() if key.lower() == "clustername" and value]:
        yield from CLUSTER.check(cluster_name(cluster), (*cluster.path, "overrides", "slurm", renamed[0]))
    else:
        yield from CLUSTER.check(cluster.name, cluster.path, "set `ClusterName` in `overrides.slurm`")
    types = [(name, (*pool.path, "gpu")) for pool in nodes.filled(cluster) for name in gres.tres(cluster, pool)]
    yield from _clashes("GPU type", {name.removeprefix("gres/"): path for name, path in types}.items())


def check_nodes(cluster: Cluster) -> Iterator[Diagnostic]:
    own, home = nodes.of_cluster(cluster), (*cluster.path, "slurm")
    for entry in own.controllers:
        yield from SERVER.check(controller(entry)[0], (*home, "controllers", entry))
    if own.accounting_host:
        yield from SERVER.check(own.accounting_host, (*home, "accounting_host"))
    for name in topology.switches(cluster):
        yield from SWITCH.check(name, (*cluster.path, "fabric", "switches", name))
    owners = {host: pool for pool in cluster.pools.values() for host in pool.hosts}
    for pool in cluster.pools.values():
        named = [(*pool.path, "name"), (*cluster.path, "name")]
        for name in pool.partitions:
            if "partitions" in pool.model_fields_set:
                yield from PARTITION.check(name, (*pool.path, "partitions", name))
            else:
                yield from PARTITION.check(name, pool.path, "name its `partitions`", pool.needs("partitions"))
        for name in nodes.of_pool(pool).features:
            yield from FEATURE.check(name, (*pool.path, "slurm", "features", name))
        hosts = nodes.hosts(pool)
        bad = next(filter(HOST.fault, hosts), None)
        if bad and pool.hosts:
            yield from HOST.check(bad, (*pool.path, "hosts"))
        elif bad:
            yield from HOST.check(bad, (*pool.path, "nodes"), "name the `hosts`", [*named, *pool.needs("hosts")])
        elif not pool.hosts and (taken := [host for host in hosts if host in owners]):
            yield NAME_CLASH.at(
                (*pool.path, "nodes"),
                f"the made-up host names {quoted(compress(taken))} are taken",
                "name the pool's `hosts`",
                related=[Related((*owners[taken[0]].path, "hosts"), "by this pool")],
                needs=pool.needs("hosts"),
            )


def check_exempt(cluster: Cluster) -> Iterator[Diagnostic]:
    for name in cluster.exempt:
        if name.lower() != "root":
            yield from ACCOUNT.check(name, (*cluster.path, "exempt", name))


def check_tenants(fabric: Fabric, everyone: Iterable[tuple[Member, bool]]) -> Iterator[Diagnostic]:
    """All clusters together, since they may share a database. The flag says whether fabricgen makes the accounts."""
    accounts: dict[SpecPath, str] = {}
    services: dict[str, dict[SpecPath, str]] = {}
    for member, made in everyone:
        tenant, home = member.tenant, ("tenants", member.tenant.name)
        listed_own = "accounts" in tenant.model_fields_set
        accounts |= {(*home, "accounts", name) if listed_own else home: name for name in tenant.accounts}
        if made and member.account not in map(str.lower, tenant.accounts):
            accounts[home] = tenant.name
        if made and not ACCOUNT.fault(member.account):
            accounts |= {one.path: one.account for one in member.projects}
            promised = {one.path[:-1]: one.qos for one in qos.guarantees(member)}
            services.setdefault(member.pools[0].cluster, {}).update(promised)
    for name in fabric.priorities if services else ():
        yield from PRIORITY.check(name, ("priorities", name))
        for cluster, named in services.items():
            named["priorities", name] = qos.name_of(cluster, name)
    sound: dict[tuple[SpecPath, str], SpecPath] = {}
    for path, name in accounts.items():
        instead = "give the tenant one account in `accounts`" if len(path) == 2 else ""
        faults = ACCOUNT.check(name, path, instead, [(*path[:2], "accounts")] if instead else [])
        yield from faults
        if not faults:
            sound.setdefault((path if path[2:3] == ("projects",) else path[:2], name.lower()), path)
    yield from _clashes("account", ((name, path) for (_, name), path in sound.items()))
    yield from _clashes("QOS", ((name, path) for named in services.values() for path, name in named.items()))


def _clashes(noun: str, names: Iterable[tuple[str, SpecPath]]) -> Iterator[Diagnostic]:
    seen: dict[str, tuple[str, SpecPath]] = {}
    for name, path in names:
        other, first = seen.setdefault(name[:INDEXED], (name, path))
        if (other, first) != (name, path):
            message = f"Slurm would have the {noun} {quoted(name)} twice"
            if other != name:
                message = f"slurmdbd takes the {noun} {quoted(name)} for {quoted(other)}: it compares {INDEXED} letters"
            related = [Related(first, "the other one")]
            needs = [(*one, "accounts") for one in (path, first) if len(one) == 2]
            yield NAME_CLASH.at(path, message, "rename one", related=related, needs=needs, on_key=len(path) == 2)
