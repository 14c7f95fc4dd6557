"""A gateway's files. Names and addresses are all that they hold of the spec, and the checks have vetted those."""

from collections.abc import Iterable
from ipaddress import IPv4Address

from fabricgen.model.fabric import Site
from fabricgen.targets.base import Files
from fabricgen.targets.circuits import asn, number
from fabricgen.targets.sites import qos
from fabricgen.targets.sites.gateways import End, Plan, prefix
from fabricgen.targets.sites.prefixes import Prefix
from fabricgen.targets.templating import renderer, template

IKE = "aes256gcm16-prfsha384-ecp384"
ESP = "aes256gcm16-ecp384"


def _names(names: Iterable[str]) -> str:
    return "{ " + ", ".join(f'"{name}"' for name in names) + " }"


def _and_longer(network: Prefix) -> str:
    """A cloud announces its subnets, not its whole range."""
    if network.parts:
        return f"{network} ge {network.parts} le 32"
    return network.text if network.text.endswith("/32") else f"{network} le 32"


render = renderer(
    "sites", {"names": _names, "and_longer": _and_longer, "host": lambda host: f"[{host}]" if ":" in host else host}
)


def _weights(ends: list[End]) -> dict[str, int]:
    """For unlike links that share the traffic to one site, each one's part of it, by name. The far end is told."""
    groups: dict[tuple[str, bool], list[End]] = {}
    for end in ends:
        groups.setdefault((end.far.name, end.link.kind == "vpn"), []).append(end)
    return {
        end.link.name: max(round(100 * end.rate / max(one.rate for one in group)), 1)
        for group in groups.values()
        if len({end.rate for end in group}) > 1
        for end in group
    }


def gateway_files(plan: Plan, site: Site) -> Files:
    ends, cidr, others = plan.ends[site.name], prefix(site), plan.own_gear(site)
    values = {
        "site": site,
        "ends": ends,
        "cidr": cidr,
        "lan": site.gateway and site.gateway.lan,
        "asn": asn,
        "qos": qos,
        "to_own_gear": plan.prefixes({far for link in others for far in plan.transit.via(link, site.name)}),
    }
    files: Files = {
        "gateway.sh": template("sites/gateway.sh"),
        "fabricgen-gateway.service": render("gateway.service.j2", site=site),
        "gateway.env": render("gateway.env.j2", **values),
        "interfaces.txt": render("interfaces.txt.j2", **values),
        "firewall.nft": render(
            "firewall.nft.j2",
            **values,
            others=plan.prefixes({*plan.networks[site.name]} - {site.name}),
            from_own_gear=plan.prefixes({far for link in others for far in plan.transit.behind(link, site.name)}),
            foreign=[limit for limit in plan.limits(site) if site.name not in limit.island.sites],
        ),
        "frr.conf": render(
            "frr.conf.j2",
            **values,
            router_id=cidr[min(1, cidr.num_addresses - 1)] if cidr else IPv4Address(10 << 24 | number(site.name) >> 40),
            limits=[limit for limit in plan.own_limits(site) if limit.outsiders],
            weights=_weights(ends),
        ),
    }
    for end in ends:
        for session in end.sessions if end.circuit.mechanism == "wireguard" else ():
            files[f"wireguard/{session.interface}.conf"] = render("wireguard.conf.j2", end=end, session=session)
    if ipsec := [end for end in ends if end.circuit.mechanism in ("ipsec", "cloud-vpn")]:
        files["swanctl.conf"] = render("swanctl.conf.j2", ends=ipsec, ike=IKE, esp=ESP)
    return files
