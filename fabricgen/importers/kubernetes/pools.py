"""Nodes that are alike in hardware, taints, node group and Kueue flavors, as pools."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from fabricgen.diagnostics import listed, quoted
from fabricgen.importers import cards, grouping
from fabricgen.importers.cards import Card
from fabricgen.importers.kubernetes import selectors
from fabricgen.importers.kubernetes.gpus import Gpus
from fabricgen.importers.kubernetes.nodes import Node, Taint
from fabricgen.importers.kubernetes.selectors import Labels
from fabricgen.model import fabric
from fabricgen.spec.hostlist import natural
from fabricgen.targets.nodes import POOL_LABEL, node_selector

_PASSING_TAINT = re.compile(
    r"node\.(cloudprovider\.)?kubernetes\.io/|.*ClusterAutoscaler|karpenter\.sh/|.*not-ready|.*termination"
)
_SAME_MEMORY = 0.97
"""Like machines differ a little in what their firmware and kernel keep."""


class Shape(NamedTuple):
    gpus: str
    cpus: int | None
    memory: int | None
    instance_type: str
    spot: bool
    group: str
    taints: tuple[Taint, ...]
    flavors: tuple[bool, ...]


@dataclass
class Pool:
    shape: Shape
    hosts: list[str]
    name: str
    nodes: list[Node]
    selector: dict[str, str] = field(default_factory=dict)

    @cached_property
    def gpus(self) -> Gpus | None:
        """Of a node that says most."""
        return max((node.gpus for node in self.nodes), key=lambda one: bool(one and one.memory))

    @cached_property
    def identified(self) -> tuple[Card | None, str]:
        return identify(self.gpus) if self.gpus else (None, "")

    @property
    def card(self) -> Card | None:
        return self.identified[0]

    @property
    def physical(self) -> int:
        return self.gpus.count if self.gpus else 0

    @cached_property
    def labels(self) -> dict[str, str]:
        return selectors.common(self.nodes)


def identify(gpus: Gpus) -> tuple[Card, str]:
    """The class, and what was assumed. A card that the catalog lacks stands alone, and borrows no model's figures."""
    if gpus.model:
        return Card(gpus.model, gpus.model), ""
    family = gpus.product.islower() and cards.family_of(gpus.product)
    if not gpus.memory and (family or (gpus.mig and not gpus.product)):
        # A cloud's label names only the family, and MIG profiles only the memory size.
        return cards.identify(gpus.product, (), gpus.count, set(gpus.mig), gpus.vendor == "amd")
    name = grouping.slug(re.sub("(?i)^(nvidia|amd)[-_ ]", "", gpus.product), 40) or "gpu"
    size = max(round(gpus.memory / 2**30), 1) if gpus.memory else None
    doubt = f"{quoted(gpus.product)} is not in the catalog" if gpus.product else "no label names the GPU's model"
    doubt += "" if size else f": {cards.ASSUMED_GB} GB are assumed"
    return Card(name, None, gpus.vendor, size or cards.ASSUMED_GB, measured=bool(size)), doubt


def lasting_taints(node: Node) -> tuple[Taint, ...]:
    return tuple(sorted(taint for taint in node.taints if not _PASSING_TAINT.match(taint.key)))


def _shapes(nodes: Sequence[Node], flavors: Sequence[Labels]) -> dict[str, Shape]:
    least, sizes = 0, {}
    for size in sorted({node.memory for node in nodes if node.memory}):
        sizes[size] = least = least if least > size * _SAME_MEMORY else size
    return {
        node.name: Shape(
            repr(node.gpus and replace(node.gpus, memory=None, driver="", doubt="")),
            node.cpus,
            sizes.get(node.memory or 0),
            node.instance_type,
            node.spot,
            node.labels.get(POOL_LABEL) or node.group,
            lasting_taints(node),
            tuple(selectors.matches(flavor, node.labels) for flavor in flavors),
        )
        for node in nodes
    }


def homes(nodes: Sequence[Node], old: Mapping[str, fabric.Pool]) -> dict[str, str]:
    """The pool of the spec that each node is in: by its name, or else by its labels."""
    named = {host.lower(): name for name, pool in old.items() for host in pool.hosts}
    chosen = {name: node_selector(pool) for name, pool in old.items()}
    picked = {node.name: name for name in chosen for node in nodes if selectors.matches(chosen[name], node.labels)}
    return picked | {node.name: named[node.name] for node in nodes if node.name in named}


def group(nodes: Sequence[Node], flavors: Sequence[Labels], old: Mapping[str, fabric.Pool]) -> list[Pool]:
    by_name, shapes, known = {node.name: node for node in nodes}, _shapes(nodes, flavors), homes(nodes, old)
    # A pool of the spec is not split over what the spec does not record, if its nodes are alike otherwise.
    usual: dict[tuple[str, Shape], Shape] = {}
    for host, home in sorted(known.items()):
        shapes[host] = usual.setdefault((home, shapes[host]._replace(group="", taints=(), flavors=())), shapes[host])
    pools = [Pool(*one, [by_name[host] for host in one[1]]) for one in grouping.alike(shapes, known)]
    grouping.adopt(pools, old.values())
    _name(pools, old)
    for pool in pools:
        others = [node for other in pools if other is not pool for node in other.nodes]
        own = old.get(pool.name)
        given = node_selector(own) if own else None
        if (
            given
            and selectors.matches(given, pool.labels)
            and not any(selectors.matches(given, one.labels) for one in others)
        ):
            pool.selector = given
        else:
            pool.selector = selectors.exact(pool.nodes, others) or {}
    for card in {pool.card for pool in pools}:
        fresh = [pool for pool in pools if pool.card == card and pool.selector and pool.name not in old]
        selectors.set_apart([(pool.selector, pool.labels) for pool in fresh])
    return sorted(pools, key=lambda pool: (pool.gpus is None, natural(pool.name)))


def _name(pools: list[Pool], old: Mapping[str, fabric.Pool]) -> None:
    wanted = [grouping.slug(pool.shape.group, 40) for pool in pools]
    counts, taken = Counter(wanted), {name.lower() for name in old}
    for pool, name in zip(pools, wanted, strict=True):
        pool.name = pool.name or (name if counts[name] == 1 and name not in taken else "")

    def sharing(pool: Pool, _: list[Pool]) -> str:
        gpus = pool.gpus
        return "" if not gpus else "mig" if gpus.mig else gpus.partition or ("shared" if gpus.sharing else "")

    def taint(pool: Pool, _: list[Pool]) -> str:
        own = [one for one in pool.shape.taints if not one.key.endswith("/gpu")]
        return grouping.slug(own[0].value or own[0].key.rpartition("/")[2]) if own else ""

    marks: list[Callable[[Pool, list[Pool]], str]] = [
        sharing,
        lambda pool, _: "spot" if pool.shape.spot else "",
        taint,
        lambda pool, _: f"x{pool.physical}",
        lambda pool, _: f"{pool.shape.cpus}c" if pool.shape.cpus else "",
        lambda pool, _: f"{pool.shape.memory // 2**30}g" if pool.shape.memory else "",
    ]
    grouping.name(pools, marks, old)


def taints_text(taints: Sequence[Taint]) -> str:
    return listed(f"{one.key}{'=' * bool(one.value)}{one.value}:{one.effect}" for one in taints)
