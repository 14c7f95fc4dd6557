"""How each link is built, and the numbers that its two ends must agree on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from ipaddress import IPv4Address, IPv4Network
from itertools import islice
from typing import Literal

from fabricgen.model.clouds import facts_of
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric, Link, Site
from fabricgen.network.lines import line_of

Mechanism = Literal["wireguard", "ipsec", "routed", "cloud-vpn", "attachment", "peering", "cross-cloud"]

# Link-local /30s, counted from 169.254.0.0. They keep clear of a cloud's own `ranges`, of the first ones, which AWS
# reserves, and of 169.254.169.0 and up, where clouds serve metadata.
_BASE = int(IPv4Address("169.254.0.0"))
_SLOTS = range(24 * 64, 168 * 64)
_PRIVATE_ASNS = range(4_200_000_000, 4_294_967_295)

_IPSEC = 65
_IPV6 = 20


@dataclass(frozen=True)
class Circuit:
    link: Link
    ends: tuple[Site, Site]
    """Clouds first, then by name. The first has the lower address in each tunnel, as AWS demands."""
    mechanism: Mechanism
    tunnels: tuple[IPv4Network, ...]
    """The /30 inside each tunnel, or on the wire. Peering has none."""
    mtu: int
    """Inside any tunnel."""
    displaced: bool = False
    """Whether another link at one of its sites had the range that its name leads to."""
    carrier: IPv4Network | None = None
    """The /30 on a private wire that its tunnels run over, unless `ends` says where they end."""

    @property
    def usable_mtu(self) -> int:
        """`mtu`, or the next below it that the cloud's end of a private circuit can be set to."""
        offered = facts_of(self.ends[0].provider).circuits.mtus if self.mechanism == "attachment" else ()
        return max((one for one in offered if one <= self.mtu), default=self.mtu)

    def far(self, site: Site) -> Site:
        return self.ends[self.ends[0].name == site.name]

    def address(self, site: Site, tunnel: int = 0) -> IPv4Address:
        swapped = self.mechanism == "attachment" and not facts_of(self.ends[0].provider).circuits.takes_first_address
        return self.tunnels[tunnel][1 if (site.name == self.ends[0].name) != swapped else 2]

    def endpoint(self, site: Site) -> str | None:
        """The address at which the tunnels end at an owned or partner site."""
        if self.carrier:
            return str(self.carrier[1 if site.name == self.ends[0].name else 2])
        return _endpoint(self.link, site)


def _endpoint(link: Link, site: Site) -> str | None:
    return (end.endpoint if (end := link.ends.get(site.name)) else None) or site.endpoint


@lru_cache(2**14)
def number(name: str) -> int:
    """A number that depends on a name alone, so that adding one thing renumbers no other."""
    return int.from_bytes(sha256(name.encode(errors="backslashreplace")).digest()[:8])


def asn(site: Site) -> int:
    return site.asn or _PRIVATE_ASNS[number(site.name) % len(_PRIVATE_ASNS)]


def mechanism(link: Link, one: Site, other: Site) -> Mechanism | None:
    """None if a cloud has no managed service for it."""
    if not one.in_cloud and not other.in_cloud:
        return link.encryption if link.encryption == "wireguard" or link.encryption == "ipsec" else "routed"
    if link.encryption == "wireguard":
        return None
    if one.in_cloud and other.in_cloud:
        if one.provider == other.provider and link.encryption != "ipsec":
            return "peering"
        return "cross-cloud" if link.kind in ("vpn", "cloud-peering") else None
    return "cloud-vpn" if link.kind == "vpn" else None if link.encryption == "ipsec" else "attachment"


def _count(link: Link, how: Mechanism) -> int:
    """A cloud's VPN has its tunnels in pairs."""
    if how in ("cloud-vpn", "cross-cloud"):
        return link.tunnels + link.tunnels % 2
    return {"peering": 0, "routed": 1, "attachment": 1}.get(how, link.tunnels)


def _slot(address: IPv4Address) -> int:
    return (int(address) - _BASE) // 4


def _room(*ends: Site) -> range:
    for site in ends:
        if site.in_cloud and (ranges := facts_of(site.provider).vpn.ranges):
            return range(_slot(ranges[0][0]), _slot(ranges[-1][-1]) + 1)
    return _SLOTS


def _slots(link: Link, slots: range, taken: set[int]) -> Iterator[int]:
    first = number(link.name)
    return (slot for step in range(len(slots)) if (slot := slots[(first + step) % len(slots)]) not in taken)


def _mtu(fabric: Fabric, link: Link, how: Mechanism, carried: bool) -> int:
    ends = [fabric.sites[end] for end in link.between]
    mtu, clouds = line_of(fabric, link).mtu, [facts_of(site.provider) for site in ends if site.in_cloud]
    if how == "attachment":
        return min(mtu, clouds[0].circuits.mtus[-1])
    if how in ("cloud-vpn", "cross-cloud"):
        return min(mtu - (0 if link.encryption == "ipsec" else _IPSEC), *(cloud.vpn.mtu for cloud in clouds))
    if how in ("wireguard", "ipsec") and not carried and any(":" in (_endpoint(link, site) or "") for site in ends):
        return mtu - _IPV6
    return mtu


@once
def circuits(fabric: Fabric) -> dict[str, Circuit]:
    """Every link that can be built, managed or not, by name."""
    found: dict[str, Circuit] = {}
    used: defaultdict[str, set[int]] = defaultdict(set)
    for link in sorted(fabric.links.values(), key=lambda one: one.tunnel_cidr is None):
        one, other = sorted((fabric.sites[end] for end in link.between), key=lambda site: not site.in_cloud)
        if (how := mechanism(link, one, other)) is None:
            continue
        count, given = min(_count(link, how), 64), link.tunnel_cidr
        named = any(end.endpoint for end in link.ends.values())
        carried = how in ("wireguard", "ipsec") and link.kind != "vpn" and not named
        wanted, ranges = carried + count, []
        if isinstance(given, IPv4Network) and given.prefixlen <= 30:
            wanted, ranges = 0, list(islice(given.subnets(new_prefix=30), wanted))
        slots = _room(one, other)
        chosen = list(islice(_slots(link, slots, used[one.name] | used[other.name]), wanted))
        displaced = chosen != list(islice(_slots(link, slots, set()), wanted))
        ranges += [IPv4Network((_BASE + 4 * slot, 30)) for slot in chosen]
        for site in (one, other):
            used[site.name] |= {_slot(taken[0]) for taken in ranges}
        carrier = ranges.pop(0) if carried and len(ranges) > 1 else None
        mtu = _mtu(fabric, link, how, carrier is not None)
        found[link.name] = Circuit(link, (one, other), how, tuple(ranges), mtu, displaced, carrier)
    return dict(sorted(found.items()))
