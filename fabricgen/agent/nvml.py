"""A report from NVML: runs `nvml_worker.py`, and makes the most of what it printed."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fabricgen.agent import slices
from fabricgen.agent.figures import bus_id, count, either, label, share
from fabricgen.agent.report import MOST_GPUS, Ecc, Gpu, Mig, NvLink, Pcie, Power, Problem, Repairs, Report, Temperature
from fabricgen.agent.watched import Runner

SOURCE = "nvml"

_WORKER = Path(__file__).with_name("nvml_worker.py")
_MOST_FAILURES = 2
"""After this many GPUs have hung or crashed the worker, the rest are left unread, so that a report comes in time."""
_GPU_IS_LOST, _RESET_REQUIRED, _UNKNOWN = 15, 16, 999
_KINDS = {2: "unsupported", 3: "unsupported", 13: "unsupported", 4: "denied", 17: "denied", _GPU_IS_LOST: "lost"}
"""By `nvmlReturn_t`. A driver that is older than a field calls it an invalid argument."""
_RESETS = {0: False, 1: True, 2: True, 4: True}
"""By `nvmlDeviceGpuRecoveryAction_t`."""
_REASONS = {
    0x2: "applications_clocks_setting",
    0x4: "sw_power_cap",
    0x8: "hw_slowdown",
    0x10: "sync_boost",
    0x20: "sw_thermal_slowdown",
    0x40: "hw_thermal_slowdown",
    0x80: "hw_power_brake_slowdown",
    0x100: "display_clocks_setting",
}


@dataclass
class Answers:
    """Of one GPU, or of the driver."""

    values: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, tuple[int, str]] = field(default_factory=dict)
    failure: Problem | None = None


def _ask(runner: Runner) -> dict[int | None, Answers]:
    found: dict[int | None, Answers] = defaultdict(Answers)
    stuck = runner.stuck()
    for gpu in (None, *range(MOST_GPUS)):
        if (SOURCE, gpu) in stuck:
            found[gpu].failure = Problem(kind="timeout", message="an earlier call to NVML still hangs", gpu=gpu)
    for _ in range(0 if found[None].failure else _MOST_FAILURES):
        outcome = runner.run([sys.executable, "-P", str(_WORKER), *(str(gpu) for gpu in found if gpu is not None)])
        gpu, name, noise = None, "start", ""
        for text in outcome.output.splitlines():
            try:
                line = json.loads(text)
                gpu, name = line["gpu"], line["name"]
            except (ValueError, TypeError, KeyError):
                noise = f": {text}"
                continue
            if "error" in line:
                found[gpu].errors[name] = line["error"], line["text"]
            elif "value" in line:
                found[gpu].values[name] = line["value"]
        if outcome.status is None:
            runner.blame((SOURCE, gpu), outcome)
        if outcome.status == 0 or name == "stop":
            break
        if outcome.status is None:
            kind, message = "timeout", f"NVML gave no answer in {runner.patience:g} s, when asked for: {name}"
        else:
            kind, message = "no_driver" if gpu is None else "lost", f"NVML crashed, when asked for: {name}{noise}"
        found[gpu].failure = Problem(kind=kind, message=message, gpu=gpu)
        if gpu is None:
            break
    return found


def read(runner: Runner) -> Report:
    found = _ask(runner)
    driver = found.pop(None)
    attached, cuda = driver.values.get("count"), driver.values.get("CUDA")
    problems = [driver.failure] if driver.failure else []
    for name, (_, text) in driver.errors.items():
        if name in ("start", "count"):
            problems.append(Problem(kind="no_driver", message=f"no NVIDIA driver answers: {text}"))
        elif name != "stop":
            problems.append(Problem(kind="error", message=f"{text}, when asked for: {name}"))
    if attached == 0:
        problems.append(Problem(kind="no_driver", message="NVIDIA's driver finds no GPU"))
    gpus = []
    for index in range(min(attached or 0, MOST_GPUS)):
        unread = Answers(failure=Problem(kind="timeout", message="not asked, after others had failed", gpu=index))
        answers = found.get(index, unread)
        gpus.append(_gpu(index, answers))
        problems += _problems(gpus[-1], answers)
    return Report(
        source=SOURCE if "start" in driver.values else "none",
        driver=label(driver.values.get("driver")),
        runtime=f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
        attached=attached,
        gpus=tuple(gpus),
        problems=tuple(problems),
    )


def _problems(gpu: Gpu, answers: Answers) -> Iterator[Problem]:
    """One for each kind of error. A GPU retires pages or remaps rows, so lacking one of the two is no gap."""
    if answers.failure:
        yield answers.failure
    expected = {"retired pages", "pending retirement"} if "remapped rows" in answers.values else set()
    expected |= {"remapped rows"} if "retired pages" in answers.values else set()
    names = defaultdict(list)
    for name, (code, text) in answers.errors.items():
        kind = "lost" if name == "handle" and gpu.lost else _KINDS.get(code, "error")
        if kind != "unsupported":
            names[kind, f"{text}, when asked for"].append(name)
        elif name not in expected:
            names[kind, "not given"].append(name)
    for (kind, text), some in names.items():
        yield Problem(kind=kind, message=f"{text}: {', '.join(some)}", gpu=gpu.index)


def _lost(answers: Answers) -> bool:
    """New drivers say only "Unknown Error" of a GPU that has left the bus."""
    codes = {name: code for name, (code, _) in answers.errors.items()}
    unreachable = "handle" in codes and _KINDS.get(codes["handle"]) != "denied" and codes["handle"] != _RESET_REQUIRED
    silent = codes.get("temperature") == codes.get("power") == _UNKNOWN
    crashed = answers.failure is not None and answers.failure.kind == "lost"
    return unreachable or silent or crashed or _GPU_IS_LOST in codes.values()


def _gpu(index: int, answers: Answers) -> Gpu:
    get = answers.values.get

    def flag(name: str, position: int | None = None) -> bool | None:
        value = get(name)
        return None if value is None else bool(value if position is None else value[position])

    def watts(name: str) -> float | None:
        milliwatts = count(get(name))
        return None if milliwatts is None else milliwatts / 1000

    model, (memory, used) = label(get("model")), map(count, get("memory", (None, None)))
    devices = [] if flag("MIG", 0) is False else get("MIG devices")
    instances = None if devices is None else slices.instances((slices.Device(**one) for one in devices), model, memory)
    rows, reasons = get("remapped rows"), get("throttling")
    refused = any(code == _RESET_REQUIRED for code, _ in answers.errors.values())
    return Gpu(
        index=index,
        vendor="nvidia",
        lost=_lost(answers),
        uuid=label(get("UUID")),
        serial=label(get("serial")),
        bus_id=bus_id(get("bus")),
        model=model,
        memory_bytes=memory or None,
        memory_used_bytes=used,
        utilization=share(get("use")),
        firmware={part: version for part in ("vbios", "inforom", "gsp") if (version := label(get(part)))},
        mig=Mig(
            enabled=flag("MIG", 0),
            pending=flag("MIG", 1),
            instances=instances,
        ),
        nvlink=NvLink(**{name: count(value) for name, value in get("NVLink", {}).items()}),
        pcie=Pcie(
            generation=count(get("PCIe generation")),
            max_generation=count(get("most PCIe generation")),
            width=count(get("PCIe width")),
            max_width=count(get("most PCIe width")),
            replays=count(get("PCIe replays")),
        ),
        power=Power(
            draw_watts=watts("power"), cap_watts=watts("power cap"), default_cap_watts=watts("default power cap")
        ),
        temperature=Temperature(
            gpu_celsius=get("temperature"),
            # Some cards without the sensor say 0.
            memory_celsius=count(get("memory temperature")) or None,
            slowdown_celsius=count(get("slowdown temperature")) or None,
        ),
        throttling=None if reasons is None else tuple(sorted(name for bit, name in _REASONS.items() if reasons & bit)),
        ecc=Ecc(
            enabled=flag("ECC", 0),
            corrected=count(get("corrected errors")),
            uncorrected=count(get("uncorrected errors")),
            lifetime_corrected=count(get("lifetime corrected errors")),
            lifetime_uncorrected=count(get("lifetime uncorrected errors")),
        ),
        repairs=Repairs(
            retired_pages=get("retired pages"),
            remapped_rows=rows and rows[0] + rows[1],
            pending=either([flag("remapped rows", 2), flag("pending retirement")]),
            failed=flag("remapped rows", 3),
        ),
        reset_required=refused or _RESETS.get(get("recovery action", -1)),
    )
