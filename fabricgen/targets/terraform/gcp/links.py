"""Cloud Routers, and what attaches to them."""

from typing import Any

from fabricgen.model.fabric import Site
from fabricgen.targets import circuits
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.gcp import names
from fabricgen.targets.terraform.links import limits
from fabricgen.targets.terraform.links.layout import End
from fabricgen.targets.terraform.links.supplied import Links
from fabricgen.targets.terraform.links.wiring import Wiring
from fabricgen.targets.terraform.stack import Call

_MEGABITS = (50, 100, 200, 300, 400, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000, 400_000)
"""The sizes of a VLAN attachment."""


def hub(wiring: Wiring, site: Site) -> Call | None:
    if all(end.peered for end in wiring.layout.ends[site.name]):
        return None
    return Call("hub", "gcp-hub", [{"name": _router(wiring, site), **_place(wiring, site), "asn": circuits.asn(site)}])


def vpn(wiring: Wiring, end: End) -> Call:
    inputs = wiring.tunnels(end) | {"host": end.host, "shared_key": wiring.shared_key()}
    return wiring.call(end, "gcp-link-vpn", _named(wiring, end), inputs, _rest(wiring, end))


def circuit(wiring: Wiring, end: End) -> Call:
    size = next((one for one in _MEGABITS if one * 1e6 >= end.link.bandwidth), _MEGABITS[-1])
    inputs = wiring.attachment(end, "The name or URL of the Dedicated Interconnect")
    inputs |= {"bandwidth": f"BPS_{size}M" if size < 1000 else f"BPS_{size // 1000}G", "mtu": limits.circuit_mtu(end)}
    return wiring.call(end, "gcp-link-circuit", _named(wiring, end), inputs, _rest(wiring, end))


def peering(wiring: Wiring, end: End) -> Call:
    inputs = {
        "name": wiring.name(end),
        "network": names.network(wiring.fabric, end.site),
        "peer_network": names.network(wiring.fabric, end.far),
    }
    return wiring.call(end, "gcp-link-peering", inputs | wiring.routed(end), peer=end.far)


def _router(wiring: Wiring, site: Site) -> str:
    return f"{scope.cloud_name(wiring.fabric, site)}-hub"


def _place(wiring: Wiring, site: Site) -> dict[str, Any]:
    return {"network": names.network(wiring.fabric, site), "region": site.region}


def _named(wiring: Wiring, end: End) -> dict[str, Any]:
    return {"name": wiring.name(end), "router": _router(wiring, end.site), **_place(wiring, end.site)}


def _rest(wiring: Wiring, end: End) -> dict[str, Any]:
    routes = {"announce": wiring.cidr(end.site), "accept": wiring.cidrs(wiring.layout.carried(end))}
    return {"routes": routes, "labels": names.labels(wiring.tags(end))}


LINKS = Links(hub, vpn, circuit, peering, keys="On GCP the key is the stack's variable `shared_key`.")
