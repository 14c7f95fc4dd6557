"""A node's report against its pool. Pure, and shared with the daemon. What a report does not know is no mismatch."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fabricgen.agent.health import faults
from fabricgen.agent.report import Gpu, Report
from fabricgen.diagnostics import plural
from fabricgen.drift import hardware, rules
from fabricgen.drift.hardware import Verdicts
from fabricgen.drift.mismatch import Mismatch, Unknown
from fabricgen.model.catalog import Catalog
from fabricgen.model.fabric import GpuClass, Pool
from fabricgen.targets.slurm import gres
from fabricgen.targets.slurm import nodes as slurm_nodes

_FAULTS = {
    "no_driver": "no driver answers",
    "timeout": "the driver hangs",
    "lost": "a GPU has fallen off the bus",
    "ecc": "a GPU has uncorrectable memory errors",
    "repair_failed": "a GPU's faulty memory could not be taken out of use",
    "repair_pending": "a GPU's faulty memory stays in use until a reset",
    "reset_required": "a GPU needs a reset",
    "slowdown": "the hardware has cut a GPU's clocks",
}
_PARTITION_MODES = ("spx", "dpx", "tpx", "qpx", "cpx")
_LARGEST_BOARD = 8


def mismatches(report: Report, pool: Pool, catalog: Catalog) -> list[Mismatch]:
    """In the GPUs' count, model, memory, driver, firmware, MIG layout, partition mode and power cap."""
    return [one for one in _merged(_compare(report, pool, catalog)) if isinstance(one, Mismatch)]


def verdicts(report: Report, pool: Pool, catalog: Catalog) -> list[Mismatch | Unknown]:
    """The mismatches, faults and degraded links, and what the report leaves open."""
    found = [*_compare(report, pool, catalog), *_faults(report, pool), *_links(report, pool)]
    return _merged(iter(found))


def _merged(found: Verdicts) -> list[Mismatch | Unknown]:
    """One for all GPUs with the same fault."""
    alike: dict[Mismatch | Unknown, list[int]] = {}
    for one in found:
        key, gpus = (replace(one, gpus=()), one.gpus) if isinstance(one, Mismatch) else (one, ())
        alike.setdefault(key, []).extend(gpus)
    return [replace(one, gpus=tuple(gpus)) if isinstance(one, Mismatch) else one for one, gpus in alike.items()]


def _compare(report: Report, pool: Pool, catalog: Catalog) -> Verdicts:
    found, wanted = max(report.attached or 0, len(report.gpus)), pool.gpu_class
    parts = pool.units_per_gpu if pool.mode in ("partition", "sriov") else 1
    if not found and report.attached is None and report.problems:
        yield from [Unknown("the GPUs")] if wanted else []
        return
    if found != pool.gpus_per_node * parts:
        yield from hardware.count(pool, found)
        yield from [Unknown("AMD's partitions")] if pool.mode == "sriov" and parts > 1 else []
    if not wanted:
        return
    if len(report.gpus) < found:
        yield Unknown("the GPUs that the report does not list")
    yield from hardware.driver(pool, wanted, report.node, report.driver)
    answering = [gpu for gpu in report.gpus if not gpu.lost]
    for gpu in answering:
        for one in _of_gpu(gpu, report, pool, wanted, catalog):
            yield replace(one, gpus=(gpu.index,)) if isinstance(one, Mismatch) else one
    if _mixed(pool) and len(answering) == found:
        yield from _mixed_layout(answering, pool)


def _of_gpu(gpu: Gpu, report: Report, pool: Pool, wanted: GpuClass, catalog: Catalog) -> Verdicts:
    identity = [*hardware.vendor(pool, wanted, gpu.vendor)] or [*hardware.model(pool, wanted, gpu.model, catalog)]
    yield from identity
    if any(isinstance(one, Mismatch) for one in identity):
        return
    if pool.mode not in ("partition", "sriov"):
        yield from hardware.memory(pool, wanted, gpu.memory_bytes)
    pinned = "vbios" if gpu.vendor == "nvidia" else "pldm"
    version = next((text for part, text in gpu.firmware.items() if part.lower().startswith(pinned)), None)
    yield from hardware.firmware(pool, report.node, version)
    yield from () if _mixed(pool) else _mig(gpu, pool)
    yield from _partition(gpu, pool)
    yield from _cap(gpu, pool)


