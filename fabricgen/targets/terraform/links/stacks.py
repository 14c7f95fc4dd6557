"""A hub stack for each cloud site that needs one, and a stack for each link."""

from collections.abc import Iterator

from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.circuits import Circuit
from fabricgen.targets.terraform.clouds import cloud_of
from fabricgen.targets.terraform.links.layout import End, Layout
from fabricgen.targets.terraform.links.wiring import Wiring
from fabricgen.targets.terraform.stack import Call, Stack


def stacks(fabric: Fabric, policy: Policy) -> Iterator[Stack]:
    layout = Layout.of(fabric, policy)
    for site in (fabric.sites[name] for name in layout.ends):
        wiring = Wiring(layout)
        if call := cloud_of(site.provider).links.hub(wiring, site):
            yield Stack("hub", site.name, site, [call], wiring.variables)
    for name, circuit in layout.built.items():
        wiring = Wiring(layout)
        calls = _calls(wiring, circuit)
        yield Stack("link", name, circuit.ends[0], calls, wiring.variables)


def _calls(wiring: Wiring, circuit: Circuit) -> list[Call]:
    ends = [End(circuit, site) for site in circuit.ends if site.in_cloud]
    if ends[0].tunnelled:
        return [cloud_of(end.site.provider).links.vpn(wiring, end) for end in ends]
    cloud = cloud_of(ends[0].site.provider).links
    return [(cloud.peering if circuit.mechanism == "peering" else cloud.circuit)(wiring, ends[0])]
