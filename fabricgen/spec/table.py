"""Reads CSV as programs and spreadsheets save it: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from fabricgen.diagnostics import Rule, Span, listed, quoted
from fabricgen.spec.source import read_text
from fabricgen.spec.tree import Unreadable
from fabricgen.spec.units import Invalid

BAD_TABLE = Rule(
    "FG2902",
    "error",
    "A CSV file cannot be read",
    "Its header must name the columns that the command needs, in any order and letter case, and each row must have a "
    "cell for each. Cells are set apart by commas, semicolons, tabs or `|`.",
)

_SEPARATORS = ",;\t|"
_TITLE_LINES = 20
_TOTAL = re.compile("(?i)(grand |sub)?totals?:?")

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    cells: Mapping[str, str]
    """By the column's name, in small letters and with `_` for spaces."""
    span: Span

    def read(self, column: str, reader: Callable[[str], T]) -> T:
        try:
            return reader(self.cells[column])
        except Invalid as error:
            raise Unreadable(BAD_TABLE.at((column,), error.message, error.help, span=self.span)) from None

    def optional(self, column: str, reader: Callable[[str], T]) -> T | None:
        return self.read(column, reader) if self.cells.get(column) else None


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]


def _header(lines: list[str], needed: Collection[str]) -> tuple[int, str] | None:
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            if set(needed) <= set(_names(cells)):
                return number, separator
    return None


def has_columns(text: str, needed: Collection[str]) -> bool:
    return _header(text.split("\n", _TITLE_LINES), needed) is not None


def read_table(path: Path, needed: Collection[str]) -> Iterator[Row]:
    """The rows that are not empty. Raises `Unreadable`."""
    lines = read_text(path, printed=True).split("\n")

    def at(number: int) -> Span:
        return Span(str(path), number + 1, 1, max(len(lines[number]), 1), lines[number])

    if (found := _header(lines, needed)) is None:
        message = f"no header names {listed(map(quoted, needed), most=12)}"
        raise Unreadable(BAD_TABLE.at((), message, "keep the header row, and every column", span=at(0)))
    first, separator = found
    rows = csv.reader(io.StringIO("\n".join(lines[first:])), delimiter=separator, skipinitialspace=True)
    names = _names(next(rows))
    if twice := [name for name in needed if names.count(name) > 1]:
        raise Unreadable(BAD_TABLE.at((), f"two columns are named {quoted(twice[0])}", "remove one", span=at(first)))
    width = max(index for index, name in enumerate(names) if name) + 1
    try:
        for row in rows:
            cells, span = [cell.strip() for cell in row], at(first + rows.line_num - 1)
            if not any(cells) or _names(cells) == names:
                continue
            if _TOTAL.fullmatch(next(filter(None, cells))):
                raise Unreadable(BAD_TABLE.at((), "this row is a total of the others", "remove it", span=span))
            if any(cells[len(names) :]) or len(cells) < width:
                message = f"this row has {len(cells)} cells, and the header has {width}"
                help = f"give every column a cell, and put one that holds {quoted(separator)} in quotes"
                raise Unreadable(BAD_TABLE.at((), message, help, span=span))
            yield Row(dict(zip(names, cells, strict=False)), span)
    except csv.Error as error:
        span = at(min(first + rows.line_num, len(lines)) - 1)
        raise Unreadable(BAD_TABLE.at((), f"not valid CSV: {error}", "close every quote", span=span)) from None
