"""What tenants have used: fading, for fair share, and by period, for budgets."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from math import inf, log2

from fabricgen.model.fabric import Fabric
from fabricgen.spec.models.tenants import Budget, Period

_EPOCH = date(1970, 1, 1)
_REBASE = 64
"""Half-lives after which use is scaled to a later time, to stay within what a float holds."""


@dataclass(slots=True)
class Charge:
    """It counts wholly in the period in which it began."""

    tenant: str
    project: str | None
    site: str
    began: float
    gpu_hours: float
    cost: Decimal

    def times(self, share: float) -> "Charge":
        hours, cost = self.gpu_hours * share, self.cost * Decimal(str(share))
        return Charge(self.tenant, self.project, self.site, self.began, hours, cost)


@lru_cache(64)
def _start(period: Period, day_number: int) -> date:
    """In UTC. A week starts on Monday."""
    day = _EPOCH + timedelta(day_number)
    if period in ("day", "week"):
        return day - timedelta(day.weekday() if period == "week" else 0)
    months = {"month": 1, "quarter": 3, "year": 12}[period]
    return date(day.year, day.month - (day.month - 1) % months, 1)


def renews(period: Period, now: float) -> float:
    """When the next period starts."""
    first = (_start(period, int(now // 86400)) - _EPOCH).days
    within_next = first + {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}[period]
    return (_start(period, within_next) - _EPOCH).days * 86400.0


class Ledger:
    """All use fades at one rate. So later use is scaled up instead, and a share changes only when use is added."""

    def __init__(self, fabric: Fabric, half_life: float) -> None:
        self._fabric, self._half_life, self._base = fabric, half_life, 0
        self._use: dict[str | tuple[str, str | None], float] = {}
        """GPU-hours as they stand `_base` half-lives after 1970, by tenant, and by tenant and project."""
        self._spent: dict[tuple[str, Budget, date], tuple[float, Decimal]] = {}
        self.budgeted = {name for name, tenant in fabric.tenants.items() if tenant.budgets}
        self.changed: set[str] = set()
        """The tenants whose share has changed, until a reader clears it."""
        self.refunds: dict[str, int] = {}
        """How often each tenant's budgets have got something back."""

    def _budgets(self, charge: Charge) -> Iterator[tuple[str, Budget, date]]:
        tenant, site = self._fabric.tenants.get(charge.tenant), self._fabric.sites.get(charge.site)
        for budget in dict.fromkeys(tenant.budgets) if tenant else ():
            if budget.counts(charge.project, site.zones if site else ()):
                yield charge.tenant, budget, _start(budget.per, int(charge.began // 86400))

    def count(self, tenant: str, project: str | None, gpu_hours: float, when: float) -> None:
        """For fair share alone."""
        age = when / self._half_life - self._base
        if age > _REBASE:
            self._use = {key: hours * 0.5 ** int(age) for key, hours in self._use.items()}
            self._base, age = self._base + int(age), age % 1
        use, hours, own = self._use, gpu_hours * 2**age, (tenant, project)
        use[tenant], use[own] = use.get(tenant, 0.0) + hours, use.get(own, 0.0) + hours
        self.changed.add(tenant)

    def add(self, charge: Charge, sign: int = 1) -> None:
        """With the `sign` -1 it is given back."""
        self.count(tenant := charge.tenant, charge.project, sign * charge.gpu_hours, charge.began)
        if tenant in self.budgeted:
            self.refunds[tenant] = self.refunds.get(tenant, 0) + (sign < 0)
            for budget in self._budgets(charge):
                hours, cost = self._spent.get(budget, (0.0, Decimal(0)))
                self._spent[budget] = hours + sign * charge.gpu_hours, cost + sign * charge.cost

    def overdrawn(self, charge: Charge) -> Budget | None:
        """The first budget that it would pass."""
        for key in self._budgets(charge):
            (hours, cost), budget = self._spent.get(key, (0.0, Decimal(0))), key[1]
            if budget.gpu_hours is not None and hours + charge.gpu_hours > budget.gpu_hours + 1e-9:
                return budget
            if budget.cost is not None and cost + charge.cost > budget.cost:
                return budget
        return None

    def share(self, key: str | tuple[str, str | None], weight: float) -> float:
        """Of a tenant, or of a project within it: the logarithm of use over weight. The lowest goes first."""
        hours = self._use.get(key, 0.0) / weight
        return log2(hours) + self._base if hours > 0 else -inf
