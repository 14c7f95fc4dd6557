"""One self-contained page of headline figures, charts and tables, with no script."""

import re
from collections.abc import Sequence

from fabricgen.diagnostics import printable
from fabricgen.reports.tables import Table
from fabricgen.targets.templating import renderer

_FIGURE = re.compile(r"(at least |[-+~$€£])*[\d,.]+( ?[%a-zA-Z]{0,4})( \+ \?)?|unknown|[-?]?")

_render = renderer("reports", {"printable": lambda cell: f"{cell:,}" if isinstance(cell, int) else printable(cell)})


def figure_columns(table: Table) -> list[bool]:
    """Which columns hold only figures, and so are set to the right. The first names the row."""
    return [
        index > 0 and all(_FIGURE.fullmatch(str(row[index])) for row in table.rows)
        for index in range(len(table.header))
    ]


def page(
    title: str,
    blocks: Sequence[str | Table],
    *,
    intro: str = "",
    warnings: Sequence[str] = (),
    figures: Sequence[tuple[str, str]] = (),
    footer: Sequence[str] = (),
) -> str:
    """A block is a table, or SVG from `charts`. Everything but that SVG is escaped here."""
    words = {"title": title, "intro": intro, "warnings": warnings, "figures": figures, "footer": footer}
    return _render("frame.html.j2", blocks=blocks, figure_columns=figure_columns, **words)
