"""What energy costs at a site, by its own wall clock. Every price here is at the machine: cooling is included."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from zoneinfo import ZoneInfo

from fabricgen.finops.money import exact
from fabricgen.model.fabric import Site

_MICRO = 10**6
_DAY = 86400
_BLOCK = 32 * _DAY
"""Clock changes are looked up for this many seconds at a time."""


@lru_cache(8192)
def _stretches(zone: str, block: int) -> tuple[tuple[int, int], ...]:
    """The end and the UTC offset, in microseconds, of each stretch of a block in which the clock is not changed."""
    clock = ZoneInfo(zone)

    def offset(second: int) -> int:
        return (datetime.fromtimestamp(second, clock).utcoffset() or timedelta()) // timedelta(microseconds=1)

    found = []
    for low in range(block * _BLOCK, (block + 1) * _BLOCK, _DAY):
        before, high = offset(low), low + _DAY
        if offset(high) != before:
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if offset(middle) == before else (low, middle)
            found.append((high * _MICRO, before))
    end = (block + 1) * _BLOCK
    return (*found, (end * _MICRO, offset(end - 1)))


class Tariff:
    """Make one for each site and keep it. Times are POSIX seconds, and an interval is [start, end).

    In a cloud or at a partner's with no `energy`, it is `included` in the rent and costs 0. At an owned site with
    none, or wherever `energy` has no `price`, it is unknown: None.
    """

    def __init__(self, site: Site) -> None:
        energy, self._zone = site.energy, site.timezone
        self.included = energy is None and site.provider != "onprem"
        self.pue = exact(energy.pue) if energy else Decimal(1)
        price = Decimal(0) if self.included else energy.price if energy else None
        self.peak = None if price is None else price * self.pue
        """Of one kWh."""
        self.off_peak = energy.off_peak.price * self.pue if energy and energy.off_peak else self.peak
        start, stop = energy.off_peak.hours if energy and energy.off_peak else (0, 0)
        self.off_peak_minutes = (stop - start) % 1440
        """In a day without a clock change."""
        self._opens, self._lasts = start * 60 * _MICRO, self.off_peak_minutes * 60 * _MICRO

    @property
    def mean(self) -> Decimal | None:
        """Of one kWh, over a day without a clock change."""
        if self.peak is None or self.off_peak is None:
            return None
        return self.peak + (self.off_peak - self.peak) * self.off_peak_minutes / 1440

    def cost(self, start: float, end: float) -> Decimal | None:
        """Of drawing 1 kW throughout, unrounded. The costs of adjoining intervals add up to that of the whole."""
        if self.peak is None or self.off_peak is None:
            return None
        first, last = round(start * _MICRO), round(end * _MICRO)
        cheap = self._cheap(first, last)
        return (self.off_peak * cheap + self.peak * max(last - first - cheap, 0)) / (3600 * _MICRO)

    def off_peak_seconds(self, start: float, end: float) -> float:
        """An hour that the clocks repeat counts twice, and one that they skip does not count."""
        return self._cheap(round(start * _MICRO), round(end * _MICRO)) / _MICRO

    def _cheap(self, start: int, end: int) -> int:
        total, lasts = 0, self._lasts
        if lasts:
            for first, last in self._on_the_wall(start, end):
                (day, since), (last_day, until) = divmod(first, _DAY * _MICRO), divmod(last, _DAY * _MICRO)
                total += (last_day - day) * lasts + min(until, lasts) - min(since, lasts)
        return total

    def _on_the_wall(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The interval in pieces of local time, on a clock whose days begin when the off-peak hours do."""
        while start < end:
            for until, offset in _stretches(self._zone, start // (_BLOCK * _MICRO)):
                if start < (stop := min(until, end)):
                    yield start + offset - self._opens, stop + offset - self._opens
                    start = stop


def minutes_to_off_peak(site: Site, now: datetime) -> int | None:
    """0 within the off-peak hours, and None without any."""
    if site.energy is None or site.energy.off_peak is None:
        return None
    local, (start, stop) = now.astimezone(ZoneInfo(site.timezone)), site.energy.off_peak.hours
    since = (local.hour * 60 + local.minute - start) % 1440
    if since < (stop - start) % 1440:
        return 0
    # Adding to a local time follows the wall clock, so this holds across a change to or from summer time.
    begins = local.replace(second=0, microsecond=0) + timedelta(minutes=1440 - since)
    return max(int(begins.timestamp() // 60 - now.timestamp() // 60), 1)


def energy_price(site: Site, now: datetime) -> Decimal:
    """Of one kWh, as far as the spec tells: for ranking pools, not for a bill."""
    tariff = Tariff(site)
    return (tariff.off_peak if minutes_to_off_peak(site, now) == 0 else tariff.peak) or Decimal(0)