def _mig(gpu: Gpu, pool: Pool) -> Verdicts:
    mig, layout = gpu.mig, dict(pool.sharing.mig)
    if not layout:
        yield from [hardware.sharing(pool, "MIG is on")] if mig.enabled else []
    elif mig.enabled is False:
        yield hardware.sharing(pool, "MIG is off" + " until the next reset" * bool(mig.pending))
    elif mig.layout is not None and (mig.enabled or mig.layout):
        if mig.layout != layout:
            yield hardware.sharing(pool, f"a GPU has {hardware.layout_text(mig.layout)}")
    elif mig.instances and len(mig.instances) != pool.units_per_gpu:
        yield hardware.sharing(pool, f"a GPU has {plural(len(mig.instances), 'MIG instance')}")
    else:
        yield Unknown("the MIG profiles")


def _partition(gpu: Gpu, pool: Pool) -> Verdicts:
    """A virtual function shows the mode of its host, which the spec does not give."""
    if gpu.partition not in _PARTITION_MODES:
        yield from [Unknown("the partition mode")] if pool.sharing.partition else []
    elif gpu.partition != (pool.sharing.partition or "spx") and pool.mode != "sriov":
        yield hardware.sharing(
            pool, "a GPU is whole" if gpu.partition == "spx" else f"a GPU is partitioned as {gpu.partition}"
        )


def _mixed(pool: Pool) -> dict[str, int]:
    """A node's MIG instances, where only `slurm.gres` gives them since its GPUs are not all split alike."""
    instances: Counter[str] = Counter()
    for one in () if pool.sharing.mig else gres.parse(slurm_nodes.of_pool(pool).gres or ""):
        instances.update({one.profile: one.number} if one.name == "gpu" and one.profile else {})
    return dict(instances)


def _mixed_layout(gpus: list[Gpu], pool: Pool) -> Verdicts:
    layouts = [{} if gpu.mig.enabled is False else gpu.mig.layout for gpu in gpus]
    found = sum((Counter(layout or {}) for layout in layouts), Counter[str]())
    if None in layouts:
        yield Unknown("the MIG profiles")
    elif found != Counter(_mixed(pool)):
        text = f"the node has {hardware.layout_text(found)}, where the spec has {hardware.layout_text(_mixed(pool))}"
        yield Mismatch(rules.SHARING, (*pool.path, "slurm", "gres"), text)


def _cap(gpu: Gpu, pool: Pool) -> Verdicts:
    wanted, found, usual = pool.power and pool.power.cap, gpu.power.cap_watts, gpu.power.default_cap_watts
    path = (*pool.path, "power", "cap")
    if wanted and found is None:
        yield Unknown("the power cap")
    elif wanted and found is not None and abs(found - wanted) >= 1:
        yield Mismatch(rules.POWER_CAP, path, f"a GPU is capped at {found:.0f} W, where the spec has {wanted:.0f} W")
    elif not wanted and found and usual and abs(found - usual) >= 1:
        text = f"a GPU is capped at {found:.0f} W, not its default {usual:.0f} W, and the spec has no cap"
        yield Mismatch(rules.POWER_CAP, path, text)


def _faults(report: Report, pool: Pool) -> Iterator[Mismatch]:
    for fault in faults(report) if pool.gpu_class else ():
        gpus = () if fault.gpu is None else (fault.gpu,)
        yield Mismatch(rules.UNHEALTHY, pool.path, _FAULTS.get(fault.reason, fault.detail), gpus, fault.detail)


def _links(report: Report, pool: Pool) -> Iterator[Mismatch]:
    """On a whole board every link is wired. Elsewhere a GPU is held to its neighbours, and may have no bridge."""
    nvlink = pool.gpu_class and pool.gpu_class.nvlink
    whole = bool(nvlink and nvlink.domain and pool.gpus_per_node >= min(nvlink.domain, _LARGEST_BOARD))
    linked = [gpu for gpu in report.gpus if not gpu.mig.enabled and gpu.nvlink.active is not None]
    most = max((gpu.nvlink.active or 0 for gpu in linked), default=0)
    for gpu in linked:
        active, links = gpu.nvlink.active or 0, gpu.nvlink.links or most
        if active < (links if whole else most) and (active or nvlink):
            text = f"a GPU has {'NVLinks' if gpu.vendor == 'nvidia' else 'xGMI links'} down"
            yield Mismatch(rules.GPU_LINK, pool.path, text, (gpu.index,), f"{active} of {links} are up")
    for gpu in report.gpus:
        if gpu.pcie.width and gpu.pcie.max_width and gpu.pcie.width < gpu.pcie.max_width:
            detail = f"x{gpu.pcie.width} of x{gpu.pcie.max_width}"
            yield Mismatch(rules.GPU_LINK, pool.path, "a GPU's PCIe link has lost lanes", (gpu.index,), detail)
