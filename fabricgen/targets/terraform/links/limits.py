"""What more than one cloud asks of a link's numbers."""

from collections.abc import Iterable, Iterator
from ipaddress import IPv4Network

from fabricgen.model.fabric import Site
from fabricgen.targets.terraform.links.layout import End

PRIVATE_ASNS = (range(64512, 65535), range(4_200_000_000, 4_294_967_295))
MOST_TUNNELS = 64
LINK_LOCAL = IPv4Network("169.254.0.0/16")


def circuit_mtu(end: End) -> int:
    """The largest that the cloud offers and the link carries, or else the cloud's smallest."""
    offered = end.facts.circuits.mtus
    return max((mtu for mtu in offered if mtu <= end.circuit.mtu), default=offered[0])


def within(inner: IPv4Network, blocks: Iterable[IPv4Network]) -> bool:
    return any(inner.subnet_of(block) for block in blocks)


def public_asn(end: End) -> Iterator[tuple[Site, str]]:
    site = end.site
    if site.asn and not any(site.asn in block for block in PRIVATE_ASNS):
        yield site, f"a gateway on {end.facts.title} takes only a private BGP number, and {site.asn} is not"


def not_link_local(end: End) -> str | None:
    if all(one.subnet_of(LINK_LOCAL) for one in end.circuit.tunnels):
        return None
    return f"{end.facts.title} takes only addresses of {LINK_LOCAL} inside a tunnel"
