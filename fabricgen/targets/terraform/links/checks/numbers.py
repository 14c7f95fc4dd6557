"""BGP numbers and tunnel ranges that a cloud would refuse at apply."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, plural, quoted
from fabricgen.model.fabric import Site
from fabricgen.targets.terraform.clouds import cloud_of
from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End, Layout, needs

BAD_ASN = Rule(
    "FG1081",
    "error",
    "A cloud refuses a BGP number",
    "Gateways on AWS and GCP take private numbers alone, and Azure keeps some for itself. Two clouds that a VPN "
    "joins need different numbers.",
)
BAD_TUNNEL_RANGE = Rule(
    "FG1082",
    "error",
    "A cloud refuses the range inside a link",
    "A cloud's VPN has its tunnels in pairs, each with a link-local /30, and each cloud keeps some of those ranges for "
    "itself. Without `tunnel_cidr`, fabricgen picks ranges that will do.",
)
DISPLACED = Rule(
    "FG1087",
    "warning",
    "A cloud link's default addresses are taken",
    "They follow from the link's name. When two names at a site lead to the same ones, the later link takes the next "
    "that are free, and its tunnels would be rebuilt if the other were removed.",
)


def check(layout: Layout) -> Iterator[Diagnostic]:
    numbers: dict[str, Diagnostic] = {}
    ranges: dict[str, Diagnostic] = {}
    for end in (end for ends in layout.ends.values() for end in ends):
        for site, message in _asns(end):
            related = [Related(("links", end.link.name), "the link")]
            path, help = ("sites", site.name, "asn"), "use another from 64512 to 65514, or remove it"
            found = BAD_ASN.at(path, message, help, related=related, needs=needs(layout.fabric, end.link, "asn"))
            numbers.setdefault(site.name, found)
        if why := _range(end):
            path = ("links", end.link.name, "tunnel_cidr" if end.link.tunnel_cidr else "tunnels")
            help = "remove it, to have a range picked" if end.link.tunnel_cidr else "use fewer tunnels at its sites"
            given = needs(layout.fabric, end.link)
            ranges.setdefault(end.link.name, BAD_TUNNEL_RANGE.at(path, why, help, needs=given))
        if end.first and end.circuit.displaced and end.circuit.tunnels:
            yield DISPLACED.at(
                ("links", end.link.name),
                f"another link has the addresses that {quoted(end.link.name)} leads to, so it has others for now",
                "give the newer of the two a `tunnel_cidr`",
                needs=[("links",), *needs(layout.fabric, end.link)],
                on_key=True,
            )
    yield from (*numbers.values(), *ranges.values())


def _asns(end: End) -> Iterator[tuple[Site, str]]:
    site, far = end.site, end.far
    yield from cloud_of(site.provider).link_rules.asn_faults(end)
    if end.circuit.mechanism == "cross-cloud" and end.first and site.asn and site.asn == far.asn:
        yield far, f"{quoted(far.name)} and {quoted(site.name)} both have the BGP number {site.asn}"


def _range(end: End) -> str | None:
    tunnels = end.circuit.tunnels
    if end.peered:
        return None
    if (given := end.link.tunnel_cidr) and (given.version == 6 or given.prefixlen > 30):
        return f"a cloud link's addresses come in IPv4 ranges of four, and {given} holds none"
    wanted = min(end.link.tunnels + end.link.tunnels % 2, limits.MOST_TUNNELS) if end.tunnelled else 1
    if len(tunnels) < wanted:
        return f"{quoted(end.link.name)} needs {plural(wanted, '/30 range')}, and there is room for {len(tunnels)}"
    return cloud_of(end.site.provider).link_rules.range_fault(end)
