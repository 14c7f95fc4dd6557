"""What shared code asks about a cloud. No field has a default, so a new cloud must answer each."""

from collections.abc import Mapping
from ipaddress import IPv4Network
from typing import Any, Literal, NamedTuple


class Vpn(NamedTuple):
    """Its managed IPsec VPN."""

    tunnel_limit: float
    """Bits a second through one tunnel, in one direction. docs/network-model.md gives the sources."""
    mtu: int
    """The largest packet inside a tunnel."""
    ranges: tuple[IPv4Network, ...]
    """The adjacent link-local ranges that it keeps to inside a tunnel. Empty if it takes any."""
    takes_first_address: bool
    """Whether it must have the lower address of each tunnel, even towards another cloud."""
    two_instances: bool
    """Whether a gateway is two instances, each with one tunnel to a peer, which it knows by the first tunnel."""


class Circuits(NamedTuple):
    """Its private circuits to other sites."""

    mtus: tuple[int, ...]
    """Those that one can be set to, from the smallest."""
    takes_first_address: bool
    speaks_as_site: bool
    """Whether its end answers with the site's own BGP number."""
    bfd: tuple[int, int]
    """Milliseconds between probes, and how many may be lost."""


class Routing(NamedTuple):
    """What its gateways can do to keep traffic to policy."""

    static: bool
    """Whether a site can be tied to one link, whatever BGP says."""
    filters: bool
    """Whether they can refuse a route that a peer announces."""
    forwards: bool
    """Whether a VPN gateway passes each peer's routes to the others."""


class Storage(NamedTuple):
    """Its object store."""

    urls: tuple[str, ...]
    """Patterns with the groups `bucket`, `prefix` and, if it has those, `container`."""
    remote: str
    """A bucket for rclone, with `{bucket}`, `{container}` and `{region}` to fill in."""
    longest_name: int
    separator: str
    """Between the words of a bucket's name."""
    container: str
    """The one that is made in a new bucket. Empty if it has none."""


class Nodes(NamedTuple):
    """Its Kubernetes nodes."""

    transports: tuple[Literal["infiniband", "roce"], ...]
    """Those whose ports it shows as they are, so that NVIDIA's network operator can run them."""
    brings_driver: bool
    """Whether NVIDIA's driver comes from elsewhere than the operator."""
    nvidia_advice: str
    """For the README, where Terraform does not build the nodes."""
    nvidia_values: Mapping[str, Any]
    """Merged over the values of NVIDIA's operator."""
    amd_settings: Mapping[str, Any]
    """Added to the DeviceConfig of AMD's operator."""


class Pods(NamedTuple):
    """How pods get its identities and load balancers."""

    identity_labels: Mapping[str, str]
    client_annotation: str | None
    """Of a service account, if that must name its identity. The data stack then has the output `mover_client_id`."""
    private_balancer: Mapping[str, str]
    """The annotations that keep a Service off the internet."""


class Facts(NamedTuple):
    title: str
    """As messages name it."""
    vpn: Vpn
    circuits: Circuits
    routing: Routing
    storage: Storage
    nodes: Nodes
    pods: Pods


OWN_NODES = Nodes(("infiniband", "roce"), brings_driver=False, nvidia_advice="", nvidia_values={}, amd_settings={})
"""Outside a cloud."""
