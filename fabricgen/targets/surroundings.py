"""All that one cluster's files may be made from. `plan` does not build a cluster for which this has not changed.

So a target's `of_cluster` that reads anything else of the fabric must add it here.
"""

from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.slices import slice_of
from fabricgen.policy.table import Policy
from fabricgen.spec.models.base import Model
from fabricgen.targets.admission import egress
from fabricgen.targets.kubernetes.multikueue import is_manager

_BY_NAME = {"sites", "clusters", "links", "datasets", "tenants", "workloads"}


def surroundings(fabric: Fabric, policy: Policy, cluster: Cluster) -> object:
    """A value to compare, and nothing else."""
    spec, table = fabric.written, slice_of(fabric, policy, cluster)
    tenants = [spec.tenants[name] for name in table["tenants"]]
    # MultiKueue joins every Kueue cluster to the others, and a budget every Slurm cluster.
    if cluster.scheduler == "kueue" and _has_manager(fabric):
        return _written(spec)
    budgeted = not cluster.on_kubernetes and any(tenant.budgets for tenant in tenants)
    return (
        _settings(fabric),
        _places(fabric) if budgeted else _places(fabric)[cluster.site],
        list(map(_written, tenants)),
        table,
        _workloads(fabric).get(cluster.name),
        egress.surroundings(fabric, policy, cluster),
    )


def written_alike(one: Fabric, other: Fabric) -> bool:
    return one.written == other.written and _written(one.written) == _written(other.written)


@once
def _written(entry: Model) -> str:
    """Unlike `==`, this tells `1` from `true`, and a default from the same value spelt out."""
    return repr(entry.model_dump(mode="json", exclude_unset=True))


@once
def _settings(fabric: Fabric) -> tuple[str, bool]:
    return repr(fabric.written.model_dump(mode="json", exclude_unset=True, exclude=_BY_NAME)), bool(fabric.tenants)


@once
def _has_manager(fabric: Fabric) -> bool:
    return any(map(is_manager, fabric.clusters.values()))


@once
def _places(fabric: Fabric) -> dict[str, list[str]]:
    """Each site, with its clusters."""
    found = {name: [name, _written(site)] for name, site in fabric.written.sites.items()}
    for name, cluster in fabric.written.clusters.items():
        found[cluster.site] += [name, _written(cluster)]
    return found


@once
def _workloads(fabric: Fabric) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, workload in fabric.workloads.items():
        for pool in workload.gpus:
            found.setdefault(fabric.pools[pool].cluster, []).extend([name, _written(fabric.written.workloads[name])])
    return found
