"""Quantities with units: parsed exactly, and written back in one canonical form."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from fabricgen.diagnostics import listed, quoted


class Invalid(ValueError):
    """A value that cannot be read, with the fix."""

    def __init__(self, message: str, help: str) -> None:
        super().__init__(message)
        self.message, self.help = message, help


_GROUPING = ",' \u2019\xa0\u2009\u202f"
_NUMBER = rf"(?:[1-9][0-9]{{0,2}}(?:[{_GROUPING}][0-9]{{3}})+(?![0-9])|[0-9]+(?:_[0-9]+)*)(?:\.[0-9]+)?|\.[0-9]+"
NUMBER = rf"(?:{_NUMBER})(?:[eE][+-]?[0-9]{{1,2}})?"
_TERM = re.compile(rf"({NUMBER})\s*([^\s0-9.,+-]*)\s*")
CLOCK = "(?:([0-9]+)-)?([0-9]+):([0-5][0-9]):([0-5][0-9])"
"""A duration as Slurm writes it."""
ISO_PERIOD = "P(?=T?[0-9])(?:([0-9]+)D)?(?:T(?=[0-9])(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+)S)?)?"
_UNGROUPED = dict.fromkeys(map(ord, f"{_GROUPING}_"))
_LONGEST = 60


def digits(text: str) -> str:
    """Text that matches `NUMBER`, without the marks between its thousands."""
    return text.translate(_UNGROUPED)


def number(text: str) -> Fraction:
    return Fraction(digits(text))


def _clock_seconds(text: str) -> Fraction | None:
    if found := re.fullmatch(CLOCK, text) or re.fullmatch(ISO_PERIOD, text):
        return Fraction(sum(int(n) * each for n, each in zip(found.groups("0"), (86400, 3600, 60, 1), strict=True)))
    if re.fullmatch("[0-9]+:[0-9]+", text):
        why = "it could be hours and minutes, or minutes and seconds"
        raise Invalid(f"{quoted(text)} is ambiguous: {why}", "give units, as in `1h30m`")
    return None


@dataclass(frozen=True)
class Kind:
    """One kind of quantity. Values are held in the unit whose factor is 1."""

    noun: str
    example: str
    units: Mapping[str, int | Fraction]
    """The units that values are written back in."""
    spellings: Mapping[str, int | Fraction] = field(default_factory=dict)
    """Other units that are read."""
    case_matters: str = "(?!)"
    """Matches the units that, unless spelt exactly as above, could mean two things."""
    ambiguity: str = ""
    compound: bool = False
    """Whether it is a duration: several terms add up, and it may be written as on a clock."""

    def parse(self, text: str) -> Fraction:
        text = text.strip()
        if self.compound and len(text) <= _LONGEST and (seconds := _clock_seconds(text)) is not None:
            return seconds
        terms = list(_TERM.finditer(text)) if len(text) <= _LONGEST else []
        if "".join(term[0] for term in terms) != text or not terms or (len(terms) > 1 and not self.compound):
            if text.startswith("-"):
                raise Invalid(f"{self.noun} cannot be negative", f"write it as in `{self.example}`")
            point = ", with a point for decimals" if "," in text else ""
            raise Invalid(f"{quoted(text)} is not {self.noun}", f"write it as in `{self.example}`{point}")
        return sum((number(term[1]) * self._factor(term[1], term[2], text) for term in terms), Fraction())

    def _factor(self, amount: str, unit: str, text: str) -> int | Fraction:
        known = {**self.units, **self.spellings}
        if unit in known:
            return known[unit]
        if not unit:
            usual = self.example.lstrip("0123456789.")
            raise Invalid(f"{quoted(text)} has no unit", f"say which unit you mean, as in `{amount}{usual}`")
        if re.fullmatch(self.case_matters, unit):
            raise Invalid(f"{quoted(text)} is ambiguous", self.ambiguity)
        for name, factor in known.items():
            if name.casefold() == unit.casefold():
                return factor
        units = listed(map(quoted, filter(None, self.units)), "or", most=12)
        raise Invalid(f"{quoted(unit)} is not a unit of {self.noun}", f"use {units}")

    def format(self, value: float) -> str:
        """The shortest exact text, so that equal quantities are written alike."""
        exact = Fraction(repr(value))
        space = " " if " " in self.example else ""
        texts = []
        for unit, factor in self.units.items():
            if (digits := _decimal(exact / factor)) is not None:
                texts.append((digits.startswith("0"), len(digits), -factor, f"{digits}{space}{unit}"))
        return min(texts)[-1]

    def rounded(self, value: float) -> str:
        """About three figures in the largest unit that fits, for people to read."""
        if value == 0:
            return "0"
        plain = sorted((factor, unit) for unit, factor in self.units.items() if "iB" not in unit)
        factor, unit = next((pair for pair in reversed(plain) if pair[0] <= value), plain[0])
        return f"{float(f'{value / factor:.3g}'):,g} {unit}"


def _decimal(value: Fraction) -> str | None:
    """The exact decimal digits of `value`, if they end."""
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if scaled.denominator != 1:
        return None
    digits = str(scaled).rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")


_DECIMAL = {prefix: 1000**power for power, prefix in enumerate(["", "k", "M", "G", "T", "P", "E"])}
_BINARY = {prefix: 1024**power for power, prefix in enumerate(["Ki", "Mi", "Gi", "Ti", "Pi"], start=1)}
_BYTES = {f"{prefix}B": factor for prefix, factor in (_DECIMAL | _BINARY).items()}
_RATES = {prefix: factor for prefix, factor in _DECIMAL.items() if factor <= 10**12}

SIZE = Kind(
    "a size",
    "80 GB",
    _BYTES,
    {"KB": 1000, "bytes": 1, **_BINARY},
    case_matters="(?i:[kmgtpe])?b|(?i:[kmgtpe])",
    ambiguity="`GB` is 10^9 bytes and `GiB` is 2^30; a small `b` means bits, which is not a size",
)
BANDWIDTH = Kind(
    "a bandwidth",
    "400 Gbps",
    {f"{prefix}bps": factor for prefix, factor in _RATES.items()},
    {
        **{f"{prefix}{bits}": factor for prefix, factor in _RATES.items() for bits in ("b/s", "bit/s", "bit")},
        **{f"{unit}/s": 8 * factor for unit, factor in _BYTES.items()},
    },
    case_matters="(?i:[kmgt]?i?b(/s)?)|(?i:[kmgt])?Bps",
    ambiguity="write `Gbps` or `Gb/s` for bits, and `GB/s` for bytes",
)
_TIMES: dict[str, int | Fraction] = {
    "ns": Fraction(1, 10**9),
    "us": Fraction(1, 10**6),
    "ms": Fraction(1, 1000),
    "s": 1,
    "min": 60,
    "h": 3600,
    "d": 86400,
}
_TIME_WORDS = {"sec": 1, "second": 1, "min": 60, "minute": 60, "hr": 3600, "hour": 3600, "day": 86400, "week": 604800}
DURATION = Kind(
    "a duration",
    "6 h",
    _TIMES,
    {"m": 60, "w": 604800, "\u00b5s": _TIMES["us"], **_TIME_WORDS, **{f"{k}s": v for k, v in _TIME_WORDS.items()}},
    case_matters="M",
    ambiguity="write `min` for minutes, and give months in days",
    compound=True,
)
POWER = Kind(
    "a power",
    "700 W",
    {"W": 1, "kW": 1000, "MW": 10**6},
    case_matters="m[wW]",
    ambiguity="write `MW` for megawatts",
)
TEMPERATURE = Kind("a temperature", "27 C", {"C": 1}, {"\u00b0C": 1, "\u2103": 1})
SHARE = Kind("a percentage", "25%", {"%": Fraction(1, 100)})
COUNT = Kind("a count", "70B", {"": 1, "K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12})
