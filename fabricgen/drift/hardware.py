"""A pool's hardware against single facts, from whichever source. Each function yields nothing if they agree."""

import re
from collections.abc import Iterator, Mapping

from fabricgen.diagnostics import SpecPath, listed, plural, quoted
from fabricgen.drift import rules
from fabricgen.drift.mismatch import Mismatch, Unknown
from fabricgen.model import drivers
from fabricgen.model.catalog import Catalog
from fabricgen.model.fabric import GpuClass, Pool
from fabricgen.spec.units import SIZE
from fabricgen.targets.slurm import nodes as slurm_nodes

Verdicts = Iterator[Mismatch | Unknown]

_BRANDS = ("nvidia", "tesla", "geforce", "amd", "instinct")
_MEMORY_RANGE = (0.87, 1.11)


def short(host: str) -> str:
    """Schedulers and `uname` differ in case and domain. An address stays whole."""
    return host if re.fullmatch("[0-9.]+", host) else host.lower().partition(".")[0]


def count(pool: Pool, found: int) -> Verdicts:
    if found != pool.gpus_per_node:
        text = f"{plural(found, 'GPU')}, where the spec has {pool.gpus_per_node or 'none'}"
        yield Mismatch(rules.GPU_COUNT, (*pool.path, "gpus_per_node"), text)


def vendor(pool: Pool, gpu: GpuClass, found: str) -> Verdicts:
    if found != gpu.vendor:
        yield Mismatch(rules.MODEL, (*pool.path, "gpu"), f"the GPU is from {found}, where the spec has {gpu.vendor}")


def model(pool: Pool, gpu: GpuClass, name: str | None, catalog: Catalog) -> Verdicts:
    """`name` is the driver's, with spaces or as a label spells it."""
    if not gpu.model:
        return
    words = re.findall("[a-z0-9]+", (name or "").lower())
    spellings = ((name or "").lower(), "-".join(words), "-".join(word for word in words if word not in _BRANDS))
    found = next(filter(None, map(catalog.gpu_names.get, spellings)), None)
    if found is None:
        yield Unknown(f"the model ({quoted(name)} is not among the catalog's aliases)" if name else "the model")
    elif found != gpu.model:
        yield Mismatch(rules.MODEL, (*pool.path, "gpu"), f"the GPU is {found}, where the spec has {gpu.model}")


def memory(pool: Pool, gpu: GpuClass, found: int | None) -> Verdicts:
    least, most = (gpu.memory * share for share in _MEMORY_RANGE)
    if found is None:
        yield Unknown("GPU memory")
    elif not least <= found <= most:
        text = f"a GPU has {found / 2**30:.0f} GiB, where {quoted(gpu.name)} has {SIZE.format(gpu.memory)}"
        yield Mismatch(rules.MEMORY, (*pool.path, "gpu"), text)


def layout_text(layout: Mapping[str, int]) -> str:
    return listed(f"{number} of {profile}" for profile, number in sorted(layout.items())) or "no instance"


def sharing(pool: Pool, found: str) -> Mismatch:
    """`found` says how the node is split."""
    how = pool.sharing
    wanted = {
        "dedicated": "whole GPUs",
        "mig": f"{layout_text(how.mig)} on each GPU",
        "time_slice": f"{how.time_slice} time slices on each GPU",
        "mps": f"{how.mps} MPS replicas on each GPU",
    }.get(pool.mode, f"{plural(pool.units_per_gpu, pool.unit)} on each GPU")
    path = (*pool.path, "sharing", *([] if pool.mode == "dedicated" else [pool.mode]))
    return Mismatch(rules.SHARING, path, f"{found}, where the spec has {wanted}")


def pins(pool: Pool, node: str | None, key: str) -> dict[str, SpecPath]:
    """The values of `version` or `firmware` that the node may have, and where each is written.

    Both the stable and the canary one, if it is not known whether the node is a canary. Empty if any value will do.
    """
    home, trial = (*pool.path, "driver"), pool.driver and pool.driver.canary
    stable = (getattr(pool.driver, key, None), (*home, key))
    canary = (getattr(trial, key), (*home, "canary", key)) if getattr(trial, key, None) else stable
    made_up = slurm_nodes.hosts(pool) if not pool.hosts and node else ()
    hosts = pool.hosts or (made_up if node in made_up else ())
    canaries = set(map(short, drivers.canary_hosts(pool, hosts)))
    tracks = [canary if short(node) in canaries else stable] if node and canaries else [stable, canary]
    return {value: path for value, path in tracks if value} if all(value for value, _ in tracks) else {}


def _is_version(found: str, pin: str) -> bool:
    """`580` takes `580.95.05`, and so does `580.95.5`."""
    have, want = ([part.lstrip("0") for part in text.lower().split(".")] for text in (found, pin))
    return have[: len(want)] == want


def driver(pool: Pool, gpu: GpuClass, node: str | None, found: str | None) -> Verdicts:
    if not (allowed := pins(pool, node, "version")):
        return
    if found is None:
        yield Unknown("the driver")
    elif any(_is_version(found, pin) for pin in allowed):
        return
    elif gpu.vendor == "amd":
        yield Unknown("the driver (the kernel module's version does not name AMD's release)")
    else:
        pin, path = next(iter(allowed.items()))
        whose = "the canary" if "canary" in path[4:] else "the spec"
        yield Mismatch(rules.DRIVER, path, f"the driver is {found}, where {whose} has {pin}")


def firmware(pool: Pool, node: str | None, found: str | None) -> Verdicts:
    if not (allowed := pins(pool, node, "firmware")):
        return
    if found is None:
        yield Unknown("the firmware")
    elif not any(_is_version(found, pin) for pin in allowed):
        pin, path = next(iter(allowed.items()))
        whose = "the canary" if "canary" in path[4:] else "the spec"
        yield Mismatch(rules.FIRMWARE, path, f"the firmware is {found}, where {whose} has {pin}")
