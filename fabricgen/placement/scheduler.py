"""One queue for the whole fabric. It is pure: the time and what the clusters report are passed in."""

import heapq
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import count
from math import inf

from fabricgen.model.fabric import Fabric
from fabricgen.placement.choice import Choice, Chooser, booking_of
from fabricgen.placement.claims import Claims, Search
from fabricgen.placement.engine import Engine
from fabricgen.placement.ledger import Ledger
from fabricgen.placement.live import Drain, Live
from fabricgen.placement.parts import Part, parts_of
from fabricgen.placement.queue import DEPTH, SEVERAL, Entry, Queue, Row
from fabricgen.placement.ranking import Option, Strategy
from fabricgen.placement.room import Room, per_node
from fabricgen.placement.tickets import Assignment as Assignment
from fabricgen.placement.tickets import Outcome as Outcome
from fabricgen.placement.tickets import Ticket as Ticket
from fabricgen.policy.decide import Refusal
from fabricgen.policy.table import Policy
from fabricgen.spec.models.daemon import Daemon

_UNSENT = (("", Refusal("health", "its last attempt could not be sent; it is tried again")),)
_CUT_OFF = (("", Refusal("health", "the links that its data would take are drained")),)
_EXPLAINED = 3
_IN_A_ROW = 3
"""Like jobs that a pool tries in vain before it passes over the rest of them."""


