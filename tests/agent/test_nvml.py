"""The real pynvml, over the stand-in library."""

import subprocess
import sys
from unittest import mock

import pytest

from fabricgen.agent import health, metrics, nvml
from fabricgen.agent.report import Report
from fabricgen.agent.watched import Outcome, Runner
from tests.support import cli, need


def read(*flags):
    ran = cli("agent", "--format", "json", *flags)
    assert (ran.status, ran.err) == (0, "")
    return Report.from_json(ran.out)


def reasons(report):
    return [(fault.gpu, fault.reason) for fault in health.faults(report)]


def test_every_figure_of_a_sound_gpu(gpus):
    gpus("dd")
    report = read("--node", "g1", "--cluster", "hpc")
    assert (report.node, report.cluster, report.source, report.attached) == ("g1", "hpc", "nvml", 2)
    assert (report.driver, report.runtime, report.problems, reasons(report)) == ("580.65.06", "12.8", (), [])
    assert report.to_data()["gpus"][1] == {
        "index": 1,
        "vendor": "nvidia",
        "lost": False,
        "uuid": "GPU-1",
        "serial": "01650521",
        "bus_id": "0000:a1:00.0",
        "model": "NVIDIA A100-SXM4-80GB",
        "memory_bytes": 80 * 2**30,
        "memory_used_bytes": 2 * 2**30,
        "utilization": 0.87,
        "firmware": {"vbios": "92.00.36.00.02", "inforom": "G506.0212.00.01", "gsp": "580.65.06"},
        "mig": {"enabled": False, "pending": False, "instances": []},
        "partition": None,
        "nvlink": {"links": 12, "active": 12, "errors": 0},
        "pcie": {"generation": 3, "max_generation": 4, "width": 16, "max_width": 16, "replays": 5},
        "power": {"draw_watts": 312.5, "cap_watts": 350, "default_cap_watts": 400},
        "temperature": {"gpu_celsius": 61, "memory_celsius": 71, "slowdown_celsius": 89},
        "throttling": [],
        "ecc": {"enabled": True, "corrected": 7, "uncorrected": 0, "lifetime_corrected": 40, "lifetime_uncorrected": 1},
        "repairs": {"retired_pages": None, "remapped_rows": 3, "pending": False, "failed": False},
        "reset_required": False,
    }


def test_what_a_consumer_card_lacks_is_unknown_and_no_fault(gpus):
    gpus("c")
    report = read()
    (gpu,), (problem,) = report.gpus, report.problems
    assert (gpu.ecc.uncorrected, gpu.nvlink.active, gpu.mig.enabled, gpu.repairs.failed, gpu.serial) == (None,) * 5
    assert (problem.kind, problem.gpu, reasons(report)) == ("unsupported", 0, [])
    assert all(name in problem.message for name in ("ECC", "NVLink", "MIG"))
    assert "errors_total" not in metrics.text(report)


@pytest.mark.parametrize(("driver", "used", "heat"), [("new", 2, 61), ("old", 3, 60)])
def test_mig_counts_gpu_instances_with_drivers_of_any_age(gpus, driver, used, heat):
    gpus("m", driver)
    (gpu,) = read().gpus
    assert gpu.mig.layout == {"1g.10gb+me": 1, "2g.20gb": 1, "3g.40gb": 1}
    assert [one.multiprocessors for one in gpu.mig.instances] == [42, 28, 14]
    assert (gpu.memory_used_bytes >> 30, gpu.temperature.gpu_celsius, gpu.throttling) == (used, heat, ())
    assert gpu.utilization is None


def test_each_sick_gpu_is_named_and_the_others_are_read(gpus):
    gpus("sklupxrd")
    report = read()
    assert reasons(report) == [
        *((0, reason) for reason in ("ecc", "repair_failed", "reset_required", "slowdown")),
        (1, "repair_pending"),
        (2, "lost"),
        (3, "lost"),
        (5, "lost"),
        (6, "reset_required"),
    ]
    sick, old, leaving, gone, *_, sound = report.gpus
    assert sick.throttling == ("hw_slowdown", "hw_thermal_slowdown", "sw_power_cap")
    assert (sick.nvlink.active, sick.nvlink.errors, sick.pcie.width, old.repairs.retired_pages) == (10, 4, 8, 3)
    assert (leaving.uuid, leaving.power.draw_watts, gone.model, sound.power.draw_watts) == ("GPU-2", None, None, 312.5)
    assert [one.kind for one in report.problems if one.gpu == 4] == ["denied"]

    need("promtool")
    odd = report.model_copy(update={"driver": 'a "b" \\ c'})
    done = subprocess.run(["promtool", "check", "metrics"], input=metrics.text(odd, 0), text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert 'fabricgen_agent_fault{gpu="3",reason="lost"} 1\n' in metrics.text(report)


def test_a_call_that_hangs_costs_one_gpu(gpus):
    gpus("dhd")
    report = read("--timeout", "3s")
    assert reasons(report) == [(1, "timeout")]
    assert [(gpu.uuid, gpu.utilization) for gpu in report.gpus] == [("GPU-0", 0.87), ("GPU-1", None), ("GPU-2", 0.87)]
    assert report.problems[0].message.endswith("when asked for: power")


def test_no_second_call_follows_one_that_cannot_be_killed(gpus):
    gpus("dhd")
    runner, process = Runner(30), mock.Mock(**{"poll.return_value": None})
    runner.blame(("nvml", 1), Outcome("", None, process))
    assert reasons(nvml.read(runner)) == [(1, "timeout")]
    gpus("ddd")
    process.poll.return_value = -9
    assert reasons(nvml.read(runner)) == []


def test_after_two_crashes_the_rest_are_not_passed_as_fit(gpus):
    gpus("xxd")
    report = read()
    unfit = {gpu for gpu, _ in reasons(report)}
    assert None in unfit or unfit == {0, 1, 2}


@pytest.mark.parametrize(("state", "said"), [("9", "Driver Not Loaded"), ("18", "mismatch"), ("", "finds no GPU")])
def test_no_driver_is_a_report_that_says_so(gpus, state, said):
    gpus(state)
    report = read()
    assert (report.gpus, reasons(report)) == ((), [(None, "no_driver")])
    assert said in report.problems[0].message


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynvml", None)
    monkeypatch.setattr("shutil.which", lambda *given, **more: None)
    ran = cli("agent")
    assert ran.status == 2 and "extra `agent`" in ran.err


def test_the_table_shows_unknowns_as_such(gpus):
    gpus("mu")
    lines = cli("agent", "--node", "g1").out.splitlines()
    assert lines[0] == "g1: 2 GPUs, driver 580.65.06, source nvml"
    assert lines[4].split() == ["1", *"?" * 8]
    assert "GPU 0: MIG 1 x 1g.10gb+me, 1 x 2g.20gb, 1 x 3g.40gb" in lines
    assert lines[-1].startswith("unfit: GPU 1: it has fallen off the bus")
