"""Reads saved files into a report: the agent's own JSON, `nvidia-smi -q -x`, or the JSON of `amd-smi`."""

import json
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fabricgen.agent import amd_smi, nvidia_smi
from fabricgen.agent.report import BadReport, Report, explain
from fabricgen.diagnostics import Rule, Span
from fabricgen.spec.source import read_text
from fabricgen.spec.tree import Unreadable

UNREADABLE = Rule(
    "FG2171",
    "error",
    "A node's report cannot be read",
    "A report is the output of `fabricgen agent --format json`, of `nvidia-smi -q -x`, or of amd-smi's `static`, "
    "`metric`, `list`, `firmware`, `bad-pages` and `version` with `--json`. It describes one node. Only amd-smi's "
    "outputs merge, from several files or one after another in one file.",
)

_HELP = "save all that `nvidia-smi -q -x`, `amd-smi static --json` or `fabricgen agent --format json` prints"
_JSON = re.compile(r"[ \t]*(\{\s*[\"}]|\[\s*[{\]])")


def documents(text: str) -> list[Any]:
    """Each JSON document that starts a line, or follows another. Warnings between them are passed over."""
    found, position, decoder = [], 0, json.JSONDecoder()
    while position < len(text):
        if not (start := _JSON.match(text, position)):
            position = text.find("\n", position) + 1 or len(text)
            continue
        try:
            document, position = decoder.raw_decode(text, start.start(1))
        except json.JSONDecodeError as error:
            raise BadReport(f"this JSON is cut short or damaged: {error.msg.lower()}", error.lineno) from None
        except (ValueError, RecursionError):
            raise BadReport("this JSON is nested too deeply, or holds too long a number") from None
        found.append(document)
    return found


def _parse(text: str, others: list[Any]) -> Report:
    """`others` gathers amd-smi's documents."""
    if not _JSON.match(text.lstrip()) and nvidia_smi.recognises(text):
        return nvidia_smi.read(text)
    if not (found := documents(text)):
        what = "nvidia-smi's plain text, not its XML" if re.search("NVSMI LOG|NVIDIA-SMI", text) else "not JSON or XML"
        raise BadReport(f"this is {what}" if text.strip() else "the file is empty")
    if any(isinstance(one, dict) and {"version", "source"} <= one.keys() for one in found):
        if len(found) > 1:
            raise BadReport("this holds more than one report")
        return Report.from_data(found[0])
    others += found
    return amd_smi.read(others)


def read(path: Path, *more: Path) -> Report:
    """One node's report. A vendor's file names no node and no time.

    Raises `Unreadable`, or `CannotRun` if a file cannot be opened.
    """
    gathered: list[Any] = []
    for one in (path, *more):
        text, before = read_text(one), len(gathered)
        try:
            report = _parse(text, gathered)
            if more and len(gathered) == before:
                raise BadReport("this is a whole report, and only amd-smi's files merge")
        except (BadReport, ValidationError) as error:
            message, line = (str(error), error.line) if isinstance(error, BadReport) else (explain(error), 1)
            shown = "".join(text.split("\n", line)[line - 1 : line])[:200]
            raise Unreadable(UNREADABLE.at((), message, _HELP, span=Span(str(one), line, 1, 1, shown))) from None
    return report
