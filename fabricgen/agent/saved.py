"""Reads saved files into a report: the agent's own JSON, `nvidia-smi -q -x`, or the JSON of `amd-smi`."""

from pathlib import Path

from fabricgen.agent.report import BadReport, Report
from fabricgen.diagnostics import Rule, Span
from fabricgen.spec.source import read_text
from fabricgen.spec.tree import Unreadable

UNREADABLE = Rule(
    "FG2701",
    "error",
    "A node's report cannot be read",
    "A report is the output of `fabricgen agent --format json`, of `nvidia-smi -q -x`, or of `amd-smi` with `--json`.",
)


def read(path: Path) -> Report:
    """Raises `Unreadable`, or `CannotRun` if the file cannot be opened. A vendor's file names no node and no time."""
    try:
        return Report.from_json(read_text(path))
    except BadReport as error:
        help = "save the output of `fabricgen agent --format json`"
        raise Unreadable(UNREADABLE.at((), str(error), help, span=Span(str(path), 1, 1))) from None
