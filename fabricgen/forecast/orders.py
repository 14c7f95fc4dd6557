"""When to order, and how much, for the GPUs to be there in the month that first needs them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

from fabricgen.forecast import months

USUAL_LEAD_DAYS = (12 * 7, 28 * 7)
_COVERS = 3
"""The months of need that one order is sized for."""


@dataclass(frozen=True)
class Order:
    nodes: int
    needed_by: date
    order_by: date
    """At the longest lead time."""
    latest: date
    """At the shortest."""
    arrives: date
    """If it is placed at `order_by`, or today if that has passed, and takes the longest lead time."""
    bridge: int
    """The most GPUs that are lacking until then, if it is late."""


def lead_days(lead_time: float | None) -> tuple[int, int]:
    return USUAL_LEAD_DAYS if lead_time is None else (ceil(lead_time / 86400),) * 2


def horizon(lead: tuple[int, int]) -> int:
    """The months of need to look at, to see every order that falls due within twelve."""
    return 12 + ceil(lead[1] / 28) + _COVERS


def orders(needed: Sequence[float], has: float, per_node: float, today: date, lead: tuple[int, int]) -> Iterator[Order]:
    """`needed` is by month, from this one. A need that is over before any order could arrive gets one of 0 nodes."""
    shortest, longest = (timedelta(days) for days in lead)
    time = 0
    while time < len(needed):
        due = max(months.after(today, time), today)
        if due - longest >= months.after(today, 12):
            return
        if needed[time] <= has + 1e-9:
            time += 1
            continue
        arrives = max(due, today + longest)
        landed = months.between(today, arrives)
        late = needed[time : landed + (arrives.day > 1)] if arrives > due else []
        nodes = max(ceil((max(needed[landed : landed + _COVERS]) - has) / per_node - 1e-9), 0)
        yield Order(nodes, due, due - longest, due - shortest, arrives, ceil(max(late, default=has) - has - 1e-9))
        has, time = has + nodes * per_node, landed + _COVERS
