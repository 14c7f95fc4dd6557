"""Turns a typed spec into a `Fabric`. It always gives one: a name that is not defined is dropped or gets a stand-in."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeVar

from fabricgen.diagnostics import Diagnostic, SpecPath
from fabricgen.model import hardware, references
from fabricgen.model.catalog import Catalog
from fabricgen.model.fabric import Cluster, Dataset, Fabric, GpuClass, Link, Pool, Site, Tenant, Workload, extend
from fabricgen.spec.models import clusters
from fabricgen.spec.models.base import defaults, frozen
from fabricgen.spec.models.prices import Pricing
from fabricgen.spec.models.root import Spec
from fabricgen.spec.models.tenants import Project
from fabricgen.spec.typed import missing

T = TypeVar("T")


def resolve(spec: Spec) -> tuple[Fabric, list[list[Diagnostic]]]:
    """The fabric, and its errors in batches, each of which may follow from those before."""
    catalog = Catalog(spec.catalog)
    basic = [
        *references.check(spec),
        *_incomplete_pools(spec),
        *_incomplete_budgets(spec),
        *hardware.incomplete_instances(spec.catalog, catalog),
    ]
    of_pools: list[Diagnostic] = []
    classes = {name: hardware.gpu_class(name, given, catalog, basic) for name, given in spec.gpu_classes.items()}
    sites = {name: hardware.site(name, given, catalog, basic) for name, given in spec.sites.items()}
    pools, pricing = references.pool_ids(spec), spec.pricing or Pricing()
    sections: dict[str, Mapping[str, Any]] = {
        "gpu_classes": classes,
        "sites": sites,
        "clusters": {
            name: _cluster(name, given, sites, classes, catalog, pricing, of_pools)
            for name, given in spec.clusters.items()
        },
        "links": {
            name: extend(Link, given, name=name)
            for name, given in spec.links.items()
            if all(end in sites for end in given.between)
        },
        "datasets": {
            name: extend(
                Dataset,
                given,
                name=name,
                at=_known(given.at, sites),
                derived_from=tuple(parent for parent in given.derived_from if parent in spec.datasets),
            )
            for name, given in spec.datasets.items()
        },
        "tenants": {
            name: extend(
                Tenant,
                given,
                name=name,
                namespaces=given.namespaces or (name,),
                accounts=given.accounts or (name,),
                quotas=_known(given.quotas, pools),
                projects=frozen(
                    {key: extend(Project, one, quotas=_known(one.quotas, pools)) for key, one in given.projects.items()}
                ),
            )
            for name, given in spec.tenants.items()
        },
        "workloads": {
            name: extend(Workload, given, name=name, gpus=_known(given.gpus, pools))
            for name, given in spec.workloads.items()
        },
    }
    fabric = extend(Fabric, spec, written=spec, **{name: frozen(section) for name, section in sections.items()})
    return fabric, [basic, of_pools]


def _known(entries: Mapping[str, T], names: Collection[str]) -> Mapping[str, T]:
    return frozen({name: entry for name, entry in entries.items() if name in names})


def _incomplete_pools(spec: Spec) -> Iterator[Diagnostic]:
    for cluster, given in spec.clusters.items():
        for name, pool in given.pools.items():
            path = ("clusters", cluster, "pools", name)
            if pool.nodes is None and not pool.hosts:
                yield missing((*path, "nodes"), "Or name the nodes with `hosts`.", [(*path, "hosts")])
            if pool.gpu and not pool.gpus_per_node:
                yield missing((*path, "gpus_per_node"), "A pool with `gpu` says how many each node has.")
            if pool.gpus_per_node and not pool.gpu:
                yield missing((*path, "gpu"), "Without it the pool is CPU-only, and takes no `gpus_per_node`.")


def _incomplete_budgets(spec: Spec) -> Iterator[Diagnostic]:
    for name, tenant in spec.tenants.items():
        for index, budget in enumerate(tenant.budgets):
            if budget.gpu_hours is None and budget.cost is None:
                path = ("tenants", name, "budgets", index)
                yield missing((*path, "gpu_hours"), "Or give `cost`.", [(*path, "cost")])


def _cluster(
    name: str,
    given: clusters.Cluster,
    sites: Mapping[str, Site],
    classes: Mapping[str, GpuClass],
    catalog: Catalog,
    pricing: Pricing,
    found: list[Diagnostic],
) -> Cluster:
    at = sites.get(given.site) or Site.model_construct(name=given.site, **Site.stand_ins)
    pools = {}
    for pool_name, pool in given.pools.items():
        path: SpecPath = ("clusters", name, "pools", pool_name)
        gpu = classes.get(pool.gpu or "")
        nodes = len(pool.hosts) or pool.nodes or 0
        more: dict[str, Any] = {"instance": None}
        if at.in_cloud:
            required = given.managed and (at.managed or at.existing is not None)
            chosen, errors = hardware.instance_type(path, pool, gpu, at, catalog, required)
            found += errors
            if chosen:
                one = catalog.instances(at.provider)[chosen]
                more = {"instance_type": chosen, "instance": one, "cpus": one.cpus, "memory": one.memory}
                more["nics"] = pool.nics or one.nics
        pools[pool_name] = extend(
            Pool,
            pool,
            name=pool_name,
            cluster=name,
            site=at,
            gpu_class=gpu,
            gpus_per_node=(pool.gpus_per_node or 0) if gpu else 0,
            nodes=nodes,
            min_nodes=nodes if pool.min_nodes is None else pool.min_nodes,
            sharing=pool.sharing or defaults(clusters.Sharing),
            pricing=pricing,
            partitions=pool.partitions or (pool_name,),
            **more,
        )
    return extend(Cluster, given, name=name, at=at, pools=frozen(pools))
