"""The GPUs of each node, from its `Gres` and from gres.conf."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fabricgen.diagnostics import listed, plural, quoted
from fabricgen.importers.cards import Card, identify, least_gpus
from fabricgen.importers.rules import ASSUMED, BAD_CLUSTER, LEFT_BEHIND, STRANGERS, UNREADABLE
from fabricgen.importers.slurm.reader import Findings, Line, Setting
from fabricgen.importers.slurm.site import Site, features
from fabricgen.model import mig
from fabricgen.spec.hostlist import bracketed, compress
from fabricgen.spec.tree import Unreadable
from fabricgen.spec.units import Invalid
from fabricgen.targets.slurm import gres
from fabricgen.targets.slurm.gres import Gres

_MOST_DEVICES = 4096
_MOST_MPS = 48
_CARRIED = {"nodename", "name", "type", "count", "autodetect", "multiplefiles"}


@dataclass(frozen=True)
class Gpus:
    """What a node offers. Nodes that are equal in this can share a pool."""

    gres: tuple[Gres, ...] = ()
    card: Card | None = None
    physical: int = 0
    mig: tuple[tuple[str, int], ...] = ()
    time_slice: int | None = None
    mps: int | None = None
    devices: tuple[tuple[str, str], ...] = ()
    doubt: str = field(default="", compare=False)
    """What was assumed of the card."""


def read(site: Site, conf: list[Line], found: Findings) -> dict[str, Gpus]:
    """By host."""
    everywhere = tuple(index for index, line in enumerate(conf) if "nodename" not in line)
    own: dict[str, list[int]] = defaultdict(list)
    strangers: dict[str, Setting] = {}
    for index, line in enumerate(conf):
        for host in found.hosts(line["nodename"]) if "nodename" in line else ():
            own[host].append(index)
            if host not in site.nodes:
                strangers[host] = line["nodename"]
    if strangers:
        message = f"gres.conf has {plural(len(strangers), 'host')} that slurm.conf lacks: {quoted(compress(strangers))}"
        found.append(next(iter(strangers.values())).says(STRANGERS, message, "their GPUs are not counted"))
    _left_behind(conf, found)
    worked_out: dict[tuple[int, ...], Gpus] = {}
    result = {}
    for host, node in site.nodes.items():
        if (key := (id(node), *own[host])) not in worked_out:
            # A gres.conf without `NodeName` is often meant for the GPU nodes alone.
            general = [conf[index] for index in everywhere if "gres" in node or "name" not in conf[index]]
            worked_out[key] = _of_node(node, [*general, *(conf[index] for index in own[host])], found)
        result[host] = worked_out[key]
    unplaced = [conf[index]["name"] for index in everywhere if _is_gpu(conf[index])]
    if unplaced and not any(one.physical for one in worked_out.values()):
        message = "gres.conf has GPUs, but neither it nor a `Gres` in slurm.conf says on which nodes; none is counted"
        found.append(unplaced[0].says(ASSUMED, message, "give their pools `gpu` and `gpus_per_node`"))
    return result


def _is_gpu(line: Line) -> bool:
    return "name" in line and line["name"].value.lower() == "gpu"


def _left_behind(conf: list[Line], found: Findings) -> None:
    lost = {
        key: one
        for line in reversed(conf)
        for key, one in line.items()
        if key not in _CARRIED and not (key in ("file", "files") and _is_gpu(line))
    }
    if lost:
        message = f"not carried over from gres.conf: {listed(sorted(one.key for one in lost.values()))}"
        help = "with `slurm.autodetect: true`, slurmd finds each GPU's cores and links itself"
        found.append(next(iter(lost.values())).says(LEFT_BEHIND, message, help))


def _files(line: Line) -> list[str]:
    setting = line.get("file") or line.get("files")
    items = re.findall(r"(?:[^,\[]|\[[^\[\]]*\])++", setting.value) if setting else []
    return [file for item in items for file in gres.device_files(item)]


def _described(conf: list[Line], found: Findings) -> tuple[Counter[str], dict[str, list[str]]]:
    """The count and the device files of each GPU type in a node's lines of gres.conf."""
    counts, files = Counter[str](), defaultdict[str, list[str]](list)
    for line in filter(_is_gpu, conf):
        kind, own = line["type"].value if "type" in line else "", _files(line)
        found.tally(len(own), next(iter(line.values())))
        known = set(files[kind])
        fresh = [file for file in own if file not in known]
        files[kind] += fresh
        counts[kind] += len(fresh) if own else found.number(line.get("count")) or int("multiplefiles" in line)
    return +counts, files


def _declared(node: Line, found: Findings) -> list[Gres]:
    try:
        text = node["gres"].value if "gres" in node else ""
        entries = gres.parse("" if text == "(null)" else text)
    except Invalid as error:
        found.append(node["gres"].says(UNREADABLE, error.message, error.help))
        return []
    merged: dict[tuple[str, str], Gres] = {}
    for one in entries:
        before = merged.get(key := (one.name, one.type.lower()))
        merged[key] = one._replace(number=one.number + (before.number if before else 0))
    return [one for one in merged.values() if one.number]


