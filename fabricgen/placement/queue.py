"""The jobs that wait, and whose turn it is. They are filed so that a pool finds the next without a walk over all."""

import heapq
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from itertools import count
from math import inf

from fabricgen.model.fabric import Fabric
from fabricgen.placement.live import Live
from fabricgen.placement.tickets import Ticket

DEPTH = 32
"""How far into a lane one look goes."""
SEVERAL = -1
"""The size under which a job of several parts is filed."""

Turn = tuple[float, float, float, int]
"""The lowest goes first: by priority, the tenant's share, the project's, and age."""


class Entry:
    """A waiting job. It has a `row` once it has been tried and must wait for room."""

    __slots__ = ("claimed", "claims", "lane", "order", "row", "ticket", "turn")

    def __init__(self, ticket: Ticket, lane: "Lane", order: int) -> None:
        self.ticket, self.lane, self.order = ticket, lane, order
        self.row: Row | None = None
        self.claims: tuple[str, ...] = ()
        """The pools that are kept for it."""
        self.claimed = 0.0
        self.turn: Turn = (inf, inf, inf, order)
        """When it got those. Shares grow, so whoever was behind it then stays behind."""


class Reach:
    """The waiting jobs that may use the same pools."""

    __slots__ = ("lanes", "pools", "shortest", "sizes")

    def __init__(self, pools: frozenset[str]) -> None:
        self.pools = pools
        self.lanes: dict[Lane, dict[int, Row]] = {}
        self.sizes: dict[int, int] = {}
        """How many jobs ask for each number of units."""
        self.shortest: dict[int, list[tuple[float, int, Entry]]] = {}
        """For each such number, a heap by duration. Jobs that have left are dropped from it later."""


class Row:
    """The jobs of one lane, reach and size, the oldest first."""

    __slots__ = ("barred", "entries", "reach", "size")

    def __init__(self, reach: Reach, size: int) -> None:
        self.reach, self.size = reach, size
        self.entries: OrderedDict[Entry, None] = OrderedDict()
        self.barred: dict[str, tuple[float, int]] = {}
        """By pool: until when a budget keeps it out, unless the tenant's count of refunds changes."""


class Lane:
    """The jobs of one project at one priority, the oldest first."""

    def __init__(self, fabric: Fabric, live: Live, tenant: str, project: str | None, priority: int) -> None:
        self.tenant, self.project, self.priority, self.caps = (
            tenant,
            (tenant, project),
            priority,
            live.caps(tenant, project),
        )
        known = fabric.tenants.get(tenant)
        own = known.projects.get(project or "") if known else None
        self.weight, self.project_weight = known.weight if known else 1.0, own.weight if own else 1.0
        self.entries: OrderedDict[Entry, None] = OrderedDict()
        self.head: Entry | None = None
        self.since = 0.0
        """When the head came to be that."""
        self.first_come = False
        """Whether it found the lane empty."""
        self.turn: Turn = (inf, inf, inf, 0)
        self._round: deque[Entry] = deque()

    def in_view(self) -> list[Entry]:
        """The front, and the next stretch of the rest."""
        front = [entry for entry, _ in zip(self.entries, range(DEPTH), strict=False)]
        self._round = self._round or deque(list(self.entries)[DEPTH:])
        return list(dict.fromkeys(front + [self._round.popleft() for _ in range(min(DEPTH, len(self._round)))]))


