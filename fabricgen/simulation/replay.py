"""Runs the daemon's scheduler against simulated clusters, from one event to the next."""

import heapq
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import Any

from fabricgen.model.fabric import Fabric
from fabricgen.placement.live import Drain
from fabricgen.placement.ranking import Strategy
from fabricgen.placement.scheduler import Assignment, Outcome, Scheduler, Ticket
from fabricgen.placement.tickets import MOST_ATTEMPTS
from fabricgen.policy.decide import Refusal, refusals
from fabricgen.policy.table import Policy
from fabricgen.simulation.hazards import Hazard
from fabricgen.simulation.history import History, Stint
from fabricgen.simulation.nodes import Nodes, Seat
from fabricgen.simulation.reasons import Reasons
from fabricgen.simulation.trace import Counting, Trace
from fabricgen.simulation.transfers import Links

_HORIZON = 100 * 365 * 86400.0
"""After the last submission."""
_PATIENCE = 90 * 86400.0
"""For which jobs wait, with nothing running, on repairs alone."""
_STUCK = Refusal("capacity", "it was still waiting when nothing else was left to happen")


@dataclass(frozen=True)
class Scenario:
    name: str
    fabric: Fabric
    policy: Policy
    strategy: Strategy = "engine"
    lost: Collection[Drain] = ()


@dataclass(slots=True, eq=False)
class _Run:
    """One attempt at a job."""

    ticket: Ticket
    parts: tuple[Assignment, ...]
    seats: list[Seat["_Run"]]
    start: float
    """The earliest; once every part has its nodes, the real one."""
    going: bool = False


