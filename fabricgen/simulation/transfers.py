"""Copies of datasets over shared links. As the daemon stages them, they go one link at a time, and stay."""

from collections.abc import Iterable

from fabricgen.model.fabric import Fabric
from fabricgen.network.lines import lines_of
from fabricgen.placement.hauls import Transfer


class Links:
    """Each direction of a link carries one copy at a time, at its full rate, in the order of asking."""

    def __init__(self, fabric: Fabric) -> None:
        self._rates = {name: line.capacity for name, line in lines_of(fabric).items()}
        self._busy: dict[tuple[str, str], float] = {}
        self._arrives: dict[tuple[str, str], float] = {}
        self.hops: list[tuple[str, str, str, str, float, float]] = []
        """Each with its tenant, dataset, link and sending site, and when it starts and ends."""

    def bring(self, tenant: str, transfers: Iterable[Transfer], now: float) -> float:
        """When all have arrived. A copy that is there, or on its way, is not sent again."""
        for move in transfers:
            name, sites = move.dataset, move.route.sites
            first = len(sites) - 1
            while first and (name, sites[first]) not in self._arrives:
                first -= 1
            now = max(now, self._arrives.get((name, sites[first]), now))
            for index in range(first, len(sites) - 1):
                link = move.route.links[index].name
                start = max(now, self._busy.get((link, sites[index]), now))
                now = start + (move.size or 0) * 8 / self._rates[link]
                self._busy[link, sites[index]] = self._arrives[name, sites[index + 1]] = now
                self.hops.append((tenant, name, link, sites[index], start, now))
        return now
