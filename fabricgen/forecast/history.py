"""Reads past use: the JSON or the CSV of `chargeback`, or a CSV of `month`, `gpu` and `gpu_hours`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from math import isfinite
from pathlib import Path
from typing import NamedTuple

from fabricgen.diagnostics import Rule, Span, listed, quoted
from fabricgen.forecast import months
from fabricgen.forecast.outlook import History
from fabricgen.model.fabric import Fabric
from fabricgen.spec.dates import instant
from fabricgen.spec.source import read_text
from fabricgen.spec.table import has_columns, read_table
from fabricgen.spec.tree import Unreadable
from fabricgen.spec.units import Invalid

BAD_HISTORY = Rule(
    "FG2903",
    "error",
    "A history of use cannot be read",
    "`forecast --history` takes the JSON or the CSV of `chargeback`, or a CSV with the columns `month`, `gpu` and "
    "`gpu_hours`. No two files may tell of the same GPUs at the same time.",
)

_PLAIN = ("month", "gpu", "gpu_hours")
_FOCUS = ("billingperiodstart", "billingperiodend", "chargeperiodstart", "consumedquantity", "consumedunit")
_FOCUS_MORE = ("resourcename", "x_gpuclass", "x_allocation")
_HOUR, _WEEK, _MONTH = timedelta(hours=1), timedelta(7), timedelta(32)


class _Use(NamedTuple):
    gpu: str
    pool: str
    """Empty for the whole class."""
    start: datetime
    end: datetime

    @property
    def month(self) -> date:
        return (self.start + (self.end - self.start) / 2).date().replace(day=1)


_Uses = Iterator[tuple[_Use, float]]


def _refusal(path: Path, message: str, help: str, line: int = 1) -> Unreadable:
    return Unreadable(BAD_HISTORY.at((), message, help, span=Span(str(path), line, 1)))


def _hours(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]*)?([eE][+-]?0?[0-9])?", text):
        raise Invalid(f"{quoted(text)} is not a number of hours", "write digits alone, with a point for decimals")
    return float(text)


def _month(text: str) -> date:
    if not (found := re.fullmatch(r"(19[7-9][0-9]|2[0-9]{3})[-/](0?[1-9]|1[0-2])([-/]0?1)?", text)):
        raise Invalid(f"{quoted(text)} is not a month", "write it as in `2031-03`")
    return date(int(found[1]), int(found[2]), 1)


def _bounds(month: date) -> tuple[datetime, datetime]:
    return datetime.combine(month, time(), UTC), datetime.combine(months.after(month, 1), time(), UTC)


def _plain(path: Path) -> _Uses:
    for row in read_table(path, _PLAIN):
        yield _Use(row.cells["gpu"], "", *_bounds(row.read("month", _month))), row.read("gpu_hours", _hours)


def _focus(path: Path) -> _Uses:
    """A bill of several months is cut where they end in UTC."""
    for row in read_table(path, (*_FOCUS, *_FOCUS_MORE)):
        if row.cells["consumedunit"] == "GPU-Hours":
            start, end = row.read("billingperiodstart", instant), row.read("billingperiodend", instant)
            if end - start > _MONTH:
                noon = min(row.read("chargeperiodstart", instant) + 12 * _HOUR, end - _HOUR)
                first, last = _bounds(noon.date().replace(day=1))
                start, end = max(start, first), min(end, last)
            hours = 0 if row.cells["x_allocation"] == "Idle" else row.read("consumedquantity", _hours)
            gpu, pool = (row.cells[column].removeprefix("'") for column in ("x_gpuclass", "resourcename"))
            yield _Use(gpu, pool, start, end), hours


def _json(path: Path, text: str, fabric: Fabric, notes: list[str]) -> _Uses:
    try:
        bill = json.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"not valid JSON: {getattr(error, 'msg', 'it is too large or too deep')}"
        raise _refusal(path, message, "save one bill in each file", getattr(error, "lineno", 1)) from None
    try:
        start, end = instant(bill["from"]), instant(bill["to"])
        pools = {str(one["pool"]): float(one["used_hours"]) for one in bill["pools"]}
        known = bill["format"] == 1 and all(isfinite(hours) and 0 <= hours < 1e15 for hours in pools.values())
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        known = False
    if not known:
        raise _refusal(path, "this is no bill in format 1", "give the output of `fabricgen chargeback --format json`")
    if end - start > _MONTH:
        notes.append(f"the trend within {path} is left out: its JSON has one sum for all months, and its CSV has each")
    if gone := [name for name in pools if name not in fabric.pools]:
        notes.append(f"{listed(map(quoted, gone))} of {path} is left out: the spec has no such pool")
    for name, hours in pools.items():
        if name in fabric.pools and (gpu := fabric.pools[name].gpu):
            yield _Use(gpu, name, start, end), hours


def _read(path: Path, fabric: Fabric, notes: list[str]) -> dict[_Use, float]:
    text = read_text(path)
    if text.lstrip().startswith(("{", "[")):
        uses = _json(path, text, fabric, notes)
    else:
        uses = _focus(path) if has_columns(text, _FOCUS) else _plain(path)
    found: dict[_Use, float] = defaultdict(float)
    for use, hours in uses:
        if use.end <= use.start:
            raise _refusal(path, "its period does not end after it starts", "give the bill as it was written")
        found[use] += hours
    if not found:
        raise _refusal(path, "it tells of no GPUs", "leave it out")
    return found


def _overlap(one: _Use, other: _Use) -> bool:
    """A few hours are none, since months end at different times in different zones."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    same = one.pool == other.pool or "" in (one.pool, other.pool)
    return same and shared >= min(24 * _HOUR, one.end - one.start, other.end - other.start)


def read_history(paths: Sequence[Path], fabric: Fabric, today: date) -> tuple[History, list[str]]:
    """The history, and what was left out of it. Raises `Unreadable`."""
    notes: list[str] = []
    seen: dict[str, list[tuple[_Use, Path]]] = defaultdict(list)
    sums: dict[tuple[str, date, str], tuple[float, timedelta]] = {}
    for path in paths:
        uses = _read(path, fabric, notes)
        for use, hours in uses.items():
            if twice := next((where for other, where in seen[use.gpu] if _overlap(use, other)), None):
                message = f"{twice} also tells of {quoted(use.pool or use.gpu)} in {months.name(use.month)}"
                raise _refusal(path, message, "leave one of them out")
            if use.gpu not in fabric.gpu_classes:
                notes.append(f"the use of {quoted(use.gpu)} in {path} is left out: the spec has no such class")
            elif use.end.date() > today + timedelta(1):
                notes.append(f"{months.name(use.month)} is left out: it is not over")
            else:
                total, span = sums.get((use.gpu, use.month, use.pool), (0.0, timedelta()))
                sums[use.gpu, use.month, use.pool] = total + hours, span + (use.end - use.start)
        for use in uses:
            seen[use.gpu].append((use, path))
    short = {(gpu, month) for (gpu, month, _), (_, span) in sums.items() if span < _WEEK}
    notes += [
        f"{months.name(month)} is left out for {quoted(gpu)}: it has under a week" for gpu, month in sorted(short)
    ]
    history: dict[str, dict[date, float]] = {}
    for (gpu, month, _), (total, span) in sums.items():
        if (gpu, month) not in short:
            busy = history.setdefault(gpu, {})
            busy[month] = busy.get(month, 0) + total / (span / _HOUR)
    return history, list(dict.fromkeys(notes))
