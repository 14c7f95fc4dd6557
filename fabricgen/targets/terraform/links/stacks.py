"""A hub stack for each cloud site that needs one, and a stack for each link."""

from collections.abc import Iterator
from importlib import import_module
from typing import Protocol, cast

from fabricgen.model.fabric import Fabric, Site
from fabricgen.policy.table import Policy
from fabricgen.targets.circuits import Circuit
from fabricgen.targets.terraform.links.layout import End, Layout
from fabricgen.targets.terraform.links.wiring import Wiring
from fabricgen.targets.terraform.stack import Call, Stack


class _Services(Protocol):
    """What each cloud's file supplies. `peering` builds both ends, and the others one."""

    def hub(self, wiring: Wiring, site: Site) -> Call | None: ...
    def vpn(self, wiring: Wiring, end: End) -> Call: ...
    def circuit(self, wiring: Wiring, end: End) -> Call: ...
    def peering(self, wiring: Wiring, end: End) -> Call: ...


def _services(site: Site) -> _Services:
    return cast(_Services, import_module(f"fabricgen.targets.terraform.links.{site.provider}"))


def stacks(fabric: Fabric, policy: Policy) -> Iterator[Stack]:
    layout = Layout.of(fabric, policy)
    for site in (fabric.sites[name] for name in layout.ends):
        wiring = Wiring(layout)
        if call := _services(site).hub(wiring, site):
            yield Stack("hub", site.name, site, [call], wiring.variables)
    for name, circuit in layout.built.items():
        wiring = Wiring(layout)
        calls = _calls(wiring, circuit)
        yield Stack("link", name, circuit.ends[0], calls, wiring.variables)


def _calls(wiring: Wiring, circuit: Circuit) -> list[Call]:
    ends = [End(circuit, site) for site in circuit.ends if site.in_cloud]
    if ends[0].tunnelled:
        return [_services(end.site).vpn(wiring, end) for end in ends]
    cloud = _services(ends[0].site)
    return [(cloud.peering if circuit.mechanism == "peering" else cloud.circuit)(wiring, ends[0])]
