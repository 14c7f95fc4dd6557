"""The labels that name a node's switches, as `fabric.switches`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from fabricgen.importers.documents import list_at, text_at
from fabricgen.importers.kubernetes.nodes import Node
from fabricgen.importers.kubernetes.objects import Thing
from fabricgen.importers.kubernetes.selectors import HOSTNAME
from fabricgen.importers.slurm.wiring import Switches
from fabricgen.spec.hostlist import compress, natural
from fabricgen.targets.kubernetes.wiring import LABELS

_KNOWN = (
    LABELS,
    tuple(f"network.topology.nvidia.com/{tier}" for tier in ("leaf", "spine", "core")),
    tuple(f"network.topology.nvidia.com/{tier}" for tier in ("block", "spine", "datacenter")),
    tuple(f"topology.k8s.aws/network-node-layer-{layer}" for layer in (3, 2, 1)),
    tuple(f"cloud.google.com/gce-topology-{tier}" for tier in ("subblock", "block")),
)
"""Each from the leaf up."""


def levels(nodes: Sequence[Node], things: Sequence[Thing]) -> Sequence[str]:
    """The labels that some node has, of a Kueue Topology or else of a known scheme."""
    given = [
        [label for one in reversed(list_at(thing.spec, "levels")) if (label := text_at(one, "nodeLabel")) != HOSTNAME]
        for thing in things
        if thing.kind == "Topology"
    ]
    return next((some for some in (*given, *_KNOWN) if some and any(some[0] in node.labels for node in nodes)), ())


def switches(nodes: Sequence[Node], labels: Sequence[str]) -> Switches:
    """A value need only be unique under its parent, so one that stands in two places gets its parents' as well."""
    chains = {}
    for node in nodes:
        chain: list[str] = []
        for label in labels:
            if not node.labels.get(label):
                break
            chain += [node.labels[label]] if [node.labels[label]] != chain[-1:] else []
        chains[node.name] = tuple(chain)
    places = defaultdict(set)
    for path in chains.values():
        for index, value in enumerate(path):
            places[value].add(path[index:])
    hosts, below = defaultdict(list), defaultdict(set)
    for host, path in chains.items():
        names = [value if len(places[value]) == 1 else "-".join(path[at:][::-1]) for at, value in enumerate(path)]
        for name in names[:1]:
            hosts[name].append(host)
        for lower, upper in pairwise(names):
            below[upper].add(lower)
    tree: Switches = {name: {"hosts": compress(hosts[name])} for name in sorted(hosts, key=natural)}
    return tree | {name: {"switches": sorted(below[name], key=natural)} for name in sorted(below, key=natural)}
