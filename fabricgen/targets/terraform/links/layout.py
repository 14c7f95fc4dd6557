"""Which links Terraform builds, and which sites' traffic each of their cloud ends carries."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from ipaddress import IPv4Network
from typing import NamedTuple

from fabricgen.diagnostics import SpecPath, quoted
from fabricgen.model.clouds import facts_of
from fabricgen.model.clouds.facts import Facts
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric, Link, Site
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Transit
from fabricgen.targets import circuits
from fabricgen.targets.circuits import Circuit


class Obstacle(NamedTuple):
    """Why no cloud service can build a link, and the key to blame."""

    key: str
    why: str
    help: str


@dataclass(frozen=True)
class End:
    """A link, seen from one of its cloud sites."""

    circuit: Circuit
    site: Site

    @property
    def link(self) -> Link:
        return self.circuit.link

    @property
    def facts(self) -> Facts:
        return facts_of(self.site.provider)

    @property
    def far(self) -> Site:
        return self.circuit.far(self.site)

    @property
    def first(self) -> bool:
        """Whether this is the end whose site keeps the link's state."""
        return self.site.name == self.circuit.ends[0].name

    @property
    def back(self) -> "End":
        """The far end, if that is in a cloud too."""
        return End(self.circuit, self.far)

    @property
    def peered(self) -> bool:
        return self.circuit.mechanism == "peering"

    @property
    def tunnelled(self) -> bool:
        return self.circuit.mechanism in ("cloud-vpn", "cross-cloud")

    @property
    def host(self) -> int:
        """Which of the two addresses of each /30 is this end's."""
        first = min(self.circuit.ends, key=lambda site: not _takes_first_address(site))
        return 1 if first.name == self.site.name else 2

    @property
    def tunnels(self) -> tuple[IPv4Network, ...]:
        single = self.facts.vpn.two_instances and not self.far.in_cloud
        return self.circuit.tunnels[:2] if single else self.circuit.tunnels

    @property
    def paired(self) -> bool:
        """Whether it has one tunnel from each of two instances, and no room for more to this peer."""
        foreign = self.far.in_cloud and self.far.provider != self.site.provider
        return self.tunnelled and self.facts.vpn.two_instances and not foreign


def _takes_first_address(site: Site) -> bool:
    return site.in_cloud and facts_of(site.provider).vpn.takes_first_address


