"""Where IP routing may carry the traffic between two sites.

A router sees addresses, not datasets. So all traffic between two sites is held to the limits of every dataset that
may move between them, whether or not its approval is still live.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric, Link
from fabricgen.network.routes import Graph
from fabricgen.policy.table import Policy


@dataclass(frozen=True)
class Corridor:
    within: frozenset[str]
    """The sites that the traffic may pass through."""
    encrypted: bool
    datasets: tuple[str, ...]
    """One dataset for each limit that holds it."""


@dataclass(frozen=True)
class Island:
    """Sites between which some data may move. Traffic from one of them to another keeps to the links that it admits."""

    sites: frozenset[str]
    limit: Corridor

    def admits(self, link: Link) -> bool:
        return self.sites.issuperset(link.between) and (link.encrypted or not self.limit.encrypted)


class Transit:
    """A cloud site forwards nothing between two others. Sets of islands are held as bits."""

    def __init__(self, fabric: Fabric, policy: Policy) -> None:
        self._fabric = fabric
        self._everywhere = frozenset(fabric.sites)
        self._clouds = {name for name, site in fabric.sites.items() if site.in_cloud}
        self.islands = list(self._islands(policy))
        self._bound: defaultdict[str, int] = defaultdict(int)
        self._islands_of: defaultdict[str, list[Island]] = defaultdict(list)
        secret = 0
        for index, island in enumerate(self.islands):
            secret |= island.limit.encrypted << index
            for site in island.sites:
                self._bound[site] |= 1 << index
                self._islands_of[site].append(island)
        self._steps: dict[str, dict[str, tuple[str, int]]] = {site: {} for site in fabric.sites}
        """By site and link: the far end, and the islands that do not admit the link."""
        for name, link in fabric.links.items():
            one, other = link.between
            barred = ~(self._bound[one] & self._bound[other]) | (0 if link.encrypted else secret)
            self._steps[one][name], self._steps[other][name] = (other, barred), (one, barred)
        self._corridor = cache(self._merge)
        self._behind = lru_cache(256)(self._all_behind)
        self._senders: dict[tuple[str, frozenset[str]], Collection[str]] = {}

    @staticmethod
    @once
    def of(fabric: Fabric, policy: Policy) -> "Transit":
        return Transit(fabric, policy)

    def _islands(self, policy: Policy) -> Iterator[Island]:
        """A dataset that has no copy yet, such as a workload's `updates`, may come to be wherever it is allowed."""
        graph = Graph(self._fabric)
        seen: defaultdict[tuple[frozenset[str], bool], set[str]] = defaultdict(set)
        for name, rule in policy.datasets.items():
            for era in (era for era in rule.eras if rule.encrypted or len(era.allowed) < len(self._everywhere)):
                done = seen[era.allowed, rule.encrypted]
                for site in sorted((era.reachable if self._fabric.datasets[name].at else era.allowed) - done):
                    if site not in done:
                        sites = graph.reachable([site], era.allowed, rule.encrypted)
                        done |= sites
                        if len(sites) > 1:
                            yield Island(sites, Corridor(era.allowed, rule.encrypted, (name,)))

    def _merge(self, held: int) -> Corridor:
        limits = [island.limit for index, island in enumerate(self.islands) if held >> index & 1]
        within = self._everywhere.intersection(*(one.within for one in limits))
        names = tuple(dict.fromkeys(name for one in limits for name in one.datasets))
        return Corridor(within, any(one.encrypted for one in limits), names)

    def corridor(self, one: str, other: str) -> Corridor:
        return self._corridor(self._bound[one] & self._bound[other])

    def via(self, link: Link, site: str) -> frozenset[str]:
        """The sites that `site` may exchange traffic with over this link of its own."""
        explore, bound = cache(lambda held: self._explore(link, site, held)), self._bound
        mates = {other for island in self._islands_of[site] for other in island.sites}
        return self.behind(link, site) - {other for other in mates if other not in explore(bound[site] & bound[other])}

    def behind(self, link: Link, site: str) -> frozenset[str]:
        """The sites whose traffic, for `site` or for any other, could come in over this link."""
        return self._behind(site)[link.name]

    def _all_behind(self, site: str) -> dict[str, frozenset[str]]:
        """By link. Two links whose far ends reach each other have the same sites behind them."""
        found: dict[str, frozenset[str]] = {}
        searched: list[frozenset[str]] = []
        for name, (far, _) in self._steps[site].items():
            if far in self._clouds:
                found[name] = frozenset([far])
                continue
            if not any(far in sites for sites in searched):
                searched.append(frozenset(self._explore(self._fabric.links[name], site, 0)))
            found[name] = next(sites for sites in searched if far in sites)
        return found

    def reached(self, site: str) -> list[str]:
        """The sites that it may exchange traffic with over any link, by name."""
        links = map(self._fabric.links.__getitem__, self._steps[site])
        return sorted(frozenset[str]().union(*(self.via(link, site) for link in links)))

    def neighbours(self, island: Island) -> set[str]:
        """The sites outside it that a link joins to one of its own."""
        return {far for site in island.sites for far, _ in self._steps[site].values()} - island.sites

    def _explore(self, first: Link, start: str, held: int) -> set[str]:
        seen = {start}
        waiting = [self._steps[start][first.name]]
        for site, barred in waiting:
            if site not in seen and not barred & held:
                seen.add(site)
                waiting += () if site in self._clouds else self._steps[site].values()
        return seen - {start}

    def routed(self, one: str, other: str, down: frozenset[str] = frozenset()) -> bool:
        """Whether packets get there and back, with the links in `down` out of use.

        That is less than `reached`: a site on the way has one route for its own traffic and for what it passes on, and
        so holds both to its own limits.
        """
        return one in self._senders_to(other, down) and other in self._senders_to(one, down)

    def _senders_to(self, target: str, down: frozenset[str]) -> Collection[str]:
        if (target, down) not in self._senders:
            senders = self._spread(target, down, inward=True)
            # Sites of the same islands that reach each other have the same senders.
            twins = [] if target in self._clouds else self._spread(target, down, inward=False)
            for site in (target, *twins):
                if site == target or (
                    site in senders and site not in self._clouds and self._bound[site] == self._bound[target]
                ):
                    self._senders[site, down] = senders
        return self._senders[target, down]

    def path(self, source: str, target: str) -> list[Link]:
        """The links of a shortest way that packets may take; empty if there is none."""
        onward, links = self._spread(target, frozenset(), inward=True), []
        while name := onward.get(source):
            links.append(self._fabric.links[name])
            source = self._steps[source][name][0]
        return links

    def _spread(self, target: str, down: frozenset[str], inward: bool) -> dict[str, str | None]:
        """The sites that can send to `target`, each with its first link; or those that its own packets pass."""
        found: dict[str, str | None] = {target: None}
        waiting, held = [target], self._bound[target]
        for site in waiting:
            for name, (far, barred) in self._steps[site].items():
                if far not in found and name not in down and not barred & held & self._bound[far if inward else site]:
                    found[far] = name
                    waiting += () if far in self._clouds else (far,)
        return found

    def detour(self, island: Island) -> list[Link]:
        """A way from one of its sites to another, over links that it does not admit; empty if there is none."""
        came: dict[str, tuple[str, list[Link]]] = {site: (site, []) for site in sorted(island.sites)}
        waiting = list(came)
        for site in waiting:
            origin, way = came[site]
            for name, (far, _) in self._steps[site].items():
                link = self._fabric.links[name]
                if island.admits(link) or (far in self._clouds and far not in island.sites):
                    continue
                if far not in came:
                    came[far] = (origin, [*way, link])
                    waiting.append(far)
                elif came[far][0] != origin:
                    return [*way, link, *reversed(came[far][1])]
        return []
