"""One or more replays as a page with plots."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from fabricgen.model.fabric import Fabric
from fabricgen.reports import charts, frame
from fabricgen.reports.tables import Table
from fabricgen.simulation import sheets
from fabricgen.simulation.history import History
from fabricgen.simulation.summary import Data
from fabricgen.simulation.trace import Trace

_SLOTS = 160


@dataclass(frozen=True)
class Timeline:
    """Means over equal slots of time."""

    slot: float
    gpus: dict[str, list[float]]
    """By tenant."""
    waiting: list[float]


def _means(stretches: Iterable[tuple[str, float, float, float]], start: float, slot: float) -> dict[str, list[float]]:
    """By name, of amounts that each hold from one time to another."""
    steps: dict[str, list[float]] = defaultdict(lambda: [0.0] * (_SLOTS + 2))
    for name, amount, first, last in stretches:
        own = steps[name]
        for moment, change in ((first, amount), (last, -amount)):
            index, part = divmod((moment - start) / slot, 1)
            own[int(index)] += change * (1 - part)
            own[int(index) + 1] += change * part
    return {name: [max(round(mean, 6), 0) for mean in accumulate(steps[name][:_SLOTS])] for name in sorted(steps)}


def timeline(fabric: Fabric, trace: Trace, history: History, seconds: float) -> Timeline:
    slot, units = (seconds or 1) / _SLOTS, {name: pool.units_per_gpu for name, pool in fabric.pools.items()}
    running = ((one.tenant, one.gpus / units[one.pool], one.start, one.end) for one in history.stints if one.gpus)
    waiting = (
        ("", 1.0, arrival.submit, history.given_up.get(index, history.end) if started is None else started)
        for index, (arrival, started) in enumerate(zip(trace.arrivals, history.started, strict=False))
    )
    return Timeline(slot, _means(running, history.start, slot), _means(waiting, history.start, slot)[""])


def _over_time(runs: Sequence[Data], lines: Sequence[Timeline]) -> Iterator[str]:
    unit, size = ("Days", 86400) if lines[0].slot * _SLOTS > 4 * 86400 else ("Hours", 3600)
    times, axis = [(index + 0.5) * lines[0].slot / size for index in range(_SLOTS)], f"{unit} from the first submission"
    for run, line in zip(runs, lines, strict=True):
        title = "GPUs in use" + f": {run['scenario']}" * (len(runs) > 1)
        yield charts.over_time(title, times, line.gpus, kind="areas", axis=axis)
    waiting = {run["scenario"]: line.waiting for run, line in zip(runs, lines, strict=True)}
    yield charts.over_time("Jobs that wait for their first start", times, waiting, axis=axis)


def _bars(runs: Sequence[Data]) -> Iterator[str]:
    def ranked(section: str, key: str) -> list[str]:
        found = [pair for run in runs for pair in run[section].items() if pair[1].get("jobs", 1)]
        return list(dict.fromkeys(name for name, _ in sorted(found, key=lambda pair: -pair[1][key])))

    def percents(run: Data, section: str, key: str, names: list[str]) -> list[float | None]:
        return [100 * run[section][name][key] if name in run[section] else None for name in names]

    tenants, pools = ranked("tenants", "share"), ranked("pools", "utilization")
    shares = {run["scenario"]: percents(run, "tenants", "share", tenants) for run in runs}
    shares["by weight"] = percents(runs[0], "tenants", "weight_share", tenants)
    yield charts.bars("Share of the GPU-hours", tenants, shares, unit="%", muted=["by weight"])
    use = {run["scenario"]: percents(run, "pools", "utilization", pools) for run in runs}
    yield charts.bars("Utilization", pools, use, unit="%")
    if len({run["currency"] for run in runs}) == 1:
        parts = {part: [run["cost_parts"][part] for run in runs] for part in runs[0]["cost_parts"]}
        title = "Known cost" if any(run["cost_partial"] for run in runs) else "Cost"
        yield charts.bars(title, [run["scenario"] for run in runs], parts, unit=runs[0]["currency"], stacked=True)


def page(name: str, runs: Sequence[Data], lines: Sequence[Timeline]) -> str:
    first, (overview, *rest) = runs[0], sheets.tables(runs)
    figures = [
        ("Jobs finished", f"{first['finished']:,} of {first['jobs']:,}"),
        ("Utilization", sheets.percent(first["utilization"])),
        ("95th percentile wait", sheets.wait(first["wait_seconds"]["p95"])),
        (f"Cost, {first['currency']}", sheets.cost(first)),
    ]
    plots = [*_over_time(runs, lines), *_bars(runs)]
    blocks: list[str | Table] = [overview, *plots, *rest] if len(runs) > 1 else [*plots, overview, *rest]
    return frame.page(
        f"{name}, simulated",
        blocks,
        intro=f"From {first['start']} to {first['end']}, with the seed {first['seed']}.",
        warnings=sheets.warnings(runs),
        figures=figures if len(runs) == 1 else (),
    )
