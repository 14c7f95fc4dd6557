"""Splits a job into the parts that must start together. Most have one."""

from dataclasses import dataclass
from datetime import UTC, datetime

from fabricgen.diagnostics import listed, quoted
from fabricgen.network.routes import Route
from fabricgen.placement.engine import Decision, Engine
from fabricgen.policy.decide import Refusal
from fabricgen.spec.models.tenants import Federation, Job

MAIN = "main"
AGGREGATOR = "aggregator"


@dataclass(slots=True)
class Part:
    name: str
    job: Job
    sites: frozenset[str] | None = None
    pool: str | None = None
    """It may run only at these, if they are given."""

    def may_use(self, pool: str, site: str) -> bool:
        return self.pool in (None, pool) and (self.sites is None or site in self.sites)


def split(engine: Engine, job: Job, now: datetime) -> list[Part] | Refusal:
    if job.federated and job.workload:
        return Refusal("lineage", "a job is federated or a workload's, not both")
    if job.federated:
        return _federated(engine, job, job.federated, now)
    return _of_workload(engine, job, job.workload) if job.workload else [Part(MAIN, job)]


def parts_of(engine: Engine, job: Job, now: float) -> list[Part]:
    """Empty if it cannot be split."""
    if not job.federated and not job.workload:
        return [Part(MAIN, job)]
    parts = split(engine, job, datetime.fromtimestamp(now, UTC))
    return parts if isinstance(parts, list) else []


def decide(engine: Engine, job: Job, now: datetime) -> list[tuple[str, Decision]]:
    """For each part by name, among the pools that it may use. The first is one that has no pool, if any has none."""
    parts, pools = split(engine, job, now), engine.fabric.pools
    if isinstance(parts, Refusal):
        return [(MAIN, Decision(job, (), {pool: [parts] for pool in pools}))]
    found = []
    for part in parts:
        whole, usable = (
            engine.decide(part.job, now),
            {k for k, pool in pools.items() if part.may_use(k, pool.site.name)},
        )
        offers = tuple(offer for offer in whole.offers if offer.pool in usable)
        rejected = {pool: refusals for pool, refusals in whole.rejected.items() if pool in usable}
        found.append((part.name, Decision(job, offers, rejected, whole.warnings)))
    return sorted(found, key=lambda one: bool(one[1].offers))


def _of_workload(engine: Engine, job: Job, name: str) -> list[Part] | Refusal:
    """The spec's checks have held the traffic between its pools to the limits of the workload's own datasets."""
    workload = engine.fabric.workloads.get(name)
    if workload is None or workload.tenant != job.tenant or not workload.gpus:
        return Refusal("tenant", f"the tenant has no workload {quoted(name)} with GPUs")
    if workload.sync == "federated":
        return Refusal("lineage", f"{quoted(name)} is federated; send it with `federated` in place of `workload`")
    if others := [one for one in job.datasets if one not in workload.datasets]:
        return Refusal("route", f"{quoted(name)} does not declare {listed(map(quoted, others), 'or')}")
    if job.gpus != (total := sum(workload.gpus.values())):
        return Refusal("capacity", f"{quoted(name)} runs on {total:,} GPUs, not {job.gpus:,}")
    return [
        Part(pool, job.model_copy(update={"gpus": gpus, "datasets": workload.datasets, "workload": None}), pool=pool)
        for pool, gpus in workload.gpus.items()
    ]


def _federated(engine: Engine, job: Job, how: Federation, now: datetime) -> list[Part] | Refusal:
    rule, end = engine.policy.datasets.get(how.updates), now.timestamp() + job.duration
    if not job.datasets or rule is None or not rule.ancestors.issuperset(job.datasets):
        return Refusal("lineage", f"{quoted(how.updates)} is not a dataset derived from all of the job's")
    if rule.tenants is not None and job.tenant not in rule.tenants:
        return Refusal("access", f"{quoted(how.updates)} is not open to this tenant")
    homes = {name: tuple(engine.fabric.datasets[name].at) for name in job.datasets}
    hubs = [
        site
        for site in sorted(rule.era(end).allowed)
        if how.aggregator in (None, site) and all(engine.route(how.updates, at, site, end) for at in homes.values())
    ]
    if not hubs:
        where = quoted(how.aggregator) if how.aggregator else "one site"
        return Refusal("route", f"no permitted paths bring {quoted(how.updates)} from every dataset to {where}")
    island = frozenset(site for site in rule.era(end).allowed if engine.route(how.updates, (hubs[0],), site, end))

    def part(**more: object) -> Job:
        return job.model_copy(update={"federated": None, "outputs": (how.updates,), **more})

    outputs = tuple(sorted({how.updates, *job.outputs}))
    summing = Part(AGGREGATOR, part(datasets=(), gpus=0, gpu=(), outputs=outputs), island.intersection(hubs))
    if lost := [name for name in job.outputs if how.updates != name and not _derives(engine, name, how.updates)]:
        return Refusal("lineage", f"the output {quoted(lost[0])} is not derived from {quoted(how.updates)}")
    pools = engine.fabric.pools
    if not any(summing.may_use(one.pool, pools[one.pool].site.name) for one in engine.offers(summing.job, now)):
        summing = Part(AGGREGATOR, summing.job.model_copy(update={"gpus": 1}), summing.sites)
    return [summing, *(Part(f"data:{name}", part(datasets=(name,)), island & set(at)) for name, at in homes.items())]


def _derives(engine: Engine, name: str, parent: str) -> bool:
    """An output that the spec does not know keeps the limits of what it was made from."""
    return name not in engine.policy.datasets or parent in engine.policy.datasets[name].ancestors


def update_routes(engine: Engine, job: Job, sites: list[str], end: float) -> list[Route]:
    """The paths that a federated job's updates take, given its parts' sites with the aggregator's first."""
    found = (engine.route(job.federated.updates, (site,), sites[0], end) for site in sites[1:] if job.federated)
    return [route for route in found if route and route.links]
