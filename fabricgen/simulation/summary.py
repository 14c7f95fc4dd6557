"""Adds a history up, into the figures that `simulate` reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from math import ceil
from typing import Any

from fabricgen.diagnostics import dotted, listed
from fabricgen.finops.energy import Tariff
from fabricgen.finops.estimate import energy_key
from fabricgen.finops.money import GB, exact, rounded
from fabricgen.finops.rates import egress_price, rate_of
from fabricgen.model.fabric import Fabric
from fabricgen.simulation.history import History
from fabricgen.simulation.replay import Scenario
from fabricgen.simulation.trace import Trace
from fabricgen.spec.units import DURATION

Data = dict[str, Any]
CPU_JOBS = "jobs without GPUs"
_INTERRUPTIONS = ("preempted", "spot_losses", "node_failures", "hit_by_failures", "recalled", "resubmitted")


@dataclass
class _Account:
    gpu_hours: float = 0.0
    kwh: float = 0.0
    money: dict[str, Decimal] = field(default_factory=lambda: dict.fromkeys(("gpus", "energy", "egress"), Decimal(0)))
    missing: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By part of the cost, or `kwh`: the keys without which it is not whole."""

    def known(self, part: str) -> float | None:
        return None if self.missing.get(part) and not self.money[part] else float(rounded(self.money[part]))

    def figures(self) -> Data:
        total = float(sum(map(rounded, self.money.values())))
        return {
            "gpu_hours": round(self.gpu_hours, 4),
            "cost": None if self.missing.get("gpus") or (self.missing and not total) else total,
            "cost_partial": bool(self.missing.keys() - {"kwh"}),
        }


def _spread(waits: Sequence[float]) -> Data:
    ordered = sorted(waits)
    if not ordered:
        return dict.fromkeys(("mean", "p50", "p95", "p99", "max"))
    ranks = {name: ordered[ceil(len(ordered) * at / 100) - 1] for name, at in (("p50", 50), ("p95", 95), ("p99", 99))}
    return {key: round(value, 3) for key, value in ({"mean": sum(ordered) / len(ordered)} | ranks).items()} | {
        "max": round(ordered[-1], 3)
    }


class _Books:
    def __init__(self, fabric: Fabric, history: History) -> None:
        self.whole = _Account()
        self.tenants: dict[str, _Account] = defaultdict(_Account)
        self.pools: dict[str, _Account] = defaultdict(_Account)
        self.links: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        """Bytes carried, and seconds of use in both directions."""
        self.unsized: set[str] = set()
        self._add_runs(fabric, history)
        self._add_hops(fabric, history)

    def _add_runs(self, fabric: Fabric, history: History) -> None:
        tariffs = {name: Tariff(pool.site) for name, pool in fabric.pools.items()}
        timed = {name: tariff.off_peak_seconds for name, tariff in tariffs.items() if tariff.off_peak_minutes}
        used: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for _, tenant, name, gpus, start, end in history.stints:
            seconds = used[tenant, name]
            seconds[0] += gpus * (end - start)
            if name in timed:
                seconds[1] += gpus * timed[name](start, end)
        rates = {name: rate_of(pool) for name, pool in fabric.pools.items()}
        for (tenant, name), (all_seconds, cheap_seconds) in used.items():
            pool, rate, tariff = fabric.pools[name], rates[name], tariffs[name]
            hours, cheap = exact(round(all_seconds, 3)) / 3600, exact(round(cheap_seconds, 3)) / 3600
            for account in (self.whole, self.tenants[tenant], self.pools[name]):
                if pool.gpu is None:
                    account.missing["cpus"].add(CPU_JOBS)
                    account.missing["kwh"].add(CPU_JOBS)
                    continue
                account.gpu_hours += all_seconds / 3600 / rate.units
                if rate.unit_hour is None:
                    account.missing["gpus"].add(dotted(rate.missing or ()))
                account.money["gpus"] += (rate.unit_hour or 0) * hours
                if rate.unit_kw is None:
                    account.missing["kwh"].add(f"gpu_classes.{pool.gpu}.power")
                account.kwh += float((rate.unit_kw or 0) * hours * tariff.pue)
                if tariff.peak is None or tariff.off_peak is None or (rate.unit_kw is None and not tariff.included):
                    account.missing["energy"].add(dotted(energy_key(pool)))
                else:
                    drawn = tariff.peak * (hours - cheap) + tariff.off_peak * cheap
                    account.money["energy"] += (rate.unit_kw or 0) * drawn

    def _add_hops(self, fabric: Fabric, history: History) -> None:
        for tenant, dataset, link, sender, start, end in history.hops:
            if start > history.end:
                continue
            size, price = fabric.datasets[dataset].size, egress_price(fabric.links[link], fabric.sites[sender])
            sent = (size or 0) * (1 if end <= history.end else (history.end - start) / (end - start))
            self.links[link][0] += sent
            self.links[link][1] += min(end, history.end) - start
            self.unsized.update([f"datasets.{dataset}.size"] * (size is None))
            for account in (self.whole, self.tenants[tenant]):
                if price is None or (price and size is None):
                    key = f"links.{link}.egress_price" if price is None else f"datasets.{dataset}.size"
                    account.missing["egress"].add(key)
                account.money["egress"] += (price or 0) * exact(sent) / GB


