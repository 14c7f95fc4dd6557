"""The compiled policy. Lineage, zones and routes are worked out here, so that judging a job is only look-ups."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property

from fabricgen.model.fabric import Dataset, Fabric
from fabricgen.network.routes import Graph

Limit = frozenset[str] | None
"""The names that pass; None if any does."""
_NOWHERE: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Era:
    """Where a dataset may be, and where it can get to, for jobs that end no later than `until`."""

    until: int | None
    """Seconds since 1970, UTC. None in the last era, when every approval has run out."""
    allowed: frozenset[str]
    reachable: frozenset[str]


@dataclass(frozen=True, slots=True)
class DatasetRule:
    tenants: Limit
    encrypted: bool
    eras: tuple[Era, ...]
    """In order of time. In the first, every approval is live."""
    ancestors: frozenset[str] = frozenset()

    def era(self, end: float | None) -> Era:
        """For a job that ends at `end`. If that is not known, no approval counts."""
        return _era(self.eras, end)


def _era(eras: tuple[Era, ...], end: float | None) -> Era:
    return next(era for era in eras if era.until is None or (end is not None and end <= era.until))


@dataclass(frozen=True, slots=True)
class PoolRule:
    site: str
    country: str
    gpu: str | None
    export_class: str | None
    tenants: Limit
    shared: bool
    """Whether jobs contend for one GPU: time slices or MPS, but not MIG."""
    spot: bool


@dataclass(frozen=True, slots=True)
class TenantRule:
    sites: Limit
    clearances: frozenset[str]


@dataclass(frozen=True, slots=True)
class ExportRule:
    countries: Limit
    clearance: str | None


@dataclass(frozen=True)
class Policy:
    required_tags: tuple[str, ...]
    gpu_classes: frozenset[str]
    zones: Mapping[str, frozenset[str]]
    """The sites in each zone."""
    export_classes: Mapping[str, ExportRule]
    tenants: Mapping[str, TenantRule]
    pools: Mapping[str, PoolRule]
    datasets: Mapping[str, DatasetRule]

    @cached_property
    def tenants_by_site(self) -> Mapping[str | None, list[str]]:
        """The tenants whose zones take in each site; under None, those without zones."""
        found: dict[str | None, list[str]] = {}
        for name, rule in self.tenants.items():
            for site in [None] if rule.sites is None else rule.sites:
                found.setdefault(site, []).append(name)
        return found


def close_of(day: date) -> int:
    """The midnight, UTC, that ends `day`, in seconds since 1970."""
    return ((day - date(1970, 1, 1)).days + 1) * 86400


def compile_policy(fabric: Fabric) -> Policy:
    members: dict[str, set[str]] = {zone: set() for zone in fabric.zones}
    for site in fabric.sites.values():
        for zone in site.zones:
            members.setdefault(zone, set()).add(site.name)
    zones = {zone: frozenset(sites) for zone, sites in members.items()}
    return Policy(
        required_tags=fabric.required_tags,
        gpu_classes=frozenset(fabric.gpu_classes),
        zones=zones,
        export_classes={
            name: ExportRule(frozenset(one.countries) or None, one.clearance)
            for name, one in fabric.export_classes.items()
        },
        tenants={
            name: TenantRule(sites_in(zones, one.zones) if one.zones else None, frozenset(one.clearances))
            for name, one in fabric.tenants.items()
        },
        pools={
            name: PoolRule(
                site=pool.site.name,
                country=pool.site.country,
                gpu=pool.gpu,
                export_class=pool.gpu_class.export_class if pool.gpu_class else None,
                tenants=frozenset(pool.tenants) or None,
                shared=pool.mode in ("time_slice", "mps"),
                spot=pool.spot,
            )
            for name, pool in fabric.pools.items()
        },
        datasets=_datasets(fabric, zones),
    )


def sites_in(zones: Mapping[str, frozenset[str]], names: Iterable[str]) -> frozenset[str]:
    first, *more = [zones.get(name, _NOWHERE) for name in names] or [_NOWHERE]
    return first.union(*more) if more else first


def _datasets(fabric: Fabric, zones: Mapping[str, frozenset[str]]) -> dict[str, DatasetRule]:
    everywhere, reachable = frozenset(fabric.sites), cache(Graph(fabric).reachable)
    nowhere = DatasetRule(frozenset(), True, (Era(None, frozenset(), frozenset()),))

    @cache
    def eras_of(
        own: frozenset[str], at: tuple[str, ...], encrypted: bool, approved: int | None, *parents: tuple[Era, ...]
    ) -> tuple[Era, ...]:
        ends = {approved, *(era.until for theirs in parents for era in theirs)}
        eras: list[Era] = []
        for until in [*sorted(end for end in ends if end is not None), None]:
            live = until is not None and approved is not None and until <= approved
            allowed = own if live or not parents else own.intersection(*(_era(one, until).allowed for one in parents))
            if eras and eras[-1].allowed == allowed:
                eras.pop()
            eras.append(Era(until, allowed, reachable(at, allowed, encrypted)))
        return tuple(eras)

    rules: dict[str, DatasetRule] = {}
    for dataset in _parents_first(fabric.datasets):
        parents = [rules[parent] for parent in dataset.derived_from]
        own = sites_in(zones, dataset.zones) if dataset.zones else everywhere
        own = own & frozenset(dataset.at) if dataset.pinned else own
        encrypted, limits = dataset.sensitive, list[frozenset[str]]()
        ancestors = frozenset(dataset.derived_from)
        for parent in parents:
            encrypted, ancestors = encrypted or parent.encrypted, ancestors | parent.ancestors
            limits += [] if parent.tenants is None else [parent.tenants]
        approved = close_of(dataset.approval.expires) if dataset.approval else None
        eras = eras_of(own, tuple(dataset.at), encrypted, approved, *[parent.eras for parent in parents])
        tenants = frozenset(dataset.tenants) or (frozenset.intersection(*limits) if limits else None)
        rules[dataset.name] = DatasetRule(tenants, encrypted, eras, ancestors)
    return {name: rules.get(name, nowhere) for name in fabric.datasets}


def _parents_first(datasets: Mapping[str, Dataset]) -> list[Dataset]:
    """Each after its parents. Those that descend from a cycle are left out."""
    waiting = {name: len(dataset.derived_from) for name, dataset in datasets.items()}
    children: dict[str, list[str]] = {name: [] for name in datasets}
    for name, dataset in datasets.items():
        for parent in dataset.derived_from:
            children[parent].append(name)
    ready = [name for name, count in waiting.items() if not count]
    for name in ready:
        for child in children[name]:
            waiting[child] -= 1
            if not waiting[child]:
                ready.append(child)
    return [datasets[name] for name in ready]
