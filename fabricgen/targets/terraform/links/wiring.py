"""The inputs that every cloud's link modules share, with a variable for each that the spec leaves out."""

from collections.abc import Iterable, Mapping
from ipaddress import IPv4Address
from typing import Any

from fabricgen.model.fabric import Site
from fabricgen.targets import circuits
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.hcl import Expression
from fabricgen.targets.terraform.links.layout import End, Layout
from fabricgen.targets.terraform.stack import Call, Variable


def label(end: End) -> str:
    """A stack that builds both ends calls a module for each."""
    return "link" if end.first else "peer"


def ipv4_endpoint(end: End) -> str | None:
    try:
        return str(IPv4Address(end.circuit.endpoint(end.far)))
    except ValueError:
        return None


class Wiring:
    """For one stack."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.fabric = layout, layout.fabric
        self._variables: dict[str, Variable] = {}

    @property
    def variables(self) -> list[Variable]:
        return [self._variables[name] for name in sorted(self._variables)]

    def ask(self, name: str, description: str, sensitive: bool = False) -> Expression:
        self._variables[name] = Variable(name, description, sensitive)
        return Expression(f"var.{name}")

    def name(self, end: End) -> str:
        return f"{scope.cloud_name(self.fabric, end.site)}-{end.link.name}"

    def tags(self, end: End) -> dict[str, str]:
        return scope.all_tags(self.fabric, end.site) | {f"{scope.TAG_PREFIX}link": end.link.name}

    def cidr(self, site: Site) -> str | Expression:
        if written := self.layout.ranges.get(site.name):
            return written
        name = f"cidr_{site.name.replace('.', '_dot_')}"
        return self.ask(name, f"The IPv4 range of {site.name}, since that site has no `cidr`.")

    def cidrs(self, sites: Iterable[Site]) -> dict[str, str | Expression]:
        return {site.name: self.cidr(site) for site in sites}

    def routed(self, end: End) -> dict[str, bool]:
        return {} if self.layout.carried(end) else {"routed": False}

    def shared_key(self) -> Expression:
        return self.ask("shared_key", "The tunnels' pre-shared key: 32 to 64 letters and digits, a letter first.", True)

    def tunnels(self, end: End) -> dict[str, Any]:
        """Two clouds take each other's addresses. No cycle arises, since only AWS needs its peer's to have its own."""
        peer: dict[str, Any]
        if end.far.in_cloud:
            output = "gateway_ids" if end.far.provider == end.site.provider else "addresses"
            peer = {f"peer_{output}": Expression(f"module.{label(end.back)}.{output}")}
        else:
            about = f"The public IPv4 address of {end.far.name}, which its `endpoint` does not give."
            peer = {"peer_addresses": [ipv4_endpoint(end) or self.ask("endpoint", about)]}
        return {"tunnels": [str(tunnel) for tunnel in end.tunnels], **peer, "peer_asn": circuits.asn(end.far)}

    def attachment(self, end: End, circuit: str) -> dict[str, Any]:
        given = end.link.attachment
        return {
            "circuit": (given and given.circuit) or self.ask("circuit", f"{circuit} that the link runs on."),
            "vlan": (given and given.vlan) or self.ask("vlan", "The link's VLAN on its circuit."),
            "subnet": str(end.circuit.tunnels[0]),
            "peer_asn": circuits.asn(end.far),
        }

    def call(self, end: End, module: str, *inputs: Mapping[str, Any], **also: Site) -> Call:
        return Call(label(end), module, inputs, end.site, also)
