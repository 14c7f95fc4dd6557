"""Which waiting job a pool takes next, and which it is kept for meanwhile."""

import heapq
from collections.abc import Container, Iterator
from dataclasses import dataclass
from math import inf
from operator import attrgetter

from fabricgen.placement.live import Live
from fabricgen.placement.queue import DEPTH, SEVERAL, Entry, Lane, Queue, Reach, Row, Turn
from fabricgen.placement.ranking import Place
from fabricgen.placement.room import spread

_TURN = attrgetter("turn")


@dataclass(slots=True)
class Claim:
    entry: Entry
    until: float
    """A job that is behind it may use the pool only if it ends by then."""


class Claims:
    """A pool is kept for one job, the first in turn that is too large for what is free and that keeps no other."""

    def __init__(self, queue: Queue, live: Live) -> None:
        self._queue, self._live = queue, live
        self.on: dict[str, Claim] = {}

    def make(self, entry: Entry, pool: str, until: float | None, now: float) -> None:
        """Without `until`, as when others' work holds the pool, it is kept only for a job that has starved."""
        if until is None:
            until = now if now - entry.ticket.submitted >= self._queue.starvation else inf
        if pool in entry.claims:
            self.on[pool].until = until
            return
        self.drop(pool)
        if not entry.claims:
            entry.turn, entry.claimed = self._queue.turn(entry, now), now
            self._pledge(entry, 1)
        entry.claims, self.on[pool] = (*entry.claims, pool), Claim(entry, until)

    def _pledge(self, entry: Entry, sign: int) -> None:
        """The job counts as use from now on. Otherwise one turn could win its tenant every pool."""
        job = entry.ticket.job
        self._live.ledger.count(entry.lane.tenant, job.project, sign * job.gpus * job.duration / 3600, entry.claimed)

    def drop(self, pool: str) -> None:
        if claim := self.on.pop(pool, None):
            entry = claim.entry
            entry.claims = () if len(entry.claims) == 1 else tuple(other for other in entry.claims if other != pool)
            if not entry.claims:
                self._pledge(entry, -1)

    def release(self, entry: Entry, keep: Container[str] = ()) -> None:
        for pool in entry.claims:
            if pool not in keep:
                self.drop(pool)
                self._live.changed[pool] = None

    def yields(self, pool: str, entry: Entry, turn: Turn) -> bool:
        """Whether the pool is kept for no job that is ahead of this one, which has this turn."""
        claim = self.on.get(pool)
        return claim is None or claim.entry is entry or turn < claim.entry.turn

    def allowance(self, lane: Lane, pool: str, now: float, entry: Entry | None = None) -> float:
        """What quotas leave the lane there. Its other jobs get nothing while its head starves for lack of it."""
        if pool not in lane.caps:
            return inf
        most = limit = inf
        for cap in lane.caps[pool]:
            most, limit = min(most, cap.limit - cap.held), min(limit, cap.limit)
        if most < limit and (head := lane.head) and head is not entry and (row := head.row):
            starved = not head.claims and now - head.ticket.submitted >= self._queue.starvation
            if starved and most < row.size <= limit and pool in row.reach.pools:
                return 0
        return most


