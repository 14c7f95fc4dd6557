"""The one home of prices: a pool's hour, a GB sent and a GB kept. A price that is not given is None, never zero.

Energy is apart, in `finops.energy`. A job of `n` units from `start` to `end` costs
`n * (rate.unit_hour * hours + rate.unit_kw * tariff.cost(start, end))`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from fabricgen.diagnostics import SpecPath
from fabricgen.finops import rework
from fabricgen.finops.energy import energy_price
from fabricgen.finops.money import GB, HOURS_A_MONTH, exact
from fabricgen.model.fabric import Link, Pool, Site
from fabricgen.model.power import gpu_watts, node_watts
from fabricgen.spec.models.prices import PoolCost, Purchase, Tiers

Basis = Literal["purchase", "node_rate", "pool_rate", "class_rate", "multiplier"]
_PLAIN, _EVEN = PoolCost(), Tiers()


@dataclass(frozen=True)
class Rate:
    """An hour of one GPU without energy; in a CPU-only pool, of one node, which is then also its one unit."""

    basis: Basis | None
    hardware: Decimal | None
    """What is paid for each GPU, spare or not, after any discount. Times the pool's GPUs, it is the pool's cost."""
    spares: Decimal
    """What a working GPU carries of the spare nodes. Only a purchase has any: a rate is taken as it is written."""
    tier: Decimal
    """The factor for the pool's kind of isolation. It changes what is charged, and not what is paid."""
    units: int
    """In one GPU."""
    unit_kw: Decimal | None
    """A unit's even share of its whole node's draw under load."""
    missing: SpecPath | None
    """The key to set, if the price is unknown."""

    @property
    def gpu_hour(self) -> Decimal | None:
        """What a job is charged for all the units of one GPU."""
        return None if self.hardware is None else (self.hardware + self.spares) * self.tier

    @property
    def unit_hour(self) -> Decimal | None:
        """What a job is charged for each of its `gpus`: a GPU, a slice or a replica."""
        return None if (whole := self.gpu_hour) is None else whole / self.units


def rate_of(pool: Pool) -> Rate:
    """Worked out on each call, so keep it where it is needed often."""
    basis, price = list_price(pool)
    hardware = None if price is None else price * (1 - exact((pool.cost or _PLAIN).discount))
    spares = Decimal(0)
    if hardware and basis == "purchase" and pool.spares < pool.nodes:
        spares = hardware * pool.spares / (pool.nodes - pool.spares)
    kind = "mig" if pool.mode in ("partition", "sriov") else pool.mode
    tier = exact(getattr(pool.pricing.tiers or _EVEN, kind)) if pool.gpu_class else Decimal(1)
    watts = node_watts(pool)
    unit_kw = None if watts is None else exact(watts) / 1000 / (pool.gpus_per_node * pool.units_per_gpu or 1)
    return Rate(basis, hardware, spares, tier, pool.units_per_gpu, unit_kw, None if basis else _missing(pool))


def list_price(pool: Pool) -> tuple[Basis | None, Decimal | None]:
    """Before any discount. The pool's own price comes before its class's."""
    cost, gpu, each = pool.cost or _PLAIN, pool.gpu_class, pool.gpus_per_node or 1
    if cost.purchase:
        return "purchase", amortised(cost.purchase) / each
    if cost.node_rate is not None:
        return "node_rate", cost.node_rate / each
    if gpu and cost.rate is not None:
        return "pool_rate", cost.rate
    if gpu and gpu.rate is not None:
        return "class_rate", gpu.rate
    if gpu and gpu.multiplier and pool.pricing.base_rate is not None:
        return "multiplier", pool.pricing.base_rate * exact(gpu.multiplier)
    return None, None


def amortised(bought: Purchase) -> Decimal:
    """An hour of the node."""
    yearly = (1 - exact(bought.resale)) / exact(bought.years) + exact(bought.upkeep)
    return bought.price * yearly / (12 * HOURS_A_MONTH)


def _missing(pool: Pool) -> SpecPath:
    if pool.gpu_class is None:
        return (*pool.path, "cost", "node_rate")
    return ("pricing", "base_rate") if pool.gpu_class.multiplier else ("gpu_classes", pool.gpu_class.name, "rate")


def expected_rework(pool: Pool) -> float | None:
    """The hours lost for each that is kept, at the best checkpoint interval. None without `cost.interrupted_every`.

    It is for estimates. A bill or a simulation counts the lost hours themselves.
    """
    if (every := (pool.cost or _PLAIN).interrupted_every) is None:
        return None
    write = pool.pricing.checkpoint_time
    return rework.overhead(rework.best_interval(every, write), every, write, pool.pricing.restart_time)


def gpu_hour(pool: Pool, now: datetime) -> Decimal:
    """What pools are ranked by: one whole GPU and its own energy, as far as the spec has prices."""
    return (rate_of(pool).gpu_hour or 0) + exact(gpu_watts(pool) or 0) / 1000 * energy_price(pool.site, now)


def egress_price(link: Link, sender: Site) -> Decimal | None:
    """Of one GB. Without `egress_price`, leaving a cloud has an unknown price, and leaving any other site is free."""
    if link.egress_price is None:
        return None if sender.in_cloud else Decimal(0)
    return link.egress_price


def egress_cost(hops: Iterable[tuple[Link, Site]], size: float) -> Decimal | None:
    """Of `size` bytes over each link, from the site that goes with it."""
    prices = [egress_price(link, sender) for link, sender in hops]
    return None if None in prices else sum(filter(None, prices), Decimal(0)) * exact(size) / GB


def storage_cost(site: Site, size: float, hours: Decimal | int = HOURS_A_MONTH) -> Decimal | None:
    """Of keeping `size` bytes. `storage_price` is for a month of 730 hours."""
    return None if site.storage_price is None else site.storage_price * exact(size) * hours / (GB * HOURS_A_MONTH)
