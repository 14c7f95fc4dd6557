"""Splits sacct's text into rows, a line at a time: as it was printed, or as a spreadsheet saved it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from fabricgen.audit.faults import Fault
from fabricgen.diagnostics import listed, quoted

_TITLE_LINES = 20
_OF_SPREADSHEETS = (",", ";", "\t")
_Fields = Iterator[tuple[int, list[str]]]


def rows(lines: Iterable[str], needed: Sequence[str], format: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each with its line's number, by the columns' names in lower case. Each of `needed` lists names that will do."""
    lines = iter(lines)
    first, header, delimiter, names = _header(lines, needed, format)
    if header.startswith('"') or delimiter in _OF_SPREADSHEETS:
        found = _saved(lines, first, delimiter)
    else:
        found = _printed(lines, first, delimiter, names)
    column, step, jobs = "jobidraw" if "jobidraw" in names else "jobid", 0, False
    for number, fields in found:
        if not fields[0][:1].isdecimal():
            said = [field.strip().lower() for field in fields]
            if not any(said) or said == names:
                continue
        if len(fields) != len(names):
            how = "give sacct a `--delimiter` that no job uses, or use `--json`"
            raise Fault(f"this line has {len(fields)} fields, and the header {len(names)}; {how}", line=number)
        row = dict(zip(names, map(str.strip, fields), strict=False))
        step, jobs = step or number, jobs or "." not in row.get(column, "")
        yield number, row
    if step and not jobs:
        raise Fault("every id has a point, as a step's has, so no row is a job; keep sacct's own ids", line=step)


def _header(lines: Iterator[str], needed: Sequence[str], format: str) -> tuple[int, str, str, list[str]]:
    fewest = [one.split()[0] for one in needed]
    for number, line in enumerate(islice(lines, _TITLE_LINES), start=1):
        bare = line.rstrip("\r\n").replace('"', "")
        delimiter = found[0] if (found := re.search(r"[^\w ]+", bare)) else "|"
        names = [name.strip().lower() for name in bare.split(delimiter)]
        absent = [one.split()[0] for one in needed if not set(one.lower().split()) & set(names)]
        if not absent and not (line.startswith('"') and len(delimiter) > 1):
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise Fault(f"two columns are named {quoted(twice[0])}; remove one", line=number)
            return number, line, delimiter, names
        fewest = min(fewest, absent or fewest, key=len)
    how = f"run `sacct --allusers --duplicates --parsable2 --format={format}`"
    raise Fault(f"the header has no {listed(fewest, 'or')}; {how}", line=1)


def _saved(lines: Iterator[str], first: int, delimiter: str) -> _Fields:
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        yield from ((first + reader.line_num, fields) for fields in reader if fields)
    except csv.Error as error:
        raise Fault(f"this is not CSV: {error}; give sacct's own `--parsable2`", line=first + reader.line_num) from None


def _printed(lines: Iterator[str], first: int, delimiter: str, names: list[str]) -> _Fields:
    """sacct escapes nothing. So the comment comes last, and takes any further delimiters and lines."""
    closed, own = not names[-1], [name for name in names if name]
    open_ended = own[-1] == "comment" and "jobname" not in own[:-2]
    starts = re.compile(rf"[0-9][^\s]*?{re.escape(delimiter)}")
    most = len(names) - 1 - closed if open_ended else -1

    def split(text: str) -> list[str]:
        text = text.rstrip("\r\n")
        return [*text.removesuffix(delimiter).split(delimiter, most), ""] if closed else text.split(delimiter, most)

    at, held = 0, ""
    for number, line in enumerate(lines, start=first + 1):
        if open_ended and held and line.count(delimiter) < most and not starts.match(line):
            held += line
        elif line.strip():
            if held:
                yield at, split(held)
            at, held = number, line
    if held:
        yield at, split(held)
