"""Lists of sites' ranges. Each gateway names all the others, so long lists are merged to keep its files small."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, summarize_address_range
from typing import NamedTuple

_LONGEST_UNMERGED = 16


class Prefix(NamedTuple):
    text: str
    parts: int | None = None
    """If it stands for several sites' ranges, the prefix length that each of them has."""

    def __str__(self) -> str:
        return self.text


class Prefixes:
    def __init__(self, ranges: Mapping[str, IPv4Network]) -> None:
        self._spans = {site: (int(one[0]), one.num_addresses) for site, one in ranges.items()}
        self._of = lru_cache(64)(self._listed)

    def of(self, sites: Iterable[str]) -> list[Prefix]:
        """The ranges of those that have one, in order of address. They hold no other address, merged or not."""
        return self._of(frozenset(sites))

    def _listed(self, sites: frozenset[str]) -> list[Prefix]:
        spans = sorted(filter(None, map(self._spans.get, sites)))
        if len(spans) <= _LONGEST_UNMERGED:
            return [prefix for start, size in dict.fromkeys(spans) for prefix in _covering(start, start + size, size)]
        return [prefix for run in _runs(spans) for prefix in _covering(*run)]


def _runs(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    """The start and end of each row of ranges that are of one size and have no gap, and that size."""
    first, width = spans[0]
    end = first
    for start, size in spans:
        if start > end or size != width:
            yield first, end, width
            first, width = start, size
        end = start + size
    yield first, end, width


@lru_cache(2**14)
def _covering(start: int, end: int, size: int) -> list[Prefix]:
    blocks = summarize_address_range(IPv4Address(start), IPv4Address(end - 1))
    return [Prefix(str(block), None if block.num_addresses == size else 33 - size.bit_length()) for block in blocks]
