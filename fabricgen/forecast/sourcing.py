"""Buying against leasing against cloud. For each hour of use, at a utilization `u`:

buying costs `amortised / u + energy`, leasing `lease_rate / u`, and cloud `cloud_rate`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from fabricgen.finops.card import PLACES, amortising
from fabricgen.finops.energy import Tariff
from fabricgen.finops.money import HOURS_A_MONTH, as_text, exact, figure
from fabricgen.finops.rates import amortised, rate_of
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.spec.models.planning import ClassPlan
from fabricgen.spec.models.prices import Purchase

_USUAL_NODE, _WHOLE_NODE = 8, 1.5
"""For a class with no pool yet: GPUs in a node, and its draw over theirs."""


def _rent(pools: Iterable[Pool]) -> Decimal | None:
    """The lowest, energy included."""
    rents = []
    for pool in pools:
        rate = rate_of(pool)
        energy = _energy(pool, Tariff(pool.site))
        if rate.hardware is not None and energy is not None and rate.basis != "purchase" and not pool.spot:
            rents.append(rate.hardware + energy)
    return min(rents, default=None)


def _energy(pool: Pool, tariff: Tariff) -> Decimal | None:
    """Of one GPU, with its share of the node, for an hour."""
    rate, price = rate_of(pool), tariff.mean
    return price * rate.unit_kw * rate.units if price and rate.unit_kw else None if price else price


@dataclass(frozen=True)
class Sourcing:
    gpu: str
    per_node: int
    purchase: Purchase | None
    site: str | None
    energy: Decimal | None
    lease: Decimal | None
    cloud: Decimal | None
    energy_key: str

    @classmethod
    def of(cls, fabric: Fabric, gpu: str, plan: ClassPlan, pools: Sequence[Pool]) -> "Sourcing":
        """New nodes are like those of the class's largest pool, an owned one first."""
        pools = sorted(pools, key=lambda pool: (pool.site.provider != "onprem", pool.site.in_cloud, -pool.gpus))
        bought = next((pool for pool in pools if pool.cost and pool.cost.purchase), None)
        like = (None if plan.purchase else bought) or next(iter(pools), None)
        purchase = plan.purchase or (bought.cost.purchase if bought and bought.cost else None)
        site = fabric.sites.get(plan.site or "") or (like.site if like and not like.site.in_cloud else None)
        energy, key = None, f"planning.gpu_classes.{gpu}.site"
        if site and not site.in_cloud:
            tariff = Tariff(site)
            price = None if tariff.included else tariff.mean
            key = f"sites.{site.name}.energy.price" if price is None else f"gpu_classes.{gpu}.power"
            rated = fabric.gpu_classes[gpu].power
            if price is not None:
                energy = _energy(like, tariff) if like else exact(rated * _WHOLE_NODE) / 1000 * price if rated else None
        lease = _rent(pool for pool in pools if pool.site.provider == "partner")
        cloud = _rent(pool for pool in pools if pool.site.in_cloud)
        return cls(
            gpu,
            like.gpus_per_node if like else _USUAL_NODE,
            purchase,
            site.name if site else None,
            energy,
            lease if plan.lease_rate is None else plan.lease_rate,
            cloud if plan.cloud_rate is None else plan.cloud_rate,
            key,
        )

    @property
    def standing(self) -> Decimal | None:
        """An hour of a bought GPU, used or not."""
        return amortised(self.purchase) / self.per_node if self.purchase else None

    def hour_of_use(self, use: Decimal) -> dict[str, Decimal | None]:
        return {
            "buy": None if self.standing is None or self.energy is None else self.standing / use + self.energy,
            "lease": None if self.lease is None else self.lease / use,
            "cloud": self.cloud,
        }

    def _break_even(self) -> dict[str, dict[str, float | None] | None]:
        """Each costs `fixed + slope x u` for an hour of the clock, so one beats another on one side of a point."""
        bought = None if self.standing is None or self.energy is None else (self.standing, self.energy)
        leased = None if self.lease is None else (self.lease, Decimal(0))
        rented = None if self.cloud is None else (Decimal(0), self.cloud)
        pairs = {"buy_cloud": (bought, rented), "lease_cloud": (leased, rented), "buy_lease": (bought, leased)}
        return {name: one and other and _cheaper(one, other) for name, (one, other) in pairs.items()}

    def _payback(self, use: Decimal) -> dict[str, float | None]:
        """Months until what buying saves has paid the price. Left out if a price is unknown; None if it never does."""
        if self.purchase is None or self.energy is None:
            return {}
        price = self.purchase.price / self.per_node
        running = price * exact(self.purchase.upkeep) / 12 + self.energy * use * HOURS_A_MONTH
        rents = {"lease": self.lease, "cloud": self.cloud and self.cloud * use}
        saved = {name: rent * HOURS_A_MONTH - running for name, rent in rents.items() if rent is not None}
        return {name: round(float(price / month), 1) if month > 0 else None for name, month in saved.items()}

    def data(self, utilization: float) -> dict[str, Any]:
        costs = self.hour_of_use(exact(utilization))
        known = {name: cost for name, cost in costs.items() if cost is not None}
        keys = {"purchase": self.purchase, "lease_rate": self.lease, "cloud_rate": self.cloud}
        missing = [f"planning.gpu_classes.{self.gpu}.{key}" for key, value in keys.items() if value is None]
        bought = f"{amortising(self.purchase)} / {self.per_node} GPUs" if self.purchase else "?"
        share, at = figure(utilization), f" at {self.site}" if self.site else ""
        return {
            "hour_of_use": {name: as_text(cost, PLACES) for name, cost in costs.items()},
            "cheapest": min(known, key=known.__getitem__) if len(known) > 1 else None,
            "cheaper_between": self._break_even(),
            "payback_months": self._payback(exact(utilization)),
            "missing": missing + [self.energy_key] * (self.purchase is not None and self.energy is None),
            "working": f"buy: {bought} / {share} + {figure(self.energy, 2)} energy{at}; "
            f"lease: {figure(self.lease, 2)} / {share}; cloud: {figure(self.cloud, 2)}",
        }


def _cheaper(one: tuple[Decimal, Decimal], other: tuple[Decimal, Decimal]) -> dict[str, float | None]:
    """The utilizations from and to which the first costs less. Both are None if it never does."""
    fixed, slope = one[0] - other[0], one[1] - other[1]
    point = min(max(float(-fixed / slope), 0), 1) if slope else float(fixed < 0)
    low, high = (point, 1.0) if slope < 0 else (0.0, point)
    return {"from": round(low, 4), "to": round(high, 4)} if low < high else {"from": None, "to": None}
