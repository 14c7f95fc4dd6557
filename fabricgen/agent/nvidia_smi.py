"""Reads the XML of `nvidia-smi -q -x`. It holds nothing on NVLink."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from fabricgen.agent import slices
from fabricgen.agent.figures import amount, bus_id, count, either, label, number, share, size, total
from fabricgen.agent.report import BadReport, Ecc, Gpu, Mig, Pcie, Power, Problem, Repairs, Report, Temperature
from fabricgen.diagnostics import plural

SOURCE = "nvidia-smi"

_ROOT = "nvidia_smi_log"
_LOST = re.compile(r"(?m)^Unable to determine the device handle for GPU.*")
_NO_DRIVER = re.compile(r"(?m)^(NVIDIA-SMI has failed|NVIDIA-SMI couldn't|Failed to initialize NVML|No devices were).*")
_FLAGS = {"enabled": True, "yes": True, "disabled": False, "no": False}
_LINK = "pci/pci_gpu_link_info"
_PENDING = (
    "retired_pages/pending_blacklist",
    "retired_pages/pending_retirement",
    "remapped_rows/remapped_row_pending",
    "ecc_errors/channel_repair_pending",
    "ecc_errors/tpc_repair_pending",
)
_FAILED = ("remapped_rows/remapped_row_failure", "ecc_errors/unrepairable_memory")


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") or f"<{_ROOT}" in text or any(one.search(text) for one in (_LOST, _NO_DRIVER))


def _tree(text: str) -> Element:
    """Lines around the document, such as a prompt or a complaint, are passed over. No DTD is fetched."""
    start = re.search(rf"<\?xml|<!DOCTYPE|<{_ROOT}", text)
    before = text[: start.start() if start else 0].count("\n")
    document, end, after = text[start.start() if start else 0 :].partition(f"</{_ROOT}>")
    if f"<{_ROOT}" in after:
        raise BadReport("this holds more than one run of nvidia-smi", before + document.count("\n") + 1)
    parser, builder = expat.ParserCreate("utf-8"), TreeBuilder()

    def refuse(*_: object) -> None:
        raise BadReport("this XML declares an entity, which nvidia-smi never does", before + parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    try:
        parser.Parse((document + end).encode(), True)
    except expat.ExpatError as error:
        why = expat.ErrorString(error.code) if end else f"it ends before `</{_ROOT}>`"
        raise BadReport(f"this is not the whole XML of nvidia-smi: {why}", before + error.lineno) from None
    if (root := builder.close()).tag != _ROOT:
        raise BadReport("this XML is not that of nvidia-smi")
    return root


def read(text: str) -> Report:
    """Raises `BadReport`."""
    problems = [Problem(kind="lost", message=line) for line in _LOST.findall(text)]
    if f"<{_ROOT}" not in text and not text.lstrip().startswith("<"):
        problems += [Problem(kind="no_driver", message=found[0]) for found in _NO_DRIVER.finditer(text)]
        return Report(source=SOURCE, problems=tuple(problems))
    root = _tree(text)
    gpus = tuple(_gpu(index, element) for index, element in enumerate(root.findall("gpu")))
    attached = count(root.findtext("attached_gpus"))
    if attached is not None and attached > len(gpus):
        message = f"the driver counts {plural(attached, 'GPU')}, and the file lists {len(gpus)}"
        problems.append(Problem(kind="incomplete", message=message))
    return Report(
        source=SOURCE,
        driver=label(root.findtext("driver_version")),
        runtime=label(root.findtext("cuda_version")),
        attached=attached,
        gpus=gpus,
        problems=(*problems, *(problem for gpu in gpus for problem in _gaps(gpu))),
    )


def _gaps(gpu: Gpu) -> Iterator[Problem]:
    if gpu.lost:
        yield Problem(kind="lost", message="nvidia-smi could not read it", gpu=gpu.index)
        return
    if gpu.mig.instances and gpu.mig.layout is None:
        message = "the file names no MIG profiles, and the sizes here do not settle them"
        yield Problem(kind="incomplete", message=message, gpu=gpu.index)
    figures = {"ECC": gpu.ecc.enabled, "power": gpu.power.draw_watts, "use": gpu.utilization}
    figures |= {"temperature": gpu.temperature.gpu_celsius, "memory": gpu.memory_bytes}
    if absent := [name for name, value in figures.items() if value is None]:
        yield Problem(kind="unsupported", message=f"not given: {', '.join(absent)}", gpu=gpu.index)


def _flag(text: str | None) -> bool | None:
    return _FLAGS.get((text or "").strip().lower())


def _gpu(index: int, gpu: Element) -> Gpu:
    text = gpu.findtext
    said = {(one.text or "").strip().strip("[]").lower() for one in gpu.iter()}
    model, memory = label(text("product_name")), size(text("fb_memory_usage/total"))
    parts = {"vbios": "vbios_version", "inforom": "inforom_version/img_version", "gsp": "gsp_firmware_version"}
    action = (text("gpu_recovery_action") or "").strip().lower()
    resets = [_flag(one.text) for one in gpu.findall("gpu_reset_status/*")]
    resets += [{"none": False, "reset": True, "reboot": True, "drain and reset": True}.get(action)]
    return Gpu(
        index=index,
        vendor="nvidia",
        lost="gpu is lost" in said or "Unknown Error" in text("temperature/gpu_temp", ""),
        uuid=label(text("uuid")),
        serial=label(text("serial")),
        bus_id=bus_id(text("pci/pci_bus_id")) or bus_id(gpu.get("id")),
        model=model,
        memory_bytes=memory,
        memory_used_bytes=size(text("fb_memory_usage/used")),
        utilization=share(text("utilization/gpu_util")),
        firmware={part: version for part, path in parts.items() if (version := label(text(path)))},
        mig=_mig(gpu, model, memory),
        pcie=Pcie(
            generation=count(text(f"{_LINK}/pcie_gen/current_link_gen")),
            max_generation=count(text(f"{_LINK}/pcie_gen/max_link_gen")),
            width=count(text(f"{_LINK}/link_widths/current_link_width"), "x"),
            max_width=count(text(f"{_LINK}/link_widths/max_link_width"), "x"),
            replays=count(text("pci/replay_counter")),
        ),
        power=Power(
            draw_watts=_watts(gpu, "power_draw", "average_power_draw", "instant_power_draw"),
            cap_watts=_watts(gpu, "enforced_power_limit", "current_power_limit", "power_limit"),
            default_cap_watts=_watts(gpu, "default_power_limit"),
        ),
        temperature=Temperature(
            gpu_celsius=number(text("temperature/gpu_temp"), "c"),
            # Some cards without the sensor say 0.
            memory_celsius=number(text("temperature/memory_temp"), "c") or None,
            slowdown_celsius=number(text("temperature/gpu_temp_slow_threshold"), "c"),
        ),
        throttling=_throttling(gpu),
        ecc=Ecc(
            enabled=_flag(text("ecc_mode/current_ecc")),
            corrected=_errors(gpu, "volatile", "single_bit", "correctable"),
            uncorrected=_errors(gpu, "volatile", "double_bit", "uncorrectable"),
            lifetime_corrected=_errors(gpu, "aggregate", "single_bit", "correctable"),
            lifetime_uncorrected=_errors(gpu, "aggregate", "double_bit", "uncorrectable"),
        ),
        repairs=_repairs(gpu),
        reset_required=True if "gpu requires reset" in said else either(resets),
    )


def _watts(gpu: Element, *names: str) -> float | None:
    found = (gpu.findtext(f"{part}/{name}") for part in ("gpu_power_readings", "power_readings") for name in names)
    return next((watts for text in found if (watts := amount(text, "w")) is not None), None)


def _throttling(gpu: Element) -> tuple[str, ...] | None:
    reasons = [*gpu.findall("clocks_throttle_reasons/*"), *gpu.findall("clocks_event_reasons/*")]
    states = {one.tag.partition("_reason_")[2]: (one.text or "").strip() for one in reasons}
    if {"Active", "Not Active"}.isdisjoint(states.values()):
        return None
    return tuple(sorted(name for name, state in states.items() if state == "Active" and name not in ("gpu_idle", "")))


def _errors(gpu: Element, since: str, bits: str, kind: str) -> int | None:
    """Older GPUs count by bits and give a total. Newer ones count SRAM and DRAM apart, SRAM at times in two kinds."""
    if (whole := count(gpu.findtext(f"ecc_errors/{since}/{bits}/total"))) is not None:
        return whole
    counters = gpu.findall(f"ecc_errors/{since}/*")
    return total(count(one.text) for one in counters if re.fullmatch(f"[sd]ram_{kind}(_parity|_secded)?", one.tag))


def _repairs(gpu: Element) -> Repairs:
    return Repairs(
        retired_pages=total(count(one.text) for one in gpu.findall("retired_pages/*/retired_count")),
        remapped_rows=total(count(gpu.findtext(f"remapped_rows/remapped_row_{kind}")) for kind in ("corr", "unc")),
        pending=either(_flag(gpu.findtext(path)) for path in _PENDING),
        failed=either(_flag(gpu.findtext(path)) for path in _FAILED),
    )


def _mig(gpu: Element, model: str | None, memory: int | None) -> Mig:
    enabled = _flag(gpu.findtext("mig_mode/current_mig"))
    devices = [
        slices.Device(
            instance=count(one.findtext("gpu_instance_id")),
            memory_bytes=size(one.findtext("fb_memory_usage/total")),
            multiprocessors=count(one.findtext("device_attributes/shared/multiprocessor_count")),
            copy_engines=count(one.findtext("device_attributes/shared/copy_engine_count")),
            decoders=count(one.findtext("device_attributes/shared/decoder_count")),
            flow_engines=count(one.findtext("device_attributes/shared/ofa_count")),
        )
        for one in gpu.findall("mig_devices/mig_device")
    ]
    known = devices or enabled is False or (enabled and (gpu.findtext("mig_devices") or "").strip() == "None")
    return Mig(
        enabled=enabled,
        pending=_flag(gpu.findtext("mig_mode/pending_mig")),
        instances=slices.instances(devices, model, memory) if known else None,
    )
