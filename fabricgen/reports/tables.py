"""A report's table, as text that the terminal and the page both show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_FIGURE = re.compile(r"(at least |[-+~$€£])*[\d,.]+( ?[%a-zA-Z]{0,4})( \+ \?)?|unknown|[-?]?")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | int]]
    notes: Sequence[str] = ()


def figure_columns(table: Table) -> list[bool]:
    """Which columns hold only figures, and so are set to the right. The first names the row."""
    return [
        index > 0 and all(_FIGURE.fullmatch(str(row[index])) for row in table.rows)
        for index in range(len(table.header))
    ]
