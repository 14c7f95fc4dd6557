"""sacct's times. Unless it is told otherwise it prints them by the local clock, which repeats an hour each autumn."""

import re
from datetime import datetime, tzinfo
from functools import lru_cache

from fabricgen.audit.ingest.runs import plausible
from fabricgen.diagnostics import quoted

EXACT = "run sacct with SLURM_TIME_FORMAT=%s"

_DURATION = re.compile(r"(?:(\d{1,6})-)?(?:(\d{1,6}):)?(\d\d):(\d\d)")
_SLACK = 60
_PAST_THE_HOUR = {f":{second // 60:02}:{second % 60:02}": second for second in range(3600)}
Reading = tuple[float | None, float | None]


@lru_cache(2**14)
def duration(text: str) -> int | None:
    if not (found := _DURATION.fullmatch(text)):
        return None
    days, hours, minutes, seconds = found.groups("0")
    return ((int(days) * 24 + int(hours)) * 60 + int(minutes)) * 60 + int(seconds)


def lasted(row: dict[str, str]) -> int | None:
    """Seconds from start to end, if the row tells. `Elapsed` leaves out the time that it was suspended."""
    raw = row.get("elapsedraw", "")
    ran = int(raw) if raw.isdecimal() else duration(row.get("elapsed", ""))
    return ran and ran + (duration(row["suspended"]) or 0) if "suspended" in row else ran


@lru_cache(2**14)
def _steady(hour: str, zone: tzinfo) -> float | None:
    """When an hour such as `2031-03-01T06` begins, unless the clocks change in it, repeat it or skip it."""
    try:
        first, last = (_read(f"{hour}:{rest}", zone, strict=True) for rest in ("00:00", "59:59"))
    except ValueError:
        return None
    return first[0] if len(first) == 1 and last == ((first[0] or 0) + 3599,) else None


def _moments(text: str, zone: tzinfo, strict: bool) -> tuple[float | None, ...]:
    if (past := _PAST_THE_HOUR.get(text[13:])) is not None and (hour := _steady(text[:13], zone)):
        return (hour + past,)
    return _read(text, zone, strict)


def _read(text: str, zone: tzinfo, strict: bool) -> tuple[float | None, ...]:
    if text in ("", "None", "Unknown") or text.isdecimal():
        return (plausible(int(text)) if text.isdecimal() else None,)
    try:
        moment = datetime.fromisoformat(text if len(text) > len("2031-03-01") else "")
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a time; {EXACT}") from None
    if moment.tzinfo:
        return (plausible(moment.timestamp()),)
    early, late = moment.replace(tzinfo=zone).timestamp(), moment.replace(tzinfo=zone, fold=1).timestamp()
    if strict and late < early:
        raise ValueError(f"the clocks of {zone} skipped {text}, so sacct ran in another zone; name that, or {EXACT}")
    return (plausible(early), late) if early < late else (plausible(early),)


def readings(row: dict[str, str], zone: tzinfo, strict: bool = False) -> list[Reading]:
    """Each start and end that the row may mean, earliest first. `strict` refuses a time that the clocks skipped."""
    starts, ends = _moments(row["start"], zone, strict), _moments(row["end"], zone, strict)
    found = [(start, end) for start in starts for end in ends]
    if len(found) == 1:
        return found
    found = [(start, end) for start, end in found if not start or not end or start <= end] or found
    if (length := lasted(row)) is None:
        return found
    return [(start, end) for start, end in found if start and end and abs(end - start - length) <= _SLACK] or found