class Search:
    """One look for the next job to try in a pool. It leaves out the jobs and rows in `skip`."""

    def __init__(self, queue: Queue, live: Live, claims: Claims, place: Place, now: float, skip: set[object]) -> None:
        self._queue, self._live, self._claims, self._now, self._skip = queue, live, claims, now, skip
        self._pool, self._per_node, self._reaches = place.id, place.per_node, queue.reaches[place.id]
        self._room, self._power = live.rooms[place.id], live.powered(place.id)

    def next(self) -> Entry | None:
        self._queue.refresh(self._now)
        if (owed := self._owed()) or not self._room.free:
            return owed
        claims, pool = self._claims, self._pool
        holder = claim.entry if (claim := claims.on.get(pool)) else None
        if holder and not (
            holder.row and self._open(holder.row, claims.allowance(holder.lane, pool, self._now, holder))
        ):
            claims.drop(pool)
            holder = None
        if holder:
            holder.turn = self._queue.turn(holder, self._now)
        first = self._first(holder.turn if holder else (inf, inf, inf, 0)) or holder
        if first is None or first.row is None:
            return None
        if self._fits(first.row.size):
            if first not in self._skip:
                return first
        else:
            nodes, each = spread(first.row.size, self._per_node)
            claims.make(first, pool, self._live.frees_up(pool, nodes * each, self._now), self._now)
        return self._filler(claims.on[pool].until - self._now)

    def _fits(self, size: int) -> bool:
        if size > self._room.free or size == SEVERAL:
            return size == SEVERAL
        nodes, each = spread(size, self._per_node)
        return nodes * each <= self._power and self._room.fits(nodes, each)

    def _open(self, row: Row, allowance: float) -> bool:
        """Whether its jobs could start there once enough is free."""
        if row.size == SEVERAL:
            return True
        nodes, each = spread(row.size, self._per_node)
        if nodes * each > allowance or nodes > self._room.nodes:
            return False
        if row.barred and (bar := row.barred.get(self._pool)) and self._now < bar[0]:
            tenant = next(iter(row.entries)).lane.tenant
            if bar[1] == self._live.ledger.refunds.get(tenant, 0):
                return False
        return self._power == inf or nodes * each <= self._live.powered(self._pool, idle=True)

    def _oldest(self, lane: Lane, most: float = inf, owed: bool = False) -> Entry | None:
        """Of the lane's jobs that fit, or that the pool could be kept for."""
        best, skip = None, self._skip
        for reach in self._reaches:
            for size, row in rows.items() if (rows := reach.lanes.get(lane)) else ():
                if size > most or row in skip or (owed and size <= 0):
                    continue
                for entry in row.entries:
                    if best and best.order < entry.order:
                        break
                    if entry not in skip and (owed or not entry.claims or self._fits(size)):
                        best = entry if self._open(row, self._claims.allowance(lane, self._pool, self._now)) else best
                        break
        return best

    def _owed(self) -> Entry | None:
        """A job within its tenant's guarantee waits neither for room nor for its turn."""
        for tenant, cap in self._live.owed[self._pool].items():
            if cap.held < cap.guaranteed and (lanes := self._queue.lanes.get(tenant)):
                for lane in sorted(lanes, key=_TURN) if len(lanes) > 1 else lanes:
                    if entry := self._oldest(lane, cap.guaranteed - cap.held, owed=True):
                        return entry
        return None

    def _first(self, before: Turn) -> Entry | None:
        queue, pool, now = self._queue, self._pool, self._now
        for lane in sorted(queue.overtaken, key=attrgetter("since")) if queue.overtaken else ():
            if (head := lane.head) and (row := head.row) and pool in row.reach.pools and head not in self._skip:
                free = not head.claims or self._fits(row.size)
                if (
                    free
                    and queue.turn(head, now) < before
                    and self._open(row, self._claims.allowance(lane, pool, now, head))
                ):
                    return head
        for lane in self._lanes():
            if lane.turn >= before:
                break
            entry = self._oldest(lane)
            if entry and queue.turn(entry, now) < before:
                return entry
        return None

    def _lanes(self) -> Iterator[Lane]:
        """In turn. Most looks end at the first."""
        if self._reaches:
            yield min([min(reach.lanes, key=_TURN) for reach in self._reaches], key=_TURN)
            yield from sorted({lane for reach in self._reaches for lane in reach.lanes}, key=_TURN)[1:]

    def _filler(self, gap: float) -> Entry | None:
        """The first in turn, among some of the shortest that fit and would end within the gap."""
        best = None
        for reach in self._reaches:
            for size, heap in reach.shortest.items():
                if heap[0][0] <= gap and size != SEVERAL and self._fits(size):
                    for entry in _within(heap, reach, gap):
                        if best is None or (entry.lane.turn, entry.order) < (best.lane.turn, best.order):
                            most = self._claims.allowance(entry.lane, self._pool, self._now)
                            if entry not in self._skip and entry.row and self._open(entry.row, most):
                                best = entry
        return best


def _within(heap: list[tuple[float, int, Entry]], reach: Reach, gap: float) -> Iterator[Entry]:
    """Up to `DEPTH` from near the top of the heap."""
    while (row := heap[0][2].row) is None or row.reach is not reach:
        heapq.heappop(heap)
    slots = [0]
    for slot in slots:
        if slot < len(heap) and heap[slot][0] <= gap:
            if (row := heap[slot][2].row) and row.reach is reach:
                yield heap[slot][2]
            if len(slots) < DEPTH:
                slots += (2 * slot + 1, 2 * slot + 2)
