"""Picks a pool for one part of a job, as things stand."""

from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf

from fabricgen.diagnostics import quoted
from fabricgen.finops.energy import energy_price, minutes_to_off_peak
from fabricgen.placement.claims import Claims
from fabricgen.placement.engine import Engine, Offer, offer_of
from fabricgen.placement.ledger import Charge, renews
from fabricgen.placement.live import FULL, Booking, Live
from fabricgen.placement.parts import Part
from fabricgen.placement.queue import Entry, Queue
from fabricgen.placement.ranking import Option, use_of
from fabricgen.placement.room import spread
from fabricgen.policy.decide import Refusal
from fabricgen.spec.models.tenants import Job

_COMPARED = 4
"""Of pools that rank alike, the most among which the tightest fit is sought."""
_SLACK = 900
"""Seconds that deferral keeps in hand before a deadline."""

_KEPT = Refusal("capacity", "its free GPUs are kept for a job that is ahead")
_SOONER = Refusal("capacity", "a better pool frees up before the data would arrive")
_CHEAPER = Refusal("capacity", "it waits a while for a cheaper pool, as the spec ranks by cost first")
_OWN = Refusal("quota", "what is left of it is kept for a job that is ahead")


@dataclass(slots=True)
class Choice:
    """A pool, or why there is none and what to wait for."""

    pools: frozenset[str]
    """All that it might get."""
    passed: list[tuple[str, Refusal]]
    taken: tuple[Offer, Booking] | None = None
    full: tuple[tuple[str, int], ...] = ()
    """The best pools that lack only room or power, with the units that it needs there."""
    wanted: Option | None = None
    """Where cost comes first, the best pool that is only busy."""
    barred: tuple[tuple[str, float], ...] = ()
    """The pools that a budget keeps it out of, and when that starts afresh."""
    again: float = inf
    """When time alone changes the answer."""
    deferred: bool = False


def booking_of(job: Job, option: Option, now: float) -> tuple[Offer, Booking]:
    offer, place = offer_of(job, option), option.place
    charge = Charge(job.tenant or "", job.project, place.site, now, job.gpus * job.duration / 3600, offer.known_cost)
    return offer, Booking(place.id, *spread(job.gpus, place.per_node), now + offer.seconds, charge)


