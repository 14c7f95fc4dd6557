"""What each gateway has: its interfaces, its BGP sessions, and the ranges that each link may carry."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Address, IPv4Network
from itertools import chain

from fabricgen.model.clouds import facts_of
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric, Link, Site
from fabricgen.network.lines import line_of
from fabricgen.network.routes import Graph
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Island, Transit
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.gateways import LinkEnd
from fabricgen.targets.circuits import Circuit, asn, circuits, number
from fabricgen.targets.sites.prefixes import Prefix, Prefixes

_PORTS = range(20_000, 30_000 - 64)
"""Below those that Kubernetes and Linux hand out."""
_ETHERNET = 38
_TCP_IP = 40


def prefix(site: Site) -> IPv4Network | None:
    return site.cidr if isinstance(site.cidr, IPv4Network) else None


def settings(link: Link, site: Site) -> LinkEnd:
    return link.ends.get(site.name) or defaults(LinkEnd)


def default_port(link: Link) -> int:
    return _PORTS[number(link.name) % len(_PORTS)]


@dataclass(frozen=True)
class Session:
    """One tunnel, or one bare wire, and the BGP session over it."""

    index: int
    interface: str
    address: IPv4Address
    peer: IPv4Address
    source: IPv4Address
    """The address that BGP speaks from. Azure knows a peer by that of its first tunnel."""
    spare: bool
    """A cloud's VPN has one more tunnel than an odd `tunnels` asks for."""
    xfrm: int
    """What ties an IPsec tunnel to its interface."""


@dataclass(frozen=True)
class End:
    """A link as one of its sites sees it."""

    plan: "Plan"
    circuit: Circuit
    site: Site

    @property
    def link(self) -> Link:
        return self.circuit.link

    @property
    def far(self) -> Site:
        return self.circuit.far(self.site)

    @property
    def tunnelled(self) -> bool:
        return self.circuit.mechanism in ("wireguard", "ipsec", "cloud-vpn")

    @property
    def _stem(self) -> int:
        return number(f"{self.link.name}/{self.site.name}") % 2**32

    @property
    def wire(self) -> str | None:
        """The interface that a private link is plugged into."""
        if self.tunnelled and not self.circuit.carrier:
            return None
        return settings(self.link, self.site).interface or f"fg{self._stem:08x}"

    @cached_property
    def sessions(self) -> list[Session]:
        paired = self.far.in_cloud and facts_of(self.far.provider).vpn.two_instances
        return [
            Session(
                index,
                f"fg{self._stem:08x}-{index}" if self.tunnelled else str(self.wire),
                self.circuit.address(self.site, index),
                self.circuit.address(self.far, index),
                self.circuit.address(self.site, 0 if paired else index),
                index >= self.link.tunnels,
                (self._stem % 2**24 + 1) * 64 + index,
            )
            for index in range(len(self.circuit.tunnels[: 2 if paired else None]))
        ]

    @property
    def endpoint(self) -> str | None:
        return self.circuit.endpoint(self.site)

    @property
    def far_endpoint(self) -> str | None:
        """A cloud picks its own when the link is built."""
        return None if self.far.in_cloud else self.circuit.endpoint(self.far)

    @property
    def port(self) -> int:
        return self.plan.ports[self.site.name, self.link.name]

    @property
    def far_port(self) -> int:
        return self.plan.ports[self.far.name, self.link.name]

    @property
    def far_asn(self) -> int | None:
        """On a private circuit, a cloud may answer with a number that is not the site's."""
        hidden = self.circuit.mechanism == "attachment" and not facts_of(self.far.provider).circuits.speaks_as_site
        return None if hidden else asn(self.far)

    @property
    def mss(self) -> int:
        return self.circuit.usable_mtu - _TCP_IP

    @cached_property
    def outer_mtu(self) -> int:
        return line_of(self.plan.fabric, self.link.model_copy(update={"encryption": "none"})).mtu

    @cached_property
    def rate(self) -> int:
        """Bits a second for one session: just under what it carries, so that its queue forms on the gateway."""
        share = self.link.bandwidth / min(self.link.tunnels, len(self.sessions))
        limit = line_of(self.plan.fabric, self.link).tunnel_limit
        share = min(share, limit / self.link.tunnels) if limit else share
        return max(int(share * self.circuit.usable_mtu / (self.outer_mtu + _ETHERNET)), 100_000)

    @property
    def bfd(self) -> tuple[int, int] | None:
        """Milliseconds between probes, and how many may be lost. No cloud's VPN answers them."""
        if self.circuit.mechanism == "cloud-vpn":
            return None
        if self.far.in_cloud:
            return facts_of(self.far.provider).circuits.bfd
        return (300, 5 if self.link.kind == "vpn" else 3)

    @cached_property
    def accepted(self) -> list[Prefix]:
        return self.plan.prefixes(self.plan.transit.via(self.link, self.site.name))

    @cached_property
    def announced(self) -> list[Prefix]:
        return self.plan.prefixes(self.plan.transit.via(self.link, self.far.name))

    @cached_property
    def sources(self) -> list[Prefix]:
        return self.plan.prefixes(self.plan.transit.behind(self.link, self.site.name))

    @cached_property
    def barred(self) -> list["Limit"]:
        """Those of its own site's limits whose traffic must not use this link."""
        return [limit for limit in self.plan.own_limits(self.site) if not limit.island.admits(self.link)]


