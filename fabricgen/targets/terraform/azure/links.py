"""Virtual network gateways, and what attaches to them."""

from collections.abc import Mapping, Sequence
from ipaddress import IPv4Network
from typing import Any

from fabricgen.model.fabric import Site
from fabricgen.targets import circuits
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.hcl import Expression
from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End
from fabricgen.targets.terraform.links.supplied import Links
from fabricgen.targets.terraform.links.wiring import Wiring
from fabricgen.targets.terraform.stack import Call

# What a gateway carries over all of its links, in bits a second. Azure resizes within each list without rebuilding.
_VPN_SKUS = {"VpnGw2AZ": 1.25e9, "VpnGw3AZ": 2.5e9, "VpnGw4AZ": 5e9, "VpnGw5AZ": 10e9}
_CIRCUIT_SKUS = {"ErGw1AZ": 1e9, "ErGw2AZ": 2e9, "ErGw3AZ": 10e9}
_SECOND_PORT_OFFSET = -13 * 256
"""From Azure's ranges to 169.254.8.0/23, which no link takes by default."""


def hub(wiring: Wiring, site: Site) -> Call | None:
    ends = [end for end in wiring.layout.ends[site.name] if not end.peered]
    if not ends:
        return None
    vpns, attached = [end for end in ends if end.tunnelled], [end for end in ends if not end.tunnelled]
    own = {"name": scope.cloud_name(wiring.fabric, site), "network": _network(wiring, site)}
    gateways = {
        "existing": site.existing is not None,
        "circuit_sku": attached and _sku(_CIRCUIT_SKUS, attached),
        "vpn": vpns and {"sku": _sku(_VPN_SKUS, vpns), "asn": circuits.asn(site), "addresses": _addresses(vpns)},
    }
    return Call("hub", "azure-hub", [own, scope.given(gateways), {"tags": scope.all_tags(wiring.fabric, site)}])


def _sku(skus: Mapping[str, float], ends: Sequence[End]) -> str:
    wanted = sum(end.link.bandwidth for end in ends)
    return next((sku for sku, most in skus.items() if most >= wanted), list(skus)[-1])


def _addresses(vpns: Sequence[End]) -> list[list[str]]:
    """Of each of the gateway's two instances. Towards another Azure gateway it uses its own."""
    foreign = [end for end in vpns if end.far.provider != "azure"]
    return [[str(tunnel[end.host]) for end in foreign for tunnel in end.tunnels[instance::2]] for instance in (0, 1)]


def vpn(wiring: Wiring, end: End) -> Call:
    inputs = wiring.tunnels(end) | {"host": end.host, "shared_key": wiring.shared_key()} | wiring.routed(end)
    return wiring.call(end, "azure-link-vpn", _named(wiring, end), inputs, {"tags": wiring.tags(end)})


def circuit(wiring: Wiring, end: End) -> Call:
    inputs = wiring.attachment(end, "The resource id of the ExpressRoute circuit")
    inputs |= {"second_subnet": _second_subnet(wiring, end), **wiring.routed(end)}
    return wiring.call(end, "azure-link-circuit", _named(wiring, end), inputs, {"tags": wiring.tags(end)})


def _second_subnet(wiring: Wiring, end: End) -> str | Expression:
    """A circuit has two ports, and Azure wants a /30 for each."""
    first, *others = end.circuit.tunnels
    given = end.link.tunnel_cidr
    if others:
        return str(others[0])
    if given and first[-1] + 1 in given:
        return str(IPv4Network((int(first[0]) + 4, 30)))
    if not given and limits.within(first, end.facts.vpn.ranges):
        return str(IPv4Network((int(first[0]) + _SECOND_PORT_OFFSET, 30)))
    return wiring.ask("second_subnet", "The /30 of the circuit's secondary port, for which `tunnel_cidr` has no room.")


def peering(wiring: Wiring, end: End) -> Call:
    networks = {"network": _network(wiring, end.site), "peer_network": _network(wiring, end.far)}
    own = {"name": wiring.name(end), **wiring.routed(end)}
    return wiring.call(end, "azure-link-peering", own, networks, peer=end.far)


def _network(wiring: Wiring, site: Site) -> dict[str, str]:
    if site.existing is None:
        return dict.fromkeys(("name", "resource_group"), scope.cloud_name(wiring.fabric, site))
    parts = site.existing.vpc.split("/")
    return {"name": parts[-1], "resource_group": "".join(parts[4:5])}


def _named(wiring: Wiring, end: End) -> dict[str, Any]:
    return {
        "name": wiring.name(end),
        "hub": scope.cloud_name(wiring.fabric, end.site),
        "resource_group": _network(wiring, end.site)["resource_group"],
    }


LINKS = Links(
    hub,
    vpn,
    circuit,
    peering,
    keys="On Azure the key is the stack's variable `shared_key`, and the site must open both BGP sessions from its "
    "address in the first tunnel.",
)
