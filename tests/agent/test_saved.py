"""Saved output of nvidia-smi and amd-smi, and the agent's own."""

import json
import os
import random
import re

import pytest

from fabricgen.agent import health, saved, slices
from fabricgen.agent.report import BadReport, Report
from fabricgen.spec.tree import Unreadable
from tests.support import cli, shared

MIB = 2**20


def real(name):
    return shared(f"real/clusters/nvidia-smi/{name}.xml")


def xml(inner):
    return f"<?xml version='1.0'?>\n<nvidia_smi_log><gpu id='00000000:3B:00.0'>{inner}</gpu></nvidia_smi_log>\n"


def nest(path, text):
    for tag in reversed(path.split("/")):
        text = f"<{tag}>{text}</{tag}>"
    return text


@pytest.fixture
def read(tmp_path):
    def from_texts(*texts, encoding="utf-8"):
        paths = [tmp_path / str(number) for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text if isinstance(text, str) else json.dumps(text, indent=4), encoding)
        return saved.read(*paths)

    return from_texts


def test_four_k80s_with_old_errors_are_fit():
    report = saved.read(real("k80-x4"))
    assert (report.driver, report.runtime, report.node, report.time) == ("430.26", None, None, None)
    assert [(gpu.model, gpu.memory_bytes) for gpu in report.gpus] == [("Tesla K80", 11441 * MIB)] * 4
    assert (len({gpu.uuid for gpu in report.gpus}), report.problems, health.faults(report)) == (4, (), ())
    gpu = report.gpus[0]
    assert (gpu.ecc.uncorrected, gpu.ecc.lifetime_uncorrected, gpu.repairs.retired_pages) == (0, 7, 2)
    assert (gpu.bus_id, gpu.utilization, gpu.power.draw_watts, gpu.power.cap_watts) == (
        "1580:00:00.0",
        0.99,
        135.72,
        149,
    )
    assert (gpu.mig.enabled, gpu.nvlink.links, gpu.temperature.memory_celsius) == (None, None, None)


def test_an_a100_keeps_its_own_memory_and_its_slices_are_named():
    report = saved.read(real("a100-mig"))
    (gpu,) = report.gpus
    assert (gpu.memory_bytes, gpu.mig.layout, gpu.utilization) == (81920 * MIB, {"1g.20gb": 4}, None)
    assert (gpu.power.cap_watts, gpu.throttling, gpu.firmware["gsp"]) == (500, (), "535.54.03")
    assert (report.attached, report.problems[0].kind) == (4, "incomplete")


def test_a_file_reads_the_same_however_it_was_saved(read):
    text, report = real("a100-mig").read_text(), saved.read(real("a100-mig"))
    assert read(text.replace("\n", "\r\n"), encoding="utf-16") == report
    assert read(f"$ nvidia-smi -q -x\n{text}$ exit\n", encoding="utf-8-sig") == report
    assert read(cli("agent", "--from", real("a100-mig"), "--format", "json").out) == report


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("ecc_errors/volatile/double_bit/total", "1", "ecc"),
        ("ecc_errors/volatile/dram_uncorrectable", "1", "ecc"),
        ("ecc_errors/volatile/sram_uncorrectable_parity", "1", "ecc"),
        ("ecc_errors/aggregate/dram_uncorrectable", "1", None),
        ("remapped_rows/remapped_row_failure", "Yes", "repair_failed"),
        ("retired_pages/pending_retirement", "Yes", "repair_pending"),
        ("clocks_throttle_reasons/clocks_throttle_reason_hw_slowdown", "Active", "slowdown"),
        ("clocks_event_reasons/clocks_event_reason_hw_power_brake_slowdown", "Active", "slowdown"),
        ("clocks_event_reasons/clocks_event_reason_sw_power_cap", "Active", None),
        ("gpu_recovery_action", "Reboot", "reset_required"),
        ("gpu_reset_status/reset_required", "Requested functionality has been deprecated", None),
        ("fan_speed", "GPU is lost", "lost"),
        ("temperature/gpu_temp", "Unknown Error", "lost"),
        ("fan_speed", "Unknown Error", None),
    ],
)
def test_faults_in_the_words_of_each_driver(read, path, text, reason):
    assert [fault.reason for fault in health.faults(read(xml(nest(path, text))))] == [reason] * bool(reason)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Unable to determine the device handle for GPU0000:C2:00.0: Unknown Error\n", "lost"),
        ("Unable to determine the device handle for GPU6: 0000:C1:00.0: Unknown Error\n" + xml(""), "lost"),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n", "no_driver"),
        ("Failed to initialize NVML: Driver/library version mismatch\n", "no_driver"),
        ('{"error": "Driver not loaded", "code": -34}', "no_driver"),
    ],
)
def test_a_saved_complaint_is_a_report_of_it(read, text, reason):
    assert [(fault.gpu, fault.reason) for fault in health.faults(read(text))] == [(None, reason)]


