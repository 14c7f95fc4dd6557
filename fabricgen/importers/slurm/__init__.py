"""A running site's slurm.conf as a spec, with a list of what was assumed or left behind."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fabricgen import compiler
from fabricgen.diagnostics import Diagnostic, Span, has_errors, plural, quoted
from fabricgen.importers.rules import ASSUMED, BAD_CLUSTER, BAD_FLAG
from fabricgen.importers.slurm import gpus, pools, settings, wiring
from fabricgen.importers.slurm.reader import Findings, Line, Reader
from fabricgen.importers.slurm.site import Site, interpret
from fabricgen.importers.writer import Block, Remark, dump
from fabricgen.spec.hostlist import compress
from fabricgen.spec.source import Source
from fabricgen.targets.slurm import names

_NO_PARTITION = "unassigned"


@dataclass(frozen=True)
class Imported:
    spec: str | None
    """YAML that validates; None if there is an error."""
    diagnostics: list[Diagnostic]
    summary: str = ""


def import_slurm(path: Path, site_name: str, country: str) -> Imported:
    header = {"fabricgen": 1, "name": site_name, "sites": Block({site_name: {"country": country.strip().upper()}})}
    if faults := _flag_faults(site_name, country):
        return Imported(None, faults)
    path, found = path / "slurm.conf" if path.is_dir() else path, Findings()
    reader = Reader(path.parent, found)
    site = interpret(reader.lines(path), found)
    start = Span(str(path), 1, 1)
    if not site.nodes and not has_errors(found):
        help = "give the slurm.conf that defines the nodes, with the files that it includes"
        found.append(BAD_CLUSTER.at((), "no `NodeName` line defines a node", help, span=start))
    if has_errors(found):
        return _stopped(found)
    conf = reader.beside("gres.conf")
    grouped = pools.group(site, gpus.read(site, conf, found), found)
    cluster = _cluster(site, site_name, grouped, conf, wiring.switches(site, reader, found), found)
    classes = _classes(site, grouped, found)
    spec = header | {"gpu_classes": classes, "clusters": Block({_name(site, site_name, found): cluster})}
    text = "# Imported from Slurm. Check what the comments say was assumed, then add zones, datasets and tenants.\n"
    text += dump(Block(spec))
    if has_errors(found) or has_errors(found := Findings([*found, *_refusals(text, site, grouped, start)])):
        return _stopped(found)
    total = sum(len(pool.hosts) * pool.shape.gpus.physical for pool in grouped)
    summary = f"{plural(len(site.nodes), 'node')} and {plural(total, 'GPU')} in {plural(len(grouped), 'pool')}"
    return Imported(text, _distinct(found), summary)


def _errors(text: str) -> list[Diagnostic]:
    report = compiler.check(Source.of_text(text, "imported"), datetime.now(UTC))
    return [found for found in report.diagnostics if found.severity == "error"]


def _flag_faults(site: str, country: str) -> list[Diagnostic]:
    """The spec's own rules judge the two values."""
    if not site.strip() or site.startswith("x-") or not site.isprintable():
        return [BAD_FLAG.at((), f"--site: {quoted(site)} cannot be used as a name", "use letters, digits and `-`")]
    found = _errors(dump(Block({"fabricgen": 1, "name": site, "sites": {"one": {"country": country or " "}}})))
    return [
        BAD_FLAG.at((), f"{'--site' if one.path == ('name',) else '--country'}: {one.message}", one.help)
        for one in found
    ]


def _stopped(found: Findings) -> Imported:
    return Imported(None, [one for one in _distinct(found) if one.severity == "error"][:20])


def _distinct(found: Findings) -> list[Diagnostic]:
    """An error once at each place, and anything else once in all."""
    distinct: dict[tuple[str, Span | None], Diagnostic] = {}
    for one in sorted(found, key=lambda one: (one.span.file, one.span.line) if one.span else ("", 0)):
        distinct.setdefault((one.message, one.span if one.severity == "error" else None), one)
    return list(distinct.values())


def _refusals(text: str, site: Site, grouped: list[pools.Pool], start: Span) -> list[Diagnostic]:
    """What `validate` would refuse, at the line of slurm.conf that it comes from."""
    lines = {("pools", pool.name): site.nodes[pool.hosts[0]]["nodename"].span for pool in grouped}
    lines |= {("partitions", name): line["partitionname"].span for name, line in site.partitions.items()}
    found = []
    for one in _errors(text):
        steps = zip(one.path, one.path[1:], strict=False)
        span = next((lines[str(kind), str(name)] for kind, name in steps if (kind, name) in lines), start)
        found.append(BAD_CLUSTER.at((), one.message, one.help, span=span))
    return found


