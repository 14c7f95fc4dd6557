"""Takes in what was used, from any source, and gives the bill."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from fabricgen.billing.charges import Charge, Owner, What, settled
from fabricgen.billing.period import HOUR, Period
from fabricgen.billing.pools import Meter, Units
from fabricgen.diagnostics import Diagnostic
from fabricgen.finops.money import GB
from fabricgen.finops.rates import egress_cost, storage_cost
from fabricgen.model.fabric import Fabric, Pool

Count = Literal["billed", "running", "stale", "repeated", "without_gpus", "uncertain", "mismatched"]
_LATELY = 60_000


class Share(NamedTuple):
    """A job's part in one pool; or else, what it held that has no price."""

    where: Meter | What
    units: Units


def units_in(pool: Pool, held: Mapping[str, int], nodes: int) -> Units:
    """From a job's counts of resources. In a CPU-only pool it is its share of its nodes."""
    if not pool.gpu_class:
        nodes = held.get("node", nodes) or 1
        return min(Decimal(held["cpu"]) / pool.cpus, Decimal(nodes)) if pool.cpus and "cpu" in held else nodes
    if "unit" in held:
        return held["unit"]
    gpus, replicas = held.get("gpu", 0), held.get("shard", 0) + held.get("mps", 0)
    return replicas or gpus * pool.units_per_gpu if pool.mode in ("time_slice", "mps") else gpus


@dataclass(frozen=True)
class Bill:
    fabric: Fabric
    period: Period
    charges: list[Charge]
    clusters: list[str]
    """Those whose records were read. Nothing is said of the others."""
    jobs: Counter[Count]
    sees_egress: bool
    notes: list[str]
    findings: list[Diagnostic]


class Ledger:
    def __init__(self, fabric: Fabric, period: Period) -> None:
        self.fabric, self.period = fabric, period
        self.clusters: set[str] = set()
        self.jobs: Counter[Count] = Counter()
        self.sees_egress = False
        self.notes: list[str] = []
        self.findings: list[Diagnostic] = []
        self.meters = {name: Meter(pool, period) for name, pool in fabric.pools.items()}
        self._lines: defaultdict[tuple[Owner, What], dict[int, tuple[Decimal, Decimal]]] = defaultdict(dict)

    def _add(self, who: Owner, what: What, slot: int, quantity: Decimal, cost: Decimal | None) -> None:
        slots = self._lines[who, what]
        before = slots.get(slot, (0, 0))
        slots[slot] = before[0] + quantity, before[1] + (cost or Decimal(0))

    def count(self, name: Count, start: int, end: int) -> None:
        if max(start, self.period.start) < min(end, self.period.end):
            self.jobs[name] += 1

    def going(self, start: int, heard: int) -> None:
        """Counts a job that has not ended, and is billed until it was last heard of."""
        self.count("running", start, heard)
        self.jobs["stale"] += self.period.cuts[0] < heard < self.period.end - _LATELY

    def ran(self, who: Owner, shares: Iterable[Share], start: int, end: int) -> None:
        self.count("billed", start, end)
        for where, units in shares:
            if not units:
                self.count("without_gpus", start, end)
            elif isinstance(where, Meter):
                where.add(who, units, start, end)
            else:
                for slot, low, high in self.period.pieces(start, end):
                    self._add(who, where, slot, Decimal(units * (high - low)) / HOUR, None)

    def sent(self, who: Owner, link: str, sender: str, size: int | None, moment: int) -> None:
        if (slot := self.period.slot(moment)) is None or not size:
            return
        way, site = self.fabric.links.get(link), self.fabric.sites.get(sender)
        cost = egress_cost([(way, site)], size) if way and site else None
        lacks = f"set `links.{link}.egress_price`" if way and site else "the spec no longer has the link or its site"
        what = What("egress", "GB", link, sender, lacks=lacks if cost is None else None)
        self._add(who, what, slot, Decimal(size) / GB, cost)

    def kept(self, owners: list[Owner], dataset: str, site: str, start: int, end: int) -> None:
        """The owners pay equal parts."""
        known, place = self.fabric.datasets.get(dataset), self.fabric.sites.get(site)
        size = known.size if known else None
        for slot, low, high in self.period.pieces(start, end):
            hours = Decimal(high - low) / HOUR / len(owners)
            if size is None:
                what, cost = What("storage", "Hours", dataset, site, lacks=f"set `datasets.{dataset}.size`"), None
            else:
                cost = storage_cost(place, size, hours) if place else None
                lacks = f"set `sites.{site}.storage_price`" if cost is None else None
                what = What("storage", "GB-Hours", dataset, site, lacks=lacks)
            for who in owners:
                self._add(who, what, slot, hours if size is None else hours * size / GB, cost)

    def _charges(self) -> Iterator[Charge]:
        for meter in self.meters.values():
            yield from meter.charges(idle=meter.pool.cluster in self.clusters)
        for (who, what), slots in self._lines.items():
            costs = None if what.lacks else {slot: cost for slot, (_, cost) in slots.items()}
            yield from settled(self.period, who, what, {slot: one for slot, (one, _) in slots.items()}, costs)

    def close(self) -> Bill:
        """Adds the copies that the spec lists: everywhere with the daemon's records, else at the clusters' sites."""
        fabric = self.fabric
        sites = fabric.sites if self.sees_egress else {fabric.clusters[name].site for name in self.clusters}
        for dataset in fabric.datasets.values():
            owners = [Owner(name) for name in dataset.tenants] or [Owner()]
            for site in filter(sites.__contains__, dataset.at):
                self.kept(owners, dataset.name, site, self.period.cuts[0], self.period.end)
        charges, clusters = list(self._charges()), sorted(self.clusters)
        return Bill(fabric, self.period, charges, clusters, self.jobs, self.sees_egress, self.notes, self.findings)
