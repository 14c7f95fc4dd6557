"""A node's GPUs, from what its device plugin offers and what feature discovery, AMD's labeller or a cloud says."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from fabricgen.diagnostics import plural
from fabricgen.importers import cards
from fabricgen.importers.documents import whole
from fabricgen.spec.models.hardware import CatalogInstance
from fabricgen.targets.nodes import PLUGIN_LABEL

RESOURCE = re.compile(
    r"nvidia\.com/(gpu|mig-[^/]+?)(\.shared)?|alpha\.kubernetes\.io/nvidia-gpu|amd\.com/(gpu|[sdqc]px_nps[0-9])"
)
"""The names under which GPUs, or parts of them, are offered."""

_GKE = "cloud.google.com/gke-"
_CLOUD_PRODUCTS = (
    f"{_GKE}accelerator",
    "k8s.amazonaws.com/accelerator",
    "karpenter.k8s.aws/instance-gpu-name",
    "eks.amazonaws.com/instance-gpu-name",
)
_PARTITIONS = {"dpx": 2, "qpx": 4, "cpx": 8}
_AMD_DEVICES = {"738c": "MI100", "740f": "MI210", "7408": "MI250X", "74a0": "MI300A", "74a1": "MI300X"}
_AMD_DEVICES |= {"74b5": "MI300X", "74a5": "MI325X", "75a0": "MI350X", "75a3": "MI355X"}
"""By PCI device id."""

Labels = Mapping[str, str]


@dataclass(frozen=True)
class Gpus:
    """None and the empty text mean that the node does not say."""

    vendor: str
    count: int
    """Physical GPUs."""
    product: str = ""
    """The driver's or the cloud's name for the card, without `-MIG-...` and `-SHARED`."""
    model: str | None = None
    """The catalog's model, where the product or the instance type settles it."""
    memory: int | None = None
    """Bytes of one whole GPU, as the driver reports them."""
    mig: Mapping[str, int] = field(default_factory=dict)
    """Instances in the whole node, by profile."""
    unsplit: int = 0
    """GPUs that are offered whole beside MIG instances."""
    sharing: str = ""
    """`time_slice` or `mps`."""
    replicas: int = 1
    partition: str = ""
    """AMD's `dpx`, `qpx` or `cpx`."""
    driver: str = ""
    doubt: str = ""
    """What was assumed to get the count."""

    @property
    def layout(self) -> dict[str, int] | None:
        """MIG instances on each GPU; None if the GPUs cannot all be split alike."""
        if self.unsplit or any(number % self.count for number in self.mig.values()):
            return None
        return {profile: number // self.count for profile, number in sorted(self.mig.items())}

    @property
    def units(self) -> int:
        """The GPUs, slices or replicas that the node offers when all is well."""
        parts = sum(self.mig.values()) + self.unsplit if self.mig else self.count
        return parts * self.replicas * _PARTITIONS.get(self.partition, 1)


def observe(labels: Labels, offered: Mapping[str, int], instance: CatalogInstance | None) -> Gpus | None:
    """`offered` is the node's capacity of each `RESOURCE`."""
    built = cards.catalog().gpus.get(instance.gpu or "") if instance else None
    known = instance if built else None
    by_amd = sum(number for name, number in offered.items() if name.startswith("amd."))
    by_nvidia = sum(offered.values()) - by_amd or "nvidia.com/gpu.product" in labels
    if not by_nvidia and (
        by_amd or (built and built.vendor == "amd") or "Instinct" in _amd_label(labels, "product-name")
    ):
        return _amd(labels, offered, by_amd, known)
    return _nvidia(labels, {name: number for name, number in offered.items() if "nvidia" in name}, known)


def _model(product: str, memory: int | None, instance: CatalogInstance | None) -> str | None:
    return cards.named(product, memory) if product else instance.gpu if instance else None


def _profile(resource: str) -> str:
    """The device plugin writes `+` as `.`."""
    return re.sub(r"gb\.", "gb+", resource.removeprefix("nvidia.com/mig-").removesuffix(".shared"))


def _nvidia(labels: Labels, offered: Mapping[str, int], instance: CatalogInstance | None) -> Gpus | None:
    def number(name: str) -> int:
        return whole(labels.get(name, "")) or 0

    product, _, single = labels.get("nvidia.com/gpu.product", "").removesuffix("-SHARED").partition("-MIG-")
    memory = None if single else number("nvidia.com/gpu.memory") * 2**20 or None
    model = _model(product, memory, instance)
    if not product:
        product = next((labels[name] for name in _CLOUD_PRODUCTS if labels.get(name)), "")
        model = model or (cards.named(product) if product else None)
    single = "" if single == "INVALID" else _profile(single or labels.get(f"{_GKE}gpu-partition-size", ""))
    counted = number("nvidia.com/gpu.count")
    plain = sum(count for name, count in offered.items() if "/mig-" not in name)
    replicas = max(number("nvidia.com/gpu.replicas"), number(f"{_GKE}max-shared-clients-per-gpu"), 1)
    cards_known = counted or (instance.gpus if instance and not single else 0)
    if replicas == 1 and (named := re.fullmatch("(time-slice|mps)-([1-9][0-9]?)", labels.get(PLUGIN_LABEL, ""))):
        # fabricgen's name for the configuration, on a node that has no feature discovery.
        replicas = int(named[2]) if not counted and plain % int(named[2]) == 0 else 1
    if replicas == 1 and cards_known and plain > cards_known and plain % cards_known == 0:
        replicas = plain // cards_known
    plain = -(-plain // replicas)
    instances, each = _mixed(labels, offered)
    if single:
        instances, counted, plain = {single: counted or plain}, 0, 0
    instances = {profile: count for profile, count in instances.items() if count}
    count, doubt = max(counted, plain), ""
    if instances:
        least = plain + cards.least_gpus(instances, model)
        count, replicas = max(counted or (instance.gpus if instance else 0), plain + 1), max(replicas, each)
        filled = single and (labels.get("nvidia.com/mig.config") == f"all-{single}" or f"{_GKE}accelerator" in labels)
        if not (counted or instance) or (model and count < least):
            count = least
            said = f"{plural(sum(instances.values()), 'MIG instance')} are taken to fill {plural(count - plain, 'GPU')}"
            doubt = "" if filled and model else said
    elif not count and instance:
        count = instance.gpus
    if not count:
        return None
    ways = [value for name, value in labels.items() if name.endswith("sharing-strategy")]
    mps = "mps" in map(str.lower, ways) or (not ways and labels.get("nvidia.com/mps.capable") == "true")
    mps = mps or (not ways and labels.get(PLUGIN_LABEL, "").startswith("mps-"))
    sharing = "" if replicas == 1 else "mps" if mps else "time_slice"
    unsplit = plain if instances else 0
    return Gpus(
        "nvidia", count, product, model, memory, instances, unsplit, sharing, replicas, "", _driver(labels), doubt
    )


def _mixed(labels: Labels, offered: Mapping[str, int]) -> tuple[dict[str, int], int]:
    """The instances of each profile under the `mixed` strategy, and the most replicas that one has."""
    names = {name.removesuffix(".shared") for name in offered if "/mig-" in name}
    names |= {name.removesuffix(".count") for name in labels if re.fullmatch(r"nvidia\.com/mig-.+\.count", name)}
    instances, most = {}, 1
    for name in sorted(names):
        replicas = whole(labels.get(f"{name}.replicas", "")) or 1
        units = offered.get(name, 0) + offered.get(f"{name}.shared", 0)
        instances[_profile(name)] = whole(labels.get(f"{name}.count", "")) or units // replicas
        most = max(most, replicas)
    return instances, most


def _driver(labels: Labels) -> str:
    parts = [labels.get(f"nvidia.com/cuda.driver.{part}", "") for part in ("major", "minor", "rev")]
    return labels.get("nvidia.com/cuda.driver-version.full") or ".".join(filter(None, parts))


def _amd_label(labels: Labels, name: str) -> str:
    """The labeller writes `NAME=VALUE`, and also, or in old releases only, `NAME.VALUE=COUNT`."""
    direct = labels.get(f"amd.com/gpu.{name}") or labels.get(f"beta.amd.com/gpu.{name}")
    return direct or next(iter(_amd_counts(labels, name)), "")


def _amd_counts(labels: Labels, name: str) -> dict[str, int]:
    matches = (re.fullmatch(rf"(?:beta\.)?amd\.com/gpu\.{name}\.(.+)", key) for key in labels if "amd.com" in key)
    return {match[1]: whole(labels[match[0]]) or 0 for match in matches if match}


def _amd(labels: Labels, offered: Mapping[str, int], units: int, instance: CatalogInstance | None) -> Gpus | None:
    modes = [name.removeprefix("amd.com/")[:3] for name, count in offered.items() if count and "px_" in name]
    mode = modes[0] if modes else labels.get("amd.com/compute-memory-partition", "")[:3].lower()
    each = _PARTITIONS.get(mode, 1)
    size = whole(_amd_label(labels, "vram").removesuffix("G"))
    memory = size * 2**30 if size and each == 1 else None
    product = _amd_label(labels, "product-name") or _AMD_DEVICES.get(_amd_label(labels, "device-id"), "")
    count = -(-units // each)
    if len(modes) > 1:
        parts = ((name.removeprefix("amd.com/")[:3], number) for name, number in offered.items())
        count, mode = sum(-(-number // _PARTITIONS.get(kind, 1)) for kind, number in parts), ""
    elif each == 1 or not count:
        count = max(count, sum(_amd_counts(labels, "device-id").values()))
    gpus = Gpus("amd", count or (instance.gpus if instance else 0), product, _model(product, memory, instance), memory)
    if len(modes) > 1:
        gpus = replace(gpus, doubt="its GPUs are not all partitioned alike, so they count as whole ones")
    partition = mode if mode in _PARTITIONS else ""
    return replace(gpus, partition=partition, driver=_amd_label(labels, "driver-version")) if gpus.count else None
