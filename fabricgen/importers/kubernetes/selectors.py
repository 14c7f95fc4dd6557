"""The fewest lasting labels that pick out a pool's nodes and no others."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

from fabricgen.importers.kubernetes.nodes import GROUP_LABELS, SPOT_LABELS, TYPE_LABELS, Node
from fabricgen.targets.kubernetes.syntax import LABEL
from fabricgen.targets.nodes import POOL_LABEL

Labels = Mapping[str, str]

HOSTNAME = "kubernetes.io/hostname"

_BEST = (POOL_LABEL, *GROUP_LABELS, "nvidia.com/gpu.product", "amd.com/gpu.product-name", *TYPE_LABELS, *SPOT_LABELS)
_PASSING = re.compile(
    r"timestamp|version|\.state$|-state$|cuda\.|/gpu\.deploy\.|kernel|firmware|image|revision|/system-os|hash|^x-"
    r"|^fabricgen/(?!pool)|k8s\.io/cloud-provider|sourceLaunchTemplate|instance-id"
)
"""Labels that change with an upgrade or a restart."""


def common(nodes: Sequence[Node]) -> dict[str, str]:
    shared = set(nodes[0].labels.items()).intersection(*(node.labels.items() for node in nodes[1:]))
    return dict(sorted(shared))


def matches(selector: Labels, labels: Labels) -> bool:
    return selector.items() <= labels.items()


def _rank(key: str) -> tuple[int, str]:
    """What names a pool comes first, then the site's own labels, then what feature discovery found."""
    if key in _BEST:
        return _BEST.index(key), key
    generic = re.match(r"(beta\.|feature\.node\.|topology\.|failure-domain\.beta\.)?kubernetes\.io/", key)
    return len(_BEST) + (3 if key == HOSTNAME else 2 if generic else 1 if ".com/" in key else 0), key


def _lasting(labels: Labels) -> list[str]:
    usable = (key for key, value in labels.items() if not _PASSING.search(key) and not (value and LABEL.fault(value)))
    return sorted(usable, key=_rank)


def exact(own: Sequence[Node], others: Sequence[Node]) -> dict[str, str] | None:
    """None if no labels tell them from the others."""
    shared, chosen = common(own), list[str]()
    keys, left = _lasting(shared), others
    for key in keys:
        if len(fewer := [node for node in left if node.labels.get(key) == shared[key]]) < len(left):
            chosen, left = [*chosen, key], fewer
    if left or not keys:
        return None
    for key in reversed(chosen[:-1]):
        without = {one: shared[one] for one in chosen if one != key}
        if not any(matches(without, node.labels) for node in others):
            chosen.remove(key)
    return {key: shared[key] for key in chosen or keys[:1]}


def set_apart(pools: Sequence[tuple[dict[str, str], Labels]]) -> None:
    """Gives pairs of selectors a key whose values differ, where there is one, so that the spec alone shows that they
    pick different nodes. Each comes with the labels that all its nodes have."""
    for (one, mine), (other, theirs) in combinations(pools, 2):
        if all(other.get(key, value) == value for key, value in one.items()):
            keys = [key for key in _lasting(mine) if theirs.get(key, mine[key]) != mine[key] and key != HOSTNAME]
            if keys and len(one) < 6 and len(other) < 6:
                key = min(keys, key=lambda key: key not in one and key not in other)
                one[key], other[key] = mine[key], theirs[key]