@pytest.mark.parametrize(
    ("model", "total", "size", "copy_engines", "decoders", "profile"),
    [
        ("A100-SXM4-40GB", 40536, 4864, 1, 0, "1g.5gb"),
        ("NVIDIA A100-PCIE-40GB", 40960, 19968, 3, 2, "3g.20gb"),
        ("NVIDIA A100 80GB PCIe", 81920, 40192, 4, 2, "4g.40gb"),
        ("NVIDIA A800 80GB PCIe", 81920, 19968, 2, 1, "2g.20gb"),
        ("NVIDIA A30", 24576, 11968, 2, 2, "2g.12gb"),
        ("NVIDIA H100 80GB HBM3", 81559, 20096, 1, 1, "1g.20gb"),
        ("NVIDIA H100 80GB HBM3", 81559, 80994, 8, 7, "7g.80gb"),
        ("NVIDIA H200", 143771, 16384, 1, 1, "1g.18gb"),
        ("NVIDIA B200", 183359, 45312, 3, 2, "2g.45gb"),
        ("NVIDIA H100 80GB HBM3", 81559, 40448, None, None, None),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", 97887, 24192, 1, 1, None),
        ("NVIDIA Z900", 81920, 9728, 1, 1, None),
    ],
)
def test_a_profile_is_named_only_if_its_size_settles_it(model, total, size, copy_engines, decoders, profile):
    device = slices.Device(1, size * MIB, copy_engines=copy_engines, decoders=decoders, flow_engines=0)
    assert slices.instances([device], model, total * MIB)[0].profile == profile


def unit(value, name):
    return {"value": value, "unit": name}


ROCM_60 = (
    {
        "gpu": 0,
        "asic": {"market_name": "AMD Instinct MI300X"},
        "bus": {"bdf": "0000:0C:00.0", "max_pcie_lanes": 16, "max_pcie_speed": 32},
        "vbios": {"version": "022.040"},
        "limit": {"max_power": 750, "current_power": 700},
        "driver": {"driver_version": "6.8.5"},
        "vram": {"vram_size_mb": 196592},
    },
    {
        "gpu": 0,
        "usage": {"gfx_usage": 40},
        "power": {"current_power": 310, "throttle_status": "UNTHROTTLED"},
        "temperature": {"edge": "N/A", "hotspot": 66},
        "pcie": {"current_lanes": 8, "current_speed": 16},
        "ecc": {"total_correctable": 3, "total_uncorrectable": 0},
    },
)
STATIC = {
    "gpu": 0,
    "asic": {"market_name": "AMD Instinct MI300X"},
    "bus": {"bdf": "0000:0c:00.0", "max_pcie_width": 16, "max_pcie_speed": unit(32, "GT/s")},
    "vbios": {"version": "022.040"},
    "limit": {"max_power": unit(750, "W"), "socket_power": unit(700, "W")},
    "driver": {"name": "amdgpu", "version": "6.8.5"},
    "vram": {"size": unit(196592, "MB")},
}
METRIC = {
    "gpu": 0,
    "usage": {"gfx_activity": unit(40, "%")},
    "power": {"socket_power": unit(310, "W"), "throttle_status": "UNTHROTTLED"},
    "temperature": {"edge": unit("N/A", "C"), "hotspot": unit(66, "C")},
    "pcie": {"width": 8, "speed": unit(16, "GT/s"), "replay_count": "N/A"},
    "ecc": {"total_correctable_count": 3, "total_uncorrectable_count": 0},
    "ecc_blocks": "N/A",
}
NEWEST = {"vbios": "N/A", "ifwi": {"version": "022.040"}, "limit": {"ppt0": {"socket_power_limit": unit(700, "W")}}}


def test_each_release_of_rocm_gives_the_same_report(read):
    report = read([STATIC], [METRIC])
    (gpu,) = report.gpus
    assert (report.driver, report.problems, gpu.vendor, gpu.model) == ("6.8.5", (), "amd", "AMD Instinct MI300X")
    assert (gpu.memory_bytes, gpu.utilization, gpu.power.draw_watts, gpu.power.cap_watts) == (
        196592 * MIB,
        0.4,
        310,
        700,
    )
    assert tuple(gpu.pcie.model_dump().values()) == (4, 5, 8, 16, None)
    assert (gpu.temperature.gpu_celsius, gpu.ecc.corrected, gpu.firmware) == (66, 3, {"vbios": "022.040"})
    assert read(*ROCM_60) == report
    assert read({"gpu_data": [METRIC]}, {"gpu_data": [STATIC | NEWEST]}) == report
    assert read(f"[WARNING] not in the group render\n{json.dumps([STATIC])}{json.dumps([METRIC])}\n") == report


