"""What it takes to bring datasets to each site that they may reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from fabricgen.model.fabric import Fabric
from fabricgen.network.lines import lines_of
from fabricgen.network.routes import Graph, Route
from fabricgen.policy.table import Policy

_KEPT = 8192


@dataclass(frozen=True)
class Transfer:
    dataset: str
    size: int | None
    route: Route
    seconds: float


class Haul(NamedTuple):
    """Bringing some datasets to one site, one after another."""

    transfers: tuple[Transfer, ...] = ()
    unsized: int = 0
    size: int = 0
    """Of those whose size is known."""
    cost: Decimal = Decimal(0)
    seconds: float = 0.0


NO_HAUL = Haul()


class Hauls:
    """Data does not move over the links in `down`."""

    def __init__(self, fabric: Fabric, policy: Policy, down: frozenset[str]) -> None:
        self._fabric, self._policy, self._lines = fabric, policy, lines_of(fabric)
        self.routes = lru_cache(_KEPT)(Graph(fabric, down).routes)
        self._sent: set[tuple[str, str]] = set()
        """Datasets, and the sites that they have been sent to. A staged copy stays."""
        self._of_one = lru_cache(_KEPT)(self._haul)

    def to_sites(self, names: Sequence[str], allowed: Sequence[frozenset[str]]) -> dict[str, Haul]:
        """For each site that all of the datasets reach, each within the sites that it is allowed at."""
        found, *others = map(self._of_one, names, allowed)
        for more in others:
            found = {site: _both(haul, more[site]) for site, haul in found.items() if site in more}
        return found

    def send(self, transfers: Sequence[Transfer]) -> None:
        self._sent.update((move.dataset, site) for move in transfers for site in move.route.sites[1:])

    def unpaid(self, haul: Haul) -> Decimal:
        """Its cost, less that of the copies that earlier jobs have paid for."""
        if not haul.cost or not self._sent:
            return haul.cost
        cost = Decimal(0)
        for move in haul.transfers:
            for link, site in zip(reversed(move.route.links), reversed(move.route.sites), strict=False):
                if (move.dataset, site) in self._sent:
                    break
                cost += (link.egress_price or 0) * (move.size or 0)
        return cost / 10**9

    def _haul(self, name: str, allowed: frozenset[str]) -> dict[str, Haul]:
        dataset, found = self._fabric.datasets[name], {}
        for site, route in self.routes(tuple(dataset.at), allowed, self._policy.datasets[name].encrypted).items():
            if route.links:
                size = dataset.size or 0
                seconds = size * 8 / min(self._lines[link.name].capacity for link in route.links)
                move = Transfer(name, dataset.size, route, seconds)
                found[site] = Haul((move,), dataset.size is None, size, route.price_per_gb * size / 10**9, seconds)
            else:
                found[site] = NO_HAUL
        return found


def _both(one: Haul, other: Haul) -> Haul:
    return Haul(one[0] + other[0], one[1] + other[1], one[2] + other[2], one[3] + other[3], one[4] + other[4])
