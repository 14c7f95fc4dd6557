"""A Slurm site's cluster and pools as entries of a spec."""

from typing import Any

from fabricgen.diagnostics import quoted
from fabricgen.importers.adoption import Adoption
from fabricgen.importers.merging.patches import GONE, Patch, exactly
from fabricgen.importers.rules import ASSUMED
from fabricgen.importers.slurm import pools, settings, wiring
from fabricgen.importers.slurm.reader import Findings, Line
from fabricgen.importers.slurm.site import Site
from fabricgen.importers.slurm.sources import Sources
from fabricgen.importers.writer import Block, Remark
from fabricgen.model.fabric import Pool
from fabricgen.spec.hostlist import compress
from fabricgen.targets.slurm import gres, nodes
from fabricgen.targets.slurm.overrides import PER_HOST

_NO_PARTITION = "unassigned"


def cluster(
    adoption: Adoption, sources: Sources, grouped: list[pools.Pool], conf: list[Line], found: Findings
) -> Block:
    site, old = sources.site, adoption.old
    # Settings are copied at the takeover. After it they are the spec's own doing.
    whole = adoption.request.manage_all
    settings.report_cluster(site, found if whole else Findings())
    default, carried, remarks = settings.partitions(site, found if whole else Findings())
    if not adoption.manages("nodes"):
        settings.report_standing(site, sources.start, found)
    spare = _NO_PARTITION
    while spare in site.partitions:
        spare += "_"
    if idle := [host for pool in grouped if not pool.shape.partitions for host in pool.hosts]:
        carried[spare], remarks[spare] = {"State": "INACTIVE"}, "for the nodes that were in no partition"
        message = f"{quoted(compress(idle))} are in no partition, so they go in `{spare}`, which takes no job"
        found.append(site.nodes[idle[0]]["nodename"].says(ASSUMED, message, "give their pools real `partitions`"))
    detectors = {line["autodetect"].value.lower() for line in conf if "autodetect" in line} - {"off"}
    exact = not old and any(pool.shape.memory for pool in grouped)
    own = {
        **settings.servers(site, found),
        "memory_reserve": Remark("0%", "each pool's memory is the site's RealMemory") if exact else None,
        "autodetect": bool(detectors) or None,
    }
    if idle and adoption.manages("nodes"):
        own["partitions"] = {spare: carried[spare]}
    if whole:
        own["default_partition"] = default
        own["partitions"] = Block({name: Remark(one, remarks.get(name, "")) for name, one in carried.items()})
    entries = Block({pool.name: _pool(adoption, site, pool, spare, found) for pool in grouped})
    switches = wiring.switches(site, sources.reader, found)
    renamed = sources.cluster not in ("", adoption.name.lower())
    return Block(
        version=sources.version,
        slurm=Block(own),
        overrides={"slurm": {"ClusterName": sources.cluster}} if renamed else None,
        pools=Block(entries | adoption.unmatched(grouped)),
        fabric=Block(switches=Block(exactly(switches, adoption.written("fabric", "switches")))) if switches else None,
    )


def _pool(adoption: Adoption, site: Site, pool: pools.Pool, spare: str, found: Findings) -> Block:
    old, (cpus, sockets, cores, threads) = adoption.old_pools.get(pool.name), pool.shape.layout
    partitions = list(pool.shape.partitions) or [spare]
    hardware, offered = _gpus(adoption, site, pool, old, found)
    memory, real_memory = _memory(adoption, pool.shape.memory, old)
    layout: dict[str, Any] = {
        "sockets": sockets or GONE,
        "cores_per_socket": cores if sockets and cores and sockets * cores * threads != cpus else GONE,
        "threads_per_core": threads if threads > 1 else GONE,
    }
    if old and _has_layout(old, pool.shape.layout):
        layout, cpus = {}, 0
    own = layout | {
        "real_memory": real_memory,
        "gres": offered,
        "devices": dict(pool.shape.gpus.devices),
        "features": pool.features,
    }
    same_hosts = old and list(nodes.hosts(old)) == pool.hosts
    return Block(
        hosts=None if same_hosts else compress(pool.hosts),
        nodes=None if same_hosts else GONE,
        partitions=partitions if set(partitions) != set(old.partitions if old else [pool.name]) else None,
        **hardware,
        cpus=cpus or None,
        memory=memory,
        slurm=own,
        overrides={"slurm": _overrides(adoption, pool, old)},
    )


def _overrides(adoption: Adoption, pool: pools.Pool, old: Pool | None) -> Patch:
    """After the takeover, a pool of the spec only has those kept current that go host by host."""
    if adoption.request.manage_all or not old:
        return pool.overrides if adoption.manages("nodes") else {}
    return {
        key: value for key, value in pool.overrides.items() if key.lower() in PER_HOST and key in nodes.overrides(old)
    }


def _has_layout(old: Pool, seen: pools.Layout) -> bool:
    given = nodes.layout(old)
    if not seen.sockets:
        return bool((given["CPUs"] or 1) == seen.cpus)
    return tuple(given.values()) == seen


def _memory(adoption: Adoption, mebibytes: int | None, old: Pool | None) -> tuple[str | None, str | None]:
    """`memory` and `slurm.real_memory`. A nominal size that someone wrote stays, if it can be true."""
    size, cluster = f"{mebibytes} MiB", adoption.old
    if not mebibytes or (cluster and old and nodes.in_effect(cluster, old)[1] == mebibytes):
        return None, None
    if not cluster or (nodes.of_cluster(cluster).memory_reserve == 0 and not (old and nodes.of_pool(old).real_memory)):
        return size, None
    return None if old and old.memory and 0.85 < mebibytes * nodes.MIB / old.memory <= 1 else size, size


def _gpus(adoption: Adoption, site: Site, pool: pools.Pool, old: Pool | None, found: Findings) -> tuple[Patch, Any]:
    """The pool's keys for its GPUs, and its `slurm.gres`."""
    offered, name = pool.shape.gpus, None
    if offered.card:
        name = adoption.gpu_class(offered.card, offered.doubt, old)
        if offered.doubt and name in adoption.classes:
            line = site.nodes[pool.hosts[0]]
            help = f"`nvidia-smi -L` names the card; set `gpu_classes.{name}.model` from `fabricgen catalog`"
            found.append(line.get("gres", line["nodename"]).says(ASSUMED, offered.doubt, help))
    sharing = {"mig": dict(offered.mig), "time_slice": offered.time_slice, "mps": offered.mps}
    sharing = {key: value for key, value in sharing.items() if value}
    keys = {"gpu": name or GONE, "gpus_per_node": offered.physical or GONE}
    keys["sharing"] = adoption.sharing(pool.name, sharing)
    text = ",".join(map(str, offered.gres))
    if old and adoption.old:
        said = gres.resources(adoption.old, old)
        replicas = [("shard", offered.time_slice), ("mps", offered.mps)]
        seen = [*offered.gres, *(gres.Gres(kind, "", each * offered.physical) for kind, each in replicas if each)]
        # Slurm cannot tell how many cards hold its MIG instances or AMD's partitions, and whoever wrote the spec can.
        if old.gpu == name and sorted(map(_counted, said)) == sorted(map(_counted, seen)) and old.mode != "dedicated":
            keys = {}
        if old.gpu == name and sorted(said) == sorted(seen):
            return {}, None
    # Where the site keeps its own node lines, only `slurm.gres` tells their types.
    implied = adoption.manages("nodes") and offered.gres == (("gpu", name, offered.physical, False),)
    return keys, GONE if implied or not text else text


def _counted(one: gres.Gres) -> tuple[str, int]:
    return one.name, one.number
