"""Why a node or one of its GPUs is unfit for jobs. What a report does not know is never held against it."""

from collections.abc import Iterator
from dataclasses import dataclass

from fabricgen.agent.report import Gpu, Report
from fabricgen.diagnostics import listed, plural

HARDWARE_SLOWDOWNS = ("hw_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown")


@dataclass(frozen=True, slots=True)
class Fault:
    """`gpu` is an index, or None if the whole node is at fault."""

    reason: str
    detail: str
    gpu: int | None = None

    def __str__(self) -> str:
        return self.detail if self.gpu is None else f"GPU {self.gpu}: {self.detail}"


def faults(report: Report) -> tuple[Fault, ...]:
    """Empty for a fit node. A node without GPUs has `no_driver`, so judge only nodes that should have some."""
    whole = [
        Fault(problem.kind, problem.message)
        for problem in report.problems
        if problem.gpu is None and problem.kind in ("no_driver", "timeout", "lost")
    ]
    each = [Fault(reason, detail, gpu.index) for gpu in report.gpus for reason, detail in _of_gpu(gpu, report)]
    return (*whole, *each)


def _of_gpu(gpu: Gpu, report: Report) -> Iterator[tuple[str, str]]:
    if gpu.lost:
        yield "lost", "it has fallen off the bus, or does not answer"
    if any(problem.gpu == gpu.index and problem.kind == "timeout" for problem in report.problems):
        yield "timeout", "a call to its driver hangs"
    if gpu.ecc.uncorrected:
        yield "ecc", f"{plural(gpu.ecc.uncorrected, 'uncorrectable memory error')} since the driver was loaded"
    if gpu.repairs.failed:
        yield "repair_failed", "faulty memory could not be taken out of use"
    if gpu.repairs.pending:
        yield "repair_pending", "a repair of its memory waits for a reset"
    if gpu.reset_required:
        yield "reset_required", "the driver asks for a reset"
    if slowdowns := [reason for reason in gpu.throttling or () if reason in HARDWARE_SLOWDOWNS]:
        yield "slowdown", f"the hardware has cut its clocks ({listed(slowdowns)})"
