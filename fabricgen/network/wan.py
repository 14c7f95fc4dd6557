"""The links between sites as traffic sees them: parallel links together, and one path for each flow."""

import heapq
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, Literal

from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric
from fabricgen.network.lines import Line, lines_of, stream_limit


@dataclass(frozen=True)
class Limits:
    """Where some traffic may go."""

    sites: frozenset[str] | None = None
    encrypted: bool = False

    def allow(self, site: str) -> bool:
        return self.sites is None or site in self.sites


@dataclass(frozen=True)
class Hop:
    """The parallel links that carry a flow from one site to the next, each in proportion to its capacity."""

    start: str
    end: str
    lines: tuple[Line, ...]

    @cached_property
    def capacity(self) -> float:
        return sum(line.capacity for line in self.lines)

    @cached_property
    def rtt(self) -> float:
        """An exchange ends when its slowest part does. An unknown round trip counts as none."""
        return max(line.rtt or 0.0 for line in self.lines)

    @property
    def internet(self) -> bool:
        return self.lines[0].link.kind == "vpn"

    @property
    def name(self) -> str:
        return " + ".join(line.name for line in self.lines)


@dataclass(frozen=True)
class Path:
    sites: tuple[str, ...]
    hops: tuple[Hop, ...]

    @property
    def lines(self) -> list[Line]:
        return [line for hop in self.hops for line in hop.lines]

    @property
    def rtt(self) -> float:
        return sum(hop.rtt for hop in self.hops)

    @property
    def capacity(self) -> float:
        return min((hop.capacity for hop in self.hops), default=float("inf"))

    @property
    def loss(self) -> float:
        return 1 - prod(1 - max(line.loss for line in hop.lines) for hop in self.hops)

    @cached_property
    def stream_limit(self) -> tuple[float, Literal["window", "loss"]] | None:
        return stream_limit(self.lines, self.rtt, self.loss)

    def __str__(self) -> str:
        return " > ".join(self.sites)


class Wan:
    """Immutable. `without` and `with_lines` give variations."""

    def __init__(self, lines: Mapping[str, Line], at: Mapping[str, Sequence[str]], down: frozenset[str]) -> None:
        self.lines, self._at, self._down = lines, at, down
        self._hops: dict[tuple[str, bool], list[Hop]] = {}
        self._origin: tuple[Wan, set[str]] | None = None
        """The network that it has the same hops as, but at these sites."""

    @staticmethod
    @once
    def of(fabric: Fabric) -> "Wan":
        at: dict[str, list[str]] = {site: [] for site in fabric.sites}
        for name, link in fabric.links.items():
            for end in link.between:
                at[end].append(name)
        return Wan(lines_of(fabric), at, frozenset())

    def without(self, links: Iterable[str]) -> "Wan":
        rest = Wan(self.lines, self._at, self._down.union(links))
        ends = {end for name in rest._down - self._down if name in self.lines for end in self.lines[name].link.between}
        rest._origin = self, ends
        return rest

    def with_lines(self, lines: Sequence[Line]) -> "Wan":
        """With these links changed, or added if they are new."""
        at = dict(self._at)
        for line in lines:
            for end in line.link.between if line.name not in self.lines else ():
                at[end] = [*at[end], line.name]
        return Wan({**self.lines, **{line.name: line for line in lines}}, at, self._down)

    def links_at(self, site: str) -> list[str]:
        """Those that are up."""
        return [name for name in self._at.get(site, ()) if name not in self._down]

    def hops(self, site: str, limits: Limits) -> list[Hop]:
        hops, within = self._every_hop(site, limits.encrypted), limits.sites
        return hops if within is None else [hop for hop in hops if hop.end in within]

    def _every_hop(self, site: str, encrypted: bool) -> list[Hop]:
        """Private links and internet VPNs are never mixed in one hop: a VPN beside fibre is its stand-by."""
        if self._origin and site not in self._origin[1]:
            return self._origin[0]._every_hop(site, encrypted)
        if (site, encrypted) not in self._hops:
            groups: dict[tuple[str, bool], list[Line]] = {}
            for name in self.links_at(site):
                line = self.lines[name]
                if line.link.encrypted or not encrypted:
                    one, other = line.link.between
                    groups.setdefault((other if one == site else one, line.link.kind == "vpn"), []).append(line)
            self._hops[site, encrypted] = [Hop(site, end, tuple(some)) for (end, _), some in groups.items()]
        return self._hops[site, encrypted]

    def cheapest(
        self, sources: Collection[str], target: str, limits: Limits, add: Callable[[Any, Hop], Any], zero: Any
    ) -> Path | None:
        """The path of least cost from any of `sources`. `add` extends a cost by a hop, or gives None to bar the hop."""
        onward: dict[str, Hop | None] = {}
        waiting: list[tuple[Any, int, str, Hop | None]] = [(zero, 0, target, None)] if limits.allow(target) else []
        pushed = 0
        while waiting:
            cost, _, site, via = heapq.heappop(waiting)
            if site in onward:
                continue
            onward[site] = via and Hop(site, via.start, via.lines)
            if site in sources:
                hops = []
                while hop := onward[site]:
                    hops.append(hop)
                    site = hop.end
                return Path((*(hop.start for hop in hops), target), tuple(hops))
            for hop in self.hops(site, limits):
                if hop.end not in onward and (total := add(cost, hop)) is not None:
                    pushed += 1
                    heapq.heappush(waiting, (total, pushed, hop.end, hop))
        return None

    def path(self, sources: Collection[str], target: str, limits: Limits, rate: float) -> Path | None:
        """Of the paths that carry `rate`, or else of the widest: the one with fewest VPNs, then the shortest."""

        def shortest(floor: float) -> Path | None:
            def add(cost: tuple[int, float, int], hop: Hop) -> tuple[int, float, int] | None:
                return (cost[0] + hop.internet, cost[1] + hop.rtt, cost[2] + 1) if hop.capacity >= floor else None

            return self.cheapest(sources, target, limits, add, (0, 0.0, 0))

        if found := shortest(rate):
            return found
        widest = self.cheapest(sources, target, limits, lambda cost, hop: max(cost, -hop.capacity), float("-inf"))
        return widest and shortest(widest.capacity)

    def reachable(self, sources: Iterable[str], limits: Limits, until: Collection[str] = ()) -> set[str]:
        """The sites that paths lead to. The search stops early once it has found all of `until`."""
        seen = {site for site in sources if limits.allow(site)}
        waiting = list(seen)
        for site in waiting:
            if until and seen.issuperset(until):
                break
            for hop in self.hops(site, limits):
                if hop.end not in seen:
                    seen.add(hop.end)
                    waiting.append(hop.end)
        return seen
