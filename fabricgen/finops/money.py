"""Exact amounts: reading floats, rounding to cents, and splitting a sum without losing one."""

from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import TypeVar

K = TypeVar("K")

HOURS_A_MONTH = 730
GB = 10**9
_WIDE = Context(prec=99, rounding=ROUND_HALF_UP)


def exact(number: float) -> Decimal:
    """The number as it was written, not its nearest binary fraction."""
    return Decimal(repr(number))


def rounded(amount: Decimal, places: int = 2) -> Decimal:
    """Half a cent goes up."""
    return amount.quantize(Decimal(1).scaleb(-places), context=_WIDE)


def split(amount: Decimal, weights: Mapping[K, Decimal | Fraction | int]) -> dict[K, Decimal]:
    """Whole cents in proportion to `weights`, which add up to `amount`. The largest remainders get the odd ones."""
    ratios = {name: weight if isinstance(weight, int) else Fraction(weight) for name, weight in weights.items()}
    cents, total = int(rounded(amount).scaleb(2, _WIDE)), sum(ratios.values())
    parts = {name: divmod(cents * ratio, total) for name, ratio in ratios.items()}
    odd = cents - sum(whole for whole, _ in parts.values())
    lucky = set(sorted(parts, key=lambda name: -parts[name][1])[:odd])
    return {name: Decimal(whole + (name in lucky)).scaleb(-2, _WIDE) for name, (whole, _) in parts.items()}


def as_text(amount: Decimal | None, places: int = 2) -> str | None:
    """For JSON and CSV."""
    return None if amount is None else f"{rounded(amount, places):f}"


def grouped(amount: str | None) -> str:
    """For a table: what `as_text` gave, with its thousands set apart, and `?` if it is unknown."""
    return "?" if amount is None else f"{Decimal(amount):,f}"


def figure(number: Decimal | float | None, least: int = 0) -> str:
    """For a working: from `least` to six decimals, and `?` if it is unknown."""
    if number is None:
        return "?"
    whole, _, part = f"{number:,.6f}".partition(".")
    return f"{whole}.{part.rstrip('0').ljust(least, '0')}".rstrip(".")
