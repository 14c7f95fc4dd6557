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
    cents, total = int(rounded(amount).scaleb(2, _WIDE)), sum(map(Fraction, weights.values()))
    parts = {name: divmod(cents * Fraction(weight), total) for name, weight in weights.items()}
    odd = cents - sum(whole for whole, _ in parts.values())
    lucky = set(sorted(parts, key=lambda name: -parts[name][1])[:odd])
    return {name: Decimal(whole + (name in lucky)).scaleb(-2, _WIDE) for name, (whole, _) in parts.items()}
