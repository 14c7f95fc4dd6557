"""A month of the fabric at the spec's prices: 730 hours at full size and load. Each item is rounded to the cent."""

from collections.abc import Iterator
from decimal import Decimal

from fabricgen.diagnostics import SpecPath, plural
from fabricgen.finops.egress import egress_items, metered
from fabricgen.finops.energy import Tariff
from fabricgen.finops.items import Item, Part
from fabricgen.finops.money import GB, HOURS_A_MONTH, exact, figure, rounded
from fabricgen.finops.rates import expected_rework, rate_of, storage_cost
from fabricgen.model.fabric import Fabric, Pool, Site
from fabricgen.model.power import node_watts
from fabricgen.policy.table import Policy, compile_policy


def estimate(fabric: Fabric, policy: Policy | None = None) -> list[Item]:
    """Without `policy`, it is compiled if traffic must be routed."""
    traffic = egress_items(fabric, policy or compile_policy(fabric)) if metered(fabric) else ()
    items = [item for pool in fabric.pools.values() if pool.nodes for item in (*_hardware(pool), *_energy(pool))]
    return [*items, *_links(fabric), *traffic, *_datasets(fabric), *_checkpoints(fabric)]


def _hardware(pool: Pool) -> Iterator[Item]:
    """Spares and rework are parts of what the pool's nodes cost, and never come on top."""
    rate, spares = rate_of(pool), min(pool.spares, pool.nodes)

    def of(part: Part, nodes: int, share: Decimal = Decimal(1), why: str = "") -> Item:
        count = nodes * (pool.gpus_per_node or 1)
        hours = count * HOURS_A_MONTH * share
        amount = None if rate.hardware is None else rounded(rate.hardware * hours)
        working = f"{plural(count, 'GPU' if pool.gpus else 'node')} x {HOURS_A_MONTH} h x {figure(rate.hardware, 2)}"
        working += f" x {figure(share)} {why}" if why else ""
        return Item("pool", pool.id, part, (pool.site.name,), amount, hours, working, rate.missing)

    if rework := expected_rework(pool):
        kept = exact(round(1 / (1 + rework), 4))
        yield of("hardware", pool.nodes - spares, kept, "kept")
        yield of("rework", pool.nodes - spares, 1 - kept, "lost to interruptions")
    else:
        yield of("hardware", pool.nodes - spares)
    if spares:
        yield of("spares", spares)


def energy_key(pool: Pool) -> SpecPath:
    """What to set, if the pool's energy is unknown."""
    if Tariff(pool.site).peak is None:
        return ("sites", pool.site.name, "energy", "price")
    return ("gpu_classes", pool.gpu, "power") if pool.gpu else (*pool.path, "power", "node")


def _energy(pool: Pool) -> Iterator[Item]:
    tariff, watts = Tariff(pool.site), node_watts(pool)
    kw, cheap = watts and exact(watts) / 1000, tariff.off_peak_minutes
    periods = [(tariff.peak, 1440 - cheap, " on peak"), (tariff.off_peak, cheap, " off peak")]
    for price, minutes, when in [] if tariff.included else periods if cheap else [(tariff.peak, 1440, "")]:
        drawn = (kw or Decimal(1)) * pool.nodes * HOURS_A_MONTH * minutes
        amount = None if price is None or (price and not kw) else rounded(price * drawn / 1440)
        working = (
            f"{plural(pool.nodes, 'node')} x {figure(kw)} kW x PUE {figure(tariff.pue)} x "
            f"{figure(HOURS_A_MONTH * minutes / 1440)} h{when} x {figure(price and price / tariff.pue, 2)} a kWh"
        )
        missing = energy_key(pool) if amount is None else None
        yield Item("pool", pool.id, "energy", (pool.site.name,), amount, drawn, working, missing)


def _links(fabric: Fabric) -> Iterator[Item]:
    for name, link in fabric.links.items():
        price, working = link.monthly_price, f"{figure(link.monthly_price, 2)} a month, half to each end"
        amount, missing = (None, ("links", name, "monthly_price")) if price is None else (rounded(price), None)
        yield Item("link", name, "link", link.between, amount, Decimal(link.bandwidth), working, missing)


def _kept(site: Site, size: int | None, size_key: SpecPath) -> tuple[Decimal | None, Decimal, str, SpecPath | None]:
    amount = None if size is None and site.storage_price else storage_cost(site, size or 0)
    working = f"{figure(size and Decimal(size) / GB)} GB x {figure(site.storage_price, 2)} a GB-month"
    if amount is None:
        return None, Decimal(size or 1), working, size_key if site.storage_price else site.needs("storage_price")[0]
    return rounded(amount), Decimal(size or 1), working, None


def _datasets(fabric: Fabric) -> Iterator[Item]:
    """The copies that `at` lists, and those that replication makes."""
    places = {name: set(dataset.at) for name, dataset in fabric.datasets.items()}
    for workload in fabric.workloads.values():
        for name in workload.datasets if workload.kind == "replication" else ():
            places.get(name, set()).update(site for site in workload.to if site in fabric.sites)
    for name, dataset in fabric.datasets.items():
        for site in sorted(places[name]):
            kept = _kept(fabric.sites[site], dataset.size, ("datasets", name, "size"))
            yield Item("dataset", name, "storage", (site,), *kept)


def _checkpoints(fabric: Fabric) -> Iterator[Item]:
    """They lie at the site of the workload's largest part, and wherever they are copied to."""
    for name, workload in fabric.workloads.items():
        if (saved := workload.checkpoint) and workload.gpus:
            home = fabric.pools[max(workload.gpus, key=workload.gpus.__getitem__)].site.name
            for site in sorted(one for one in {home, *saved.to} if one in fabric.sites):
                amount, size, working, missing = _kept(fabric.sites[site], saved.size * saved.keep, ())
                working = f"{saved.keep:,} kept: {working}"
                yield Item("workload", name, "checkpoints", (site,), amount, size, working, missing)
