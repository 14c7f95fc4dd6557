"""Slurm's host list notation: `gpu[01-08,12],r[1-2]n[0-3]`. Padding is part of a name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby, product, starmap
from math import prod

from fabricgen.diagnostics import quoted
from fabricgen.spec.units import Invalid

MAX_HOSTS = 200_000
_LONGEST_NAME = 253
_LONGEST_RANGE = 65_535
"""Slurm refuses a range of more than 64K hosts."""

_ITEM = re.compile(r"(?:[^,\s\[\]]|\[[^\[\]]*\])+")
_BRACKET = re.compile(r"\[([^\[\]]*)\]")
_RANGE = re.compile(r"([0-9]{1,12})(?:-([0-9]{1,12}))?")
_DIGITS = re.compile("([0-9]+)")
_LAST_NUMBER = re.compile(r"(.*?)([0-9]{1,12})([^0-9]*)")
_ONE_RANGE = re.compile(r"[^,\s\[\]]*(?<![0-9])\[[0-9]+-[0-9]+\]")
"""Its names are in natural order as they come."""
_EXAMPLE = "write it as in `gpu[01-08,12],login1`"


def expand(text: str) -> tuple[str, ...]:
    """Every name in the list, in natural order. A name that stands twice is kept twice."""
    names = as_written(text)
    return tuple(names if _ONE_RANGE.fullmatch(text) else sorted(names, key=natural))


def as_written(text: str) -> list[str]:
    """Every name in the list, in the list's own order."""
    if _ITEM.sub("", text).replace(",", " ").strip():
        raise Invalid(f"the brackets in {quoted(text)} do not pair up", _EXAMPLE)
    names: list[str] = []
    for item in _ITEM.findall(text):
        parts = _BRACKET.split(item)
        if bad := re.search("[^A-Za-z0-9._-]", "".join(parts[::2])):
            raise Invalid(f"a host name cannot hold {quoted(bad[0])}", "use letters, digits, `-`, `_` and `.`")
        ranges = [_ranges(bracket) for bracket in parts[1::2]]
        if len(names) + prod(sum(len(span) for span, _ in spans) for spans in ranges) > MAX_HOSTS:
            raise Invalid(f"{quoted(text)} names more than {MAX_HOSTS:,} hosts", "look for a digit too many")
        if sum(map(len, parts[::2])) + sum(max(width for _, width in spans) for spans in ranges) > _LONGEST_NAME:
            raise Invalid(f"{quoted(item)} is longer than a host name can be", f"the most is {_LONGEST_NAME}")
        numbers = [[str(n).zfill(width) for span, width in spans for n in span] for spans in ranges]
        pattern = "{}".join(parts[::2])
        names += starmap(pattern.format, product(*numbers))
    if not names:
        raise Invalid("the host list is empty", _EXAMPLE)
    return names


def _ranges(bracket: str) -> list[tuple[range, int]]:
    spans = []
    for part in bracket.split(","):
        match = _RANGE.fullmatch(part.strip())
        if not match:
            raise Invalid(f"{quoted(part)} in {quoted(f'[{bracket}]')} is not a number or a range", _EXAMPLE)
        low, high = match[1], match[2] or match[1]
        if int(high) < int(low):
            raise Invalid(f"the range {quoted(part)} runs backwards", f"did you mean `{high}-{low}`?")
        spans.append((range(int(low), int(high) + 1), len(low)))
    return spans


def natural(name: str) -> str:
    """A sort key that puts `n9` before `n10`."""
    stem = name.rstrip("0123456789")
    return f"{_padded(stem)}{name[len(stem) :].zfill(20) if stem != name else ''} {name}"


@lru_cache(4096)
def _padded(stem: str) -> str:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), stem)


def compress(names: Iterable[str]) -> str:
    """A short list that `expand`, and Slurm, read back as these names.

    Slurm 22.05 wants a name that has brackets to end in them, so `n1-ib` and `n2-ib` stay apart.
    """
    return _compressed(tuple(names))


@lru_cache(512)
def _compressed(names: tuple[str, ...]) -> str:
    stems: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for name in sorted(set(names), key=natural):
        stem, number = _split(name)
        stems[stem, bool(number)].append(number)
    racks: dict[tuple[str, str, tuple[str, ...]], list[str]] = defaultdict(list)
    for (stem, numbered), numbers in stems.items():
        match = _LAST_NUMBER.fullmatch(stem) if numbered else None
        before, rack, between = match.groups() if match and match[3] else (stem, "", "")
        racks[before, between, tuple(numbers)].append(rack)
    items = []
    for (before, between, last), group in racks.items():
        end = bracketed(list(last))
        items.append(before + bracketed(group) + between + (f"[{end}]" if len(group) > 1 == len(last) else end))
    return ",".join(items)


def in_order(names: Iterable[str]) -> str:
    """A list that reads back in this very order, as one must that Slurm pairs with another."""
    items = []
    for (stem, numbered), group in groupby(map(_split, names), key=lambda parts: (parts[0], bool(parts[1]))):
        numbers = [number for _, number in group]
        items += [stem + _runs(numbers)] if numbered else [stem] * len(numbers)
    return ",".join(items)


def bracketed(numbers: list[str]) -> str:
    """`[01-03,07]` for these numbers, which are in rising order; a single number needs no brackets."""
    return _runs(sorted(numbers, key=len))


def _split(name: str) -> tuple[str, str]:
    """The stem, and the number that ends the name if one does."""
    cut = max(len(name.rstrip("0123456789")), len(name) - 12)
    return name[:cut], name[cut:]


def _runs(numbers: list[str]) -> str:
    if len(numbers) == 1:
        return numbers[0]
    runs: list[list[str]] = []
    for number in numbers:
        follows = runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0]))
        if follows and int(number) - int(runs[-1][0]) < _LONGEST_RANGE:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return "[" + ",".join(low if low == high else f"{low}-{high}" for low, high in runs) + "]"


def count(text: str) -> int:
    """How many names the list has, without making them."""
    brackets = (_BRACKET.findall(item) for item in _ITEM.findall(text))
    return sum(prod(sum(len(span) for span, _ in _ranges(one)) for one in some) for some in brackets)
