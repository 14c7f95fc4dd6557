"""What AWS would refuse of its ends of links."""

from collections.abc import Iterator
from ipaddress import IPv4Network

from fabricgen.diagnostics import Diagnostic, Rule, quoted
from fabricgen.targets import circuits
from fabricgen.targets.terraform.aws.links import LONGEST_DIRECT_CONNECT_ASN
from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End, Layout, needs
from fabricgen.targets.terraform.links.supplied import CircuitName, LinkRules

LONG_ASN = Rule(
    "FG1084",
    "warning",
    "A site's BGP number is too large for Direct Connect",
    "Terraform's AWS provider cannot put a number above 2147483647 on a virtual interface, and a site's default number "
    "is larger. The link's stack asks for another, which the site's router must then use towards AWS.",
)

_RESERVED = (*(IPv4Network(f"169.254.{third}.0/30") for third in range(6)), IPv4Network("169.254.169.252/30"))


def _long_asns(layout: Layout) -> Iterator[Diagnostic]:
    attached = [End(one, one.ends[0]) for one in layout.built.values() if one.mechanism == "attachment"]
    for end in {end.far.name: end for end in attached if end.site.provider == "aws"}.values():
        if (number := circuits.asn(end.far)) > LONGEST_DIRECT_CONNECT_ASN:
            yield LONG_ASN.at(
                ("sites", end.far.name, "asn"),
                f"{quoted(end.far.name)} has the BGP number {number}, which {quoted(end.link.name)} cannot use",
                "give the site an `asn` from 64512 to 65514",
                needs=needs(layout.fabric, end.link),
            )


def _range_fault(end: End) -> str | None:
    if not end.tunnelled:
        return None
    reserved = (f"AWS reserves {one}" for one in end.circuit.tunnels if one in _RESERVED)
    return limits.not_link_local(end) or next(reserved, None)


RULES = LinkRules(
    asn_faults=limits.public_asn,
    range_fault=_range_fault,
    circuit_name=CircuitName(
        "dx(con|lag)-[a-z0-9]+",
        "a Direct Connect connection",
        "dxcon-fg5678gh",
        in_account=lambda name: False,
        whole=None,
    ),
    longest_name=100,
    circuit_suffix="-in",
    plain_names=False,
    check=_long_asns,
)
