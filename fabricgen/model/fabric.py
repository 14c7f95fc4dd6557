"""The resolved fabric: each entry of the spec with its name, its defaults, and the facts derived from it.

Every class extends its spec model, so a key of the spec needs no second declaration here. Mappings are in key order
and lists of names are sorted, which makes all that is built from them independent of how the spec was written.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, TypeVar

from fabricgen.diagnostics import SpecPath
from fabricgen.spec.models import clusters, compliance, hardware, root, sites, tenants, workloads
from fabricgen.spec.models.base import Model, defaults, frozen
from fabricgen.spec.models.prices import Pricing
from fabricgen.spec.models.scheduling import Preemption, Scheduling

M = TypeVar("M", bound=Model)

_PARTITIONS = {"dpx": 2, "qpx": 4, "cpx": 8}


def extend(resolved: type[M], given: Model, **more: Any) -> M:
    """A spec's entry as its resolved class. `model_fields_set` still tells which keys the user wrote."""
    made = resolved.__new__(resolved)
    # As unpickling does. `model_construct` would look for an alias and a default of every key, in ten times the time.
    made.__setstate__(given.__getstate__() | {"__dict__": vars(given) | more})
    return made


class GpuClass(hardware.GpuClass):
    """Holds the catalog's figures wherever the spec gave none. `model` is the catalog's own name, never an alias."""

    name: str
    vendor: hardware.Vendor
    memory: int


class Site(sites.Site):
    name: str

    @property
    def built_in(self) -> bool:
        """Whether it is in a cloud, with a network that Terraform makes or is told of."""
        return self.in_cloud and (self.managed or self.existing is not None)

    def needs(self, *keys: str) -> list[SpecPath]:
        """The paths behind these keys, for a finding's `needs`."""
        return [("sites", self.name, key) for key in keys]


class Link(sites.Link):
    name: str

    @property
    def encrypted(self) -> bool:
        return self.encryption != "none"


class Dataset(compliance.Dataset):
    name: str


class Tenant(tenants.Tenant):
    """`namespaces` and `accounts` are never empty."""

    name: str

    def quota(self, pool: "Pool") -> tenants.Quota:
        return self.quotas.get(pool.id) or defaults(tenants.Quota)


class Workload(workloads.Workload):
    name: str

    @property
    def path(self) -> SpecPath:
        return ("workloads", self.name)


class Pool(clusters.Pool):
    """In a cloud, `cpus`, `memory` and `nics` are the instance type's. `gpus_per_node` is 0 without a GPU."""

    name: str
    cluster: str
    site: Site
    gpu_class: GpuClass | None
    instance: hardware.CatalogInstance | None
    gpus_per_node: int
    nodes: int
    min_nodes: int
    sharing: clusters.Sharing
    pricing: Pricing
    """The fabric's, or its defaults."""

    @cached_property
    def id(self) -> str:
        return f"{self.cluster}/{self.name}"

    @property
    def path(self) -> SpecPath:
        return ("clusters", self.cluster, "pools", self.name)

    @cached_property
    def gpus(self) -> int:
        """Physical GPUs, with a cloud pool at full size."""
        return self.nodes * self.gpus_per_node

    @cached_property
    def mode(self) -> Literal["dedicated", "mig", "time_slice", "mps", "partition", "sriov"]:
        if self.sharing.mig:
            return "mig"
        if self.sharing.partition or self.sharing.sriov:
            return "partition" if self.sharing.partition else "sriov"
        if self.sharing.time_slice is not None:
            return "time_slice"
        return "dedicated" if self.sharing.mps is None else "mps"

    @cached_property
    def units_per_gpu(self) -> int:
        """What one GPU counts as in jobs and quotas: its MIG instances, its partitions, its replicas, or 1."""
        how = self.sharing
        parts = sum(how.mig.values()) or _PARTITIONS.get(how.partition or "") or how.sriov
        return parts or how.time_slice or how.mps or 1

    @cached_property
    def units(self) -> int:
        return self.gpus * self.units_per_gpu

    @cached_property
    def assured_units(self) -> int:
        """What guarantees may count on: the pool less its spares."""
        return max(self.nodes - self.spares, 0) * self.gpus_per_node * self.units_per_gpu

    @property
    def unit(self) -> str:
        nouns = {"dedicated": "GPU", "mig": "MIG slice", "partition": "partition", "sriov": "virtual function"}
        return nouns.get(self.mode, "replica")

    def needs(self, *keys: str) -> list[SpecPath]:
        """The paths behind these keys, for a finding's `needs`. `units` stands for all that sizes the pool."""
        if "units" in keys:
            keys = (*keys, "nodes", "hosts", "gpu", "gpus_per_node", "sharing")
        return [(*self.path, key) for key in keys]


class Cluster(clusters.Cluster):
    name: str
    at: Site
    pools: Mapping[str, Pool]

    @property
    def path(self) -> SpecPath:
        return ("clusters", self.name)

    @property
    def on_kubernetes(self) -> bool:
        return self.scheduler != "slurm"

    @property
    def ordering(self) -> Scheduling:
        """`scheduling`, or its defaults."""
        return self.scheduling or defaults(Scheduling)

    @property
    def preemption(self) -> Preemption:
        return self.ordering.preemption or defaults(Preemption)

    def needs(self, *keys: str) -> list[SpecPath]:
        """The paths behind these keys, for a finding's `needs`. `site` brings in who runs the site."""
        return [*((*self.path, key) for key in keys), *(self.at.needs("provider", "managed") if "site" in keys else ())]


class Fabric(root.Spec):
    gpu_classes: Mapping[str, GpuClass]
    sites: Mapping[str, Site]
    clusters: Mapping[str, Cluster]
    links: Mapping[str, Link]
    datasets: Mapping[str, Dataset]
    tenants: Mapping[str, Tenant]
    workloads: Mapping[str, Workload]
    written: root.Spec
    """The spec as the user wrote it, for telling a given value from a default."""

    @cached_property
    def pools(self) -> Mapping[str, Pool]:
        """Every pool, by `cluster/pool`."""
        return frozen({pool.id: pool for cluster in self.clusters.values() for pool in cluster.pools.values()})