def _of_node(node: Line, conf: list[Line], found: Findings) -> Gpus:
    declared, place = _declared(node, found), node.get("gres", node["nodename"])
    gpus, others = [one for one in declared if one.name == "gpu"], [one for one in declared if one.name != "gpu"]
    counts, files = _described(conf, found)
    described = [Gres("gpu", kind, count) for kind, count in counts.items()]
    uncounted = re.search("(?i)(^|,)gpu(:(?![0-9]+($|[,(]))[^:,]+)?($|,)", place.value) and "gres" in node
    if described and (not gpus or (uncounted and len(gpus) == 1)):
        own = [Gres("gpu", gpus[0].type, counts.total())] if gpus and gpus[0].type else described
        if gpus or any(_is_gpu(line) and "nodename" in line for line in conf):
            if own != gpus:
                message = "slurm.conf does not say how many GPUs these nodes have, so gres.conf's count is taken"
                found.append(place.says(ASSUMED, message, "check `gpus_per_node`"))
            gpus = own
    elif len(gpus) == 1 and not gpus[0].type and counts.total() == gpus[0].number:
        gpus = described
    if not gpus:
        return Gpus(tuple(one for one in others if one.name not in ("shard", "mps")))
    if gres.total(gpus, "gpu") > _MOST_DEVICES:
        message = f"this gives a node over {_MOST_DEVICES:,} GPUs"
        raise Unreadable(place.says(BAD_CLUSTER, message, "look for a digit too many, here or in gres.conf"))
    if len(gpus) > 1 and not all(one.type for one in gpus):
        gpus = [Gres("gpu", "", gres.total(gpus, "gpu"))]
    whole = [one for one in gpus if not one.profile]
    main = max(whole or gpus, key=lambda one: one.number)
    kind = main.type or (max(counts, key=counts.__getitem__) if counts else "")
    amd = any(
        line[key].value.lower() == "rsmi" or "amd_gpu" in line[key].value or "/dev/dri" in line[key].value
        for line in conf
        for key in line.keys() & {"autodetect", "flags", "file"}
    )
    profiles = {one.profile for one in gpus if one.profile}
    card, doubt = identify(kind, features(node), gres.total(gpus, "gpu"), profiles, amd)
    if len({identify(one.type, (), 1, set(), amd)[0] for one in whole}) > 1:
        message = f"a pool has one GPU class, so nodes with {listed(quoted(one.type) for one in whole)} count as "
        found.append(place.says(ASSUMED, message + card.name, "`slurm.gres` keeps each type for Slurm"))
    offered = Gpus((*gpus, *others), card, gres.total(whole, "gpu"), doubt=doubt)
    if profiles:
        return _with_mig(offered, card, conf, place, found)
    return _with_shards(replace(offered, devices=_devices(gpus, files, amd)))


def _devices(gpus: Sequence[Gres], files: dict[str, list[str]], amd: bool) -> tuple[tuple[str, str], ...]:
    """The files of each type, unless they are the usual ones or cannot be matched to the types."""
    if len(gpus) == 1:
        files = {gpus[0].type: [file for some in files.values() for file in some]}
        if not amd and set(files[gpus[0].type]) == {f"/dev/nvidia{index}" for index in range(gpus[0].number)}:
            return ()
    devices = []
    for one in gpus:
        own = set(files.get(one.type, ()))
        stems = {file.rstrip("0123456789") for file in own}
        if len(own) != one.number or len(stems) != 1 or own == stems:
            return ()
        stem = stems.pop()
        devices.append((one.type or "gpu", stem + bracketed(sorted(file.removeprefix(stem) for file in own))))
    return tuple(devices)


def _with_shards(offered: Gpus) -> Gpus:
    """Shards or MPS shares that every GPU has alike are replicas. Others, such as percentages, stay in `gres`."""
    name = "shard" if gres.total(offered.gres, "shard") else "mps"
    each, rest = divmod(gres.total(offered.gres, name), offered.physical)
    if rest or each < 2 or (name == "mps" and each > _MOST_MPS):
        return offered
    offered = replace(offered, gres=tuple(one for one in offered.gres if one.name != name))
    return replace(offered, time_slice=each) if name == "shard" else replace(offered, mps=each)


def _with_mig(offered: Gpus, card: Card, conf: list[Line], place: Setting, found: Findings) -> Gpus:
    """Slurm counts each instance as a GPU. gres.conf may name the cards; else they are the fewest that hold all."""
    instances, table = Counter[str](), card.figures.mig
    for one in offered.gres:
        if one.name == "gpu" and one.profile:
            instances[one.profile] += one.number
    texts = [line["multiplefiles"].value for line in conf if "multiplefiles" in line]
    cards = len({index for text in texts for index in re.findall(r"/dev/nvidia([0-9]+)", text)})
    table = table if table and instances.keys() <= table.profiles.keys() else None
    if not cards:
        cards = least_gpus(instances, card.model)
        message = f"{plural(instances.total(), 'MIG instance')} of a node are taken to fill {plural(cards, 'GPU')}"
        found.append(place.says(ASSUMED, message, "if `nvidia-smi -L` shows more, mend `gpus_per_node` and `sharing`"))
    layout = {name: count // cards for name, count in sorted(instances.items())}
    even = not offered.physical and all(count % cards == 0 for count in instances.values())
    once = len(instances) == sum(one.name == "gpu" for one in offered.gres)
    if table and even and once and not mig.obstacle(layout, table):
        return replace(offered, physical=cards, mig=tuple(layout.items()))
    message = "the GPUs of these nodes are not all split alike, so quotas and `place` count them as whole GPUs"
    found.append(place.says(ASSUMED, message, "`slurm.gres` keeps the MIG instances for Slurm"))
    return replace(offered, physical=offered.physical + cards)
