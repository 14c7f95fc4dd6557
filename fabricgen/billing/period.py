"""The period of a bill, cut at each midnight of its time zone. Times are whole milliseconds since 1970."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from fabricgen.finops.money import rounded

HOUR = 3_600_000
_NOISE = 12
"""Decimal places beyond which a sum depends on the order of its terms."""


def millis(seconds: float) -> int:
    return round(seconds * 1000)


def midnight(day: date, zone: ZoneInfo) -> int:
    """When the day begins, even where the clocks skip or repeat that hour."""
    return millis(datetime.combine(day, time(), zone).timestamp())


class Period:
    """[start, end) as numbered slots: its days, after one unbilled slot for what lies before it in its first month."""

    def __init__(self, start: int, end: int, zone: ZoneInfo) -> None:
        self.start, self.end, self.zone = start, end, zone
        day = self.local(start).date()
        self.cuts = sorted({min(midnight(day.replace(day=1), zone), start), start})
        self.first = len(self.cuts) - 1
        while (cut := midnight(day := day + timedelta(1), zone)) < end:
            self.cuts += [cut] * (cut > self.cuts[-1])
        self.days = [self.local(cut).date() for cut in self.cuts]
        self.cuts.append(end)

    def local(self, moment: int) -> datetime:
        return datetime.fromtimestamp(moment / 1000, self.zone)

    def slot(self, moment: int) -> int | None:
        return bisect_right(self.cuts, moment) - 1 if self.cuts[0] <= moment < self.end else None

    def pieces(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Each slot that the interval touches, with the part that lies in it."""
        cuts = self.cuts
        start, end = max(start, cuts[0]), min(end, self.end)
        slot = bisect_right(cuts, start)
        while start < end:
            stop = min(cuts[slot], end)
            yield slot - 1, start, stop
            start, slot = stop, slot + 1

    def throughout(self) -> Iterable[tuple[int, int, int]]:
        return self.pieces(self.cuts[0], self.end)

    def settle(self, amounts: Mapping[int, Decimal], places: int) -> dict[int, Decimal]:
        """Rounds the running sum of each month, and gives each billed slot what it added to that.

        So a month is rounded once, and however a period is cut in two, the halves add up to the whole.
        """
        found, month, total, before = {}, None, Decimal(0), Decimal(0)
        for slot in sorted(amounts):
            if (its := self.days[slot].replace(day=1)) != month:
                month, total, before = its, Decimal(0), Decimal(0)
            total += amounts[slot]
            reached = rounded(rounded(total, _NOISE), places) or Decimal(0)
            if slot >= self.first:
                found[slot] = reached - before
            before = reached
        return found
