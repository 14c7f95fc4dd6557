"""Reads this machine's GPUs: NVIDIA's through NVML, or else AMD's through amd-smi."""

import shutil
from importlib.util import find_spec
from typing import Any

from pydantic import ValidationError

from fabricgen.agent import amd_smi, nvml
from fabricgen.agent.report import BadReport, Problem, Report, explain
from fabricgen.agent.saved import documents
from fabricgen.agent.watched import Runner
from fabricgen.diagnostics import CannotRun

_AMD_COMMANDS = ("static", "metric", "list", "firmware", "bad-pages", "version")
_ROCM = "/opt/rocm/bin"


class Machine:
    def __init__(self, patience: float) -> None:
        self._runner, self._has_binding = Runner(patience), find_spec("pynvml") is not None
        if not self._has_binding and not _amd_program():
            raise CannotRun("this needs `pynvml`: install fabricgen with the extra `agent`")

    def read(self) -> Report:
        """Whatever goes wrong is in the report's `problems`."""
        try:
            program = _amd_program()
            nvidia = nvml.read(self._runner) if self._has_binding else _nothing("no_driver", "amd-smi is gone")
            if nvidia.source != "none" or not program:
                return nvidia
            amd = self._amd(program)
        except (OSError, ValidationError) as error:
            why = explain(error) if isinstance(error, ValidationError) else error.strerror
            return _nothing("no_driver", f"the GPUs could not be read: {why}")
        if amd.gpus or not self._has_binding:
            return amd
        return amd.model_copy(update={"problems": (*nvidia.problems, *amd.problems)})

    def _amd(self, program: str) -> Report:
        if amd_smi.SOURCE in self._runner.stuck():
            return _nothing("timeout", "an earlier run of amd-smi still hangs")
        found: list[Any] = []
        problems = []
        for command in _AMD_COMMANDS:
            outcome = self._runner.run([program, command, "--json"])
            if outcome.status is None:
                self._runner.blame(amd_smi.SOURCE, outcome)
                message = f"`amd-smi {command}` gave no answer in {self._runner.patience:g} s"
                problems.append(Problem(kind="timeout", message=message))
                break
            try:
                printed = documents(outcome.output)
            except BadReport:
                printed = []
            found += printed
            if not printed:
                said = outcome.output.strip().rpartition("\n")[2] or f"exit status {outcome.status}"
                problems.append(Problem(kind="error", message=f"`amd-smi {command}` failed: {said}"))
                if command == _AMD_COMMANDS[0]:
                    break
        try:
            report = amd_smi.read(found)
        except BadReport:
            report = _nothing("no_driver", "amd-smi lists no GPU")
        return report.model_copy(update={"problems": (*problems, *report.problems)})


def _amd_program() -> str | None:
    return shutil.which("amd-smi") or shutil.which("amd-smi", path=_ROCM)


def _nothing(kind: str, message: str) -> Report:
    return Report(source="none", problems=(Problem(kind=kind, message=message),))