class Scheduler:
    """If it is `simulated`, drains last, so a job that they leave no pool is hopeless; and waits go unexplained."""

    def __init__(
        self,
        fabric: Fabric,
        policy: Policy,
        drains: Collection[Drain] = (),
        strategy: Strategy = "engine",
        simulated: bool = False,
    ) -> None:
        gone = {name for kind, name in drains if kind == "site"}
        down = frozenset(
            name for name, link in fabric.links.items() if ("link", name) in drains or gone.intersection(link.between)
        )
        settings = fabric.daemon or Daemon()
        self.engine = Engine(fabric, policy, down, overflow=True, strategy=strategy)
        self._whole = Engine(fabric, policy, overflow=True) if down and not simulated else self.engine
        self.live = Live(fabric, Ledger(fabric, settings.half_life), drains)
        self._idle = Live(fabric, Ledger(fabric, settings.half_life), drains if simulated else ())
        self._idle.rooms = {name: Room({per_node(pool): pool.nodes}) for name, pool in fabric.pools.items()}
        self._queue = Queue(fabric, self.live, settings.starvation)
        self._claims = Claims(self._queue, self.live)
        explained = 0 if simulated else _EXPLAINED
        self._choose = Chooser(
            self.engine, self._queue, self.live, self._claims, strategy == "engine", explained
        ).choose
        self._fresh: dict[Entry, None] = {}
        """To be tried in the next pass, whatever has changed."""
        self._timers: list[tuple[float, int, Entry | str]] = []
        """A heap of when to try a job, or look at a pool, again."""
        self._timed: set[tuple[Entry | str, float]] = set()
        self._now, self._count = 0.0, count()

    def __len__(self) -> int:
        return len(self._queue.entries)

    def waiting(self) -> list[Ticket]:
        return [entry.ticket for entry in self._queue.entries.values()]

    def add(self, ticket: Ticket) -> None:
        """One that comes again goes to the front."""
        if known := self._queue.entries.get(ticket.id):
            if known.ticket == ticket:
                self._fresh[known] = None
                return
            self.remove(ticket.id)
        self._fresh[self._queue.enter(ticket)] = None

    def remove(self, id: str) -> None:
        if entry := self._queue.entries.pop(id, None):
            self._fresh.pop(entry, None)
            if entry.row:
                self._claims.release(entry)
                self._queue.unfile(entry, self._now)

    @property
    def due(self) -> float:
        """When a pass is next needed, if nothing arrives or ends before."""
        return self._timers[0][0] if self._timers else inf

    def run(self, now: datetime) -> Iterator[Outcome]:
        """`react`, and then a look at the front of each lane, which says why those jobs still wait."""
        moment, seen = now.timestamp(), set()
        for outcome in self.react(moment):
            seen.add(outcome.ticket.id)
            yield outcome
        lanes = [lane for own in self._queue.lanes.values() for lane in own]
        for entry in self._queue.in_turn([entry for lane in lanes for entry in lane.in_view()], moment):
            if entry.row and entry.ticket.id not in seen:
                yield self._try(entry, moment, claiming=False)

    def retry_all(self) -> None:
        """The next pass tries every waiting job."""
        self._fresh |= dict.fromkeys(self._queue.entries.values())

    def react(self, now: float) -> Iterator[Outcome]:
        """Tries the new jobs, and those that a changed pool can serve. One that starts or is hopeless leaves."""
        self._now, queue, changed, fresh, timers = now, self._queue, self.live.changed, self._fresh, self._timers
        while timers and timers[0][0] <= now:
            when, _, what = heapq.heappop(timers)
            self._timed.discard((what, when))
            if isinstance(what, str):
                changed[what] = None
            elif queue.entries.get(what.ticket.id) is what:
                fresh[what] = None
        if fresh and changed:
            self._file_rivals(now)
        while changed or fresh:
            while changed:
                pool = next(iter(changed))
                if queue.reaches.get(pool):
                    yield from self._serve(pool, now)
                changed.pop(pool, None)
            queue.refresh(now)
            for entry in queue.in_turn(list(fresh), now) if len(fresh) > 1 else list(fresh):
                if entry in fresh:
                    yield self._try(entry, now)

    def _file_rivals(self, now: float) -> None:
        """New jobs take their turn among those that already wait for a pool that has changed."""
        if wanted := [pool for pool in self.live.changed if self._queue.reaches.get(pool)]:
            for entry in self._fresh:
                ticket, job = entry.ticket, entry.ticket.job
                if not (entry.row or ticket.site or ticket.avoid or job.federated or job.workload):
                    pools = self.engine.ranker.rank(job, now)[1].pools
                    if ticket.not_before <= now and not pools.isdisjoint(wanted):
                        self._queue.file(entry, pools, job.gpus, now)

    def _serve(self, pool: str, now: float) -> Iterator[Outcome]:
        live, place = self.live, self.engine.ranker.places[pool]
        skip: set[object] = set()
        failed: list[Row] = []
        while len(failed) < DEPTH and pool in live.rooms and pool not in live.drained:
            if (entry := Search(self._queue, live, self._claims, place, now, skip).next()) is None:
                return
            yield self._try(entry, now)
            if row := entry.row:
                failed.append(row)
                skip.update([entry, row] if row.size == SEVERAL or failed.count(row) == _IN_A_ROW else [entry])

    def _try(self, entry: Entry, now: float, claiming: bool = True) -> Outcome:
        """Books every part of the job, or none."""
        ticket, job, live = entry.ticket, entry.ticket.job, self.live
        self._fresh.pop(entry, None)
        if now < ticket.not_before:
            return self._sleep(entry, ticket.not_before, _UNSENT)
        parts = parts_of(self.engine, job, now)
        made: list[Assignment] = []
        passed: list[tuple[str, Refusal]] = []
        saved = live.rooms.copy() if len(parts) > 1 else None
        choice = Choice(frozenset(), []) if not parts else None
        for index, part in enumerate(parts):
            choice = self._choose(entry, part, now)
            if choice.taken is None:
                break
            offer, booking = choice.taken
            if saved:
                live.rooms[offer.pool] = live.rooms[offer.pool].copy()
            made.append(Assignment(f"fg-{ticket.id}-{ticket.attempt}-{index}", part, offer, booking))
            live.book(made[-1].key, booking)
            passed += choice.passed
        assert choice
        if choice.taken:
            for one in made:
                if one.offer.transfers:
                    self.engine.hauls.send(one.offer.transfers)
            self._queue.started[entry.lane.tenant] = now
            self.remove(ticket.id)
            return Outcome(ticket, tuple(made), tuple(passed))
        for one in made if saved else ():
            live.settle(one.key)
            live.rooms[one.offer.pool] = (saved or {})[one.offer.pool]
        return self._wait(entry, choice, [one.offer.pool for one in made] if saved else None, now, claiming)

    def _wake(self, what: Entry | str, when: float) -> None:
        if (what, when) not in self._timed:
            self._timed.add((what, when))
            heapq.heappush(self._timers, (when, next(self._count), what))

    def _sleep(self, entry: Entry, until: float, why: tuple[tuple[str, Refusal], ...]) -> Outcome:
        self._claims.release(entry)
        self._queue.unfile(entry, self._now)
        self._wake(entry, until)
        return Outcome(entry.ticket, (), why)

    def _wait(self, entry: Entry, choice: Choice, others: list[str] | None, now: float, claiming: bool) -> Outcome:
        """`others` are the pools that its other parts would have had, if it has several."""
        ticket, queue, claims, live = entry.ticket, self._queue, self._claims, self.live
        if choice.deferred:
            return self._sleep(entry, choice.again, tuple(choice.passed))
        full = [one for one in choice.full if one[1] <= live.powered(one[0], idle=True)]
        if not (full and others is None) and not self._can_run(ticket, now):
            self.remove(ticket.id)
            return Outcome(ticket, hopeless=True)
        pools, size = (choice.pools, ticket.job.gpus) if others is None else (choice.pools.union(others), SEVERAL)
        queue.file(entry, pools, size, now)
        assert entry.row
        if choice.again < inf:
            self._wake(entry, choice.again)
        for pool, until in choice.barred:
            entry.row.barred[pool] = (until, live.ledger.refunds.get(entry.lane.tenant, 0))
            self._wake(pool, until)
        if claiming and (entry.claims or entry is entry.lane.head or others is not None):
            turn = queue.turn(entry, now)
            wanted = [one for one in full if one[0] in entry.claims] or [
                one for one in full[:1] if claims.yields(one[0], entry, turn)
            ]
            keep = (
                [pool for pool in (wanted[0][0], *(others or ())) if claims.yields(pool, entry, turn)] if wanted else []
            )
            for pool in keep:
                claims.make(entry, pool, live.frees_up(*wanted[0], now), now)
            claims.release(entry, keep)
        return Outcome(ticket, (), tuple(choice.passed) or _CUT_OFF)

    def can_run(self, ticket: Ticket, now: datetime) -> bool:
        """On an idle fabric, with nothing drained and nothing spent."""
        return self._can_run(ticket, now.timestamp())

    def _can_run(self, ticket: Ticket, now: float) -> bool:
        idle, whole = self._idle, self._whole

        def takes(part: Part, option: Option) -> bool:
            pool, site, job = option.id, option.place.site, part.job
            if not part.may_use(pool, site) or pool in ticket.avoid or ticket.site not in (None, site):
                return False
            booking = booking_of(job, option, now)[1]
            caps = idle.caps(job.tenant or "", job.project).get(pool, ())
            if idle.against(pool, booking.nodes, booking.each, caps) or booking.units > idle.powered(pool):
                return False
            return not idle.ledger.overdrawn(booking.charge) and whole.admits(job, pool, booking.ends)

        parts = parts_of(whole, ticket.job, now)
        return bool(parts) and all(
            any(takes(part, option) for option in whole.ranker.rank(part.job, now)[1].options) for part in parts
        )
