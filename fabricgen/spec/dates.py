"""Days and times as people spell them. One that could be read two ways is refused."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone

from fabricgen.diagnostics import quoted
from fabricgen.spec.units import Invalid

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:cut]: number for number, name in enumerate(_NAMES.split(), 1) for cut in (3, 9)} | {"sept": 9}
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)(?:day|sday|nesday|rsday|urday)?\.?,? ")
_DAY, _GAP = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?", r"[-/.,]? ?"
_DAYS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>[0-9]{4})[-/.\u5e74] ?(?P<month>[0-9]{1,2}|[a-z]+)[-/.\u6708] ?(?P<day>[0-9]{1,2})[.\u65e5]?",
        r"(?P<year>[0-9]{4})(?P<month>[0-9]{2})(?P<day>[0-9]{2})",
        rf"{_DAY}{_GAP}(?:of )?(?P<month>[a-z]+){_GAP}(?P<year>[0-9]{{4}})",
        rf"(?P<month>[a-z]+){_GAP}{_DAY}[-/., ] ?(?P<year>[0-9]{{4}})",
        r"(?P<day>[0-9]{1,2})[-/.] ?(?P<either>[0-9]{1,2})[-/.] ?(?P<year>[0-9]{4})",
    )
]
_CLOCK = re.compile(
    r"(?:t|,? (?:at )?)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<part>[0-9]+))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|(?:utc|gmt)?"
    r"(?P<sign>[+-])(?P<hours>[0-9]{1,2}?)(?::?(?P<minutes>[0-5][0-9]))?)?$"
)
_AS_DAY = "write year-month-day, as in `2031-06-30`"
_AS_TIME = "write it as in `2031-06-30T18:00:00Z`"
_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
_LONGEST = 60


def _tidy(text: str) -> str:
    return " ".join(text.split()).lower().translate(_DASHES) if len(text) <= _LONGEST else ""


def _day(text: str, given: str) -> date | None:
    weekday = _WEEKDAY.match(text)
    found = next(filter(None, (form.fullmatch(text, weekday.end() if weekday else 0) for form in _DAYS)), None)
    if not found:
        return None
    parts = found.groupdict()
    word = parts.get("month") or parts["either"]
    year, month, number = int(parts["year"]), int(word) if word.isdigit() else _MONTHS.get(word), int(parts["day"])
    if month is None:
        return None
    if "either" in parts and month > 12:
        month, number = number, month
    elif "either" in parts and month != number and 0 < number <= 12 and month:
        both = f"`{year:04}-{month:02}-{number:02}` or `{year:04}-{number:02}-{month:02}`"
        raise Invalid(f"{quoted(given)} is ambiguous: the day or the month could come first", f"write {both}")
    try:
        read = date(year, month, number)
    except ValueError:
        raise Invalid(f"there is no day {quoted(given)}", _AS_DAY) from None
    if weekday and weekday[1] != _WEEKDAYS[read.weekday()]:
        raise Invalid(f"{read} is a {read:%A}, which {quoted(given)} does not say", _AS_DAY)
    return read


def _time(clock: re.Match[str]) -> time | None:
    hour, zone = int(clock["hour"]), None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "pm") if 1 <= hour <= 12 else -1
    try:
        if clock["zone"]:
            offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
            zone = timezone(-offset if clock["sign"] == "-" else offset)
        micro = int((clock["part"] or "")[:6].ljust(6, "0"))
        return time(hour, int(clock["minute"]), int(clock["second"] or 0), micro, zone)
    except ValueError:
        return None


def day(text: str) -> date:
    """A spreadsheet writes a day as its midnight, so that is read too."""
    tidy = _tidy(text)
    if clock := _CLOCK.search(tidy):
        if _time(clock) not in (time(0), time(0, tzinfo=UTC)):
            raise Invalid(f"{quoted(text)} has a time of day, and this key takes a whole day in UTC", _AS_DAY)
        tidy = tidy[: clock.start()]
    if read := _day(tidy, text):
        return read
    raise Invalid(f"{quoted(text)} is not a date that reads one way", _AS_DAY)


def instant(text: str) -> datetime:
    """In UTC. It must say its zone, by `Z`, `UTC`, `GMT` or an offset: a name such as `CST` has several meanings."""
    try:
        moment: datetime | None = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        clock = _CLOCK.search(tidy := _tidy(text))
        on, at = (_day(tidy[: clock.start()], text), _time(clock)) if clock else (None, None)
        moment = datetime.combine(on, at) if on and at is not None else None
    if moment is None or moment.tzinfo is None or not 1970 <= moment.year < 9999:
        raise Invalid(f"{quoted(text)} is not a time with a zone", _AS_TIME)
    return moment.astimezone(UTC)
