"""Sites, and the links between them."""

from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import AfterValidator, Field

from fabricgen.spec.models.attachments import Attachment
from fabricgen.spec.models.attestation import Demanded
from fabricgen.spec.models.base import Choice, Map, Model, Raw, SomeNames, former_name, key
from fabricgen.spec.models.cloud import Access, Audit, Existing, Kms
from fabricgen.spec.models.facility import Facility
from fabricgen.spec.models.gateways import Gateway, LinkEnd
from fabricgen.spec.models.hardware import Location
from fabricgen.spec.scalars import (
    Address,
    AnyText,
    BitsPerSecond,
    Bytes,
    Cidr,
    Country,
    Flag,
    Hours,
    Money,
    Positive,
    Seconds,
    Share,
    Text,
    TimeZone,
    real,
    whole,
)
from fabricgen.spec.units import Invalid

CloudName = Literal["aws", "gcp", "azure"]
CLOUDS: tuple[str, ...] = get_args(CloudName)


class OffPeak(Model):
    """The cheaper part of each day."""

    hours: Hours = key("In the site's time zone, such as `22:00-06:00`.")
    price: Money = key("Price of one kWh in those hours.")


class Energy(Model):
    """What power costs at a site."""

    pue: Annotated[float, real(1, 10)] = key("Power usage effectiveness: the site's draw over its machines'.", 1.0)
    price: Money | None = key("Price of one kWh.", None)
    off_peak: OffPeak | None = key("A lower price for part of the day.", None)


class SiteOverrides(Model):
    """Raw settings, passed to a target unchecked."""

    terraform: Map[Raw] = key("Inputs of the site's network module, by name.", {})


class Site(Model):
    """A place: its law, its energy and its addresses."""

    stand_ins: ClassVar[dict[str, Any]] = {"country": "AQ"}

    country: Country = key("The country that it lies in, as an ISO 3166 code.")
    provider: Choice[Literal["onprem", "partner", CloudName]] = key("Who runs it.", "onprem")
    region: Text | None = key("The cloud region. Required in a cloud.", None)
    account: Text | None = key("The AWS account, GCP project or Azure subscription.", None)
    availability_zones: SomeNames = key("The availability zones to build a new cloud network in.", ())
    location: Location | None = key("Its position. In a cloud, the region's by default.", None)
    timezone: TimeZone = key("Its IANA time zone, for off-peak hours.", "UTC")
    zones: SomeNames = key("The compliance zones that it is in.", ())
    cidr: Cidr | None = key("The range of its nodes' addresses.", None)
    endpoint: Address | None = key("The public address at which its tunnels end.", None)
    asn: Annotated[int, whole(1, 2**32 - 2)] | None = key(
        "Its BGP number. By default a private one, by its name.", None
    )
    gateway: Gateway | None = key("Outside a cloud: the host that ends its links.", None)
    energy: Energy | None = key("What power costs there.", None)
    storage_price: Money | None = key("Price of keeping one GB there for a month.", None)
    facility: Facility | None = key("Outside a cloud: its limits on power and cooling.", None)
    attestation: Demanded | None = key("What its nodes must prove before the daemon places on them.", None)
    managed: Flag = key("If false, it is checked and placed on, but no infrastructure is made for it.", True)
    existing: Existing | None = key("A cloud network to build in, instead of a new one.", None)
    access: Access | None = key("In a cloud: the role to assume, a permissions boundary, administrators.", None)
    kms: Kms | None = key("In a cloud: its encryption keys.", None)
    audit: Audit | None = key("In a cloud: its audit bucket.", None)
    egress: tuple[Cidr, ...] = key(
        "In a cloud: the only public ranges that nodes may reach. By default any, over HTTPS alone.", ()
    )
    tags: Map[AnyText] = key("In a cloud: more tags for all that is built there.", {})
    protect: Flag = key("In a cloud: whether Terraform refuses to destroy its keys, data and state.", True)
    overrides: SiteOverrides | None = key("Raw settings for a target.", None)
    renamed_from: Text | None = former_name()

    @property
    def in_cloud(self) -> bool:
        return self.provider in CLOUDS


def _two_ends(ends: tuple[str, ...]) -> tuple[str, ...]:
    if len(ends) != 2 or ends[0] == ends[1]:
        raise Invalid("a link joins two different sites", "write `between: [one, other]`, and one link for each pair")
    return tuple(sorted(ends))


Ends = Annotated[tuple[Text, ...], AfterValidator(_two_ends), Field(json_schema_extra={"minItems": 2, "maxItems": 2})]


class Link(Model):
    """A connection between two sites."""

    stand_ins: ClassVar[dict[str, Any]] = {"between": ["?", "??"], "kind": "vpn", "bandwidth": "1 Gbps"}

    between: Ends = key("The two sites.")
    kind: Choice[Literal["dark-fiber", "wavelength", "direct-connect", "cloud-peering", "vpn"]] = key("What it is.")
    bandwidth: BitsPerSecond = key("In each direction.")
    encryption: Choice[Literal["none", "macsec", "ipsec", "wireguard", "provider"]] = key(
        "Confidential and restricted data travels on encrypted links only.", "none"
    )
    rtt: Seconds | None = key("The round trip. By default it is estimated from the sites' `location`.", None)
    loss: Share | None = key("The share of packets lost.", None)
    conduit: Text | None = key("Links that name one conduit fail together.", None)
    egress_price: Money | None = key("Price of one GB sent over it.", None)
    monthly_price: Money | None = key("What it costs a month. Remedies are compared by it.", None)
    mtu: Annotated[int, whole(576, 16000)] | None = key(
        "The largest packet, in bytes, outside any tunnel. By default 9000 on fibre and wavelengths, else 1500.", None
    )
    tunnels: Positive = key("Tunnels that carry traffic at once, with streams spread over them.", 1)
    tunnel_limit: BitsPerSecond | None = key("The most that one tunnel carries. By default, its cloud's limit.", None)
    tcp_window: Bytes | None = key("The largest TCP window of its hosts. By default, as large as it needs.", None)
    transport: Choice[Literal["tcp", "roce", "infiniband"]] | None = key("What carries GPU traffic over it.", None)
    tunnel_cidr: Cidr | None = key("The range of the addresses inside its tunnel.", None)
    ends: Map[LinkEnd] = key("Settings of an end at an owned or partner site, by site.", {})
    attachment: Attachment | None = key("The cloud circuit of a `direct-connect` link.", None)
    managed: Flag = key("If false, it is checked and routed over, but nothing is made for it.", True)
    renamed_from: Text | None = former_name()
