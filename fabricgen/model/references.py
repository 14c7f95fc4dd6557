"""Every place where a spec names something that it must define."""

from collections.abc import Collection, Iterator

from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, quoted, suggest
from fabricgen.spec.models.root import Spec

UNDEFINED = Rule(
    "FG0301",
    "error",
    "A name is used but not defined",
    "Sites, zones, GPU classes, export classes, datasets, tenants, switches and pools must be defined before anything "
    "can refer to them. Names are case-sensitive, and a pool is named `cluster/pool`.",
)

_MOST_HINTS = 50
"""The unknown names for which a near one is sought, since each search reads every name that is defined."""

_NOUNS = {
    "sites": "site",
    "zones": "zone",
    "gpu_classes": "GPU class",
    "export_classes": "export class",
    "datasets": "dataset",
    "tenants": "tenant",
    "links": "link",
}


def uses(spec: Spec) -> Iterator[tuple[str, SpecPath, str | Collection[str] | None]]:
    """The section that must define it, the path of the key, and the name or names there."""
    for name, gpu in spec.gpu_classes.items():
        yield "export_classes", ("gpu_classes", name, "export_class"), gpu.export_class
    for name, site in spec.sites.items():
        yield "zones", ("sites", name, "zones"), site.zones
        for rack_name, rack in site.facility.racks.items() if site.facility else ():
            yield "pools", ("sites", name, "facility", "racks", rack_name, "nodes"), rack.nodes
    for name, cluster in spec.clusters.items():
        yield "sites", ("clusters", name, "site"), cluster.site
        for pool_name, pool in cluster.pools.items():
            yield "gpu_classes", ("clusters", name, "pools", pool_name, "gpu"), pool.gpu
            yield "tenants", ("clusters", name, "pools", pool_name, "tenants"), pool.tenants
    for name, link in spec.links.items():
        yield "sites", ("links", name, "between"), link.between
        yield "sites", ("links", name, "ends"), link.ends
    for name, dataset in spec.datasets.items():
        yield "sites", ("datasets", name, "at"), dataset.at
        yield "zones", ("datasets", name, "zones"), dataset.zones
        yield "tenants", ("datasets", name, "tenants"), dataset.tenants
        yield "datasets", ("datasets", name, "derived_from"), dataset.derived_from
    for name, tenant in spec.tenants.items():
        yield "zones", ("tenants", name, "zones"), tenant.zones
        yield "pools", ("tenants", name, "quotas"), tenant.quotas
        for project_name, project in tenant.projects.items():
            yield "pools", ("tenants", name, "projects", project_name, "quotas"), project.quotas
        for index, budget in enumerate(tenant.budgets):
            yield "zones", ("tenants", name, "budgets", index, "zone"), budget.zone
    for name, priority in spec.priorities.items():
        yield "tenants", ("priorities", name, "tenants"), priority.tenants
    for name, workload in spec.workloads.items():
        yield "tenants", ("workloads", name, "tenant"), workload.tenant
        yield "pools", ("workloads", name, "gpus"), workload.gpus
        yield "datasets", ("workloads", name, "datasets"), workload.datasets
        yield "datasets", ("workloads", name, "updates"), workload.updates
        yield "sites", ("workloads", name, "aggregator"), workload.aggregator
        yield "sites", ("workloads", name, "to"), workload.to
        yield "sites", ("workloads", name, "checkpoint", "to"), workload.checkpoint.to if workload.checkpoint else ()
    if spec.planning:
        yield "gpu_classes", ("planning", "gpu_classes"), spec.planning.gpu_classes
        for name, plan in spec.planning.gpu_classes.items():
            yield "sites", ("planning", "gpu_classes", name, "site"), plan.site
    if spec.measured:
        yield "links", ("measured", "links"), spec.measured.links
        yield "pools", ("measured", "pools"), spec.measured.pools


def pool_ids(spec: Spec) -> set[str]:
    return {f"{name}/{pool}" for name, cluster in spec.clusters.items() for pool in cluster.pools}


def check(spec: Spec) -> Iterator[Diagnostic]:
    defined = {section: getattr(spec, section) for section in _NOUNS} | {"pools": pool_ids(spec)}
    hints: dict[tuple[str, str], str] = {}
    for section, path, used in uses(spec):
        for name in [used] if isinstance(used, str) else used or ():
            if name not in defined[section]:
                here = path if isinstance(used, str) else (*path, name)
                if (section, name) not in hints:
                    hints[section, name] = _hint(section, name, defined[section] if len(hints) < _MOST_HINTS else ())
                yield _undefined(section, here, name, hints[section, name], on_key=isinstance(used, dict))
    for name, tenant in spec.tenants.items():
        for index, budget in enumerate(tenant.budgets):
            if budget.project and budget.project not in tenant.projects:
                here, home = (
                    ("tenants", name, "budgets", index, "project"),
                    ("tenants", name, "projects", budget.project),
                )
                help = suggest(budget.project, tenant.projects, "define it under the tenant's `projects`")
                yield UNDEFINED.at(here, f"unknown project {quoted(budget.project)}", help, needs=[home], spoils=[here])
    for name, cluster in spec.clusters.items():
        switches = cluster.fabric.switches if cluster.fabric else {}
        path = ("clusters", name, "fabric", "switches")
        for switch, below in ((upper, lower) for upper in switches for lower in switches[upper].switches):
            if below not in switches:
                here = (*path, switch, "switches", below)
                help = suggest(below, switches, "define it")
                yield UNDEFINED.at(here, f"unknown switch {quoted(below)}", help, needs=[(*path, below)], spoils=[here])


def _hint(section: str, name: str, known: Collection[str]) -> str:
    if name.startswith("x-"):
        return "keys that start with `x-` are ignored, so choose another name"
    if section != "pools":
        return suggest(name, known, f"define it under `{section}`")
    near = next((one for one in sorted(known) if name in one.split("/")), None)
    return f"did you mean {quoted(near)}?" if near else suggest(name, known, "name a pool as `cluster/pool`")


def _undefined(section: str, path: SpecPath, name: str, help: str, on_key: bool) -> Diagnostic:
    cluster, _, pool = name.partition("/")
    home: SpecPath = ("clusters", cluster, "pools", pool) if section == "pools" else (section, name)
    return UNDEFINED.at(
        path,
        f"unknown {_NOUNS.get(section, 'pool')} {quoted(name)}",
        help,
        needs=[home],
        spoils=[path, home],
        on_key=on_key,
    )
