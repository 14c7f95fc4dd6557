"""What GCP would refuse of its ends of links."""

from ipaddress import IPv4Network

from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End
from fabricgen.targets.terraform.links.supplied import CircuitName, LinkRules

_PRIVATE = tuple(map(IPv4Network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")))


def _range_fault(end: End) -> str | None:
    if end.tunnelled:
        return limits.not_link_local(end)
    private = limits.within(end.circuit.tunnels[0], _PRIVATE)
    return "an Interconnect takes link-local or public addresses, not private ones" if private else None


RULES = LinkRules(
    asn_faults=lambda end: () if end.peered else limits.public_asn(end),
    range_fault=_range_fault,
    circuit_name=CircuitName(
        "((https://.*/)?projects/[^/]+/global/interconnects/)?[a-z][a-z0-9-]*",
        "an Interconnect",
        "projects/PROJECT/global/interconnects/NAME",
        in_account=lambda name: "/" not in name,
        whole=None,
    ),
    longest_name=63,
    circuit_suffix="-in",
    plain_names=True,
    check=lambda layout: (),
)
