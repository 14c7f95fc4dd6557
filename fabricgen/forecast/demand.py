"""Demand for one GPU class in each scenario, as GPUs that are busy on average: a trend, and steps on top of it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from math import exp, log, log1p, sqrt
from statistics import NormalDist, fmean, linear_regression

from fabricgen.diagnostics import plural
from fabricgen.finops.card import percent
from fabricgen.forecast import months
from fabricgen.model.fabric import Fabric
from fabricgen.spec.models.planning import ClassPlan, DemandStep, Scenario

EXPECTED = "expected"
_SIDES = {"low": -1, "high": 1}
_FITTED, _FEWEST = 12, 4
"""The most and the fewest months of history that a trend is fitted to."""
_GUESS = log(1.25)
"""Without a fit, `low` and `high` lie this far from `expected` after a year."""
_STEEPEST = log(101) / 12


@dataclass(frozen=True)
class _Fit:
    """Least squares on the logarithm of demand, against months from now."""

    level: float
    slope: float
    scatter: float
    times: tuple[int, ...]

    @classmethod
    def of(cls, points: Mapping[int, float]) -> "_Fit":
        logs = [log(value) for value in points.values()]
        slope, level = linear_regression(list(points), logs)
        squares = sum((value - level - slope * time) ** 2 for time, value in zip(points, logs, strict=True))
        return cls(level, slope, sqrt(squares / (len(points) - 2)), tuple(points))

    def margin(self, time: int) -> float:
        """Half of the 80% prediction interval."""
        count, middle = len(self.times), fmean(self.times)
        spread = sum((one - middle) ** 2 for one in self.times)
        return _student_90(count - 2) * self.scatter * sqrt(1 + 1 / count + (time - middle) ** 2 / spread)


def _student_90(freedom: int) -> float:
    """The 90th percentile of Student's t, by its series about the normal; within 1% from 2 degrees of freedom."""
    z = NormalDist().inv_cdf(0.9)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def scenarios(fabric: Fabric) -> dict[str, Scenario | None]:
    """None for `low` and `high` where the spec names none: they are the bounds of `expected`."""
    given = fabric.planning.scenarios if fabric.planning else {}
    return {EXPECTED: Scenario(), **(given or dict.fromkeys(_SIDES))}


def promised(fabric: Fabric) -> dict[str, float]:
    """By class: in each pool, the more of its guarantees and its workloads."""
    guaranteed, standing = Counter[str](), Counter[str]()
    for tenant in fabric.tenants.values():
        guaranteed.update({name: quota.guaranteed for name, quota in tenant.quotas.items()})
    for workload in fabric.workloads.values():
        standing.update(workload.gpus)
    found: dict[str, float] = {}
    for name, pool in fabric.pools.items():
        if pool.gpu and (units := max(guaranteed[name], standing[name])):
            found[pool.gpu] = found.get(pool.gpu, 0) + units / pool.units_per_gpu
    return found


class Demand:
    """`start` is this month, and `history` has the busy GPUs of earlier ones. `basis` is None if nothing tells."""

    def __init__(self, plan: ClassPlan, history: Mapping[date, float], promises: float | None, start: date) -> None:
        self._steps, self._start = list(plan.steps.values()), start
        self._fit: _Fit | None = None
        self._anchor, self._slope, self._level = 0.0, log1p(plan.growth or 0) / 12, 0.0
        self.basis: str | None = None
        if history:
            self.basis, source = "history", self._from_history(plan, history)
        elif plan.gpus is not None:
            self.basis, self._level, source = "spec", plan.gpus, "as planning gives them"
        elif promises or plan.steps:
            self.basis, self._level, source = "promises", promises or 0, "what guarantees and workloads take"
        else:
            self.growth, self.working = None, "no history, guarantee or workload tells"
            return
        self.growth = exp(12 * self._slope) - 1
        given = plan.growth is not None or self._fit
        pace = f"{percent(round(self.growth, 3))} growth a year" if given else "no growth is given"
        self.working = f"{self._trend(0, Scenario()):,.1f} GPUs now, {source}; {pace}"
        self.working += f"; {plural(len(plan.steps), 'step')} on top" if plan.steps else ""

    def _from_history(self, plan: ClassPlan, history: Mapping[date, float]) -> str:
        """Steps that have begun are taken out of it first, so that none counts twice or passes for growth."""
        points = {
            months.between(self._start, month): max(history[month] - self._stepped(month, EXPECTED), 0)
            for month in sorted(history)[-_FITTED:]
        }
        recent = dict(list(points.items())[-3:])
        self._anchor, self._level = fmean(recent), fmean(recent.values())
        times = list(points)
        since = max((index for index, time in enumerate(times, 1) if not points[time]), default=0)
        if plan.growth is not None or len(times) - since < _FEWEST:
            return f"from the mean of the last {plural(len(recent), 'month')} of use"
        self._fit = _Fit.of({time: points[time] for time in times[since:]})
        self._anchor, self._slope = times[-1], max(min(self._fit.slope, _STEEPEST), -_STEEPEST)
        self._level = exp(self._fit.level + self._fit.slope * self._anchor)
        return f"fitted to {plural(len(self._fit.times), 'month')} of use"

    def _stepped(self, month: date, scenario: str) -> float:
        return sum(
            step.gpus * _overlap(step, month) for step in self._steps if scenario in (step.scenarios or [scenario])
        )

    def _trend(self, time: int, scenario: Scenario) -> float:
        slope = self._slope if scenario.growth is None else log1p(scenario.growth) / 12
        return self._level * _grown(slope * time - self._slope * self._anchor) * scenario.scale

    def at(self, time: int, name: str, scenario: Scenario | None) -> float:
        """In the month that lies `time` months ahead."""
        trend = self._trend(time, scenario or Scenario())
        if scenario is None:
            trend *= _grown(_SIDES[name] * (self._fit.margin(time) if self._fit else _GUESS * time / 12))
        return max(trend + self._stepped(months.after(self._start, time), name), 0)

    @property
    def fitted(self) -> bool:
        return self._fit is not None


def _grown(power: float) -> float:
    """No forecast means anything past a millionfold."""
    return exp(min(power, log(1e6)))


def _overlap(step: DemandStep, month: date) -> float:
    """The share of the month's days that it covers."""
    days = months.days(month)
    first, last = max(step.starts, month), min(step.ends or date.max, month.replace(day=days))
    return max((last - first).days + 1, 0) / days