class Chooser:
    """Unless it is `patient`, a job takes the first pool with room, and waits neither for data nor for off-peak.

    `explained` is for how many of the pools that it passes over it says why.
    """

    def __init__(self, engine: Engine, queue: Queue, live: Live, claims: Claims, patient: bool, explained: int) -> None:
        self._engine, self._queue, self._live, self._claims = engine, queue, live, claims
        self._patient, self._explained = patient, explained

    def choose(self, entry: Entry, part: Part, now: float) -> Choice:
        job, ticket, live, lane = part.job, entry.ticket, self._live, entry.lane
        door, ranking = self._engine.ranker.rank(job, now)
        options, choice = ranking.options, Choice(ranking.pools, [])
        budgeted = lane.tenant in live.ledger.budgeted
        if ticket.site or ticket.avoid or part.pool or part.sites is not None or job.outputs or budgeted:
            options = tuple(one for one in options if self._open(entry, part, one, now))
            choice.pools = frozenset(one.id for one in options)
        gpus, rooms, claims, caps, passed = job.gpus, live.rooms, self._claims.on, lane.caps, choice.passed
        thrifty = self._patient and self._engine.ranker.thrifty
        soonest, fitting, turn, to_explain = now + job.duration, list[Option](), None, self._explained
        for option in options:
            pool, tier, _, haul, _ = option
            if fitting and (tier != fitting[0].tier or len(fitting) == _COMPARED):
                break
            # Once enough is explained, most pools of a busy fabric are passed over here, as `_against` would.
            hasty = (
                not (to_explain or budgeted or (thrifty and not choice.wanted))
                and pool in rooms
                and pool not in entry.claims
            )
            if hasty and pool in caps:
                hasty = caps[pool][0].held + gpus > caps[pool][0].guaranteed
            short = hasty and rooms[pool].free < gpus
            if short and choice.full:
                continue
            ends, kept = soonest + haul.seconds, False
            if (claim := claims.get(pool)) and ends > claim.until and claim.entry is not entry and gpus and not short:
                turn = turn or self._queue.turn(entry, now)
                if (kept := claim.entry.turn <= turn) and hasty:
                    continue
            # Its data must arrive, and it must end, while every approval is live.
            if gpus > door.most[pool] or (ends > ranking.until and not self._engine.admits(job, pool, ends)):
                continue
            why = self._against(entry, job, option, choice, kept, now)
            if not why and choice.full and haul.seconds and self._patient:
                why = self._sooner(choice, ticket.submitted, haul.seconds, now)
            if thrifty and choice.wanted:
                why = why or self._cheaper(choice, job, option, ticket.submitted, now)
            elif thrifty and why in (FULL, _KEPT):
                choice.wanted = option
            if not why:
                fitting.append(option)
            elif to_explain or (why is FULL and len(choice.full) == 1):
                passed.append((pool, why))
                to_explain -= to_explain > 0
        if fitting:
            self._take(choice, job, fitting[0] if len(fitting) == 1 else self._tightest(fitting, gpus), now)
        return choice

    def _against(
        self, entry: Entry, job: Job, option: Option, choice: Choice, kept: bool, now: float
    ) -> Refusal | None:
        live, lane, pool = self._live, entry.lane, option.id
        (nodes, each), caps = spread(job.gpus, option.place.per_node), lane.caps.get(pool, ())
        if why := live.against(pool, nodes, each, caps):
            return why
        if lane.tenant in live.ledger.budgeted and (
            budget := live.ledger.overdrawn(booking_of(job, option, now)[1].charge)
        ):
            choice.barred += ((pool, renews(budget.per, now)),)
            return Refusal("budget", f"too little is left of this {budget.per}'s budget")
        if caps and self._claims.allowance(lane, pool, now, entry) < nodes * each:
            return _OWN
        # Within a guarantee it is sent all the same, because the cluster then stops work that borrows.
        owed = caps and 0 < caps[0].held + nodes * each <= caps[0].guaranteed
        if kept and not owed and live.rooms[pool].free >= job.gpus:
            return _KEPT
        if not live.rooms[pool].fits(nodes, each):
            why = None if owed else FULL
        elif nodes * each > live.powered(pool):
            why = Refusal("power", f"{quoted(option.place.site)} would pass its power ceiling")
        if why:
            choice.full += ((pool, nodes * each),)
        return why

    def _open(self, entry: Entry, part: Part, option: Option, now: float) -> bool:
        ticket, pool, site, job = entry.ticket, option.id, option.place.site, part.job
        if not part.may_use(pool, site) or pool in ticket.avoid or ticket.site not in (None, site):
            return False
        # A ranking leaves out only the limits of known outputs, and a budget that the job alone passes.
        delicate = job.tenant in self._live.ledger.budgeted or not self._engine.policy.datasets.keys().isdisjoint(
            job.outputs
        )
        return not delicate or self._engine.admits(job, pool, now + job.duration)

    def _sooner(self, choice: Choice, submitted: float, moving: float, now: float) -> Refusal | None:
        """Others may get the better pool first. So it waits no longer, in all, than its data would take."""
        if now < submitted + moving:
            frees = self._live.frees_up(*choice.full[0], now)
            if frees is not None and frees < now + moving:
                choice.again = min(choice.again, submitted + moving)
                return _SOONER
        return None

    def _cheaper(self, choice: Choice, job: Job, option: Option, submitted: float, now: float) -> Refusal | None:
        """A job waits for its own duration to avoid twice the cost, and in proportion; but not until it starves."""
        assert choice.wanted
        there, here = (self._engine.ranker.cost(*one[2:], use_of(job)) for one in (choice.wanted, option))
        if choice.wanted.place.unpriced or not 0 < there < here:
            return None
        until = submitted + min(job.duration * float(here / there - 1), self._queue.starvation)
        if job.deadline:
            until = min(until, job.deadline.timestamp() - job.duration - option.haul.seconds - _SLACK)
        if now >= until:
            return None
        choice.again = min(choice.again, until)
        return _CHEAPER

    def _tightest(self, options: list[Option], gpus: int) -> Option:
        rooms = self._live.rooms
        return min(options, key=lambda one: rooms[one.id].left_over(spread(gpus, one.place.per_node)[1]))

    def _take(self, choice: Choice, job: Job, option: Option, now: float) -> None:
        if job.deadline and job.gpus and option.place.off_peak and self._patient:
            site, moment = option.place.pool.site, datetime.fromtimestamp(now, UTC)
            start = now // 60 * 60 + (minutes_to_off_peak(site, moment) or 0) * 60
            then, end = datetime.fromtimestamp(start, UTC), start + option.haul.seconds + job.duration + _SLACK
            cheaper = end <= job.deadline.timestamp() and energy_price(site, then) < energy_price(site, moment)
            if cheaper and self._engine.admits(job, option.id, end):
                why = Refusal("deferred", f"energy is cheaper from {then:%Y-%m-%dT%H:%MZ}, and its deadline allows it")
                choice.passed, choice.again, choice.deferred = [(option.id, why)], start, True
                return
        choice.taken = booking_of(job, option, now)