class Layout:
    def __init__(self, fabric: Fabric, policy: Policy) -> None:
        self.fabric, self._policy = fabric, policy
        self.built: dict[str, Circuit] = {}
        self.obstacles: dict[str, Obstacle] = {}
        self.unmanaged: dict[str, Site] = {}
        """For each link that waits on a cloud site that Terraform does not build in, that site."""
        self.ends: dict[str, list[End]] = {}
        """Of the links that are built, by cloud site."""
        self._carried = cache(self._via)
        self._carriers = cache(self._count_carriers)
        self._sort()

    @staticmethod
    @once
    def of(fabric: Fabric, policy: Policy) -> "Layout":
        return Layout(fabric, policy)

    def _sort(self) -> None:
        wanted = [link for link in self.fabric.links.values() if link.managed and any(self._clouds(link))]
        known = circuits.circuits(self.fabric) if wanted else {}
        only: dict[tuple[str, ...], str] = {}
        # Where a pair of sites has room for one link, an encrypted one is worth more.
        for link in sorted(wanted, key=lambda one: not one.encrypted):
            circuit = known.get(link.name)
            if absent := [site for site in self._clouds(link) if not site.built_in]:
                self.unmanaged[link.name] = absent[0]
            elif circuit is None:
                self.obstacles[link.name] = _no_service(link)
            elif obstacle := _refused(circuit) or _second(circuit, only):
                self.obstacles[link.name] = obstacle
            else:
                self.built[link.name] = circuit
        self.built = dict(sorted(self.built.items()))
        for circuit in self.built.values():
            for site in self._clouds(circuit.link):
                self.ends.setdefault(site.name, []).append(End(circuit, site))

    def _clouds(self, link: Link) -> Iterator[Site]:
        return (site for name in link.between if (site := self.fabric.sites[name]).in_cloud)

    @cached_property
    def transit(self) -> Transit:
        return Transit.of(self.fabric, self._policy)

    @cached_property
    def ranges(self) -> dict[str, str]:
        return {name: str(site.cidr) for name, site in self.fabric.sites.items() if site.cidr}

    def _via(self, link: str, site: str) -> list[Site]:
        found = (self.fabric.sites[name] for name in sorted(self.transit.via(self.fabric.links[link], site)))
        return [other for other in found if not other.cidr or other.cidr.version == 4]

    def _count_carriers(self, site: str) -> Counter[str]:
        return Counter(other.name for end in self.ends[site] for other in self.carried(end))

    def carried(self, end: End) -> list[Site]:
        """The sites that policy lets this end exchange traffic with."""
        return self._carried(end.link.name, end.site.name)

    def reached(self, site: Site) -> list[Site]:
        return [self.fabric.sites[name] for name in sorted(self._carriers(site.name))]

    def pinned(self, end: End) -> list[Site]:
        """Those that go over this end whatever BGP says.

        Where a cloud has static routes, a site gets one if no other link may carry it and no tunnels share its load.
        """
        how = end.circuit.mechanism
        if end.peered:
            return self.carried(end)
        if not end.facts.routing.static or how == "cross-cloud" or (how == "cloud-vpn" and end.link.tunnels > 1):
            return []
        carriers = self._carriers(end.site.name)
        return [other for other in self.carried(end) if carriers[other.name] == 1]

    def trusting(self, end: End) -> bool:
        """Whether it takes any route that the far end announces."""
        return not end.facts.routing.filters and len(self.pinned(end)) < len(self.carried(end))


def needs(fabric: Fabric, link: Link, *keys: str) -> list[SpecPath]:
    """The paths that decide how a link is built, and these keys of its sites."""
    sites = (fabric.sites[name].needs("name", "provider", "managed", "existing", *keys) for name in link.between)
    return [("links", link.name), *(path for paths in sites for path in paths)]


def _no_service(link: Link) -> Obstacle:
    if link.encryption == "wireguard":
        return Obstacle("encryption", "no cloud has a service that ends WireGuard", "use `kind: vpn` with `ipsec`")
    if link.encryption == "ipsec":
        why = "IPsec inside a circuit needs gateways of your own in the cloud"
        return Obstacle("encryption", why, "use `macsec` on the circuit, or `kind: vpn`")
    return Obstacle("kind", "a circuit between two clouds needs routers of your own or a carrier's", "use `kind: vpn`")


def _refused(circuit: Circuit) -> Obstacle | None:
    one, other = circuit.ends
    if not one.provider == other.provider == "aws":
        return None
    if _partition(one) != _partition(other):
        why = f"{one.region} and {other.region} are in different partitions of AWS"
        return Obstacle("between", why, "link each to an owned site")
    if circuit.mechanism == "cross-cloud":
        why = "an AWS VPN needs its peer's address before it has its own, so two cannot be joined"
        return Obstacle("encryption", why, "use `kind: cloud-peering` with `encryption: provider`")
    return None


def _partition(site: Site) -> str:
    return next((start for start in ("cn-", "us-gov-", "eusc-") if (site.region or "").startswith(start)), "")


def _second(circuit: Circuit, only: dict[tuple[str, ...], str]) -> Obstacle | None:
    end = End(circuit, circuit.ends[0])
    if end.peered:
        what = "two networks can be peered"
    elif end.paired:
        what = f"an {end.facts.title} VPN gateway can connect to a peer"
    else:
        return None
    first = only.setdefault((what, *circuit.link.between), circuit.link.name)
    if first == circuit.link.name:
        return None
    return Obstacle("between", f"{what} only once, and {quoted(first)} does that", "merge the two links")