def _name(site: Site, site_name: str, found: Findings) -> str:
    """`ClusterName`, as far as a spec can have it."""
    given = site.value("clustername").lower() or site_name.lower()
    name = re.sub("^(x-)+", "", re.sub("[^a-z0-9_]+", "-", given)[: names.CLUSTER.longest].strip("-_")) or "slurm"
    if name != given and "clustername" in site.settings:
        message = f"the cluster is named {quoted(name)}, since a spec cannot have {quoted(given)}"
        help = "slurmdbd knows it by its old name; set `ClusterName` in `overrides.slurm` to keep that"
        found.append(site.settings["clustername"].says(ASSUMED, message, help))
    return name


def _classes(site: Site, grouped: list[pools.Pool], found: Findings) -> Block:
    classes, doubts = {}, dict[str, dict[str, None]]()
    for pool in grouped:
        if card := pool.shape.gpus.card:
            memory = card.gigabytes and f"{card.gigabytes} GB"
            classes[card.name] = {"model": card.model, "vendor": card.vendor, "memory": memory}
            if doubt := pool.shape.gpus.doubt:
                doubts.setdefault(card.name, {})[doubt] = None
                line = site.nodes[pool.hosts[0]]
                help = f"`nvidia-smi -L` names the card; set `gpu_classes.{card.name}.model` from `fabricgen catalog`"
                found.append(line.get("gres", line["nodename"]).says(ASSUMED, doubt, help))
    return Block({name: Remark(one, "; ".join(doubts.get(name, ()))) for name, one in sorted(classes.items())})


def _cluster(
    site: Site, site_name: str, grouped: list[pools.Pool], conf: list[Line], switches: wiring.Switches, found: Findings
) -> Block:
    settings.report_cluster(site, found)
    default, carried, remarks = settings.partitions(site, found)
    spare = _NO_PARTITION
    while spare in site.partitions:
        spare += "_"
    if idle := [host for pool in grouped if not pool.shape.partitions for host in pool.hosts]:
        carried[spare], remarks[spare] = {"State": "INACTIVE"}, "for the nodes that were in no partition"
        message = f"{quoted(compress(idle))} are in no partition, so they go in `{spare}`, which takes no job"
        found.append(site.nodes[idle[0]]["nodename"].says(ASSUMED, message, "give their pools real `partitions`"))
    detectors = {line["autodetect"].value.lower() for line in conf if "autodetect" in line} - {"off"}
    own = {
        **settings.servers(site, found),
        "memory_reserve": Remark("0%", "each pool's memory is the site's RealMemory")
        if any(pool.shape.memory for pool in grouped)
        else None,
        "autodetect": bool(detectors) or None,
        "default_partition": default,
        "partitions": Block({name: Remark(one, remarks.get(name, "")) for name, one in carried.items()}),
    }
    return Block(
        site=site_name,
        scheduler="slurm",
        enforcement="audit",
        slurm=Block(own),
        pools=Block({pool.name: _pool(pool, spare) for pool in grouped}),
        fabric=Block(switches=Block(switches)) if switches else None,
    )


def _pool(pool: pools.Pool, spare: str) -> Block:
    offered, (cpus, sockets, cores, threads) = pool.shape.gpus, pool.shape.layout
    partitions = list(pool.shape.partitions) or [spare]
    usual = [("gpu", offered.card.name, offered.physical, False)] if offered.card else []
    own: dict[str, Any] = {
        "sockets": sockets,
        "cores_per_socket": cores if sockets and cores and sockets * cores * threads != cpus else None,
        "threads_per_core": threads if threads > 1 else None,
        "gres": ",".join(map(str, offered.gres)) if list(offered.gres) != usual else None,
        "devices": dict(offered.devices),
        "features": pool.features,
    }
    return Block(
        hosts=compress(pool.hosts),
        partitions=partitions if partitions != [pool.name] else None,
        gpu=offered.card and offered.card.name,
        gpus_per_node=offered.physical or None,
        sharing={"mig": dict(offered.mig), "time_slice": offered.time_slice},
        cpus=cpus,
        memory=pool.shape.memory and f"{pool.shape.memory} MiB",
        slurm=own,
        overrides={"slurm": pool.overrides},
    )