@dataclass(frozen=True)
class Limit:
    """An island as routers see it. It names no dataset, since a partner is handed its site's files."""

    name: str
    island: Island
    prefixes: list[Prefix]
    outsiders: list[int]
    """The AS numbers of the sites that could pass its traffic on, and must not: any way out leads through one."""

    @cached_property
    def listing(self) -> str:
        return " ".join(map(str, self.prefixes))


class Plan:
    def __init__(self, fabric: Fabric, policy: Policy) -> None:
        self.fabric, self.graph, self._policy = fabric, Graph(fabric), policy
        self.prefixes = Prefixes({name: one for name, site in fabric.sites.items() if (one := prefix(site))}).of
        self._limits: dict[str, list[Limit]] = {}
        self.ends: dict[str, list[End]] = {}
        """By owned or partner site, the links that files are made for."""
        self.circuits = [one for one in circuits(fabric).values() if one.link.managed and one.tunnels]
        for circuit in self.circuits:
            for site in circuit.ends:
                if not site.in_cloud:
                    self.ends.setdefault(site.name, []).append(End(self, circuit, site))

    @staticmethod
    @once
    def of(fabric: Fabric, policy: Policy) -> "Plan":
        return Plan(fabric, policy)

    @cached_property
    def transit(self) -> Transit:
        return Transit.of(self.fabric, self._policy)

    @cached_property
    def networks(self) -> dict[str, list[str]]:
        """For each site, all that links join it to, directly or not, and itself."""
        first, members = self.graph.islands(), dict[str, list[str]]()
        for site in self.fabric.sites:
            members.setdefault(first[site], []).append(site)
        return {site: members[first[site]] for site in self.fabric.sites}

    @cached_property
    def links(self) -> dict[str, list[Link]]:
        found: dict[str, list[Link]] = {site: [] for site in self.fabric.sites}
        for link in self.fabric.links.values():
            for site in link.between:
                found[site].append(link)
        return found

    def own_gear(self, site: Site) -> list[Link]:
        """The site's links that its gateway does not end."""
        made = {end.link.name for end in self.ends.get(site.name, ())}
        return [link for link in self.links[site.name] if link.name not in made]

    def own_limits(self, site: Site) -> list[Limit]:
        return [limit for limit in self.limits(site) if site.name in limit.island.sites]

    def limits(self, site: Site) -> list[Limit]:
        members = self.networks[site.name]
        if members[0] not in self._limits:
            found = {limit.name: limit for limit in self._limits_among(members)}
            self._limits[members[0]] = [found[name] for name in sorted(found)]
        return self._limits[members[0]]

    def _limits_among(self, members: list[str]) -> Iterator[Limit]:
        for island in self.transit.islands:
            ranges = {prefix(self.fabric.sites[site]) for site in island.sites}
            if not island.sites.isdisjoint(members) and len(ranges - {None}) > 1:
                name = number(f"{sorted(island.sites)} {island.limit.encrypted}") % 2**48
                others = [self.fabric.sites[site] for site in sorted(self.transit.neighbours(island))]
                outsiders = [asn(one) for one in others if not one.in_cloud]
                yield Limit(f"limit_{name:012x}", island, self.prefixes(island.sites), outsiders)

    @cached_property
    def ports(self) -> dict[tuple[str, str], int]:
        """The first WireGuard port, by site and link."""
        found = {}
        for site, ends in self.ends.items():
            taken: set[int] = set()
            wireguard = [end for end in ends if end.circuit.mechanism == "wireguard"]
            for end in sorted(wireguard, key=lambda one: settings(one.link, one.site).port is None):
                count, first = len(end.circuit.tunnels), default_port(end.link)
                options = chain(range(first, _PORTS.stop), _PORTS)
                free = (port for port in options if taken.isdisjoint(range(port, port + count)))
                port = found[site, end.link.name] = settings(end.link, end.site).port or next(free, first)
                taken.update(range(port, port + count))
        return found
