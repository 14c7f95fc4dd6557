"""Tells Slurm's formats apart by their content, and combines what they say into one site."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fabricgen.diagnostics import Span, quoted
from fabricgen.importers.documents import STDIN, Saved, documents, refusal, text_at
from fabricgen.importers.rules import ACCESS, ASSUMED
from fabricgen.importers.slurm import accounts, live
from fabricgen.importers.slurm.reader import OTHER_FORMATS, Findings, Line, Reader, Setting, text_of
from fabricgen.importers.slurm.site import Site, interpret
from fabricgen.spec.hostlist import compress
from fabricgen.spec.tree import Unreadable
from fabricgen.spec.units import Invalid
from fabricgen.targets.slurm import gres, syntax, vocabulary

_SHOWN_BY_DEFAULT = {"gracetime=0", "minnodes=0", "priorityjobfactor=1", "prioritytier=1", "overtimelimit=none"}
_SHOWN_BY_DEFAULT |= {"defaulttime=none", "disablerootjobs=no", "preemptmode=off", "selecttypeparameters=none"}


@dataclass
class Sources:
    site: Site
    reader: Reader
    start: Span
    cluster: str = ""
    version: str = ""
    dump: accounts.Dump | None = None
    qos: dict[str, accounts.Entry] = field(default_factory=dict)


def _kind(saved: Saved) -> str:
    if not saved.text.strip() and Path(saved.name).name not in OTHER_FORMATS:
        raise refusal(saved.span(), "the file is empty", "the command that wrote it may have failed; save it again")
    if re.search("(?m)^apiVersion:", saved.text):
        raise refusal(saved.span(), "this is kubectl's output", "use `fabricgen import kubernetes`")
    if saved.is_json or live.is_shown(saved):
        return "live"
    if accounts.is_dump(saved) or accounts.is_qos_table(saved):
        return "dump" if accounts.is_dump(saved) else "qos"
    if re.match(r"\s*(PARTITION|NODELIST)\s+[A-Z]+\s", saved.text):
        raise refusal(saved.span(), "this is sinfo's table, which has no GPUs", "save `scontrol show nodes`")
    if not re.search(r"(?im)^[^\S\n]*(clustername|partitionname)\s*=", saved.text):
        if re.search(r"(?im)^[^\S\n]*(switch|block)name\s*=", saved.text):
            return "topology.conf"
        if re.search(r"(?im)^(?:[^#\n]*[^\S\n])?(name|autodetect)\s*=", saved.text):
            return "gres.conf"
    return "other" if Path(saved.name).name in OTHER_FORMATS else "conf"


def read(paths: Sequence[Path], found: Findings) -> Sources:
    """Raises `Unreadable`."""
    files = [text_of(path / "slurm.conf" if path.is_dir() else path, found) for path in dict.fromkeys(paths)]
    if found:
        raise Unreadable(found.pop(0))
    kinds: dict[str, list[Saved]] = defaultdict(list)
    for saved in sorted(files, key=lambda one: Path(one.name).name != "slurm.conf"):
        kinds[_kind(saved)].append(saved)
    for kind in ("dump", "gres.conf", "topology.conf"):
        if kinds[kind][1:]:
            message = f"{quoted(kinds[kind][0].name)} is a file of the same kind"
            raise refusal(kinds[kind][1].span(), message, "import one cluster at a time, with one of each")
    confs = kinds["conf"]
    folder = Path(confs[0].name).parent if confs and confs[0].name != STDIN else None
    reader = Reader(folder, found, {name: kinds[name][0] for name in ("gres.conf", "topology.conf") if kinds[name]})
    unread = (saved for saved in confs if Path(saved.name).resolve() not in reader.done)
    site = interpret((line for saved in unread for line in reader.lines(saved)), found)
    nodes = live.distinct([node for saved in kinds["live"] for node in live.read(saved)])
    _add_nodes(site, nodes, found)
    for saved in kinds["live"]:
        _add_partitions(site, saved, found)
    sources = Sources(site, reader, files[0].span(), site.value("clustername").lower())
    sources.version = min((node.version for node in nodes if node.version), default="")
    for saved in kinds["qos"]:
        sources.qos |= accounts.read_qos(saved)
    named = [(name, saved) for saved in kinds["live"] for name in _cluster_names(saved)]
    for saved in kinds["dump"]:
        sources.dump = accounts.read(saved)
        sources.qos |= sources.dump.qos
        named.append((sources.dump.cluster, saved))
    for name, saved in named:
        if name != (sources.cluster or name):
            message = f"this is of the cluster {quoted(name)}, and another file is of {quoted(sources.cluster)}"
            raise refusal(saved.span(), message, "import one cluster at a time")
        sources.cluster = name
    return sources


def _cluster_names(saved: Saved) -> Iterator[str]:
    for document in documents(saved) if saved.is_json else ():
        if name := text_at(document, "meta", "slurm", "cluster"):
            yield name.lower()


def _line(node: live.Node) -> Line:
    """The node as slurm.conf would define it. Without a layout, Slurm shows each CPU as a socket."""
    laid_out = (node.sockets, node.cores, node.threads) != (node.cpus, 1, 1) and not node.least
    values = {
        "NodeName": node.name,
        "CPUs": node.cpus,
        **({"Sockets": node.sockets, "CoresPerSocket": node.cores, "ThreadsPerCore": node.threads} if laid_out else {}),
        "RealMemory": node.memory if node.memory != 1 else None,
        "Gres": ",".join(map(str, node.gres)),
        "Features": ",".join(node.features),
        "Weight": node.weight if node.weight != 1 else None,
        "State": next((state for state in ("FUTURE", "CLOUD") if state in node.state), None),
    }
    return {key.lower(): Setting(key, str(value), node.span) for key, value in values.items() if value}


def _add_nodes(site: Site, nodes: list[live.Node], found: Findings) -> None:
    """slurm.conf comes first. The running cluster adds its dynamic nodes, and the GPU types that slurmd found."""
    lines: dict[object, Line] = {}
    differing = []
    for node in nodes:
        if (own := site.nodes.get(node.name)) is None:
            alike = replace(node, name="", reason="", address="", hostname="")
            site.nodes[node.name] = lines.setdefault(alike, _line(node))
            for key, other in (("nodeaddr", node.address), ("nodehostname", node.hostname)):
                if other not in ("", node.name):
                    site.addresses.setdefault(key, {})[node.name] = other
        elif any(one.name == "gpu" for one in node.gres):
            declared: list[gres.Gres] = []
            with suppress(Invalid):
                declared = gres.parse(own["gres"].value if "gres" in own else "")
            if gres.total(declared, "gpu") not in (0, gres.total(node.gres, "gpu")):
                differing.append(node)
            elif not any(one.name == "gpu" and one.type for one in declared):
                site.nodes[node.name] = lines.setdefault((id(own), node.gres), own | {"gres": _line(node)["gres"]})
        for name in node.partitions:
            site.partitions.setdefault(name, {"partitionname": Setting("PartitionName", name, node.span)})
            site.members.setdefault(name, set()).add(node.name)
    out = [node for node in nodes if not node.usable and "FUTURE" not in node.state]
    for some, rule, message, help in (
        (differing, ASSUMED, "have other GPUs than slurm.conf says, whose count is taken", "see `scontrol show node`"),
        (out, ACCESS, "are down or drained now, and are counted", "`sinfo -R` says why"),
        ([node for node in nodes if node.least], ASSUMED, "get the least figures of their rows", "add `-N` to `sinfo`"),
    ):
        if some:
            hosts = quoted(compress(node.name for node in some))
            found.append(rule.at((), f"{hosts} {message}", help, span=some[0].span))


def _add_partitions(site: Site, saved: Saved, found: Findings) -> None:
    """From `scontrol show partitions`, those that slurm.conf does not define."""
    for record in () if saved.is_json else live.records(saved, "PartitionName"):
        name = record.fields["PartitionName"]
        if len(site.partitions.get(name, ())) > 1:
            continue
        line = {syntax.canonical(key): Setting(key, value, record.span) for key, value in record.fields.items()}
        site.partitions[name] = {
            key: one
            for key, one in line.items()
            if key in ("partitionname", "default")
            or (key in vocabulary.PARTITION and one.value not in ("", "UNLIMITED", "NO"))
            if f"{key}={one.value.lower()}" not in _SHOWN_BY_DEFAULT
        }
        hosts = found.hosts(line["nodes"]) if "nodes" in line else []
        site.members.setdefault(name, set()).update(host for host in hosts if host in site.nodes)
