import csv
import io
from argparse import Namespace
from collections.abc import Iterator, Mapping
from decimal import Decimal

from fabricgen.cli import loading
from fabricgen.cli.console import print_json, printable, write_utf8
from fabricgen.cli.sheets import print_sheet
from fabricgen.diagnostics import listed, plural
from fabricgen.finops.items import PARTS
from fabricgen.finops.money import grouped
from fabricgen.finops.statement import Data, statement
from fabricgen.reports import spreadsheet
from fabricgen.reports.tables import Table

_COLUMNS = ("version", "view", "kind", "name", "part", "site", "amount", "currency", "partial", "missing", "working")


def run(args: Namespace) -> int:
    compiled, _ = loading.network(args)
    data = statement(compiled.fabric, compiled.policy, loading.now(args))
    if args.format == "json":
        print_json(data)
    elif args.format == "csv":
        write_utf8(_csv(data))
    else:
        for table in _tables(data):
            print_sheet(table)
        print(*map(printable, _summary(data)), sep="\n")
    return 0


def _sum(total: Data | None) -> str:
    if total is None:
        return "-"
    return grouped(total["amount"]) + (" + ?" if total["partial"] and total["amount"] else "")


def _by(noun: str, accounts: Mapping[str, Data], data: Data, *notes: str, more: Data | None = None) -> Table:
    named = [*accounts.items(), *([("(shared)", more)] if more and more["parts"] else [])]
    parts = [part for part in PARTS if any(part in one["parts"] for _, one in named)]
    rows = [(name, *(_sum(one["parts"].get(part)) for part in parts), _sum(one)) for name, one in named]
    return Table(f"A month by {noun}, in {data['currency']}", (noun, *parts, "total"), rows, notes if rows else ())


def _tables(data: Data) -> Iterator[Table]:
    rates = [
        (
            name,
            one["gpu"] or "-",
            one["sharing"] + ", spot" * one["spot"],
            one["unit"],
            grouped(one["unit_hour"]),
            "-" if one["energy_included"] else grouped(one["energy"]),
            grouped(one["with_energy"]),
            grouped(one["with_rework"]),
        )
        for name, one in data["rates"].items()
    ]
    header = ("pool", "GPU", "isolation", "unit", "price", "energy", "total", "with rework")
    yield Table(f"An hour of one unit, in {data['currency']}", header, rates)
    steps = [
        ("" if at else name, line) for name, one in data["rates"].items() for at, line in enumerate(one["working"])
    ]
    yield Table("The working of the rates", ("pool", "working"), steps)
    items = [
        (f"{one['kind']} {one['name']}", one["part"], ", ".join(one["sites"]), grouped(one["amount"]), one["working"])
        for one in data["items"]
    ]
    yield Table(f"The items of a month, in {data['currency']}", ("item", "part", "site", "amount", "working"), items)
    yield _by("pool", data["pools"], data)
    yield _by("site", data["sites"], data)
    notes = ["If all were always busy: each has its guarantees, and the rest by weight within its limits and budgets."]
    notes += [
        f"{name}: {listed((f'{units:,.1f} of {pool}' for pool, units in one['units'].items()), most=10)}"
        for name, one in [*data["tenants"].items(), ("(shared)", data["shared"])]
        if one["units"]
    ]
    yield _by("tenant", data["tenants"], data, *notes, more=data["shared"])


def _summary(data: Data) -> Iterator[str]:
    total, budget, currency = data["total"], data["budget"], data["currency"]
    if total["partial"]:
        yield f"The totals are partial. Set {plural(len(total['missing']), 'key')}, with 0 for what costs nothing:"
        yield from (*(f"  {key}" for key in total["missing"]), "")
    least = "at least " * total["partial"]
    amount = f"{least}{grouped(total['amount'])} {currency}" if total["amount"] else "unknown"
    yield f"A month of {data['hours']} hours at full size and load: {amount}."
    if total["at_min_nodes"] != total["amount"]:
        yield f"With every pool shrunk to its min_nodes: {least}{grouped(total['at_min_nodes'])} {currency}."
    if budget:
        gap = abs(Decimal(budget["amount"]) - Decimal(total["amount"] or 0))
        verdict = {
            "over": f"over by {least}{gap:,f}",
            "within": f"{gap:,f} is left",
            "unknown": f"cannot tell; {gap:,f} is left for what has no price",
        }[budget["status"]]
        yield f"Against the budget of {grouped(budget['amount'])} {currency}: {verdict}."


def _rows(data: Data) -> Iterator[Data]:
    """The amounts of each view but `rate` and `pool` add up to the total."""
    for name, one in data["rates"].items():
        for part in ("unit_hour", "energy", "with_energy", "with_rework"):
            row = {"view": "rate", "kind": "pool", "name": name, "part": part, "site": one["site"]}
            more = {"missing": " ".join(one["missing"])} if one[part] is None else {}
            yield row | {"amount": one[part], "working": "; ".join(one["working"])} | more
    for one in data["items"]:
        yield {"view": "item", "site": " ".join(one["sites"])} | one
    accounts = [
        (view, view, name, one) for view in ("pool", "site", "tenant") for name, one in data[f"{view}s"].items()
    ]
    accounts += [("tenant", "shared", "", data["shared"]), ("total", "fabric", data["name"], data["total"])]
    for view, kind, name, account in accounts:
        for part, total in account["parts"].items():
            yield {"view": view, "kind": kind, "name": name, "part": part} | total


def _csv(data: Data) -> str:
    stream = io.StringIO()
    writer = csv.DictWriter(stream, _COLUMNS, lineterminator="\n", extrasaction="ignore")
    writer.writeheader()
    for row in _rows(data):
        texts = {key: spreadsheet.cell(value) for key, value in row.items() if isinstance(value, str)}
        partial = "yes" if row.get("partial") or row["amount"] is None else "no"
        writer.writerow(texts | {"version": data["version"], "currency": data["currency"], "partial": partial})
    return stream.getvalue()
