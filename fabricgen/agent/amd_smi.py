"""Reads the JSON of amd-smi's commands, whose keys vary with the release of ROCm."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from fabricgen.agent.figures import amount, bus_id, count, either, label, number, share, size
from fabricgen.agent.report import BadReport, Ecc, Gpu, NvLink, Pcie, Power, Problem, Repairs, Report, Temperature

SOURCE = "amd-smi"

_GENERATIONS = {2.5: 1, 5.0: 2, 8.0: 3, 16.0: 4, 32.0: 5, 64.0: 6}
"""By GT/s."""
_MODES = {1: "spx", 2: "dpx", 3: "tpx", 4: "qpx", 6: "cpx", 8: "cpx"}
"""By the devices that one GPU shows."""

Entry = dict[str, Any]


def _entries(documents: Iterable[Any]) -> Iterator[Entry]:
    """ROCm 6 prints a list, or one object for one GPU. ROCm 7 puts the list under `gpu_data`."""
    for document in documents:
        inner = document.get("gpu_data", document) if isinstance(document, dict) else document
        yield from (one for one in (inner if isinstance(inner, list) else [inner]) if isinstance(one, dict))


def _at(entry: Entry, *paths: str) -> Any:
    """The value at the first of `paths` that has one. A whole section may be `N/A`."""
    for path in paths:
        value: Any = entry
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if (value.get("value") if isinstance(value, dict) else value) not in (None, "N/A"):
            return value
    return None


def read(documents: Iterable[Any]) -> Report:
    """The commands' outputs are merged by the GPU's index. Raises `BadReport`."""
    devices: dict[int, Entry] = {}
    problems, runtime = [], None
    for entry in _entries(documents):
        if (index := count(entry.get("gpu"))) is not None:
            device = devices.setdefault(index, {})
            for key, value in entry.items():
                both = isinstance(value, dict) and isinstance(device.get(key), dict)
                device[key] = device[key] | value if both else device.get(key, value) if value == "N/A" else value
        elif "error" in entry:
            problems.append(Problem(kind="error", message=f"amd-smi: {entry['error']}"))
        else:
            runtime = label(entry.get("rocm_version")) or runtime
    if not devices:
        if not problems:
            raise BadReport("this JSON is neither a report nor amd-smi's, and lists no GPU")
        return Report(source=SOURCE, problems=tuple(one.model_copy(update={"kind": "no_driver"}) for one in problems))
    cards: dict[str | int, list[Entry]] = {}
    for index, device in sorted(devices.items()):
        # The partitions of one GPU are functions of one PCI device.
        slot = (bus_id(_at(device, "bus.bdf", "bdf")) or "").partition(".")[0]
        cards.setdefault(slot or index, []).append(device)
    gpus = tuple(_gpu(parts) for parts in cards.values())
    drivers = (_driver(_at(one, "driver.version", "driver.driver_version")) for one in devices.values())
    return Report(
        source=SOURCE,
        driver=next(filter(None, drivers), None),
        runtime=runtime,
        attached=len(gpus),
        gpus=gpus,
        problems=(*problems, *(problem for gpu in gpus for problem in _gaps(gpu))),
    )


def _driver(value: object) -> str | None:
    """The kernel's own amdgpu has no version, and amd-smi then gives the kernel's banner."""
    return None if str(value).startswith("Linux") else label(value)


def _gaps(gpu: Gpu) -> Iterator[Problem]:
    figures = {"model": gpu.model, "memory": gpu.memory_bytes, "ECC": gpu.ecc.uncorrected, "use": gpu.utilization}
    figures |= {"power": gpu.power.draw_watts, "temperature": gpu.temperature.gpu_celsius}
    if absent := [name for name, value in figures.items() if value is None]:
        yield Problem(kind="unsupported", message=f"not given: {', '.join(absent)}", gpu=gpu.index)


def _watts(value: object) -> float | None:
    """A cap without a unit may be in the driver's microwatts."""
    found = amount(value, "w")
    return found / 1e6 if found and found >= 1e6 else found


def _pages(value: object) -> int | None:
    if isinstance(value, list | dict):
        return len(value) if isinstance(value, list) else 1
    return 0 if str(value).startswith("No bad pages") else None


