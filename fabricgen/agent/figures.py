"""Reads the figures that vendors' tools print. Anything else, such as `N/A`, is unknown."""

import re
from collections.abc import Iterable

_FIGURE = re.compile(r"\s*(-?[0-9]{1,20}(?:\.[0-9]{1,20})?)\s*([A-Za-z/%]*)\s*")
# Both vendors count in powers of two, and AMD calls them MB.
_BYTES = {"": 2**20, "b": 1, "kb": 2**10, "kib": 2**10, "mb": 2**20, "mib": 2**20, "gb": 2**30, "gib": 2**30}
_NOTHING = re.compile(
    r"(?i)\[?(n/a|none|not found|not supported|unknown|unknown error|insufficient permissions|gpu is lost"
    r"|gpu requires reset|requested functionality .*|)\]?"
)


def _parts(value: object) -> tuple[str, str] | None:
    if isinstance(value, dict):
        value = f"{value.get('value')} {value.get('unit', '')}"
    found = _FIGURE.fullmatch(str(value))
    return (found[1], found[2].lower()) if found else None


def number(value: object, *units: str) -> float | None:
    """`value` is a number, text such as `67.03 W`, or `{"value": 67, "unit": "W"}`."""
    parts = _parts(value)
    return float(parts[0]) if parts and parts[1] in ("", *units) else None


def amount(value: object, *units: str) -> float | None:
    found = number(value, *units)
    return found if found is not None and found >= 0 else None


def count(value: object, *units: str) -> int | None:
    """A counter of all ones is a driver's way to say that it has none."""
    found = amount(value, *units)
    return int(found) if found is not None and found < 2**63 and found != 2**32 - 1 else None


def size(value: object) -> int | None:
    """In bytes. Without a unit, it is in MiB."""
    parts = _parts(value)
    return count(round(float(parts[0]) * _BYTES[parts[1]])) if parts and parts[1] in _BYTES else None


def share(value: object) -> float | None:
    found = amount(value, "%")
    return found / 100 if found is not None and found <= 100 else None


def label(value: object) -> str | None:
    text = str(value).strip()[:200] if isinstance(value, str | int) else ""
    return None if _NOTHING.fullmatch(text) else text


def total(counts: Iterable[int | None]) -> int | None:
    known = [one for one in counts if one is not None]
    return sum(known) if known else None


def either(flags: Iterable[bool | None]) -> bool | None:
    known = [one for one in flags if one is not None]
    return any(known) if known else None


def bus_id(value: object) -> str | None:
    """As Linux writes it: `0000:3b:00.0`."""
    found = re.fullmatch(r"([0-9a-f]{4,8}):([0-9a-f]{2}:[0-9a-f]{2}\.[0-9a-f])", str(value).strip().lower())
    return f"{int(found[1], 16):04x}:{found[2]}" if found else None
