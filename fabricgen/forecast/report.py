"""The forecast as tables, which the terminal and the page both show, and the page's charts."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from fabricgen.capacity.figures import percent, time
from fabricgen.diagnostics import listed
from fabricgen.finops.money import grouped
from fabricgen.forecast import months
from fabricgen.forecast.demand import EXPECTED
from fabricgen.forecast.outlook import Data
from fabricgen.forecast.upkeep import CONFIDENCE
from fabricgen.reports import charts, frame
from fabricgen.reports.tables import Table


def demand(data: Data) -> Table:
    rows = [
        (name, one["gpus"], scenario, *(round(gpus) for gpus in figures["needed_gpus"]))
        for name, one in data["classes"].items()
        for scenario, figures in one["scenarios"].items()
    ]
    notes = [
        f"Needed is busy GPUs / {percent(data['utilization'])}; what guarantees and workloads take is needed as it is. "
        "What a class has leaves out spares, and counts cloud pools at full size.",
        *(f"{name}: {one['working']}." for name, one in data["classes"].items()),
    ]
    return Table("GPUs needed", ("Class", "Has", "Scenario", *data["months"]), rows, notes if data["classes"] else ())


def _when(order: Data, today: str) -> str:
    if not order["nodes"]:
        return "rent: the need ends first"
    if order["latest"] < today:
        return "now (late)"
    first = "now" if order["late"] else order["order_by"]
    return first if order["order_by"] == order["latest"] else f"{first}; at a push {order['latest']}"


def _orders(data: Data, expected: bool) -> list[tuple[str | int, ...]]:
    return [
        (
            name,
            scenario,
            _when(order, data["today"]),
            order["nodes"],
            order["gpus"],
            grouped(order["price"]),
            order["needed_by"],
            f"{order['arrives']}, up to {order['bridge_gpus']:,} GPUs short until then" if order["late"] else "in time",
        )
        for name, one in data["classes"].items()
        for scenario, figures in one["scenarios"].items()
        if (scenario == EXPECTED) == expected
        for order in figures["orders"]
    ]


def orders(data: Data) -> tuple[Table, Table]:
    """As expected, and in the other scenarios."""
    header = ("Class", "Scenario", "Order", "Nodes", "GPUs", f"Price ({data['currency']})", "Needed", "Arrives")
    rows, others = _orders(data, True), _orders(data, False)
    told = any(one["scenarios"] for one in data["classes"].values())
    notes = ["Each covers three months of need." if rows else "None falls due." if told else "The demand is unknown."]
    ordered = {row[0] for row in (*rows, *others)}
    if unsure := [name for name, one in data["classes"].items() if name in ordered and len(set(one["lead_days"])) > 1]:
        notes.append(f"With no lead_time for {listed(unsure)}, dates allow 28 weeks, and 12 at a push.")
    first = Table("Orders to place within 12 months, as expected", header, rows, notes if data["classes"] else ())
    return first, Table("Orders in the other scenarios", header, others)


def _range(between: Data | None) -> str:
    if between is None or between["from"] is None:
        return "?" if between is None else "never"
    if between["from"] > 0:
        return f"above {percent(between['from'])}"
    return "always" if between["to"] == 1 else f"below {percent(between['to'])}"


def sourcing(data: Data) -> Table:
    rows, notes = [], []
    for name, one in ((name, one["sourcing"]) for name, one in data["classes"].items()):
        costs = one["hour_of_use"].values()
        rows.append((name, *map(grouped, costs), one["cheapest"] or "?", *map(_range, one["cheaper_between"].values())))
        paybacks = [
            f"against {way} {'never' if after is None else f'in {after:,g} months'}"
            for way, after in one["payback_months"].items()
        ]
        notes += [f"{name}: {one['working']}."] if any(costs) else []
        notes += [f"{name}: buying pays back {listed(paybacks)}."] if paybacks else []
    header = ("Class", "Buy", "Lease", "Cloud", "Cheapest", "Buy beats cloud", "Lease beats cloud", "Buy beats lease")
    title = f"An hour of use at {percent(data['utilization'])} utilization, in {data['currency']}, and the break-even"
    return Table(title, header, rows, notes)


def spares(data: Data) -> Table:
    rows = [
        (name, one["nodes"], one["has"], "?" if one["needs"] is None else one["needs"], one["working"])
        for name, one in data["spares"].items()
    ]
    title = f"Spare nodes, to cover repairs {percent(CONFIDENCE)} of the time"
    return Table(title, ("Pool", "Nodes", "Has", "Needs", "Working"), rows)


def checkpoints(data: Data) -> Table:
    def span(seconds: float | None) -> str:
        return "?" if seconds is None else time(seconds)

    def share(value: float | None) -> str:
        return "?" if value is None else percent(value)

    rows = [
        (
            f"{one['kind']} {one['name']}",
            *(span(one[f"{key}_seconds"]) for key in ("interrupted_every", "write", "best")),
            share(one["best_overhead"]),
            *((span(one["current_seconds"]), share(one["current_overhead"])) if one["current_seconds"] else ("-", "-")),
        )
        for one in data["checkpoints"]
    ]
    header = ("For", "Interrupted every", "Write", "Best interval", "Its overhead", "Interval now", "Its overhead")
    return Table("Checkpoints", header, rows, ["Overhead is writing, restarting and lost work."] if rows else [])


def missing(data: Data) -> Table:
    classes = data["classes"].values()
    parts = [*classes, *(one["sourcing"] for one in classes), *data["spares"].values(), *data["checkpoints"]]
    under: dict[str, dict[str, None]] = {}
    for above, _, key in (path.rpartition(".") for part in parts for path in part["missing"]):
        under.setdefault(above, {})[key] = None
    rows = [(above, ", ".join(keys)) for above, keys in sorted(under.items())]
    return Table("Keys that would tell more", ("Under", "Set"), rows)


def tables(data: Data) -> list[Table]:
    found = (demand(data), *orders(data), sourcing(data), spares(data), checkpoints(data), missing(data))
    return [table for table in found if table.rows or table.notes]


def _charts(data: Data) -> Iterator[str]:
    for name, one in data["classes"].items():
        if one["scenarios"]:
            year = [months.name(months.after(date.fromisoformat(data["today"]), back)) for back in range(-12, 0)]
            past = {month: one["history"].get(month) for month in year if month >= min(one["history"], default="9999")}
            gap: list[float | None] = [None] * len(past)
            series = {scenario: gap + figures["needed_gpus"] for scenario, figures in one["scenarios"].items()}
            if past:
                series["past"] = [
                    *(gpus and gpus / data["utilization"] for gpus in past.values()),
                    *[None] * 12,
                ]
            series["in the fabric today"] = [one["gpus"]] * (len(past) + 12)
            times = [*past, *data["months"]]
            yield charts.over_time(f"{name}: GPUs needed", times, series, muted=["in the fabric today"])
    priced = {name: one["sourcing"]["hour_of_use"] for name, one in data["classes"].items()}
    if priced := {name: costs for name, costs in priced.items() if any(costs.values())}:
        ways = {
            way: [costs[way] and float(costs[way]) for costs in priced.values()] for way in ("buy", "lease", "cloud")
        }
        title = f"An hour of use at {percent(data['utilization'])} utilization"
        yield charts.bars(title, list(priced), ways, unit=data["currency"])


def page(data: Data) -> str:
    expected = [one["scenarios"][EXPECTED] for one in data["classes"].values() if one["scenarios"]]
    due = [order for one in expected for order in one["orders"] if order["nodes"]]
    prices = [order["price"] for order in due]
    known = sum(Decimal(price) for price in prices if price)
    price = f"{'at least ' * (None in prices)}{known:,.0f} {data['currency']}" if any(prices) or not due else "unknown"
    first = min((order["order_by"] for order in due), default=None)
    figures = [
        ("GPUs today", f"{sum(one['gpus'] for one in data['classes'].values()):,}"),
        ("GPUs to order, as expected", f"{sum(order['gpus'] for order in due):,}" if expected else "unknown"),
        ("Their price", price if expected else "unknown"),
        ("First order", ("none" if expected else "unknown") if first is None else max(first, data["today"])),
    ]
    unknown = [name for name, one in data["classes"].items() if not one["scenarios"]]
    lead, _ = orders(data)
    return frame.page(
        f"The next 12 months of {data['name']}",
        [lead, *_charts(data), *(table for table in tables(data) if table != lead)],
        intro=f"From {data['today']}. A ? is unknown.",
        warnings=[f"Nothing tells the demand for {listed(unknown)}."] if unknown else [],
        figures=figures,
    )
