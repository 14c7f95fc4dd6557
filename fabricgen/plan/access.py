"""Who and what may go somewhere in one fabric and not in the other, each with the edits behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Literal

from fabricgen.model.fabric import Pool
from fabricgen.network.routes import Graph, Route
from fabricgen.plan import causes
from fabricgen.plan.edits import Edit
from fabricgen.plan.side import Side
from fabricgen.policy.decide import tenant_refusals, tenants_of
from fabricgen.policy.table import DatasetRule

_MOST_NEW_PAIRS = 2000
"""Past this, as in a large first plan, new tenants are not listed as readers of new datasets that anyone may read."""


@dataclass(frozen=True)
class Access:
    kind: Literal["dataset", "country", "approval", "reader", "pool", "export"]
    causes: tuple[Edit, ...]
    dataset: str | None = None
    site: str | None = None
    country: str | None = None
    tenant: str | None = None
    pool: str | None = None
    gpu: str | None = None
    export_class: str | None = None
    route: Route | None = None
    """From a copy to the site, in the fabric that has the access."""
    until: date | None = None
    """The last day, if an approval bounds it."""
    only_there: bool = False
    """Whether the dataset reaches no site of this country in the other fabric."""


@dataclass(frozen=True)
class Purge:
    dataset: str
    site: str
    listed: bool
    """Whether the base had a copy there. If not, jobs may have staged one."""
    location: str
    causes: tuple[Edit, ...]


def only_in(has: Side, lacks: Side, edited: causes.Edited, now: float) -> list[Access]:
    return [*_places(has, lacks, edited, now), *_readers(has, lacks, edited), *_pools(has, lacks, edited)]


def _last_day(rule: DatasetRule, site: str) -> date | None:
    until = next(era.until for era in reversed(rule.eras) if site in era.reachable)
    return None if until is None else date(1970, 1, 1) + timedelta(days=until // 86400 - 1)


def _places(has: Side, lacks: Side, edited: causes.Edited, now: float) -> Iterator[Access]:
    routes, sites, others = cache(Graph(has.fabric).routes), has.fabric.sites, lacks.fabric.sites
    moved = {name for name in sites.keys() & others.keys() if sites[name].country != others[name].country}
    for name, rule in has.policy.datasets.items():
        era, other = rule.era(now), lacks.policy.datasets.get(name)
        before = other.era(now).reachable if other else frozenset()
        if other and other.eras == rule.eras and moved.isdisjoint(before):
            continue
        countries = {others[site].country for site in before}
        for site in sorted(era.reachable):
            country, until = sites[site].country, _last_day(rule, site)
            route = routes(tuple(has.fabric.datasets[name].at), era.allowed, rule.encrypted)[site]
            kind: Literal["dataset", "country", "approval"]
            if other is None or site not in before:
                kind, why = "dataset", list(causes.against_route(lacks, name, route, now))
            elif site in moved:
                kind, why = "country", [("sites", site, "country")]
            elif (until or date.max) > (theirs := _last_day(other, site) or date.max):
                later = ((theirs - date(1970, 1, 1)).days + 1) * 86400 + 1
                route = routes(tuple(has.fabric.datasets[name].at), rule.era(later).allowed, rule.encrypted)[site]
                kind, why = "approval", list(causes.against_route(lacks, name, route, later))
            else:
                continue
            first = country not in countries
            yield Access(kind, edited.among(why), name, site, country, route=route, until=until, only_there=first)


def _readers(has: Side, lacks: Side, edited: causes.Edited) -> Iterator[Access]:
    everyone, others = (frozenset(side.policy.tenants) for side in (has, lacks))
    newcomers, staying = everyone - others, everyone & others
    crowded = len(newcomers) * len(has.policy.datasets.keys() - lacks.policy.datasets.keys()) > _MOST_NEW_PAIRS
    for name, rule in has.policy.datasets.items():
        other = lacks.policy.datasets.get(name)
        limit = frozenset() if other is None else other.tenants
        if crowded and other is None and rule.tenants is None:
            may = staying
        else:
            may = newcomers if limit is None or limit == rule.tenants else everyone - (others & limit)
        for tenant in sorted(may if rule.tenants is None else may & rule.tenants):
            barred = limit is not None and tenant not in limit
            why = causes.lineage(lacks, name, "tenants", "derived_from") if barred else []
            why += [] if tenant in others else [("tenants", tenant)]
            yield Access("reader", edited.among(why), name, tenant=tenant)


def _control(pool: Pool, *sides: Side) -> str | None:
    """The export class that limits the pool's GPU class in either fabric, so that lifting a control counts."""
    for side in sides:
        gpu = side.fabric.gpu_classes.get(pool.gpu or "")
        rule = side.policy.export_classes.get(gpu.export_class or "") if gpu else None
        if gpu and rule and (rule.countries is not None or rule.clearance):
            return gpu.export_class
    return None


def _pools(has: Side, lacks: Side, edited: causes.Edited) -> Iterator[Access]:
    one, other = has.policy, lacks.policy
    changed = [name for name, rule in one.tenants.items() if other.tenants.get(name) != rule]
    for name, pool in has.fabric.pools.items():
        theirs, control = other.pools.get(name), _control(pool, has, lacks)
        if theirs == one.pools[name] and one.export_classes == other.export_classes:
            tenants = [tenant for tenant in changed if not tenant_refusals(one, tenant, name)]
        else:
            tenants = tenants_of(one, name)
        site, country = pool.site.name, pool.site.country
        for tenant in tenants:
            if theirs is None or tenant_refusals(other, tenant, name):
                why = edited.among(causes.against_pool(lacks, tenant, pool))
                yield Access("pool", why, None, site, country, tenant, name)
            elif theirs.gpu != pool.gpu:
                why = edited.among([(*pool.path, "gpu")])
            elif theirs.country != country:
                why = edited.among([("sites", site, "country"), ("clusters", pool.cluster, "site")])
            else:
                continue
            if control:
                yield Access("export", why, None, site, country, tenant, name, pool.gpu, control)


def purges(old: Side, new: Side, edited: causes.Edited, now: float) -> Iterator[Purge]:
    """Where a dataset lay or could be brought, and may no longer be. One that may be anywhere has none."""
    for name, rule in new.policy.datasets.items():
        dataset, allowed = new.fabric.datasets[name], rule.era(now).allowed
        limited = dataset.zones or dataset.pinned or len(allowed) < len(new.fabric.sites)
        if limited and name in old.policy.datasets:
            for site in sorted(old.policy.datasets[name].era(now).reachable - allowed):
                why = edited.among(causes.against_site(new, name, site, now))
                yield Purge(name, site, (name, site) in old.copies, old.fabric.datasets[name].at.get(site, ""), why)
