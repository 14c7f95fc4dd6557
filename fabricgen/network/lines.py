"""What one link really carries: its round trip, and its rate after headers, tunnels and their limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Literal

from fabricgen.model.clouds import facts_of
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric, Link
from fabricgen.network import distance
from fabricgen.spec.models.measured import MeasuredLink

RttSource = Literal["measured", "declared", "estimated", "unknown"]

# Bytes for each packet.
_ETHERNET = 38  # preamble 8, header 14, checksum 4, gap 12
_TCP_IP = 52  # IPv4 20, TCP 20, timestamps 12
_MACSEC = 32  # tag 16, check value 16; outside the MTU
_TUNNEL = {
    "ipsec": 65,  # IPv4 20, UDP 8, ESP 8, nonce 8, padding and trailer 5, check value 16
    "wireguard": 60,  # IPv4 20, UDP 8, header 16, check value 16
}


@dataclass(frozen=True)
class Line:
    link: Link
    rtt: float | None
    rtt_source: RttSource
    km: float | None
    loss: float
    mtu: int
    """Inside any tunnel."""
    efficiency: float
    """Payload over what is on the wire."""
    tunnel_limit: float | None
    """Of all its tunnels together."""
    throughput: float | None
    """As measured."""

    @property
    def name(self) -> str:
        return self.link.name

    @property
    def capped(self) -> bool:
        return self.tunnel_limit is not None and self.tunnel_limit < self.link.bandwidth

    @property
    def expected(self) -> float:
        """Bits of payload a second, in each direction, by the spec's figures."""
        return min(self.link.bandwidth, self.tunnel_limit or self.link.bandwidth) * self.efficiency

    @property
    def capacity(self) -> float:
        return self.throughput or self.expected

    @property
    def stream_limit(self) -> float | None:
        found = stream_limit([self], self.rtt or 0.0, self.loss)
        return found[0] if found else None


def line_of(fabric: Fabric, link: Link, measured: MeasuredLink | None = None) -> Line:
    one, other = (fabric.sites[end] for end in link.between)
    km = distance.kilometres(one.location, other.location) if one.location and other.location else None
    rtt: float | None
    source: RttSource
    if measured and measured.rtt:
        rtt, source = measured.rtt, "measured"
    elif link.rtt or km is None:
        rtt, source = link.rtt, "declared" if link.rtt else "unknown"
    else:
        rtt, source = distance.round_trip(km, internet=link.kind == "vpn"), "estimated"
    outer = link.mtu or (9000 if link.kind in ("dark-fiber", "wavelength") else 1500)
    mtu = outer - _TUNNEL.get(link.encryption, 0)
    wire = outer + _ETHERNET + (_MACSEC if link.encryption == "macsec" else 0)
    vpns = [facts_of(site.provider).vpn for site in (one, other) if site.in_cloud and link.encryption == "ipsec"]
    limit = link.tunnel_limit or min((vpn.tunnel_limit for vpn in vpns), default=None)
    loss = measured.loss if measured and measured.loss is not None else link.loss or 0.0
    throughput = measured.throughput if measured else None
    return Line(link, rtt, source, km, loss, mtu, (mtu - _TCP_IP) / wire, limit and limit * link.tunnels, throughput)


@once
def lines_of(fabric: Fabric) -> dict[str, Line]:
    measured = fabric.measured.links if fabric.measured else {}
    return {name: line_of(fabric, link, measured.get(name)) for name, link in fabric.links.items()}


def stream_limit(lines: Sequence[Line], rtt: float, loss: float) -> tuple[float, Literal["window", "loss"]] | None:
    """Bits a second for one TCP stream over these links, and what sets that; None if nothing does.

    A stream has at most one window in flight. Under loss it follows Mathis and others (1997).
    """
    tcp = [line for line in lines if line.link.transport in (None, "tcp")] if rtt else []
    limits: list[tuple[float, Literal["window", "loss"]]] = []
    limits += [(line.link.tcp_window * 8 / rtt, "window") for line in tcp if line.link.tcp_window]
    limits += [((line.mtu - _TCP_IP) * 8 / rtt * sqrt(1.5 / loss), "loss") for line in tcp if loss]
    return min(limits, default=None)
