"""The whole policy at one instant, as three grids."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from fabricgen.diagnostics import printable
from fabricgen.model.fabric import Fabric
from fabricgen.policy.decide import tenant_refusals
from fabricgen.policy.table import Policy
from fabricgen.reports import spreadsheet
from fabricgen.targets.templating import renderer

_render = renderer("reports", {"printable": printable})


@dataclass(frozen=True, slots=True)
class Cell:
    reasons: tuple[str, ...] = ()
    """Empty if it is allowed."""
    until: date | None = None
    """The last day, if an approval is what allows it."""
    copy: bool = False

    def __str__(self) -> str:
        if self.reasons:
            return ", ".join(self.reasons) + " (purge)" * self.copy
        return ("copy" if self.copy else "yes") + (f" until {self.until}" if self.until else "")


@dataclass(frozen=True)
class Grid:
    key: str
    title: str
    row_noun: str
    column_noun: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence[Cell]]
    legend: str


def grids(fabric: Fabric, policy: Policy, now: datetime) -> list[Grid]:
    tenants, pools, sites = list(fabric.tenants), list(fabric.pools), list(fabric.sites)
    run = {
        tenant: [Cell(tuple(one.reason for one in tenant_refusals(policy, tenant, pool))) for pool in pools]
        for tenant in tenants
    }
    read = {
        name: [Cell(() if tenant in rule.tenants else ("access",)) for tenant in tenants]
        for name, rule in policy.datasets.items()
        if rule.tenants is not None
    }
    go = {name: [_place(fabric, policy, name, site, now) for site in sites] for name in fabric.datasets}
    return [
        Grid(
            "run",
            "Who may run where",
            "tenant",
            "pool",
            pools,
            run,
            "A job must also pass for its data, tags and latency.",
        ),
        Grid(
            "read", "Who may read what", "dataset", "tenant", tenants, read, "Every tenant may read the other datasets."
        ),
        Grid(
            "go",
            "Which data may go where",
            "dataset",
            "site",
            sites,
            go,
            "copy: it lies there. yes: a permitted path can bring it.",
        ),
    ]


def _place(fabric: Fabric, policy: Policy, name: str, site: str, now: datetime) -> Cell:
    rule, copy = policy.datasets[name], site in fabric.datasets[name].at
    era = rule.era(now.timestamp())
    if site not in era.reachable:
        return Cell(("route" if site in era.allowed else "residency",), copy=copy)
    close = [one.until for one in rule.eras if site in one.reachable][-1]
    return Cell((), None if close is None else date(1970, 1, 1) + timedelta(days=close // 86400 - 1), copy)


def cells(grid: Grid) -> Iterator[tuple[str, str, Cell]]:
    return (
        (row, column, cell) for row, some in grid.rows.items() for column, cell in zip(grid.columns, some, strict=True)
    )


def as_csv(some: Sequence[Grid]) -> str:
    """One line a cell, so that it can be filtered at any size."""
    stream = io.StringIO()
    writer = csv.DictWriter(
        stream,
        ["question", "tenant", "dataset", "pool", "site", "allowed", "reasons", "until", "copy"],
        lineterminator="\n",
    )
    writer.writeheader()
    for grid in some:
        for row, column, cell in cells(grid):
            names = {grid.row_noun: spreadsheet.cell(row), grid.column_noun: spreadsheet.cell(column)}
            verdict = {
                "allowed": "no" if cell.reasons else "yes",
                "reasons": " ".join(cell.reasons),
                "until": cell.until,
            }
            writer.writerow({"question": grid.key, **names, **verdict, "copy": "yes" if cell.copy else ""})
    return stream.getvalue()


def as_html(fabric: Fabric, some: Sequence[Grid], now: datetime) -> str:
    derived = [dataset for dataset in fabric.datasets.values() if dataset.derived_from]
    return _render(
        "matrix.html.j2", name=fabric.name, grids=some, derived=derived, now=now.isoformat(timespec="seconds")
    )
