"""Round ticks and their labels, for quantities and for time."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from math import ceil, floor, log10

Moment = date | float | str
Tick = tuple[float, str]
_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


def short(value: float, digits: int = 3) -> str:
    """1234567 is `1.23M`."""
    rounded = float(f"{value:.{digits}g}")
    size, prefix = next((pair for pair in _PREFIXES if abs(rounded) >= pair[0]), (1, ""))
    return f"{rounded / size:g}{prefix}"


def round_ticks(low: float, high: float) -> list[Tick]:
    """About five, from at most `low` to at least `high`."""
    if high - low < 1e-12:
        high = low + 1
    unit = 10 ** floor(log10((high - low) / 5))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if (high - low) / (unit * factor) <= 6)
    return [(n * step, short(n * step, 6)) for n in range(floor(low / step), ceil(high / step) + 1)]


def label(moment: Moment) -> str:
    if isinstance(moment, datetime):
        return f"{moment:%Y-%m-%d %H:%M}"
    return str(moment) if isinstance(moment, str | date) else short(moment, 4)


def _position(moment: Moment, index: int) -> float:
    if isinstance(moment, datetime):
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return moment.toordinal() if isinstance(moment, date) else index if isinstance(moment, str) else moment


def along(moments: Sequence[Moment], even: bool) -> tuple[list[float], list[Tick]]:
    """Where each moment lies, from 0 to 1, and the ticks. With `even`, each is in the middle of an equal slot."""
    places = [_position(moment, index) for index, moment in enumerate(moments)]
    low, high = min(places), max(places)
    if even or low == high:
        shares = [(index + 0.5) / len(places) for index in range(len(places))]
    else:
        shares = [(place - low) / (high - low) for place in places]
        if not isinstance(moments[0], str | date):
            inside = [(at, text) for at, text in round_ticks(low, high) if low <= at <= high]
            return shares, [((at - low) / (high - low), text) for at, text in inside]
    texts = [label(moment) for moment in moments]
    if isinstance(moments[0], datetime) and high - low > 10 * 86400:
        texts = [text[:10] for text in texts]
    room = (min(max(map(len, texts)), 16) + 3) / 105
    ticks: list[Tick] = []
    for share, text in zip(shares, texts, strict=True):
        if not ticks or share - ticks[-1][0] >= room:
            ticks.append((share, text))
    return shares, ticks
