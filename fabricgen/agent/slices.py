"""Names the profile of a MIG instance from its size, for `nvidia-smi -q` and old drivers, which do not."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from fabricgen.agent.report import MigInstance
from fabricgen.model.catalog import Catalog
from fabricgen.model.mig import compute_slices
from fabricgen.spec.models.hardware import CatalogGpu

_NAMED = re.compile(r"MIG (?:[0-9]+c\.)?([0-9]+g\.[0-9]+gb\S*)")
_catalog = cache(Catalog)


class Device(NamedTuple):
    """A MIG device, which is one compute instance. All but its multiprocessors are those of its GPU instance."""

    instance: int | None
    memory_bytes: int | None = None
    multiprocessors: int | None = None
    copy_engines: int | None = None
    decoders: int | None = None
    flow_engines: int | None = None
    slices: int | None = None
    name: str | None = None
    uuid: str | None = None


def instances(devices: Iterable[Device], model: str | None, memory_bytes: int | None) -> tuple[MigInstance, ...]:
    groups: dict[int, list[Device]] = {}
    for position, device in enumerate(devices):
        groups.setdefault(-1 - position if device.instance is None else device.instance, []).append(device)
    return tuple(
        MigInstance(
            profile=_profile(first, model, memory_bytes),
            memory_bytes=first.memory_bytes,
            multiprocessors=sum(one.multiprocessors or 0 for one in (first, *rest)) or None,
            uuid=None if rest else first.uuid,
        )
        for first, *rest in groups.values()
    )


def _card(model: str, memory_bytes: int | None) -> CatalogGpu | None:
    """By the driver's name for it, or else by its family and memory."""
    words = [word for word in re.findall("[a-z0-9]+", model.lower()) if word != "nvidia"]
    gpus = _catalog().gpus
    if exact := _catalog().gpu_names.get("-".join(words)):
        near = [gpus[exact]]
    else:
        near = [gpu for name, gpu in gpus.items() if [name.partition("-")[0]] == words[:1]]
    # The catalog has what the maker advertises, which is up to a tenth more than the driver reports.
    near = [gpu for gpu in near if not memory_bytes or 0.9 < memory_bytes / 2**30 / ((gpu.memory or 1) / 1e9) < 1.05]
    return near[0] if near and all(gpu.mig == near[0].mig for gpu in near) else None


def _sized(device: Device, card: CatalogGpu) -> list[str]:
    """The profiles that have the device's memory and compute."""
    if not card.mig or not device.memory_bytes:
        return []
    gibibytes = device.memory_bytes / 2**30
    sizes = {name: float(re.split("[.g]+", name)[1]) for name in card.mig.profiles}
    names = [name for name, size in sizes.items() if 0.8 < gibibytes / size < 1.1]
    if len({compute_slices(name) for name in names}) < 2:
        return names
    # Ampere has a copy engine for each compute slice, and later GPUs have a video decoder for each.
    engines = device.copy_engines if (card.compute_capability or "").startswith("8.") else device.decoders
    return [name for name in names if compute_slices(name) == (device.slices or engines)]


def _profile(device: Device, model: str | None, memory_bytes: int | None) -> str | None:
    card = _card(model, memory_bytes) if model else None
    names = _sized(device, card) if card else []
    if len(names) == 2 and names[1] == f"{names[0]}+me" and device.flow_engines is not None:
        names = [names[bool(device.flow_engines)]]
    found = names[0] if len(names) == 1 else None
    if (named := _NAMED.search(device.name or "")) and found != f"{named[1]}+me":
        return named[1]
    return found