class Queue:
    def __init__(self, fabric: Fabric, live: Live, starvation: float) -> None:
        self._fabric, self._live, self._ledger, self.starvation = fabric, live, live.ledger, starvation
        self.entries: dict[str, Entry] = {}
        self.reaches: dict[str, dict[Reach, None]] = defaultdict(dict)
        """By pool."""
        self.lanes: dict[str, dict[Lane, None]] = defaultdict(dict)
        """By tenant, those in which a job is filed."""
        self.overtaken: dict[Lane, None] = {}
        """The lanes whose head goes before all: it has been that for the time of `starvation`, and either found the
        lane empty or has seen other jobs of its tenant start. A mere backlog does not count, or it would beat weights.
        """
        self.started: dict[str, float] = {}
        """When each tenant last started a job."""
        self._lanes: dict[tuple[str | None, ...], Lane] = {}
        self._by_value: dict[tuple[str, str | None, int], Lane] = {}
        self._reaches: dict[frozenset[str], Reach] = {}
        self._priorities: Counter[int] = Counter()
        self._top, self._expires, self._orders, self._pushes = -inf, inf, count(1), count()

    def enter(self, ticket: Ticket) -> Entry:
        """One that comes again goes to the front."""
        job = ticket.job
        if (lane := self._lanes.get(key := (job.tenant, job.project, job.priority))) is None:
            priority = self._fabric.priorities.get(job.priority or "")
            same = (job.tenant or "", job.project, priority.value if priority else 0)
            lane = self._lanes[key] = self._by_value.setdefault(same, Lane(self._fabric, self._live, *same))
        order = next(self._orders)
        entry = self.entries[ticket.id] = Entry(ticket, lane, -order if ticket.attempt > 1 else order)
        return entry

    def file(self, entry: Entry, pools: frozenset[str], size: int, now: float) -> None:
        if entry.row:
            if entry.row.reach.pools == pools:
                return
            self.unfile(entry, now)
        if (reach := self._reaches.get(pools)) is None:
            reach = self._reaches[pools] = Reach(pools)
        if not reach.lanes:
            for pool in pools:
                self.reaches[pool][reach] = None
        lane = entry.lane
        rows = reach.lanes.setdefault(lane, {})
        row = entry.row = rows.get(size) or rows.setdefault(size, Row(reach, size))
        for entries in (row.entries, lane.entries):
            entries[entry] = None
            if entry.order < next(iter(entries)).order:
                entries.move_to_end(entry, last=False)
        reach.sizes[size] = reach.sizes.get(size, 0) + 1
        heapq.heappush(reach.shortest.setdefault(size, []), (entry.ticket.job.duration, next(self._pushes), entry))
        if lane.head is None or entry.order < lane.head.order:
            self._behead(lane, now)

    def unfile(self, entry: Entry, now: float) -> None:
        if (row := entry.row) is None:
            return
        entry.row, lane, reach, size = None, entry.lane, row.reach, row.size
        del row.entries[entry], lane.entries[entry]
        if left := reach.sizes[size] - 1:
            reach.sizes[size], heap = left, reach.shortest[size]
            if len(heap) > 2 * left + DEPTH:
                heap[:] = {one[2]: one for one in heap if one[2].row and one[2].row.reach is reach}.values()
                heapq.heapify(heap)
        else:
            del reach.sizes[size], reach.shortest[size]
        if not row.entries:
            del reach.lanes[lane][size]
            if not reach.lanes[lane]:
                del reach.lanes[lane]
                for pool in () if reach.lanes else self._reaches.pop(reach.pools).pools:
                    del self.reaches[pool][reach]
        if entry is lane.head:
            self._behead(lane, now)

    def _behead(self, lane: Lane, now: float) -> None:
        before, lane.head, lane.since = lane.head, next(iter(lane.entries), None), now
        lane.first_come = before is None
        self.overtaken.pop(lane, None)
        self._ledger.changed.add(lane.tenant)
        if before is None:
            self.lanes[lane.tenant][lane] = None
        elif lane.head is None:
            del self.lanes[lane.tenant][lane]
        if self._fabric.priorities and (before is None or lane.head is None):
            self._priorities[lane.priority] += 1 if before is None else -1
            if (top := max(+self._priorities, default=-inf)) != self._top:
                self._top, self._expires = top, -inf

    def refresh(self, now: float) -> None:
        """Brings `turn` up to date in each lane whose use or head has changed, or whose head has starved."""
        changed = self._ledger.changed
        if now >= self._expires:
            self._expires = inf
            changed.update(self.lanes)
        while changed:
            for lane in self.lanes.get(changed.pop(), ()):
                assert lane.head
                lane.turn = self._plain_turn(lane.head, now)
                if now < (due := lane.since + self.starvation):
                    self._expires = min(self._expires, due)
                elif lane.first_come or self.started.get(lane.tenant, -inf) > lane.since:
                    self.overtaken[lane] = None
                if lane.priority < self._top and now < (due := lane.head.ticket.submitted + self.starvation):
                    self._expires = min(self._expires, due)

    def _plain_turn(self, entry: Entry, now: float) -> Turn:
        lane, share = entry.lane, self._ledger.share
        lifted = lane.priority < self._top and now >= entry.ticket.submitted + self.starvation
        rank = -self._top - 1 if lifted else -lane.priority
        return rank, share(lane.tenant, lane.weight), share(lane.project, lane.project_weight), entry.order

    def turn(self, entry: Entry, now: float) -> Turn:
        if entry.lane in self.overtaken and entry is entry.lane.head:
            return -inf, entry.lane.since, 0.0, entry.order
        turn = self._plain_turn(entry, now)
        return entry.turn if entry.claims and entry.turn < turn else turn

    def in_turn(self, entries: list[Entry], now: float) -> Iterator[Entry]:
        """Shares may change between two. Each `DEPTH` jobs of a lane that stay put the rest after the other lanes'."""
        by_lane: dict[Lane, list[Entry]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: -entry.order):
            by_lane[entry.lane].append(entry)
        turns = [(0, self.turn(own[-1], now), 0, own) for own in by_lane.values()]
        heapq.heapify(turns)
        while turns:
            _, turn, stayed, own = heapq.heappop(turns)
            # Another lane of the tenant may have been served since this one took its place.
            if self.turn(own[-1], now) <= turn:
                yield (entry := own.pop())
                stayed += entry.ticket.id in self.entries
            if own:
                heapq.heappush(turns, (stayed // DEPTH, self.turn(own[-1], now), stayed, own))
