"""topology.conf as `fabric.switches`, cut down to the hosts that the cluster has."""

from fabricgen.diagnostics import listed, plural, quoted
from fabricgen.importers.rules import ASSUMED, LEFT_BEHIND, STRANGERS, UNREADABLE
from fabricgen.importers.slurm.reader import Findings, Line, Reader, Setting
from fabricgen.importers.slurm.site import Site
from fabricgen.spec.hostlist import compress, natural

_ABOVE_BLOCKS = "all-blocks"

Switches = dict[str, dict[str, str | list[str]]]


def switches(site: Site, reader: Reader, found: Findings) -> Switches:
    plugin = site.settings.get("topologyplugin")
    wanted = plugin is not None and not plugin.value.lower().endswith(("none", "default", "flat"))
    lines = reader.beside("topology.conf")
    named = {one.value: line for line in lines if (one := line.get("switchname") or line.get("blockname"))}
    if plugin and wanted and not named:
        message = f"{quoted(plugin.value)} is not carried over: no topology.conf with switches lies beside slurm.conf"
        found.append(plugin.says(LEFT_BEHIND, message, "copy it there, or write the cluster's `fabric.switches`"))
    if not named:
        return {}
    first = next(iter(next(iter(named.values())).values()))
    if not wanted:
        message = "slurm.conf has no `TopologyPlugin` that reads this wiring; a generated configuration would use it"
        found.append(first.says(ASSUMED, message, "remove `fabric.switches` if it is out of date"))
    tree = _pruned(site, named, found)
    if any("blockname" in line for line in named.values()) and tree:
        message = "blocks are imported as leaf switches under one top switch, so `topology/tree` takes their place"
        found.append(first.says(ASSUMED, message, "jobs then prefer one block, and are no longer held to block sizes"))
        tree[_ABOVE_BLOCKS] = {"switches": sorted(tree, key=natural)}
    if lost := {key: one for line in lines for key, one in line.items() if key in ("linkspeed", "blocksizes")}:
        message = f"not carried over from topology.conf: {listed(one.key for one in lost.values())}"
        found.append(next(iter(lost.values())).says(LEFT_BEHIND, message, "`topology/tree` does not use them"))
    return tree


def _pruned(site: Site, named: dict[str, Line], found: Findings) -> Switches:
    """Slurm does not start with a switch that has no node below it."""
    tree: Switches = {}
    strangers: dict[str, Setting] = {}
    below: dict[str, list[str]] = {}
    for name, line in named.items():
        if "nodes" in line and "switches" in line:
            found.append(line["switches"].says(UNREADABLE, "a switch has both `Nodes` and `Switches`", "keep one"))
        elif "switches" in line:
            below[name] = found.hosts(line["switches"])
        elif "nodes" in line:
            hosts = found.hosts(line["nodes"])
            strangers |= {host: line["nodes"] for host in hosts if host not in site.nodes}
            if own := [host for host in hosts if host in site.nodes]:
                tree[name] = {"hosts": compress(own)}
    alive = set(tree)
    while risen := {name for name, lower in below.items() if name not in alive and alive.intersection(lower)}:
        alive |= risen
    tree |= {name: {"switches": sorted(alive & {*below[name]}, key=natural)} for name in below if name in alive}
    empty = [name for name in named if name not in tree]
    if strangers or empty:
        hosts_text = f"{plural(len(strangers), 'host')} that slurm.conf lacks ({quoted(compress(strangers))})"
        switches_text = f"{listed(map(quoted, empty))}, with no node below"
        parts = [text for text, some in ((hosts_text, strangers), (switches_text, empty)) if some]
        place = next(iter(strangers.values() or named[empty[0]].values()))
        found.append(place.says(STRANGERS, f"left out of the wiring: {', and '.join(parts)}", "they are not counted"))
    return tree
