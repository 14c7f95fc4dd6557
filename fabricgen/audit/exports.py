"""Reads an export, or a folder of shipped segments. Each is records, then one seal."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fabricgen.audit.chain import Chain, parse
from fabricgen.audit.faults import Data, Fault

_LONGEST_LINE = 2**28


class Segment(NamedTuple):
    last: int
    first: int

    @property
    def name(self) -> str:
        return f"{self.first:012}-{self.last:012}.jsonl"


def segments(names: Iterable[str]) -> list[Segment]:
    """In order. They may overlap, since two may ship at once to where nothing can be deleted, but leave no gap."""
    matches = (re.fullmatch(r"([0-9]{12})-([0-9]{12})\.jsonl", name) for name in names)
    found, reached = sorted(Segment(int(match[2]), int(match[1])) for match in matches if match), 0
    for one in found:
        if one.first > reached + 1:
            raise Fault(f"no segment holds records {reached + 1} to {one.first - 1}")
        reached = one.last
    return found


def read(path: Path, chain: Chain) -> Iterator[Data]:
    """Each record once. None is proven until the last has been given and no `Fault` has come."""
    try:
        if not path.is_dir():
            yield from _file(path, chain, 1)
        elif found := segments(one.name for one in path.iterdir()):
            for one in found:
                yield from _file(path / one.name, chain, one.first)
                if chain.seq != one.last:
                    raise Fault(f"it ends at record {chain.seq}, not as its name says", str(path / one.name))
        else:
            raise Fault("this folder holds no segment")
        chain.finish()
    except Fault as fault:
        raise fault.at(path) from None


def _file(path: Path, chain: Chain, first: int) -> Iterator[Data]:
    number, sealed, again = 0, False, None
    try:
        with path.open("rb") as file:
            for line in iter(partial(file.readline, _LONGEST_LINE), b""):
                number += 1
                if sealed:
                    raise Fault("this line was added after the seal")
                record = parse(line)
                if number == 1 and first <= chain.seq:
                    again = Chain(chain.key, (), first - 1, str(record.get("previous")))
                if sealed := record.get("kind") == "seal":
                    (again or chain).close(record)
                elif again is None:
                    chain.add(record)
                    yield record
                else:
                    again.add(record)
                    if again.seq == chain.seq:
                        if again.hash != chain.hash:
                            raise Fault(f"another segment has another record {chain.seq}: the log was rewritten")
                        again = None
        if again and sealed:
            raise Fault("this segment ends sooner than its name says")
    except Fault as fault:
        raise fault.at(path, number) from None
    if not sealed:
        what = f"the seal is missing: the file is cut off after record {chain.seq}" if number else "the file is empty"
        raise Fault(what, str(path), number + 1)
