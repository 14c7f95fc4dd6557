"""GPU classes, and the entries of the catalog."""

from typing import Annotated, Literal

from fabricgen.spec.models.attestation import Demanded
from fabricgen.spec.models.base import Choice, Map, Model, Names, Set, key
from fabricgen.spec.models.prices import Factor
from fabricgen.spec.scalars import (
    BitsPerSecond,
    Bytes,
    Country,
    Flag,
    Money,
    Natural,
    Positive,
    Text,
    Watts,
    real,
    whole,
)

Vendor = Literal["nvidia", "amd"]
Transport = Literal["infiniband", "roce", "efa", "tcpx", "tcp"]
Slices = Annotated[int, whole(1, 16)]


class Location(Model):
    """A position on the globe."""

    lat: Annotated[float, real(-90, 90)] = key("Degrees north.")
    lon: Annotated[float, real(-180, 180)] = key("Degrees east.")


class Nics(Model):
    """The network ports of one node that carry GPU traffic."""

    count: Positive = key("Ports in each node.")
    speed: BitsPerSecond = key("Speed of one port.")


class NvLink(Model):
    """The direct links between GPUs: NVLink, or AMD's xGMI."""

    bandwidth: BitsPerSecond | None = key("For one GPU, in one direction.", None)
    domain: Positive | None = key("GPUs that reach each other over these links.", None)


class MigProfile(Model):
    """One size of MIG instance."""

    slices: Slices = key("Memory slices that it takes.")
    starts: Set[Annotated[int, whole(0, 15)]] = key("Slots at which it may start.")
    max: Slices = key("Most instances on one GPU.")


class MigTable(Model):
    """How a GPU can be split. The number before the `g` of a profile's name is its compute slices."""

    compute_slices: Slices = key("Compute slices in one GPU.")
    memory_slices: Slices = key("Memory slices in one GPU.")
    profiles: Map[MigProfile] = key("The profiles, by name, such as `1g.10gb`.")


class GpuFigures(Model):
    vendor: Choice[Vendor] | None = key("Who makes it.", None)
    memory: Bytes | None = key("Memory of one GPU.", None)
    power: Watts | None = key("Most power that one GPU draws.", None)
    compute_capability: Text | None = key("NVIDIA's compute capability, such as `9.0`.", None)
    consumer: Flag | None = key("Whether it is a consumer card.", None)
    nvlink: NvLink | None = key("Direct links between GPUs.", None)
    pcie: BitsPerSecond | None = key("Its PCIe link, in one direction. By default, by compute capability.", None)
    mig: MigTable | None = key("Its MIG profiles.", None)


class GpuClass(GpuFigures):
    """A kind of GPU, as jobs ask for it: a catalog `model`, any figure overridden, or `vendor` and `memory` alone."""

    model: Text | None = key("A GPU of the catalog, such as `h100-sxm`. `fabricgen catalog gpus` lists them.", None)
    export_class: Text | None = key("The export class that controls it.", None)
    attestation: Demanded | None = key("What its nodes must prove before the daemon places on them.", None)
    rate: Money | None = key("Price of one GPU-hour.", None)
    multiplier: Factor | None = key("In place of `rate`: its price as a multiple of `pricing.base_rate`.", None)


class CatalogGpu(GpuFigures):
    """A GPU model. A new one needs `vendor` and `memory`; for a known one, give only what differs."""

    aliases: Names = key("Other names for it.", ())
    sources: Map[Text] = key("Where each figure comes from, by the figure's key.", {})


class CatalogRegion(Model):
    """A cloud region. A new one needs `country`."""

    country: Country | None = key("The country that it lies in.", None)
    city: Text | None = key("The nearest city.", None)
    location: Location | None = key("Its position.", None)
    sources: Map[Text] = key("Where each figure comes from, by the figure's key.", {})


class CatalogInstance(Model):
    """A cloud instance type. A new one needs `cpus` and `memory`."""

    gpu: Text | None = key("Its GPU: a catalog model, or a GPU class that has none.", None)
    gpus: Natural = key("GPUs in one instance.", 0)
    cpus: Positive | None = key("Virtual CPUs.", None)
    memory: Bytes | None = key("Main memory.", None)
    arch: Choice[Literal["x86_64", "arm64"]] = key("CPU architecture.", "x86_64")
    nics: Nics | None = key("Ports for GPU traffic.", None)
    transport: Choice[Transport] | None = key("Its fast interconnect, if it has one.", None)
    source: Text | None = key("Where the figures come from.", None)
    nics_source: Text | None = key("Where `nics` comes from, if not from `source`.", None)


class CatalogRegions(Model):
    """Regions, by cloud."""

    aws: Map[CatalogRegion] = key("AWS regions, by id.", {})
    gcp: Map[CatalogRegion] = key("GCP regions, by id.", {})
    azure: Map[CatalogRegion] = key("Azure regions, by id.", {})


class CatalogInstances(Model):
    """Instance types, by cloud."""

    aws: Map[CatalogInstance] = key("EC2 instance types, by name.", {})
    gcp: Map[CatalogInstance] = key("Compute Engine machine types, by name.", {})
    azure: Map[CatalogInstance] = key("Azure VM sizes, by name.", {})


class CatalogAdditions(Model):
    """Additions and corrections to the built-in catalog, so that new hardware never waits for a release."""

    gpus: Map[CatalogGpu] = key("GPU models, by name.", {})
    regions: CatalogRegions | None = key("Cloud regions.", None)
    instances: CatalogInstances | None = key("Cloud instance types.", None)
