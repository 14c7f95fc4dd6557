"""The units of each pool that each tenant would hold, if every one of them were always busy."""

from collections.abc import Mapping
from datetime import datetime

from fabricgen.finops.money import HOURS_A_MONTH
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.policy.decide import refusals
from fabricgen.policy.table import Policy
from fabricgen.spec.models.tenants import Job

Held = dict[str, float]
_HOURS = {"day": 24, "week": 168, "month": HOURS_A_MONTH, "quarter": 3 * HOURS_A_MONTH, "year": 12 * HOURS_A_MONTH}


def size(pool: Pool) -> int:
    """A CPU-only pool counts its nodes."""
    return pool.units or pool.nodes


def shares(fabric: Fabric, policy: Policy, now: datetime, monthly: Mapping[str, float]) -> dict[str, Held]:
    """By pool and tenant: its guarantee, and the rest by weight, within its limits and budgets.

    `monthly` is what each pool costs, for budgets in money.
    """
    ceilings: dict[str, Held] = {name: {} for name in fabric.pools}
    for tenant in fabric.tenants.values():
        jobs = [Job.model_construct(gpus=gpus, duration=1.0, tenant=tenant.name, preemptible=True) for gpus in (0, 1)]
        for name, pool in fabric.pools.items():
            if all(one.reason == "tags" for one in refusals(policy, jobs[bool(pool.gpu)], name, now.timestamp())):
                quota = tenant.quotas.get(name)
                ceilings[name][tenant.name] = size(pool) if quota is None or quota.limit is None else quota.limit
    while True:
        held = {name: _filled(fabric, fabric.pools[name], most) for name, most in ceilings.items()}
        if not _lower_to_budgets(fabric, held, ceilings, monthly):
            return held


def _filled(fabric: Fabric, pool: Pool, most: Held) -> Held:
    tenants, name = fabric.tenants, pool.id
    held = {one: min(quota.guaranteed, most[one]) if (quota := tenants[one].quotas.get(name)) else 0 for one in most}
    left, weights = max(size(pool) - sum(held.values()), 0), sum(tenants[one].weight for one in most)
    for one in sorted(most, key=lambda one: (most[one] - held[one]) / tenants[one].weight):
        weight = tenants[one].weight
        more = min(most[one] - held[one], left * weight / max(weights, weight))
        held[one], left, weights = held[one] + more, left - more, weights - weight
    return held


def _lower_to_budgets(
    fabric: Fabric, held: Mapping[str, Held], ceilings: Mapping[str, Held], monthly: Mapping[str, float]
) -> bool:
    """A tenant that is over a budget gives up the same share of each pool that it counts. Each is lowered once."""
    lowered = False
    for name, tenant in fabric.tenants.items():
        for budget in tenant.budgets:
            pools = [
                pool
                for pool in fabric.pools.values()
                if pool.units and name in held[pool.id]
                if budget.counts(None, pool.site.zones)
            ]
            hours = sum(held[pool.id][name] for pool in pools) * _HOURS[budget.per]
            month = sum(monthly.get(pool.id, 0) * held[pool.id][name] / pool.units for pool in pools)
            pairs = ((budget.gpu_hours, hours), (budget.cost, month * _HOURS[budget.per] / HOURS_A_MONTH))
            share = min((float(most) / used for most, used in pairs if most is not None and used), default=1)
            for pool in pools if share < 1 - 1e-9 else ():
                ceilings[pool.id][name], lowered = min(ceilings[pool.id][name], held[pool.id][name] * share), True
    return lowered
