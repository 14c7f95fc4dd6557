"""Each cluster's slice of the compiled policy: plain data that CEL, Rego and Lua can judge with look-ups alone.

A slice gives the same reasons as the whole table for every job at its cluster. It leaves out the datasets and tenants
that would be judged there exactly as unknown ones are. Every value of one key has one type, as CEL's literals need.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict

from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy

NEVER = 0
FOREVER = 10**12
"""Seconds since 1970, past any date. A job without a duration ends then, so no approval covers it."""

_MOST_HINTS = 200
_MOST_CLUSTERS_IN_A_HINT = 5


class SliceTenant(TypedDict):
    here: bool
    """Whether its zones take in the site."""
    exports: list[str]
    """The export classes that pass for it here, besides those that pass for anyone."""


class SlicePool(TypedDict):
    gpu: bool
    reserved: list[str]
    """Empty if any tenant may use it."""
    export_class: str
    """Empty for none."""
    shared: bool
    spot: bool


class SliceDataset(TypedDict):
    limited: bool
    tenants: list[str]
    """Its readers, if it is `limited`."""
    allowed_until: int
    reachable_until: int
    """The latest end of a job. As approvals run out, a dataset only ever loses sites."""
    location: str
    """Where its copy lies at this site; empty if there is none, or the spec does not say."""
    elsewhere: list[str]
    """Some other clusters that it can get to, for a refusal's advice."""


class Slice(TypedDict):
    cluster: str
    required_tags: list[str]
    identities: dict[str, str]
    """The tenant of each namespace, or of each account in lower case."""
    tenants: dict[str, SliceTenant]
    exports: list[str]
    """The export classes that pass here without a clearance."""
    pools: dict[str, SlicePool]
    datasets: dict[str, SliceDataset]


class Slicer:
    """Indexes the table once, so that a slice costs only its own size."""

    def __init__(self, fabric: Fabric, policy: Policy) -> None:
        self._fabric, self._policy = fabric, policy
        self._allowed_at: dict[str, list[str]] = {}
        for name, rule in policy.datasets.items():
            for site in rule.eras[0].allowed:
                self._allowed_at.setdefault(site, []).append(name)
        self._limited = {name: rule.tenants for name, rule in policy.datasets.items() if rule.tenants is not None}
        self._notable = {name for name, rule in policy.tenants.items() if rule.clearances}.union(
            *self._limited.values()
        )
        self._hints: dict[str, list[str]] = {}

    @cached_property
    def _clusters_at(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for cluster in self._fabric.clusters.values():
            found.setdefault(cluster.site, []).append(cluster.name)
        return found

    def of(self, cluster: Cluster) -> Slice:
        fabric, policy, site = self._fabric, self._policy, cluster.at
        usable = {
            name: rule.clearance
            for name, rule in policy.export_classes.items()
            if rule.countries is None or site.country in rule.countries
        }
        here = {name for key in (None, site.name) for name in policy.tenants_by_site.get(key, ())}
        tenants = [fabric.tenants[name] for name in sorted(here | self._notable) if name in fabric.tenants]
        # A small fabric's other datasets are named too, only to say where they may go. A partner is not told.
        advised = len(policy.datasets) <= _MOST_HINTS and site.provider != "partner"
        datasets = policy.datasets if advised else sorted({*self._allowed_at.get(site.name, ()), *self._limited})
        return {
            "cluster": cluster.name,
            "required_tags": list(policy.required_tags),
            "identities": {
                name: tenant.name
                for tenant in tenants
                for name in (tenant.namespaces if cluster.on_kubernetes else map(str.lower, tenant.accounts))
            },
            "tenants": {
                tenant.name: {
                    "here": tenant.name in here,
                    "exports": [name for name, clearance in usable.items() if clearance in tenant.clearances],
                }
                for tenant in tenants
            },
            "exports": [name for name, clearance in usable.items() if clearance is None],
            "pools": {name: self._pool(pool.id) for name, pool in cluster.pools.items()},
            "datasets": {name: self._dataset(name, cluster, advised) for name in datasets},
        }

    def _pool(self, pool_id: str) -> SlicePool:
        rule = self._policy.pools[pool_id]
        return {
            "gpu": rule.gpu is not None,
            "reserved": sorted(rule.tenants or ()),
            "export_class": rule.export_class or "",
            "shared": rule.shared,
            "spot": rule.spot,
        }

    def _dataset(self, name: str, cluster: Cluster, advised: bool) -> SliceDataset:
        rule, site = self._policy.datasets[name], cluster.site
        allowed_until = reachable_until = NEVER
        for era in rule.eras:
            until = FOREVER if era.until is None else max(era.until, NEVER)
            allowed_until = until if site in era.allowed else allowed_until
            reachable_until = until if site in era.reachable else reachable_until
        return {
            "limited": rule.tenants is not None,
            "tenants": sorted(rule.tenants or ()),
            "allowed_until": allowed_until,
            "reachable_until": reachable_until,
            "location": self._fabric.datasets[name].at.get(site, ""),
            "elsewhere": self._elsewhere(name) if advised and reachable_until < FOREVER else [],
        }

    def _elsewhere(self, name: str) -> list[str]:
        """Clusters that the dataset reaches with no approval."""
        if name not in self._hints:
            sites = self._policy.datasets[name].eras[-1].reachable
            self._hints[name] = sorted(one for site in sites for one in self._clusters_at.get(site, ()))
        return self._hints[name][:_MOST_CLUSTERS_IN_A_HINT]


@once
def _slicer(fabric: Fabric, policy: Policy) -> Slicer:
    return Slicer(fabric, policy)


@once
def slice_of(fabric: Fabric, policy: Policy, cluster: Cluster) -> Slice:
    return _slicer(fabric, policy).of(cluster)


@dataclass(frozen=True)
class Request:
    """A job as a cluster sees it."""

    identity: str
    """Its namespace, or its account in lower case."""
    gpus: bool
    end: int = FOREVER
    datasets: tuple[str, ...] = ()
    strict: bool = False
    preemptible: bool = False
    tags: dict[str, str] = field(default_factory=dict)


NO_POOL: SlicePool = {"gpu": False, "reserved": [], "export_class": "", "shared": False, "spot": False}
"""Nodes that are in no pool, such as those for a cluster's own controllers."""


def judge(table: Slice, request: Request, pool: SlicePool) -> Iterator[tuple[str, str]]:
    """Each reason that applies, with the dataset, export class or tag at fault, if one is.

    This is the definition that the CEL, the Rego and the Lua of the clusters follow.
    """
    name = table["identities"].get(request.identity, "")
    tenant = table["tenants"].get(name, {"here": False, "exports": []})
    if not tenant["here"] or (pool["reserved"] and name not in pool["reserved"]):
        yield "tenant", ""
    if request.gpus != pool["gpu"]:
        yield "gpu", ""
    for dataset in request.datasets:
        rule = table["datasets"].get(dataset)
        if rule and rule["limited"] and name not in rule["tenants"]:
            yield "access", dataset
        if rule is None or request.end > rule["allowed_until"]:
            yield "residency", dataset
        elif request.end > rule["reachable_until"]:
            yield "route", dataset
    for export_class in (pool["export_class"], request.tags.get("export_class", "")):
        if export_class and export_class not in table["exports"] and export_class not in tenant["exports"]:
            yield "export", export_class
    if (request.strict and (pool["shared"] or pool["spot"])) or (pool["spot"] and not request.preemptible):
        yield "isolation", ""
    for tag in table["required_tags"]:
        if not request.tags.get(tag):
            yield "tags", tag
