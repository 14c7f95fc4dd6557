"""Transit gateways, and what attaches to them."""

from typing import Any

from fabricgen.model.fabric import Site
from fabricgen.targets import circuits
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End
from fabricgen.targets.terraform.links.supplied import Links
from fabricgen.targets.terraform.links.wiring import Wiring
from fabricgen.targets.terraform.stack import Call

LONGEST_DIRECT_CONNECT_ASN = 2**31 - 1


def hub(wiring: Wiring, site: Site) -> Call:
    fabric, existing = wiring.fabric, site.existing
    own = {"name": scope.cloud_name(fabric, site), "hub": _hub(wiring, site), "asn": circuits.asn(site)}
    network = {"vpc_id": existing.vpc, "subnet_ids": existing.subnets} if existing else {}
    rest = {"destinations": wiring.cidrs(wiring.layout.reached(site)), "tags": scope.all_tags(fabric, site)}
    return Call("hub", "aws-hub", [own, scope.given(network or {"vpc_tags": scope.site_tags(fabric, site)}), rest])


def vpn(wiring: Wiring, end: End) -> Call:
    """Towards an owned site, AWS makes the keys."""
    key = {"shared_key": wiring.shared_key()} if end.far.in_cloud else {}
    return wiring.call(end, "aws-link-vpn", _named(wiring, end), wiring.tunnels(end) | key, _rest(wiring, end))


def circuit(wiring: Wiring, end: End) -> Call:
    inputs = wiring.attachment(end, "The id of the Direct Connect connection")
    if circuits.asn(end.far) > LONGEST_DIRECT_CONNECT_ASN:
        about = f"The BGP number that {end.far.name} uses on the circuit, at most {LONGEST_DIRECT_CONNECT_ASN}."
        inputs["peer_asn"] = wiring.ask("peer_asn", about)
    inputs |= {"asn": gateway_asn(end), "mtu": limits.circuit_mtu(end), "cidr": wiring.cidr(end.site)}
    return wiring.call(end, "aws-link-circuit", _named(wiring, end), inputs, _rest(wiring, end))


def gateway_asn(end: End) -> int:
    """A Direct Connect gateway cannot have its transit gateway's number, so it takes the next that is free."""
    own = circuits.asn(end.site)
    block = next(one for one in limits.PRIVATE_ASNS if own in one)
    later = (block[(block.index(own) + step) % len(block)] for step in (1, 2))
    return next(number for number in later if number != circuits.asn(end.far))


def peering(wiring: Wiring, end: End) -> Call:
    hubs = _named(wiring, end) | {"peer_hub": _hub(wiring, end.far)}
    routes = {"peer_routes": _routes(wiring, end.back), **_rest(wiring, end)}
    return wiring.call(end, "aws-link-peering", hubs, routes, peer=end.far)


def _hub(wiring: Wiring, site: Site) -> str:
    return f"{wiring.fabric.name}/{site.name}"


def _named(wiring: Wiring, end: End) -> dict[str, Any]:
    return {"name": wiring.name(end), "hub": _hub(wiring, end.site)}


def _routes(wiring: Wiring, end: End) -> dict[str, Any]:
    return scope.given({"static": wiring.cidrs(wiring.layout.pinned(end)), "learn": wiring.layout.trusting(end)})


def _rest(wiring: Wiring, end: End) -> dict[str, Any]:
    return {"routes": _routes(wiring, end), "tags": wiring.tags(end)}


LINKS = Links(
    hub,
    vpn,
    circuit,
    peering,
    keys="AWS makes a key for each tunnel, and keeps them in the secrets that `key_secrets` names.",
)
