"""Nodes that are alike in hardware and partitions, as pools with telling names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fabricgen.diagnostics import listed, quoted
from fabricgen.importers import grouping
from fabricgen.importers.cards import Card
from fabricgen.importers.rules import ACCESS, ASSUMED, LEFT_BEHIND
from fabricgen.importers.slurm.gpus import Gpus
from fabricgen.importers.slurm.reader import Findings, Line, Setting
from fabricgen.importers.slurm.site import Site, features
from fabricgen.model import fabric
from fabricgen.spec import hostlist
from fabricgen.targets.slurm import nodes, vocabulary
from fabricgen.targets.slurm.names import FEATURE
from fabricgen.targets.slurm.overrides import PER_HOST

_READ = {"nodename", "cpus", "boards", "sockets", "corespersocket", "threadspercore", "realmemory", "gres", "features"}
_IF_ALIKE = ("corespeccount", "cpuspeclist", "memspeclimit", "cpubind", "tmpdisk", "weight")
"""Carried over where a whole pool has one value. They do not split a pool."""


class Layout(NamedTuple):
    cpus: int
    sockets: int | None = None
    cores: int | None = None
    threads: int = 1


class Shape(NamedTuple):
    gpus: Gpus
    layout: Layout
    memory: int | None
    future: bool
    partitions: tuple[str, ...]


@dataclass
class Pool:
    shape: Shape
    hosts: list[str]
    name: str = ""
    features: list[str] = field(default_factory=list)
    overrides: dict[str, Any] = field(default_factory=dict)

    @property
    def card(self) -> Card | None:
        return self.shape.gpus.card

    @property
    def physical(self) -> int:
        return self.shape.gpus.physical


def _layout(line: Line, found: Findings) -> Layout:
    """By Slurm's own rules for what is left out."""
    keys = ("cpus", "boards", "sockets", "corespersocket", "threadspercore")
    cpus, boards, sockets, cores, threads = (found.number(line.get(key)) for key in keys)
    if not (sockets or cores or threads):
        return Layout(cpus or boards or 1)
    boards, cores, threads = boards or 1, cores or 1, threads or 1
    # With `Boards`, sites give `Sockets` both for one board and for all.
    in_all = sockets and cpus in (sockets * cores, sockets * cores * threads)
    if sockets and (line["sockets"].key.lower() == "socketsperboard" or not in_all):
        sockets *= boards
    sockets = sockets or (cpus // (cores * threads) if cpus and cpus % (cores * threads) == 0 else boards)
    product = sockets * cores * threads
    if cpus not in (None, product, sockets * cores):
        message = (
            f"{cpus} CPUs are not {sockets} sockets x {cores} cores x {threads} threads, so the layout is left out"
        )
        found.append(line["cpus"].says(ASSUMED, message, "give the pool the figures that `slurmd -C` prints"))
        return Layout(cpus or product)
    return Layout(cpus or product, sockets, cores, threads)


def _state(line: Line) -> str:
    return line["state"].value.upper() if "state" in line else "UNKNOWN"


def group(site: Site, gpus: Mapping[str, Gpus], old: Mapping[str, fabric.Pool], found: Findings) -> list[Pool]:
    """`old` are the pools that the spec already has."""
    partitions: dict[str, list[str]] = defaultdict(list)
    for name in sorted(site.members):
        for host in site.members[name]:
            partitions[host].append(name)
    lines = {id(line): line for line in site.nodes.values()}
    sizes = {key: (_layout(line, found), found.number(line.get("realmemory"))) for key, line in lines.items()}
    shapes = {
        host: Shape(gpus[host], *sizes[id(line)], _state(line) == "FUTURE", tuple(partitions[host]))
        for host, line in site.nodes.items()
    }
    homes = {host: name for name, pool in old.items() for host in nodes.hosts(pool)}
    pools = [Pool(*one) for one in grouping.alike(shapes, homes)]
    grouping.adopt(pools, old.values())
    _name(pools, old)
    _carry(site, pools, found)
    _report_states(site, found)
    return sorted(pools, key=lambda pool: (pool.shape.gpus.card is None, hostlist.natural(pool.name)))


def _name(pools: list[Pool], taken: Collection[str]) -> None:
    """Where pools and partitions are one to one, after the partition."""

    def rarest(pool: Pool, peers: list[Pool]) -> str:
        counts = Counter(name for peer in peers for name in peer.shape.partitions)
        own = [name for name in pool.shape.partitions if counts[name] == 1]
        return grouping.slug(min(own, key=len, default="" if pool.shape.partitions else "idle"))

    def memory(pool: Pool, _: list[Pool]) -> str:
        return f"{round(pool.shape.memory / 1024)}g" if pool.shape.memory else ""

    marks: list[Callable[[Pool, list[Pool]], str]] = [
        lambda pool, _: "mig" if pool.shape.gpus.mig else "shared" if pool.shape.gpus.time_slice else "",
        lambda pool, _: f"x{pool.shape.gpus.physical}",
        lambda pool, _: f"{pool.shape.layout.cpus}c",
        memory,
        lambda pool, _: "future" if pool.shape.future else "",
        rarest,
    ]
    own = Counter(name for pool in pools for name in pool.shape.partitions)
    if len(pools) > 1 and len(own) == own.total() and all(len(pool.shape.partitions) == 1 for pool in pools):
        for pool in pools:
            (name,) = pool.shape.partitions
            free = name not in {*map(str.lower, taken)} and grouping.slug(name, 56) == name
            pool.name = pool.name or (name if free else "")
    grouping.name(pools, marks, taken)


def _carry(site: Site, pools: list[Pool], found: Findings) -> None:
    """Gives each pool the features and settings that all its nodes have, and reports the rest."""
    lost_features: dict[str, Setting] = {}
    lost: dict[str, Setting] = {}
    for pool in pools:
        lines = list({id(site.nodes[host]): site.nodes[host] for host in pool.hosts}.values())
        common = set.intersection(*(set(features(line)) for line in lines))
        pool.features = [
            name for name in dict.fromkeys(features(lines[0])) if name in common and not FEATURE.fault(name)
        ]
        for line in lines:
            for name in features(line):
                if name not in pool.features:
                    lost_features.setdefault(name, line["features"])
        for key in _IF_ALIKE:
            if len(values := {line[key].value if key in line else None for line in lines}) == 1 and key in lines[0]:
                pool.overrides[vocabulary.NODE[key][0]] = values.pop()
        for key in PER_HOST:
            if (own := site.addresses.get(key, {})).keys() & pool.hosts:
                usual = site.addresses.get("nodehostname", {}) if key != "nodehostname" else {}
                names = [own.get(host, usual.get(host, host)) for host in pool.hosts]
                plain = any(":" in name for name in names)
                pool.overrides[vocabulary.NODE[key][0]] = ",".join(names) if plain else hostlist.in_order(names)
        if pool.shape.future:
            pool.overrides["State"] = "FUTURE"
        known = {*_READ, *PER_HOST, "state", *map(str.lower, pool.overrides)}
        lost = {key: one for line in reversed(lines) for key, one in line.items() if key not in known} | lost
    if lost_features:
        dropped = listed(sorted(lost_features), most=12)
        message = f"features that only some nodes of a pool have are left off it: {dropped}"
        help = "if jobs ask for one with `--constraint`, split the pool and list it in `slurm.features`"
        found.append(next(iter(lost_features.values())).says(LEFT_BEHIND, message, help))
    if lost:
        message = f"node settings not carried over for every pool: {listed(sorted(one.key for one in lost.values()))}"
        found.append(next(iter(lost.values())).says(LEFT_BEHIND, message, "a pool's `overrides.slurm` takes them"))


def _report_states(site: Site, found: Findings) -> None:
    states: dict[str, list[str]] = defaultdict(list)
    for host, line in site.nodes.items():
        states[_state(line)].append(host)
    for state, hosts in states.items():
        if state in ("UNKNOWN", "IDLE"):
            continue
        setting, names = site.nodes[hosts[0]]["state"], quoted(hostlist.compress(hosts))
        if state == "FUTURE":
            message = f"{names} are yet to come (`State=FUTURE`): they are counted, and `sinfo` does not show them"
            found.append(setting.says(ASSUMED, message, "remove their pool if they should not count"))
        elif state == "CLOUD":
            message = f"{names} start on demand (`State=CLOUD`), and are imported as nodes that are always there"
            found.append(setting.says(ASSUMED, message, "put `State` and the power saving back in `overrides.slurm`"))
        else:
            message = f"{names} would take jobs: {quoted(f'State={state}')} is not carried over"
            found.append(setting.says(ACCESS, message, "drain them with `scontrol update`"))
    if site.down:
        names = quoted(",".join(setting.value for setting in site.down))
        message = f"{names} would take jobs: `DownNodes` is not carried over"
        found.append(site.down[0].says(ACCESS, message, "drain them with `scontrol update`"))
