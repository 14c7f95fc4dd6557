"""A month of each pool and link at the spec's prices. A price that is not given is unknown, never zero."""

from dataclasses import dataclass
from decimal import Decimal

from fabricgen.finops.rates import rate_of
from fabricgen.model.fabric import Fabric, Pool, Site
from fabricgen.model.power import node_watts

HOURS_A_MONTH = 730


@dataclass(frozen=True)
class Monthly:
    known: Decimal
    unpriced: int = 0
    """The GPUs, the nodes of a CPU-only cloud pool, or the link, that `known` leaves out."""


def mean_energy_price(site: Site) -> Decimal:
    """Of one kWh at the machine over a whole day, cooling included."""
    if site.energy is None:
        return Decimal(0)
    price = site.energy.price or Decimal(0)
    if off_peak := site.energy.off_peak:
        start, stop = off_peak.hours
        price += (off_peak.price - price) * ((stop - start) % 1440) / 1440
    return price * Decimal(str(site.energy.pue))


def of_pool(pool: Pool) -> Monthly:
    """At full size and under full load."""
    rate = rate_of(pool).hardware
    energy = Decimal(str(node_watts(pool) or 0)) / 1000 * pool.nodes * mean_energy_price(pool.site)
    unpriced = 0 if rate is not None else pool.gpus or (pool.nodes if pool.site.in_cloud else 0)
    return Monthly(((rate or 0) * (pool.gpus or pool.nodes) + energy) * HOURS_A_MONTH, unpriced)


def monthly(fabric: Fabric) -> dict[tuple[str, str], Monthly]:
    """By `pool` or `link`, and name."""
    pools = {("pool", name): of_pool(pool) for name, pool in fabric.pools.items()}
    return pools | {
        ("link", name): Monthly(link.monthly_price or Decimal(0), link.monthly_price is None)
        for name, link in fabric.links.items()
    }
