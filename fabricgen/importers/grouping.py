"""Nodes that are alike, as pools with telling names. The pools of a spec that is merged into stay as they are."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from fabricgen.importers.cards import Card
from fabricgen.model.fabric import Pool
from fabricgen.spec.hostlist import natural


class Group(Protocol):
    name: str
    hosts: list[str]

    @property
    def card(self) -> Card | None: ...

    @property
    def physical(self) -> int: ...


S = TypeVar("S", bound=Hashable)
G = TypeVar("G", bound=Group)


def alike(shapes: Mapping[str, S], homes: Mapping[str, str]) -> list[tuple[S, list[str], str]]:
    """Each group's shape and hosts, and the name that it keeps, if any.

    `homes` has the pool that a host was in. A new host joins the largest group of its shape. Of the groups that one
    pool falls into, the largest keeps its name.
    """
    groups: dict[tuple[S, str], list[str]] = defaultdict(list)
    for host in sorted(shapes, key=natural):
        groups[shapes[host], homes.get(host, "")].append(host)
    named: dict[str, tuple[S, list[str]]] = {}
    loose: dict[S, list[str]] = defaultdict(list)
    for (shape, home), hosts in sorted(groups.items(), key=lambda item: -len(item[1])):
        if home and home not in named:
            named[home] = shape, hosts
        else:
            loose[shape] += hosts
    for shape, hosts in named.values():
        hosts += loose.pop(shape, [])
    found = [(shape, hosts, name) for name, (shape, hosts) in named.items()]
    found += [(shape, hosts, "") for shape, hosts in loose.items()]
    found = [(shape, sorted(hosts, key=natural), name) for shape, hosts, name in found]
    return sorted(found, key=lambda group: natural(group[1][0]))


def adopt(groups: Sequence[G], pools: Iterable[Pool]) -> None:
    """A pool that names none of its nodes is taken for the largest new group with its GPUs."""
    for pool in pools:
        if not (pool.hosts or pool.selector) and pool.name not in {group.name for group in groups}:
            fitting = [group for group in groups if not group.name and _fits(group, pool)]
            if fitting:
                max(fitting, key=lambda group: len(group.hosts)).name = pool.name


def _fits(group: Group, pool: Pool) -> bool:
    if not (group.card and pool.gpu_class):
        return not (group.card or pool.gpu_class)
    return group.physical == pool.gpus_per_node and group.card.may_be(pool.gpu_class.model)


def slug(text: str, longest: int = 20) -> str:
    """A name that every target takes. A key that starts with `x-` would be ignored."""
    return re.sub("^(x-)+", "", "-".join(re.findall("[a-z0-9]+", text.lower())))[:longest].strip("-")


def name(groups: Sequence[G], marks: Sequence[Callable[[G, list[G]], str]], taken: Collection[str]) -> None:
    """Names those that have none: after the GPU, adding only what tells one from others that would have its name."""
    fresh = [group for group in groups if not group.name]
    taken = {one.lower() for one in (*taken, *(group.name for group in groups))}
    families = Counter(card.family for card in {group.card for group in fresh if group.card})
    for group in fresh:
        card = group.card
        group.name = "cpu" if card is None else card.family if families[card.family] == 1 else card.name
    for mark in marks:
        for peers in _same_name(groups):
            if len(set(texts := [mark(group, peers) for group in peers])) > 1:
                for group, text in zip(peers, texts, strict=True):
                    if any(group is one for one in fresh):
                        group.name = f"{group.name}-{text}"[:56].strip("-")
    for group in sorted(fresh, key=lambda one: -len(one.hosts)):
        group.name = unused(group.name, taken)
        taken.add(group.name)


def unused(wanted: str, taken: Collection[str]) -> str:
    lower = {one.lower() for one in taken}
    tries = (f"{wanted}-{index}" if index > 1 else wanted for index in range(1, len(lower) + 2))
    return next(one for one in tries if one.lower() not in lower)


def _same_name(groups: Iterable[G]) -> list[list[G]]:
    named = defaultdict(list)
    for group in groups:
        named[group.name].append(group)
    return [peers for peers in named.values() if len(peers) > 1]