class Replay:
    def __init__(self, scenario: Scenario, trace: Trace, seed: int = 0) -> None:
        fabric, self._arrivals = scenario.fabric, trace.arrivals
        self._fabric, self._policy = fabric, scenario.policy
        self._scheduler = Scheduler(fabric, scenario.policy, scenario.lost, scenario.strategy, simulated=True)
        self._live, self._reasons, self._links = self._scheduler.live, Reasons(self._scheduler), Links(fabric)
        self._nodes = {name: Nodes[_Run](pool) for name, pool in fabric.pools.items()}
        self._hazards = {name: Hazard(fabric, pool, seed) for name, pool in fabric.pools.items()}
        self._live.rooms |= {name: nodes.room() for name, nodes in self._nodes.items()}
        self._lapsing = {name for name, rule in scenario.policy.datasets.items() if len(rule.eras) > 1}
        self._events: list[tuple[float, int, Callable[..., None], Any]] = []
        self._now, self._count = self._arrivals[0].submit, count()
        self._runs: dict[_Run, None] = {}
        self._left: dict[int, tuple[float, int]] = {}
        """For a job that was interrupted: the seconds that it still needs, and how often it has been."""
        self._stale: dict[str, None] = {}
        """The pools in which the scheduler's count of free nodes is no longer the cluster's."""
        self._log = History(self._now, self._now, [], [], hops=self._links.hops)

    def run(self, seconds: float | None = None, progress: Counting = lambda done, total: None) -> History:
        """Until every job has ended or none can go on, or for `seconds` from the first submission."""
        arrivals, events, scheduler, log = self._arrivals, self._events, self._scheduler, self._log
        total, sent, turns, retried = len(arrivals), 0, 0, None
        stop = min(arrivals[-1].submit + _HORIZON, log.start + (seconds or inf))
        log.started, log.ended = [None] * total, [None] * total
        for name in self._nodes:
            self._plan_failure(name)
        while sent < total or self._runs or len(scheduler):
            now = min(arrivals[sent].submit if sent < total else inf, events[0][0] if events else inf, scheduler.due)
            if sent == total and not self._runs and scheduler.due == inf and now > log.end + _PATIENCE:
                if retried == len(log.stints):
                    break
                now, retried = self._now, len(log.stints)
                scheduler.retry_all()
            if now > stop:
                log.end = stop
                break
            self._now = now
            while events and events[0][0] <= now:
                _, _, happen, what = heapq.heappop(events)
                happen(what)
            while sent < total and arrivals[sent].submit <= now:
                scheduler.add(Ticket(str(sent), arrivals[sent].job(), now))
                sent, log.end = sent + 1, now
            self._schedule(now)
            if not (turns := turns + 1) % 256:
                progress(sent - len(scheduler) - len(self._runs), total)
        return self._close(sent, cut=log.end == stop)

    def _close(self, sent: int, cut: bool) -> History:
        log, self._now = self._log, self._log.end
        for run in list(self._runs):
            self._vacate(run)
        for ticket in () if cut else self._scheduler.waiting():
            self._give_up(ticket, _STUCK)
        del log.started[sent:], log.ended[sent:]
        return log

    def _at(self, when: float, happen: Callable[..., None], what: object) -> None:
        heapq.heappush(self._events, (when, next(self._count), happen, what))

    def _schedule(self, now: float) -> None:
        while True:
            while self._stale:
                self._tend(next(iter(self._stale)))
            for outcome in list(self._scheduler.react(now)):
                if outcome.assignments:
                    self._send(outcome)
                elif outcome.hopeless:
                    self._give_up(outcome.ticket, self._reasons.of(outcome.ticket, now))
            if not self._stale:
                return

    def _give_up(self, ticket: Ticket, why: Refusal) -> None:
        log, index = self._log, int(ticket.id)
        log.never[why.reason] += 1
        log.given_up[index] = self._now
        if why.reason not in log.examples:
            log.examples[why.reason] = (ticket.job.name or f"job-{index + 1}", why)

    def _send(self, outcome: Outcome) -> None:
        """The job holds its GPUs while its data moves, as it does in the daemon."""
        run, seated = _Run(outcome.ticket, outcome.assignments, [], self._now), True
        self._runs[run] = None
        for part in run.parts:
            booking, nodes = part.booking, self._nodes[part.booking.pool]
            run.seats.append(seat := Seat(run, booking.charge.tenant, booking.nodes, booking.each))
            if part.offer.transfers:
                run.start = max(run.start, self._links.bring(seat.tenant, part.offer.transfers, self._now))
            if nodes.queued or not nodes.seat(seat):
                nodes.queued[seat], self._stale[booking.pool], seated = None, None, False
        if seated:
            self._begin(run)

    def _tend(self, pool: str) -> None:
        """Seats the jobs that the cluster has queued, and stops borrowers for those within a guarantee."""
        nodes, owed = self._nodes[pool], self._live.owed[pool]
        for seat in list(nodes.queued):
            if seat in nodes.queued and not nodes.seat(seat):
                cap, run = owed.get(seat.tenant), seat.owner
                victims = nodes.victims(seat, owed) if cap and cap.held <= cap.guaranteed else []
                grace = self._fabric.clusters[nodes.pool.cluster].preemption.grace
                for victim in dict.fromkeys(one.owner for one in victims):
                    self._interrupt(victim, "preempted", warned=grace >= nodes.pool.pricing.checkpoint_time)
                if victims and nodes.seat(seat):
                    run.start = max(run.start, self._now + grace)
            if seat.nodes is not None and seat in nodes.queued:
                del nodes.queued[seat]
                if all(one.nodes is not None for one in seat.owner.seats):
                    self._begin(seat.owner)
        del self._stale[pool]
        self._live.rooms[pool] = nodes.room()
        self._live.touch(pool)

    def _needs(self, ticket: Ticket) -> float:
        index = int(ticket.id)
        if index in self._left:
            return self._left[index][0]
        run_time = self._arrivals[index].run_time
        return ticket.job.duration if run_time is None else run_time

    def _begin(self, run: _Run) -> None:
        job, run.start = run.ticket.job, max(run.start, self._now)
        if self._lapsing and not self._lapsing.isdisjoint((*job.datasets, *job.outputs)):
            end = run.start + job.duration
            if any(refusals(self._policy, one.part.job, one.offer.pool, end) for one in run.parts):
                self._at(run.start, self._recall, run)
                return
        run.going, length, happen = True, min(self._needs(run.ticket), job.duration), self._finish
        for part in run.parts:
            if (hazard := self._hazards[part.offer.pool]).losses and (lasts := hazard.next_loss()) < length:
                length, happen = lasts, self._lose
        self._at(run.start + length, happen, run)

    def _recall(self, run: _Run) -> None:
        """It was held up until an approval would end before it does, so the daemon would not release it."""
        if run in self._runs:
            self._interrupt(run, "recalled")

    def _lose(self, run: _Run) -> None:
        if run in self._runs:
            self._interrupt(run, "spot_losses")

    def _finish(self, run: _Run) -> None:
        if run in self._runs:
            index, needs = int(run.ticket.id), self._needs(run.ticket)
            self._vacate(run, whole=needs >= run.ticket.job.duration)
            self._left.pop(index, None)
            if needs > run.ticket.job.duration:
                self._log.counts["timed_out"] += 1
                self._log.given_up[index] = self._now
            else:
                self._log.ended[index] = self._now

    def _vacate(self, run: _Run, whole: bool = False) -> float:
        """Gives the seconds that it ran."""
        now, log, live, index = self._now, self._log, self._live, int(run.ticket.id)
        ran = now - run.start if run.going else -1.0
        del self._runs[run]
        log.end = now
        if ran >= 0 and log.started[index] is None:
            log.started[index] = run.start
        for part, seat in zip(run.parts, run.seats, strict=True):
            pool, charge, job = part.offer.pool, part.booking.charge, part.part.job
            nodes = self._nodes[pool]
            if nodes.queued:
                self._stale[pool] = None
            nodes.leave(seat, None if pool in self._stale else live.rooms[pool])
            live.settle(part.key, charge if whole else part.used(max(ran, 0) / job.duration))
            live.touch(pool)
            if ran >= 0:
                log.stints.append(Stint(index, seat.tenant, pool, job.gpus, run.start, now))
        # Each seat refers back to the run, and the collector would come too late for a million of them.
        run.seats.clear()
        return max(ran, 0.0)

    def _interrupt(self, run: _Run, cause: str, warned: bool = False) -> None:
        """The daemon tries only a preemptible job again. Any other is taken to be sent anew by its owner."""
        old, log, first = run.ticket, self._log, run.parts[0].booking
        index, job, needs, ran = int(old.id), old.job, self._needs(old), self._vacate(run)
        resumes = bool(job.checkpoint and len(run.parts) == 1 and ran)
        saved = self._hazards[first.pool].saved(ran, first.nodes, warned) if resumes else 0.0
        for part in run.parts:
            log.lost_gpu_seconds += (ran - saved) * part.part.job.gpus / self._nodes[part.offer.pool].pool.units_per_gpu
        log.counts[cause] += 1
        times = self._left.pop(index, (0.0, 0))[1] + 1
        if times == MOST_ATTEMPTS:
            log.counts["failed"] += 1
            log.given_up[index] = self._now
            return
        self._left[index], site = (needs - saved, times), first.charge.site if resumes else old.site
        if job.preemptible or not ran:
            self._scheduler.add(Ticket(old.id, job, old.submitted, old.attempt + 1, site))
        else:
            log.counts["resubmitted"] += 1
            self._scheduler.add(Ticket(old.id, job, self._now, 1, site))

    def _plan_failure(self, pool: str) -> None:
        after, node, out = self._hazards[pool].next_failure()
        if after < inf:
            self._at(self._now + after, self._fail, (pool, node, out))

    def _fail(self, failure: tuple[str, int, float]) -> None:
        pool, node, out = failure
        if node not in (nodes := self._nodes[pool]).down:
            self._stale[pool] = None
            for run in dict.fromkeys(seat.owner for seat in nodes.on(node)):
                self._interrupt(run, "hit_by_failures")
            nodes.fail(node)
            self._log.counts["node_failures"] += 1
            self._at(self._now + out, self._repair, (pool, node))
        self._plan_failure(pool)

    def _repair(self, where: tuple[str, int]) -> None:
        self._nodes[where[0]].repair(where[1])
        self._stale[where[0]] = None
