"""The rate card: what an hour of one unit of each pool is charged, with its working."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from fabricgen.capacity.figures import time
from fabricgen.diagnostics import dotted, plural
from fabricgen.finops.energy import Tariff
from fabricgen.finops.estimate import energy_key
from fabricgen.finops.money import HOURS_A_MONTH, as_text, exact, figure, rounded
from fabricgen.finops.rates import Rate, expected_rework, list_price, rate_of
from fabricgen.finops.rework import best_interval
from fabricgen.model.fabric import Pool
from fabricgen.spec.models.prices import PoolCost, Purchase

PLACES = 4
_HOPELESS = 1e6
"""With more rework than this, no job gets anywhere."""


def percent(share: float) -> str:
    return f"{figure(round(share * 100, 2))}%"


def energy_of(rate: Rate, price: Decimal | None) -> Decimal | None:
    """Of a unit for an hour, at this price for a kWh."""
    return price * rate.unit_kw if price and rate.unit_kw else None if price else price


def entry(pool: Pool) -> dict[str, Any]:
    rate, tariff, rework = rate_of(pool), Tariff(pool.site), expected_rework(pool)
    price, energy = rate.unit_hour, energy_of(rate, tariff.mean)
    total = None if price is None or energy is None else rounded(price, PLACES) + rounded(energy, PLACES)
    unknown_rework = pool.spot and rework is None
    hopeless = (rework or 0) > _HOPELESS
    useful = None if total is None or unknown_rework or hopeless else total * (1 + exact(rework or 0))
    missing = [rate.missing, energy is None and energy_key(pool)]
    missing.append(unknown_rework and (*pool.path, "cost", "interrupted_every"))
    prices = {
        "gpu_hour": rate.gpu_hour if pool.gpu else None,
        "unit_hour": price,
        "energy": energy,
        "energy_on_peak": energy_of(rate, tariff.peak),
        "energy_off_peak": energy_of(rate, tariff.off_peak),
        "with_energy": total,
        "with_rework": useful,
    }
    return {
        "site": pool.site.name,
        "gpu": pool.gpu,
        "sharing": pool.mode,
        "spot": pool.spot,
        "unit": pool.unit if pool.gpu else "node",
        **{name: as_text(amount, PLACES) for name, amount in prices.items()},
        "energy_included": tariff.included,
        "missing": [dotted(path) for path in missing if path],
        "working": ["".join(_price(pool, rate)), _energy(rate, tariff), *_rework(pool, rework)],
    }


def amortising(bought: Purchase) -> str:
    written_off = f"(1 - {percent(bought.resale)} resale)" if bought.resale else "1"
    upkeep = f" + {percent(bought.upkeep)} upkeep" if bought.upkeep else ""
    return f"{figure(bought.price)} x ({written_off} / {figure(bought.years)} years{upkeep}) / {12 * HOURS_A_MONTH:,} h"


def _price(pool: Pool, rate: Rate) -> Iterator[str]:
    cost, gpu = pool.cost or PoolCost(), pool.gpu_class
    if rate.missing:
        yield f"price: unknown; set {dotted(rate.missing)}"
        return
    each = f" / {plural(pool.gpus_per_node, 'GPU')}" if gpu else ""
    if cost.purchase:
        yield f"bought: {amortising(cost.purchase)}{each}"
    elif rate.basis == "node_rate":
        yield f"rent: {figure(cost.node_rate, 2)} a node{each}"
    elif gpu and rate.basis == "multiplier":
        yield f"price: base rate {figure(pool.pricing.base_rate, 2)} x {figure(gpu.multiplier)} for {gpu.name}"
    else:
        whose = "the pool" if rate.basis == "pool_rate" else pool.gpu
        yield f"price: {figure(list_price(pool)[1], 2)}, the rate of {whose}"
    yield f" x (1 - {percent(cost.discount)} discount)" if cost.discount else ""
    yield f" x {pool.nodes:,}/{pool.nodes - pool.spares:,} for spares" if rate.spares else ""
    yield f" x {figure(rate.tier)} for {pool.mode}" if rate.tier != 1 else ""
    yield f" / {plural(rate.units, pool.unit)}" if rate.units > 1 else ""
    yield f" = {as_text(rate.unit_hour, PLACES)}"
    if pool.spot and rate.basis in ("class_rate", "multiplier") and not cost.discount:
        yield ", with no cost.discount for spot"


def _energy(rate: Rate, tariff: Tariff) -> str:
    if tariff.included:
        return "energy: part of the rent"
    peak, off_peak = (figure(price and price / tariff.pue, 2) for price in (tariff.peak, tariff.off_peak))
    if hours := tariff.off_peak_minutes / 60:
        peak = f"({figure(24 - hours)} h x {peak} + {figure(hours)} h x {off_peak}) / 24 h"
    result = as_text(energy_of(rate, tariff.mean), PLACES) or "?"
    return f"energy: {figure(rate.unit_kw)} kW x PUE {figure(tariff.pue)} x {peak} = {result}"


def _rework(pool: Pool, rework: float | None) -> Iterator[str]:
    if rework is not None and pool.cost and (every := pool.cost.interrupted_every):
        write, restart = pool.pricing.checkpoint_time, pool.pricing.restart_time
        outcome = "no job gets anywhere" if rework > _HOPELESS else f"{percent(rework)} more hours"
        yield (
            f"rework: interrupted every {time(every)}, with {time(restart)} to restart and a checkpoint of "
            f"{time(write)} every {time(best_interval(every, write))}: {outcome}"
        )
    elif pool.spot:
        yield f"rework: unknown; set {dotted(pool.path)}.cost.interrupted_every"
