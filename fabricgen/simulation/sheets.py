"""The figures of one or more replays as tables, which the terminal and the page both show."""

from collections.abc import Callable, Iterator, Sequence

from fabricgen.diagnostics import listed
from fabricgen.reports.tables import Table
from fabricgen.simulation.summary import CPU_JOBS, Data
from fabricgen.spec.units import DURATION, SIZE

Cell = str | int


def money(amount: float | None, partial: bool = False) -> str:
    return "unknown" if amount is None else f"{amount:,.2f}" + " + ?" * partial


def cost(account: Data) -> str:
    return money(account["cost"], account["cost_partial"])


def percent(share: float) -> str:
    return f"{share:.1%}"


def wait(seconds: float | None) -> str:
    return "-" if seconds is None else DURATION.rounded(round(seconds))


def _amount(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,.0f}" if value >= 1000 or not value else f"{value:,.1f}"


def _size(value: float | None) -> str:
    return "unknown" if value is None else SIZE.rounded(value)


def _misses(account: Data) -> int:
    return int(sum(account["sla_misses"].values()))


def _part(name: str) -> Callable[[Data], Cell]:
    return lambda run: money(run["cost_parts"][name], name in run["partial_parts"])


_ALWAYS: dict[str, Callable[[Data], Cell]] = {
    "Jobs": lambda run: run["jobs"],
    "Finished": lambda run: run["finished"],
    "Simulated time": lambda run: wait(run["seconds"]),
    "GPU-hours": lambda run: _amount(run["gpu_hours"]),
    "Utilization": lambda run: percent(run["utilization"]),
    "Median wait": lambda run: wait(run["wait_seconds"]["p50"]),
    "95th percentile wait": lambda run: wait(run["wait_seconds"]["p95"]),
    "Longest wait": lambda run: wait(run["wait_seconds"]["max"]),
    "Deadlines missed": lambda run: run["sla_misses"]["deadline"],
    "Waits past max_wait": lambda run: run["sla_misses"]["max_wait"],
    "Cost": cost,
    "Cost of GPUs": _part("gpus"),
    "Cost of energy": _part("energy"),
    "Cost of egress": _part("egress"),
    "Energy, kWh": lambda run: _amount(run["energy_kwh"]),
    "Data sent over links": lambda run: _size(run["egress_bytes"]),
}
_ENDINGS = {
    "refused": "Could never run",
    "timed_out": "Stopped at their duration",
    "failed": "Interrupted too often",
    "unfinished": "Unfinished at the end",
}
_INTERRUPTIONS = {
    "preempted": "Preemptions",
    "spot_losses": "Spot losses",
    "node_failures": "Node failures",
    "hit_by_failures": "Jobs hit by those",
    "recalled": "Recalled as an approval ended",
    "resubmitted": "Sent anew, as not preemptible",
}


def _overview(runs: Sequence[Data]) -> Table:
    rows: list[Sequence[Cell]] = [(name, *map(cell, runs)) for name, cell in _ALWAYS.items()]
    endings = [(name, *(run[key] for run in runs)) for key, name in _ENDINGS.items()]
    rows[2:2] = [row for row in endings if any(row[1:])]
    stops = [(name, *(run["interruptions"][key] for run in runs)) for key, name in _INTERRUPTIONS.items()]
    rows += [row for row in stops if any(row[1:])]
    if any(run["lost_gpu_hours"] for run in runs):
        rows.append(("GPU-hours lost to interruptions", *(_amount(run["lost_gpu_hours"]) for run in runs)))
    currencies = listed(dict.fromkeys(run["currency"] for run in runs))
    return Table(f"From {runs[0]['start']}, with costs in {currencies}", ("", *(run["scenario"] for run in runs)), rows)


def _by(noun: str, runs: Sequence[Data], columns: dict[str, Callable[[Data], Cell]], most: int | None) -> Table:
    """Those that had jobs, the busiest first, each with a row for each scenario."""
    hours: dict[str, float] = {}
    for name, one in (pair for run in runs for pair in run[f"{noun}s"].items()):
        if one["gpu_hours"] or one.get("jobs") or (noun == "pool" and len(runs[0]["pools"]) <= (most or 10**9)):
            hours[name] = max(hours.get(name, 0), one["gpu_hours"])
    names, rows = sorted(hours, key=lambda name: -hours[name]), list[Sequence[Cell]]()
    for name in names[:most]:
        for index, run in enumerate(runs):
            one = run[f"{noun}s"].get(name)
            cells = [cell(one) if one else "-" for cell in columns.values()]
            rows.append(("" if index else name, *[run["scenario"]] * (len(runs) > 1), *cells))
    hidden = len(names) - len(names[:most])
    notes = [f"{hidden:,} more are in `--format json` and `--format html`."] * bool(hidden)
    return Table(f"By {noun}", (noun.title(), *["Scenario"] * (len(runs) > 1), *columns), rows, notes)


def tables(runs: Sequence[Data], most: int | None = None) -> Iterator[Table]:
    yield _overview(runs)
    use: dict[str, Callable[[Data], Cell]] = {"GPU-hours": lambda one: _amount(one["gpu_hours"])}
    of_tenants: dict[str, Callable[[Data], Cell]] = {
        "Jobs": lambda one: one["jobs"],
        "Finished": lambda one: one["finished"],
        **use,
        "Share": lambda one: percent(one["share"]),
        "Weight": lambda one: percent(one["weight_share"]),
        "Median wait": lambda one: wait(one["wait_seconds"]["p50"]),
        "95th": lambda one: wait(one["wait_seconds"]["p95"]),
        "SLA misses": _misses,
        "Cost": cost,
    }
    yield _by("tenant", runs, of_tenants, most)
    yield _by("pool", runs, use | {"Utilization": lambda one: percent(one["utilization"]), "Cost": cost}, most)
    several = len(runs) > 1
    refused = [
        (reason, *[run["scenario"]] * several, one["jobs"], f"{one['example']}: {one['detail']}")
        for run in runs
        for reason, one in run["refusals"].items()
    ]
    if refused:
        yield Table("Jobs that could never run", ("Reason", *["Scenario"] * several, "Jobs", "The first"), refused)


def warnings(runs: Sequence[Data]) -> list[str]:
    missing = {key for run in runs for key in run["missing"]}
    keys = sorted(missing - {CPU_JOBS})
    found = [f"Some figures are partial or unknown, for lack of {listed(keys)}."] * bool(keys)
    found += ["Jobs without GPUs start at once, and are left out of cost and energy."] * (CPU_JOBS in missing)
    return found + list(dict.fromkeys(note for run in runs for note in run["notes"]))
