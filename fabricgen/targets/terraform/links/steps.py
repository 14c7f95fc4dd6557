"""What people must do to bring the cloud links up."""

from collections.abc import Iterator
from shlex import join

from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.spec.models.sites import CLOUDS
from fabricgen.targets.base import Step
from fabricgen.targets.terraform.clouds import cloud_of
from fabricgen.targets.terraform.links.layout import End, Layout


def steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    ends = [End(circuit, circuit.ends[0]) for circuit in Layout.of(fabric, policy).built.values()]
    if vpns := [end for end in ends if end.circuit.mechanism == "cloud-vpn"]:
        keys = (cloud_of(cloud).links.keys for cloud in CLOUDS if any(end.site.provider == cloud for end in vpns))
        yield Step(
            "Read the clouds' ends of the VPNs",
            " ".join(["`addresses` lists the cloud's public address for each tunnel, in order.", *keys]),
            tuple(map(_reading, vpns)),
        )
    if attached := [end for end in ends if end.circuit.mechanism == "attachment"]:
        secured = [f"`{end.link.name}`" for end in attached if end.link.encrypted]
        warning = (
            f" Terraform does not encrypt a circuit, and policy counts on it for {', '.join(secured)}: set the port "
            "to refuse unencrypted frames first."
        )
        yield Step(
            "Connect the routers to the cloud circuits",
            "`sessions` gives the VLAN, the addresses and the cloud's BGP number." + (warning if secured else ""),
            tuple(map(_reading, attached)),
        )


def _reading(end: End) -> str:
    return join(["terraform", f"-chdir=terraform/stacks/link-{end.link.name}", "output", "link"])
