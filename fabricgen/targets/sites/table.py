"""Peers, ports and prefixes as a plain table, for a network team that sets up its own gear."""

import csv
import io
from collections.abc import Iterable, Iterator

from fabricgen.model.fabric import Site
from fabricgen.targets.base import Files
from fabricgen.targets.circuits import asn
from fabricgen.targets.sites import qos
from fabricgen.targets.sites.files import render
from fabricgen.targets.sites.gateways import End, Plan, Session

_IPSEC = "udp/500 udp/4500 esp"


def _spaced(items: Iterable[object]) -> str:
    return " ".join(map(str, items))


def _row(end: End, session: Session) -> dict[str, object]:
    how, ports = end.circuit.mechanism, ("", "")
    if how == "wireguard":
        ports = (f"udp/{end.port + session.index}", f"udp/{end.far_port + session.index}")
    elif end.tunnelled:
        ports = (_IPSEC, _IPSEC)
    unknown = f"addresses[{session.index}] of stack link-{end.link.name}" if end.far.in_cloud else ""
    return {
        "link": end.link.name,
        "tunnel": session.index,
        "peer": end.far.name,
        "kind": end.link.kind,
        "encryption": "ipsec" if how == "cloud-vpn" else end.link.encryption,
        "role": "spare" if session.spare else "active",
        "interface": session.interface,
        "local_endpoint": end.endpoint or "" if end.tunnelled else "",
        "local_ports": ports[0],
        "peer_endpoint": end.far_endpoint or unknown if end.tunnelled else "",
        "peer_ports": ports[1],
        "local_address": f"{session.address}/30",
        "peer_address": f"{session.peer}/30",
        "bgp_source": session.source,
        "local_asn": asn(end.site),
        "peer_asn": end.far_asn or f"cloud_asn of stack link-{end.link.name}",
        "bfd": "{} ms x {}".format(*end.bfd) if end.bfd else "",
        "mtu": end.circuit.usable_mtu,
        "mss": end.mss,
        "accept": _spaced(end.accepted),
        "announce": _spaced(end.announced),
    }


def _own_gear(plan: Plan, site: Site) -> Iterator[tuple[str, str, str]]:
    for link in plan.own_gear(site):
        far = next(end for end in link.between if end != site.name)
        accept, announce = (_spaced(plan.prefixes(plan.transit.via(link, end))) for end in (site.name, far))
        yield link.name, accept, announce


def table_files(plan: Plan, site: Site) -> Files:
    ends, text = plan.ends[site.name], io.StringIO()
    rows = [_row(end, session) for end in ends for session in end.sessions]
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    every = _spaced(link.name for link in plan.links[site.name])
    barred = []
    for limit in plan.limits(site):
        if site.name not in limit.island.sites:
            barred.append((limit.listing, every))
        elif links := [link.name for link in plan.links[site.name] if not limit.island.admits(link)]:
            barred.append((limit.listing, _spaced(links)))
    page = render(
        "peers.md.j2", site=site, rows=rows, ends=ends, barred=barred, own_gear=list(_own_gear(plan, site)), qos=qos
    )
    return {"peers.csv": text.getvalue(), "peers.md": page}