def _time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _notes(fabric: Fabric, books: _Books) -> Iterator[str]:
    calm = [
        name for name in books.pools if (p := fabric.pools[name]).spot and not (p.cost and p.cost.interrupted_every)
    ]
    if calm:
        yield f"No spot losses in {listed(sorted(calm))}: the spec gives no `cost.interrupted_every` there."
    for name, plan in fabric.planning.gpu_classes.items() if fabric.planning else ():
        if plan.failure_rate and not plan.repair_time:
            yield f"No {name} node fails: `planning.gpu_classes.{name}` has no `repair_time`."
    if books.unsized:
        yield f"Some data moves in no time and is not counted, for lack of {listed(sorted(books.unsized))}."


def _long_tail(trace: Trace, history: History) -> Iterator[str]:
    arriving, tail = trace.arrivals[-1].submit - history.start, history.end - trace.arrivals[-1].submit
    if tail > max(arriving, 86400) and arriving:
        yield (
            f"Jobs arrived for {DURATION.rounded(arriving)}, and the last ended {DURATION.rounded(tail)} later. "
            "Long jobs, a budget or one small pool can cause that. Utilization counts all that time; `--stop-after` "
            "ends sooner."
        )


def summarise(scenario: Scenario, trace: Trace, history: History) -> Data:
    fabric, books, hours = scenario.fabric, _Books(scenario.fabric, history), (history.end - history.start) / 3600
    waits: dict[str, list[float]] = {name: [] for name in fabric.tenants}
    patience = {name: tenant.max_wait for name, tenant in fabric.tenants.items()}
    jobs, finished, late, long = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    rows = zip(trace.arrivals, history.started, history.ended, strict=False)
    for index, ((submit, _, given), started, ended) in enumerate(rows):
        tenant = given.get("tenant") or ""
        jobs[tenant] += 1
        finished[tenant] += ended is not None
        if started is not None:
            waits[tenant].append(started - submit)
        if most := patience.get(tenant):
            long[tenant] += (history.given_up.get(index, history.end) if started is None else started) - submit > most
        if deadline := given.get("deadline"):
            missed = ended is None and index in history.given_up
            late[tenant] += missed or (history.end if ended is None else ended) > deadline.timestamp()

    def use(gpu_hours: float, gpus: int) -> float:
        return round(gpu_hours / (gpus * hours), 4) if gpus and hours else 0.0

    whole, counts, count = books.whole, history.counts, len(history.ended)
    weights = sum(tenant.weight for name, tenant in fabric.tenants.items() if jobs[name])
    tenants = {
        name: {"jobs": jobs[name], "finished": finished[name]}
        | books.tenants[name].figures()
        | {
            "share": round(books.tenants[name].gpu_hours / whole.gpu_hours, 4) if whole.gpu_hours else 0.0,
            "weight_share": round(tenant.weight / weights, 4) if jobs[name] else 0.0,
            "wait_seconds": _spread(waits[name]),
            "sla_misses": {"deadline": late[name], "max_wait": long[name]},
        }
        for name, tenant in fabric.tenants.items()
    }
    sent = sum(size for size, _ in books.links.values())
    return {
        "scenario": scenario.name,
        "start": _time(history.start),
        "end": _time(history.end),
        "seconds": round(history.end - history.start, 3),
        "jobs": count,
        "finished": finished.total(),
        "timed_out": counts["timed_out"],
        "failed": counts["failed"],
        "refused": history.never.total(),
        "unfinished": count - finished.total() - len(history.given_up),
        "refusals": {
            reason: {"jobs": history.never[reason], "example": name, "detail": why.detail}
            for reason, (name, why) in sorted(history.examples.items())
        },
        "utilization": use(whole.gpu_hours, sum(pool.gpus for pool in fabric.pools.values())),
        "wait_seconds": _spread([wait for own in waits.values() for wait in own]),
        "sla_misses": {"deadline": late.total(), "max_wait": long.total()},
        **whole.figures(),
        "currency": fabric.currency,
        "cost_parts": {part: whole.known(part) for part in whole.money},
        "partial_parts": [part for part in whole.money if whole.missing.get(part)],
        "missing": sorted(set(books.unsized).union(*whole.missing.values())),
        "energy_kwh": None if whole.missing.get("kwh", set()) - {CPU_JOBS} else round(whole.kwh, 3),
        "egress_bytes": None if books.unsized and not sent else round(sent),
        "interruptions": {name: counts[name] for name in _INTERRUPTIONS},
        "lost_gpu_hours": round(history.lost_gpu_seconds / 3600, 4),
        "tenants": tenants,
        "notes": [*trace.notes, *_notes(fabric, books), *_long_tail(trace, history)],
        "pools": {
            name: books.pools[name].figures() | {"utilization": use(books.pools[name].gpu_hours, pool.gpus)}
            for name, pool in fabric.pools.items()
        },
        "links": {
            name: {"bytes": round(size), "busy_seconds": round(seconds, 3)}
            for name, (size, seconds) in sorted(books.links.items())
        },
    }
