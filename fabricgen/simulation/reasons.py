"""Why a job can never run: what the pool with least against it has against it."""

from datetime import UTC, datetime

from fabricgen.placement.parts import Part, parts_of, split
from fabricgen.placement.scheduler import Scheduler, Ticket
from fabricgen.policy.decide import Refusal, refusals

_KEPT = 100_000
_LOST = Refusal("health", "every pool that it may use is lost, or cut off from its data")
_ALONE = Refusal("quota", "on whole nodes and for its whole duration, it alone passes a limit or a budget")


class Reasons:
    def __init__(self, scheduler: Scheduler) -> None:
        self._engine, self._live = scheduler.engine, scheduler.live
        self._known: dict[tuple[object, ...], Refusal] = {}

    def of(self, ticket: Ticket, now: float) -> Refusal:
        job = ticket.job
        if job.federated or job.workload:
            parts = split(self._engine, job, datetime.fromtimestamp(now, UTC))
            if isinstance(parts, Refusal):
                return parts
            return min((self._nearest(part, ticket, now) for part in parts), key=lambda why: why is _ALONE)
        door, ranking = self._engine.ranker.rank(job, now)
        if ranking.options:
            return self._nearest(parts_of(self._engine, job, now)[0], ticket, now)
        # With no pool, the fault is in the data if the door is open, and otherwise in what the door is chosen by.
        if door.places:
            key: tuple[object, ...] = (door.places, job.datasets, ranking.until, ranking.readers and job.tenant)
        else:
            key = (job.tenant, job.project, job.priority, not job.gpus, job.gpu, job.latency, job.preemptible)
            key += tuple(map(job.tags.get, ("export_class", *self._engine.policy.required_tags)))
        if key not in self._known:
            self._known = self._known if len(self._known) < _KEPT else {}
            self._known[key] = self._nearest(parts_of(self._engine, job, now)[0], ticket, now)
        return self._known[key]

    def _nearest(self, part: Part, ticket: Ticket, now: float) -> Refusal:
        job, engine, found = part.job, self._engine, list[list[Refusal]]()
        door, ranking = engine.ranker.rank(job, now)
        moving = {option.id: option.haul.seconds for option in ranking.options}
        for name in moving or door.most or engine.fabric.pools:
            pool = engine.fabric.pools[name]
            if part.may_use(name, pool.site.name) and ticket.site in (None, pool.site.name):
                why = refusals(engine.policy, job, name, now + job.duration + moving.get(name, 0))
                why = why or list(engine.limits(job, pool))
                if not why and (name not in moving or name in self._live.drained):
                    return _LOST
                if not why and job.gpus > self._live.powered(name, idle=True):
                    why = [Refusal("power", "it alone would pass the site's power ceiling")]
                found.append(why or [_ALONE])
        nowhere = [Refusal("capacity", "there is no pool where it must run")]
        return min(found, key=lambda why: (len(why), why[0].reason in ("tenant", "gpu")), default=nowhere)[0]
