"""A report's table in the terminal, with its columns of figures set to the right."""

from fabricgen.cli.console import paint, print_table, printable
from fabricgen.reports.tables import Table, figure_columns


def print_sheet(table: Table) -> None:
    if not table.rows and not table.notes:
        return
    print(paint(printable(table.title), "bold"))
    if table.rows:
        columns = []
        for name, right, *cells in zip(table.header, figure_columns(table), *table.rows, strict=True):
            texts = [name.upper(), *(f"{cell:,}" if isinstance(cell, int) else cell for cell in cells)]
            width = max(map(len, texts)) if right else 0
            columns.append([text.rjust(width) for text in texts])
        header, *rows = zip(*columns, strict=True)
        print_table(rows, header, indent="  ")
    print("".join(f"  {printable(note)}\n" for note in table.notes))
