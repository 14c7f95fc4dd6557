"""One self-contained page of headline figures, charts and tables, with no script."""

from collections.abc import Sequence

from fabricgen.diagnostics import printable
from fabricgen.reports.tables import Table, figure_columns
from fabricgen.targets.templating import renderer

_render = renderer("reports", {"printable": lambda cell: f"{cell:,}" if isinstance(cell, int) else printable(cell)})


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
