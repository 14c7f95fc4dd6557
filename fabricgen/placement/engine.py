"""Ranks the pools for a job, whatever else runs: policy first, then size, then the cheapest way to run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from fabricgen.diagnostics import plural, quoted
from fabricgen.finops.rates import rate_of
from fabricgen.model.fabric import Fabric, Pool, Tenant
from fabricgen.network.routes import Route
from fabricgen.placement.hauls import Hauls, Transfer
from fabricgen.placement.ranking import Option, Ranker, Strategy, use_of
from fabricgen.policy.decide import Refusal, refusals
from fabricgen.policy.table import Policy
from fabricgen.spec.models.tenants import Job

_PERIOD_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}


@dataclass(slots=True)
class Offer:
    """What it would take to run a job in one pool."""

    pool: str
    transfers: tuple[Transfer, ...]
    known_cost: Decimal
    priced: bool
    """False if the pool has no price, and so `known_cost` is only a part."""
    seconds: float
    """Until the job ends: its transfers one after another, then its duration."""

    @property
    def bytes_to_move(self) -> int:
        return sum(transfer.size or 0 for transfer in self.transfers)


def offer_of(job: Job, option: Option) -> Offer:
    id, _, place, haul, price = option
    cost = haul.cost + price * use_of(job) / place.seconds
    return Offer(id, haul.transfers, cost, not place.unpriced, haul.seconds + job.duration)


@dataclass(frozen=True)
class Decision:
    job: Job
    offers: tuple[Offer, ...]
    """The pools that would take the job, best first."""
    rejected: Mapping[str, list[Refusal]]
    warnings: tuple[str, ...] = ()
    """About the best pool."""


class Engine:
    """Data does not move over the links in `down`. With `overflow`, rented GPUs rank after owned ones at any price."""

    def __init__(
        self,
        fabric: Fabric,
        policy: Policy,
        down: frozenset[str] = frozenset(),
        overflow: bool = False,
        strategy: Strategy = "engine",
    ) -> None:
        self.fabric, self.policy = fabric, policy
        self.hauls = Hauls(fabric, policy, down)
        self.ranker = Ranker(fabric, policy, self.hauls, overflow, strategy)

    def decide(self, job: Job, now: datetime) -> Decision:
        offers = tuple(self.offers(job, now))
        end, taken = now.timestamp() + job.duration, {offer.pool for offer in offers}
        drained = [Refusal("health", "the links that its data would take are drained")]
        rejected = {
            name: refusals(self.policy, job, name, end) or list(self.limits(job, pool)) or drained
            for name, pool in self.fabric.pools.items()
            if name not in taken
        }
        gpu = self.fabric.pools[offers[0].pool].gpu_class if offers else None
        unsteady = gpu and gpu.consumer and job.latency == "strict"
        warnings = ("its GPUs are consumer cards, whose latency is not steady; name another `gpu`",) if unsteady else ()
        return Decision(job, offers, rejected, warnings)

    def offers(self, job: Job, now: datetime) -> Iterator[Offer]:
        """Best first."""
        end, (_, ranking) = now.timestamp() + job.duration, self.ranker.rank(job, now.timestamp())
        return (offer_of(job, option) for option in ranking.options if self.admits(job, option.id, end))

    def admits(self, job: Job, pool: str, end: float) -> bool:
        return not refusals(self.policy, job, pool, end) and not any(self.limits(job, self.fabric.pools[pool]))

    def route(self, dataset: str, sources: tuple[str, ...], site: str, end: float) -> Route | None:
        rule = self.policy.datasets[dataset]
        return self.hauls.routes(sources, rule.era(end).allowed, rule.encrypted).get(site)

    def limits(self, job: Job, pool: Pool) -> Iterator[Refusal]:
        """What refuses a job that policy admits, even with nothing else running."""
        tenant = self.fabric.tenants[job.tenant or ""]
        if job.gpus > pool.units or not pool.nodes:
            has = plural(pool.units, pool.unit) if pool.nodes else "no nodes"
            yield Refusal("capacity", f"the pool has {has}")
        limit = tenant.quota(pool).limit
        if limit is not None and job.gpus > limit:
            yield Refusal("quota", f"{quoted(tenant.name)} may use {plural(limit, pool.unit)} here")
        project, priority = tenant.projects.get(job.project or ""), self.fabric.priorities.get(job.priority or "")
        if job.project and project is None:
            yield Refusal("quota", f"{quoted(tenant.name)} has no project {quoted(job.project)}")
        elif project and (own := project.quotas.get(pool.id)) and own.limit is not None and job.gpus > own.limit:
            yield Refusal("quota", f"{quoted(job.project)} may use {plural(own.limit, pool.unit)} here")
        if job.priority and (priority is None or tenant.name not in (priority.tenants or (tenant.name,))):
            yield Refusal("quota", f"{quoted(tenant.name)} has no priority {quoted(job.priority)}")
        yield from self._budgets(tenant, job, pool)

    def _budgets(self, tenant: Tenant, job: Job, pool: Pool) -> Iterator[Refusal]:
        for budget in (one for one in tenant.budgets if one.counts(job.project, pool.site.zones)):
            hours = job.gpus * min(job.duration / 3600, _PERIOD_DAYS[budget.per] * 24)
            if budget.gpu_hours is not None and hours > budget.gpu_hours:
                yield Refusal("budget", f"the job alone takes more than {budget.gpu_hours:,g} GPU-hours a {budget.per}")
            if budget.cost is not None and (gpu := pool.gpu_class):
                if (price := rate_of(pool).unit_hour) is None:
                    yield Refusal("budget", f"{quoted(gpu.name)} has no `rate` to hold against a budget in money")
                elif price * Decimal(str(hours)) > budget.cost:
                    most = f"{budget.cost:,f} {self.fabric.currency}"
                    yield Refusal("budget", f"the job alone costs more than {most} a {budget.per}")
