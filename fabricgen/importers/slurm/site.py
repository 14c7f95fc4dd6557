"""What a site's slurm.conf defines: its settings, nodes and partitions."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fabricgen.diagnostics import Related, quoted
from fabricgen.importers.rules import BAD_CLUSTER, STRANGERS, UNREADABLE
from fabricgen.importers.slurm.reader import Findings, Line, Setting
from fabricgen.spec.hostlist import MAX_HOSTS, compress
from fabricgen.spec.tree import Unreadable
from fabricgen.targets.slurm.overrides import PER_HOST

_OPENERS = ("nodename", "partitionname", "nodeset", "downnodes", "frontendname")


@dataclass
class Site:
    settings: Line = field(default_factory=dict)
    controllers: list[Setting] = field(default_factory=list)
    nodes: dict[str, Line] = field(default_factory=dict)
    """Each host's line, with its defaults. The hosts of one line share the object."""
    addresses: dict[str, dict[str, str]] = field(default_factory=dict)
    """By key, such as `nodeaddr`, then by host; only those that differ from the host's name."""
    partitions: dict[str, Line] = field(default_factory=dict)
    members: dict[str, set[str]] = field(default_factory=dict)
    """The hosts of each partition."""
    down: list[Setting] = field(default_factory=list)

    def value(self, key: str) -> str:
        return self.settings[key].value if key in self.settings else ""


def features(line: Line) -> list[str]:
    return [name for name in map(str.strip, line["features"].value.split(",")) if name] if "features" in line else []


def interpret(lines: Iterable[Line], found: Findings) -> Site:
    site, sets = Site(), dict[str, Line]()
    defaults: dict[str, Line] = {"nodename": {}, "partitionname": {}}
    for line in lines:
        keys = list(line)
        start = next((index for index, key in enumerate(keys) if key in _OPENERS), len(keys))
        site.settings |= {key: line[key] for key in keys[:start]}
        site.controllers += [line[key] for key in keys[:start] if key == "slurmctldhost"]
        if start == len(keys):
            continue
        kind, own = keys[start], {key: line[key] for key in keys[start:]}
        if not (opener := own[kind]).value.strip(", "):
            found.append(opener.says(UNREADABLE, f"{quoted(opener.key)} has no value", "give it a name"))
        elif kind in defaults and opener.value.upper() == "DEFAULT":
            defaults[kind] |= own
        elif kind == "nodename":
            _add_nodes(site, defaults[kind] | own, found)
        elif kind == "partitionname" and opener.value in site.partitions:
            _twice(opener, f"the partition {quoted(opener.value)}", site.partitions[opener.value][kind], found)
        elif kind == "partitionname":
            site.partitions[opener.value] = defaults[kind] | own
        elif kind == "nodeset":
            sets[opener.value] = own
        elif kind == "downnodes":
            site.down.append(opener)
        else:
            site.settings[kind] = opener
    for name, line in site.partitions.items():
        site.members[name] = _members(site, line["nodes"], sets, found) if "nodes" in line else set()
    return site


def _twice(setting: Setting, what: str, first: Setting, found: Findings) -> None:
    related = [Related((), "first here", first.span)]
    found.append(BAD_CLUSTER.at((), f"{what} is defined twice", "keep one", related=related, span=setting.span))


def _add_nodes(site: Site, line: Line, found: Findings) -> None:
    opener = line["nodename"]
    hosts = found.hosts(opener)
    if len(site.nodes) + len(hosts) > MAX_HOSTS:
        message = f"this makes over {MAX_HOSTS:,} nodes"
        raise Unreadable(opener.says(BAD_CLUSTER, message, "look for a digit too many"))
    if again := [host for host in hosts if host in site.nodes]:
        _twice(opener, quoted(compress(again)), site.nodes[again[0]]["nodename"], found)
    site.nodes |= dict.fromkeys(hosts, line)
    for key in filter(line.__contains__, PER_HOST):
        given = line[key].value.split(",") if ":" in line[key].value else found.hosts(line[key])
        given *= len(hosts) if len(given) == 1 else 1
        if 0 < len(given) < len(hosts):
            message = f"{quoted(line[key].key)} names fewer hosts than `NodeName`"
            found.append(line[key].says(UNREADABLE, message, "give one for each node"))
        pairs = zip(hosts, given, strict=False)
        site.addresses.setdefault(key, {}).update({host: other for host, other in pairs if host != other})


def _members(site: Site, nodes: Setting, sets: dict[str, Line], found: Findings) -> set[str]:
    hosts: set[str] = set()
    for name in dict.fromkeys(found.hosts(nodes)):
        if name.upper() == "ALL" or name in sets:
            found.tally(len(site.nodes), nodes)
        if name.upper() == "ALL":
            hosts.update(site.nodes)
        elif name in sets:
            wanted = set(features(sets[name]))
            hosts.update(host for host, line in site.nodes.items() if wanted.intersection(features(line)))
            listed = found.hosts(sets[name]["nodes"]) if "nodes" in sets[name] else []
            hosts.update(site.nodes if "ALL" in map(str.upper, listed) else listed)
        else:
            hosts.add(name)
    if strangers := {host for host in hosts if host not in site.nodes}:
        message = f"a partition names {quoted(compress(strangers))}, which no `NodeName` defines"
        found.append(nodes.says(STRANGERS, message, "they are left out"))
    return hosts - strangers