def _serial(value: object) -> str | None:
    return None if re.fullmatch("(0x)?0*", str(value)) else label(value)


def _firmware(entry: Entry) -> dict[str, str]:
    listed = entry["fw_list"] if isinstance(entry.get("fw_list"), list) else []
    parts = [(one.get("fw_id", one.get("fw_name")), one.get("fw_version")) for one in listed if isinstance(one, dict)]
    parts.append(("vbios", _at(entry, "vbios.version", "ifwi.version", "vbios.part_number", "ifwi.part_number")))
    return {name.lower(): version for part, text in parts if (name := label(part)) and (version := label(text))}


def _gpu(parts: list[Entry]) -> Gpu:
    """The first partition speaks for the card. ROCm releases differ on whose memory it then gives, so that is left."""

    def at(*paths: str) -> Any:
        return _at(parts[0], *paths)

    mode = label(at("partition.compute_partition", "partition.accelerator_partition"))
    mode = mode.lower() if mode else _MODES.get(len(parts)) if len(parts) > 1 else None
    whole = mode in (None, "spx") and len(parts) == 1
    throttled = {"THROTTLED": ("throttled",), "UNTHROTTLED": ()}.get(str(at("power.throttle_status")))
    pending, unreserved = _pages(parts[0].get("pending")), _pages(parts[0].get("un_res"))
    worn = {"true": True, "false": False}.get(str(at("ras.bad_page_threshold_exceeded")).lower())
    return Gpu(
        index=count(parts[0]["gpu"]) or 0,
        vendor="amd",
        uuid=label(at("uuid")),
        serial=_serial(at("board.product_serial")) or _serial(at("asic.asic_serial")),
        bus_id=bus_id(at("bus.bdf", "bdf")),
        model=label(at("asic.market_name", "board.product_name")),
        memory_bytes=size(at("vram.size", "vram.vram_size_mb", "mem_usage.total_vram")) or None if whole else None,
        memory_used_bytes=size(at("mem_usage.used_vram")) if whole else None,
        utilization=share(at("usage.gfx_activity", "usage.gfx_usage")),
        firmware=_firmware(parts[0]),
        partition=mode,
        nvlink=NvLink(
            errors=count(at("ecc_blocks.XGMI_WAFL.uncorrectable_count", "ecc_block.XGMI_WAFL.uncorrectable"))
        ),
        pcie=Pcie(
            generation=_GENERATIONS.get(amount(at("pcie.speed", "pcie.current_speed"), "gt/s") or 0),
            max_generation=_GENERATIONS.get(amount(at("bus.max_pcie_speed"), "gt/s") or 0),
            width=count(at("pcie.width", "pcie.current_width", "pcie.current_lanes")) or None,
            max_width=count(at("bus.max_pcie_width", "bus.max_pcie_lanes")) or None,
            replays=count(at("pcie.replay_count")),
        ),
        power=Power(
            draw_watts=_watts(at("power.socket_power", "power.current_power", "power.average_socket_power")),
            cap_watts=_watts(at("limit.ppt0.socket_power_limit", "limit.socket_power", "limit.current_power")) or None,
        ),
        temperature=Temperature(
            gpu_celsius=number(at("temperature.hotspot", "temperature.edge"), "c"),
            memory_celsius=number(at("temperature.mem"), "c") or None,
            slowdown_celsius=number(at("limit.slowdown_hotspot_temperature", "limit.slowdown_edge_temperature"), "c"),
        ),
        throttling=throttled,
        ecc=Ecc(
            enabled={"ENABLED": True, "DISABLED": False}.get(str(at("ras.ecc_block_state.UMC"))),
            corrected=count(at("ecc.total_correctable_count", "ecc.total_correctable", "ecc.correctable")),
            uncorrected=count(at("ecc.total_uncorrectable_count", "ecc.total_uncorrectable", "ecc.uncorrectable")),
        ),
        repairs=Repairs(
            retired_pages=_pages(parts[0].get("retired")),
            pending=None if pending is None else pending > 0,
            failed=either([None if unreserved is None else unreserved > 0, worn]),
        ),
    )
