"""What Azure would refuse of its ends of links."""

from collections.abc import Iterator

from fabricgen.model.fabric import Site
from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End
from fabricgen.targets.terraform.links.supplied import CircuitName, LinkRules

_RESERVED_ASNS = {8074, 8075, 12076, 23456, *range(64496, 64512), *range(65517, 65521), *range(65535, 65552)}
_DEFAULT_ASN = 65515


def _asn_faults(end: End) -> Iterator[tuple[Site, str]]:
    site, far = end.site, end.far
    if end.peered:
        return
    if end.tunnelled and site.asn in _RESERVED_ASNS:
        yield site, f"Azure reserves the BGP number {site.asn}"
    if far.asn in _RESERVED_ASNS or (far.asn == _DEFAULT_ASN and far.provider != "azure"):
        yield far, f"Azure takes no peer with the BGP number {far.asn}"


def _range_fault(end: End) -> str | None:
    if end.tunnelled and not all(limits.within(one, end.facts.vpn.ranges) for one in end.circuit.tunnels):
        return "Azure takes only 169.254.21.0 to 169.254.22.255 inside a tunnel"
    return None


RULES = LinkRules(
    asn_faults=_asn_faults,
    range_fault=_range_fault,
    circuit_name=CircuitName(
        r"(?i)/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\.Network/expressRouteCircuits/[^/]+",
        "an ExpressRoute circuit",
        "/subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.Network/expressRouteCircuits/NAME",
        in_account=lambda name: False,
        whole="ExpressRoute circuit",
    ),
    longest_name=80,
    circuit_suffix="-circuit",
    plain_names=False,
    check=lambda layout: (),
)
