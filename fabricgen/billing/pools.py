"""One pool's hours: who held them, their energy, and what was left idle."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from fabricgen.billing.charges import PLACES, Charge, Owner, Unit, What, settled
from fabricgen.billing.period import HOUR, Period
from fabricgen.finops.energy import Tariff
from fabricgen.finops.rates import rate_of
from fabricgen.model.fabric import Pool

Units = int | Decimal
_Slots = dict[int, Decimal]
_NOTHING = Decimal(0)


class Meter:
    """A unit is a GPU, a slice or a replica; in a CPU-only pool, a node."""

    def __init__(self, pool: Pool, period: Period) -> None:
        self.pool, self._period, self._rate, self._tariff = pool, period, rate_of(pool), Tariff(pool.site)
        self._held: defaultdict[Owner, dict[int, tuple[Units, Decimal]]] = defaultdict(dict)
        """By slot: unit-milliseconds, and what they would cost if a unit drew 1 kW."""
        self._each = pool.gpus_per_node or 1
        self._elastic = pool.site.in_cloud and pool.min_nodes < pool.nodes
        self._changes: defaultdict[int, Units] = defaultdict(int)
        lacks = f"set `{'.'.join(map(str, self._rate.missing))}`" if self._rate.missing else None
        unit: Unit = "GPU-Hours" if pool.gpu_class else "Node-Hours"
        self._what = What("compute", unit, pool.id, pool.site.name, pool.gpu, lacks)

    def add(self, who: Owner, units: Units, start: int, end: int) -> None:
        for slot, low, high in self._period.pieces(start, end):
            slots = self._held[who]
            held, energy = slots.get(slot, (0, _NOTHING))
            price = self._tariff.cost(low / 1000, high / 1000)
            slots[slot] = held + units * (high - low), energy + units * price if price else energy
            if self._elastic and self.pool.min_nodes:
                self._changes[low] += units
                self._changes[high] -= units

    def charges(self, idle: bool) -> Iterator[Charge]:
        """It empties the meter."""
        period, price, per_hour = self._period, self._rate.gpu_hour, Decimal(HOUR * self._rate.units)
        used: _Slots = defaultdict(Decimal)
        billed: _Slots = defaultdict(Decimal)
        shown: _Slots = defaultdict(Decimal)
        for who in list(self._held):
            slots = self._held.pop(who)
            hours = {slot: held / per_hour for slot, (held, _) in slots.items()}
            for slot, amount in hours.items():
                used[slot] += amount
            for charge in settled(period, who, self._what, hours, _times(hours, price)):
                billed[charge.slot] += charge.cost or 0
                shown[charge.slot] += charge.quantity
                yield charge
            yield from self._energy(who, slots)
        taken_back = self._tiers(used)
        yield from taken_back
        for charge in taken_back:
            billed[charge.slot] += charge.cost or 0
        if idle:
            rest = self._below_the_floor() if self._elastic else self._rest(shown, billed)
            yield from (charge for charge in rest if charge.quantity or charge.cost)

    def _energy(self, who: Owner, slots: dict[int, tuple[Units, Decimal]]) -> Iterator[Charge]:
        kw, tariff, what = self._rate.unit_kw, self._tariff, self._what
        hours = {slot: Decimal(held) / HOUR for slot, (held, _) in slots.items()}
        if kw is None:
            if not tariff.included:
                lacks = f"nothing tells what a node of `{what.resource}` draws"
                yield from settled(
                    self._period, who, what._replace(item="energy", unit="Hours", lacks=lacks), hours, None
                )
            return
        unknown = f"set `sites.{what.site}.energy.price`" if tariff.peak is None else None
        costs = None if unknown else {slot: energy * kw for slot, (_, energy) in slots.items()}
        what = what._replace(item="energy", unit="kWh", lacks=unknown)
        yield from settled(self._period, who, what, {slot: amount * kw for slot, amount in hours.items()}, costs)

    def _tiers(self, used: _Slots) -> list[Charge]:
        if (price := self._rate.gpu_hour) is None or self._rate.tier == 1:
            return []
        costs = _times(used, price / self._rate.tier - price)
        return list(settled(self._period, Owner(), self._what._replace(kind="tiers"), used, costs))

    def _rest(self, hours: _Slots, costs: _Slots) -> Iterator[Charge]:
        """What the whole pool cost, less what was billed for it."""
        period, count = self._period, self.pool.nodes * self._each
        whole = {slot: Decimal(count * (high - low)) / HOUR for slot, low, high in period.throughout()}
        paid = period.settle(_times(whole, self._rate.hardware) or {}, 2)
        for slot, quantity in period.settle(whole, PLACES).items():
            cost = paid[slot] - costs[slot] if paid else None
            yield Charge(Owner(), self._what._replace(kind="idle"), slot, quantity - hours[slot], cost)

    def _below_the_floor(self) -> Iterator[Charge]:
        """A pool that shrinks is paid for as it is used, but never for less than its `min_nodes`."""
        changes, period, units = self._changes, self._period, self._rate.units
        spare: Units = self.pool.min_nodes * self._each * units
        hours: _Slots = defaultdict(Decimal)
        for start, end in pairwise(sorted({period.cuts[0], period.end, *changes})):
            if (spare := spare - changes.get(start, 0)) > 0:
                for slot, low, high in period.pieces(start, end):
                    hours[slot] += Decimal(spare * (high - low)) / (HOUR * units)
        return settled(period, Owner(), self._what._replace(kind="idle"), hours, _times(hours, self._rate.hardware))


def _times(amounts: _Slots, price: Decimal | None) -> _Slots | None:
    return None if price is None else {slot: amount * price for slot, amount in amounts.items()}
