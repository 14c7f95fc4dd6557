"""Links that are not built, or not quite as they are written."""

import re
from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, quoted
from fabricgen.targets.base import ILLEGAL_NAME, NOT_EXPRESSED, NOT_GENERATED
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.clouds import cloud_of
from fabricgen.targets.terraform.links.layout import End, Layout, needs
from fabricgen.targets.terraform.links.wiring import Wiring, ipv4_endpoint

NO_SERVICE = Rule(
    "FG1080",
    "warning",
    "No cloud service can build a link",
    "Jobs are still placed as if the link were there, but no stack makes it. Change the link to something that the "
    "cloud offers, or build it from gateways of your own and mark it `managed: false`.",
)


def check(layout: Layout) -> Iterator[Diagnostic]:
    fabric = layout.fabric
    for name, (key, why, help) in layout.obstacles.items():
        yield NO_SERVICE.at(
            ("links", name, key),
            f"{quoted(name)} is not built: {why}",
            f"{help}; or build it yourself, and mark it `managed: false`",
            needs=needs(fabric, fabric.links[name], "region"),
        )
    for name, site in layout.unmanaged.items():
        yield NOT_GENERATED.at(
            ("links", name, "between", site.name),
            f"{quoted(name)} is not built: site {quoted(site.name)} is not managed and names no network to build in",
            "give the site an `existing` network, or mark the link `managed: false`",
            related=[Related(("sites", site.name, "managed"), "set here")],
            needs=needs(fabric, fabric.links[name]),
        )
    ends = [end for some in layout.ends.values() for end in some]
    yield from {end.link.name: found for end in ends if (found := _name(layout, end))}.values()
    yield from {found.path: found for end in ends if (found := _endpoint(layout, end))}.values()
    yield from {end.far.name: found for end in ends if (found := _ipv6(layout, end))}.values()
    yield from (_two_tunnels(layout, end) for end in ends if end.paired and end.link.tunnels > 2 and end.first)


def _name(layout: Layout, end: End) -> Diagnostic | None:
    """A site's own name is its cloud's to judge."""
    rules = cloud_of(end.site.provider).link_rules
    most, suffix = rules.longest_name, "" if end.peered else "-in" if end.tunnelled else rules.circuit_suffix
    name, path = Wiring(layout).name(end), ("links", end.link.name)
    if rules.plain_names and not re.fullmatch("[a-z0-9-]*", end.link.name):
        message = f"{quoted(end.link.name)} cannot be part of a name on {end.facts.title}"
        help = "use only lower-case letters, digits and `-`"
    elif (excess := len(name + suffix) - most) > 0 and len(scope.cloud_name(layout.fabric, end.site)) < most:
        message = f"{quoted(name)} is too long to name the link's resources at {quoted(end.site.name)}"
        help = f"shorten the name of the link, the site or the fabric by {excess}"
    else:
        return None
    given = [("name",), *needs(layout.fabric, end.link, "overrides")]
    return ILLEGAL_NAME.at(path, message, help, needs=given, on_key=True)


def _endpoint(layout: Layout, end: End) -> Diagnostic | None:
    if end.circuit.mechanism != "cloud-vpn" or not end.circuit.endpoint(end.far) or ipv4_endpoint(end):
        return None
    own = end.link.ends.get(end.far.name)
    holder = ("links", end.link.name, "ends") if own and own.endpoint else ("sites",)
    return NOT_EXPRESSED.at(
        (*holder, end.far.name, "endpoint"),
        f"a cloud's VPN needs an IPv4 address, so the stack of {quoted(end.link.name)} asks for one",
        "write the address here, or give Terraform the variable `endpoint`",
        needs=needs(layout.fabric, end.link),
    )


def _ipv6(layout: Layout, end: End) -> Diagnostic | None:
    """A managed site's own target reports it."""
    if end.far.managed or not end.far.cidr or end.far.cidr.version == 4:
        return None
    return NOT_EXPRESSED.at(
        ("sites", end.far.name, "cidr"),
        f"cloud links carry IPv4 alone, so {quoted(end.site.name)} gets no route to {quoted(end.far.name)}",
        "give the site an IPv4 range",
        needs=needs(layout.fabric, end.link),
    )


def _two_tunnels(layout: Layout, end: End) -> Diagnostic:
    return NOT_EXPRESSED.at(
        ("links", end.link.name, "tunnels"),
        f"{quoted(end.link.name)} is built for two tunnels, one from each instance of {end.facts.title}'s gateway",
        "set `tunnels: 2`, or use a circuit",
        needs=needs(layout.fabric, end.link),
    )
