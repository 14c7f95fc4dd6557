"""The circuits that links are attached to."""

import re
from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, quoted
from fabricgen.targets import circuits
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.terraform.clouds import cloud_of
from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End, Layout, needs

BAD_CIRCUIT = Rule(
    "FG1083",
    "error",
    "A link cannot be attached to its circuit",
    "`attachment.circuit` names a circuit as its cloud does. Links can share a Direct Connect connection or an "
    "Interconnect on different VLANs; an ExpressRoute circuit has one private peering, and so serves one link.",
)


def check(layout: Layout) -> Iterator[Diagnostic]:
    fabric = layout.fabric
    attached = [End(one, one.ends[0]) for one in layout.built.values() if one.mechanism == "attachment"]
    for link in fabric.links.values():
        how = circuits.mechanism(link, *(fabric.sites[end] for end in link.between)) if link.attachment else None
        if how not in (None, "attachment"):
            message = f"{quoted(link.name)} is not a circuit from a cloud to another site, so `attachment` does nothing"
            path = ("links", link.name, "attachment")
            yield NOT_EXPRESSED.at(path, message, "remove it", needs=needs(fabric, link), on_key=True)
    users: dict[tuple[object, ...], str] = {}
    for end in attached:
        yield from _circuit(layout, end, users)
        if (mtu := limits.circuit_mtu(end)) != end.circuit.mtu:
            yield NOT_EXPRESSED.at(
                ("links", end.link.name, "mtu"),
                f"the cloud's end of {quoted(end.link.name)} has an MTU of {mtu}, not {end.circuit.mtu}",
                f"set `mtu: {mtu}`",
                needs=needs(fabric, end.link),
            )


def _circuit(layout: Layout, end: End, users: dict[tuple[object, ...], str]) -> Iterator[Diagnostic]:
    given, provider = end.link.attachment, end.site.provider
    if not (given and given.circuit):
        return
    form = cloud_of(provider).link_rules.circuit_name
    path, rests_on = ("links", end.link.name, "attachment"), needs(layout.fabric, end.link, "account")
    key = "circuit" if form.whole else "vlan"
    account = end.site.account if form.in_account(given.circuit) else None
    use = (provider, account, given.circuit.lower(), None if form.whole else given.vlan)
    if not re.fullmatch(form.pattern, given.circuit):
        message = f"{quoted(given.circuit)} does not name {form.noun}"
        yield BAD_CIRCUIT.at((*path, "circuit"), message, f"write it as in `{form.example}`", needs=rests_on)
    elif getattr(given, key) and (first := users.setdefault(use, end.link.name)) != end.link.name:
        what = form.whole or f"VLAN of {quoted(given.circuit)}"
        message = f"{quoted(end.link.name)} and {quoted(first)} use the same {what}"
        related = [Related(("links", first, "attachment", key), "the other link", equal=True)]
        yield BAD_CIRCUIT.at((*path, key), message, "give each its own", related=related, needs=rests_on)