def test_half_of_amd_smi_says_what_is_missing(read):
    assert read([STATIC]).problems[0].message == "not given: ECC, use, power, temperature"


def test_partitions_are_one_gpu_whose_memory_is_not_guessed(read):
    buses = [f"0000:{card}:00.{part}" for card in ("0c", "22") for part in range(8)]
    report = read([STATIC | {"gpu": index, "bus": {"bdf": bus}} for index, bus in enumerate(buses)])
    assert [(gpu.index, gpu.partition, gpu.memory_bytes) for gpu in report.gpus] == [(0, "cpx", None), (8, "cpx", None)]


def test_amd_smi_is_run_where_nvidia_has_no_driver(gpus, tmp_path, monkeypatch):
    gpus("9")
    outputs = {
        "static": [STATIC],
        "metric": [METRIC],
        "list": [{"gpu": 0, "uuid": "c0ff"}],
        "firmware": [{"gpu": 0, "fw_list": [{"fw_id": "PLDM_BUNDLE", "fw_version": "01.25"}]}],
        "bad-pages": [{"gpu": 0, "retired": [{}, {}], "pending": {"page_size": 1}, "un_res": "No bad pages found."}],
    }
    for name, value in outputs.items():
        (tmp_path / name).write_text(json.dumps(value))
    (tmp_path / "amd-smi").write_text(f'#!/bin/sh\n[ "$2" = --json ] && cat "{tmp_path}/$1"\n')
    (tmp_path / "amd-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    report = Report.from_json(cli("agent", "--format", "json").out)
    (gpu,), (problem,) = report.gpus, report.problems
    assert (gpu.uuid, gpu.firmware["pldm_bundle"], gpu.repairs.retired_pages) == ("c0ff", "01.25", 2)
    assert problem.message.startswith("`amd-smi version` failed")
    assert [fault.reason for fault in health.faults(report)] == ["repair_pending"]


@pytest.mark.parametrize(
    ("text", "said", "line"),
    [
        ("", "empty", 1),
        ("=====NVSMI LOG=====\nDriver Version : 535", "plain text", 1),
        ('<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY b "c">]>\n<nvidia_smi_log>&b;</nvidia_smi_log>', "entity", 2),
        ("<nvidia_smi_log>\n<gpu>\n<product_na", "ends before", 3),
        (xml("") * 2, "more than one run", 2),
        ("<html></html>", "not that of nvidia-smi", 1),
        ('[\n{"gpu": 0,\n', "cut short", 3),
        ('{"a":' * 100_000, "too deeply", 1),
        ('{"items": []}', "lists no GPU", 1),
        ('{"version": 2, "source": "nvml"}', "version `2`", 1),
        ('{"version": 1, "source": "nvml", "gpus": [{"index": -1, "vendor": "amd"}]}', "`gpus.0.index`", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_at_its_line(tmp_path, text, said, line):
    (tmp_path / "file").write_text(text)
    ran = cli("agent", "--from", tmp_path / "file", "--format", "json")
    (found,) = ran.json["diagnostics"]
    assert (ran.status, found["code"], found["line"]) == (1, "FG2171", line) and said in found["message"]


def test_two_nodes_are_not_merged(read):
    with pytest.raises(Unreadable):
        read(xml(""), xml(""))


def test_any_value_anywhere_gives_a_report_that_survives_json(read):
    rng = random.Random(9)
    odd = ["", "N/A", "-1", "nan W", "1e999", "9" * 40, "9" * 20 + " GiB", "250 %", "é\t'", "x" * 400, "0 MiB"]
    text = re.sub(r"(?s)<supported_clocks>.*</supported_clocks>", "", real("a100-mig").read_text())

    def spoil(value):
        if rng.random() < 0.1:
            return rng.choice([*odd, None, [], [1], {}, True, -5, 1e300, unit([], {})])
        return {key: spoil(inner) for key, inner in value.items()} if isinstance(value, dict) else value

    for _ in range(60):
        spoilt = re.sub(r">[^<\n]+</", lambda found: f">{rng.choice(odd)}</" if rng.random() < 0.3 else found[0], text)
        amd = {key: spoil(value) for key, value in (STATIC | METRIC).items()} | {"gpu": 0}
        for report in (read(spoilt), read([amd])):
            assert len(report.gpus) == 1 and Report.from_json(report.to_json()) == report


def test_a_report_takes_new_keys_but_no_nonsense():
    assert Report.from_data({"version": 1, "source": "nvml", "later": 1}) == Report(source="nvml")
    for gpus in ([{"index": 0, "vendor": "amd"}] * 2, [{"index": 0, "vendor": "amd", "utilization": float("nan")}]):
        with pytest.raises(BadReport):
            Report.from_data({"version": 1, "source": "nvml", "gpus": gpus})
