"""What each GCP site's buckets hold, and the networks that each bucket answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from ipaddress import ip_address, ip_network

from fabricgen.model.fabric import Cluster, Fabric, Site
from fabricgen.policy.table import Policy
from fabricgen.targets.copies import Copies, Copy, Replica
from fabricgen.targets.terraform.gcp import names, ranges

MOST_NETWORKS = 25
MOST_RANGES = 200
_PRIVATE = tuple(map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")))


@dataclass(frozen=True)
class Filter:
    networks: Mapping[tuple[str | None, str], Sequence[str]]
    """The ranges that may ask, by project and network."""
    public: Sequence[str]
    left_out: Sequence[str]
    """The sites that Google's limits leave no room for."""


def prefix(copy: Copy) -> str:
    return copy.address.prefix if copy.address else ""


def bucket(copy: Copy) -> str:
    return copy.address.bucket if copy.address else ""


class Holdings:
    def __init__(self, fabric: Fabric, policy: Policy) -> None:
        self._fabric, self._copies = fabric, Copies.of(fabric, policy)
        self._buckets = cache(lambda name: self._copies.buckets(fabric.sites[name]))
        self._filter = cache(self._admit)
        self.clusters: defaultdict[str, list[Cluster]] = defaultdict(list)
        """By site."""
        for cluster in fabric.clusters.values():
            self.clusters[cluster.site].append(cluster)

    def buckets(self, site: Site) -> Mapping[str, list[Copy]]:
        return self._buckets(site.name)

    def under(self, copy: Copy) -> list[Copy]:
        """The copies that a grant on this one reaches, itself included."""
        return [other for other in self.buckets(copy.site)[bucket(copy)] if prefix(other).startswith(prefix(copy))]

    def frozen(self, copy: Copy) -> bool:
        """Whether nothing at its path may be replaced or removed."""
        return any(one.immutable for one in self.under(copy))

    @cached_property
    def transfers(self) -> list[Replica]:
        return [one for one in self._copies.replicas if one.native and one.target.site.provider == "gcp"]

    @cached_property
    def transferred(self) -> set[str]:
        """The buckets that Storage Transfer reads or writes."""
        return {bucket(end) for one in self.transfers for end in (one.source, one.target)}

    @cached_property
    def moved(self) -> set[tuple[str, str]]:
        """The copies that a mover writes, by site and dataset."""
        return {(one.target.site.name, one.target.dataset.name) for one in self._copies.replicas if not one.native}

    def filter(self, copies: Sequence[Copy]) -> Filter:
        """For the bucket that holds these. It covers the whole bucket, so a place must be allowed for them all."""
        places = frozenset(copies[0].places).intersection(*(copy.places for copy in copies[1:]))
        return self._filter(copies[0].site.name, places)

    def _admit(self, name: str, places: frozenset[str]) -> Filter:
        """A site outside GCP is known by its range within the bucket's network, and by its `endpoint` from outside."""
        home = self._fabric.sites[name]
        networks: dict[tuple[str | None, str], list[str]] = {}
        public: list[str] = []
        left_out, room = [], MOST_RANGES
        for site in (home, *(self._fabric.sites[other] for other in sorted(places - {name}))):
            inside = site.provider == "gcp" and site.built_in
            owner = site if inside else home
            network = (owner.account or home.account, names.network(self._fabric, owner))
            private = ranges.ipv4([site.cidr])
            if inside:
                private = [*private, *ranges.outlying_pods(self.clusters[site.name])] if private else ["0.0.0.0/0"]
            outer = [] if inside else _public(site)
            if len(private) + len(outer) > room or (network not in networks and len(networks) == MOST_NETWORKS):
                left_out.append(site.name)
                continue
            room -= len(private) + len(outer)
            networks[network] = list(dict.fromkeys([*networks.get(network, ()), *private]))
            public += outer
        return Filter(networks, sorted(set(public)), left_out)


def _public(site: Site) -> list[str]:
    """A filter takes neither a host name nor a private address."""
    with suppress(ValueError):
        address = ip_address(site.endpoint or "")
        return [] if any(address in block for block in _PRIVATE) else [str(ip_network(address))]
    return []
