"""Each tenant's partition and class in one cluster's fabric."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric, Pool, Tenant
from fabricgen.policy.sharers import sharers
from fabricgen.policy.table import Policy
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.software import Bandwidth, Rdma
from fabricgen.targets.slurm import accounts


class Class(NamedTuple):
    level: int
    """InfiniBand's service level and virtual lane. Traffic that asks for none has 0."""
    weight: int


CLASSES: dict[Bandwidth, Class] = {"standard": Class(0, 2), "high": Class(1, 4), "bulk": Class(2, 1)}


class Member(NamedTuple):
    tenant: Tenant
    pools: list[Pool]
    identities: Sequence[str]
    """Its namespaces, or its accounts and those of its projects."""

    @property
    def given(self) -> Rdma:
        return self.tenant.rdma or defaults(Rdma)

    @property
    def share(self) -> Class:
        return CLASSES[self.given.bandwidth]

    @property
    def pkey(self) -> int:
        return self.given.pkey or 1 + self._hash % 0x7FFE

    @property
    def vlan(self) -> int:
        """0, which is none, without `rdma`: a VLAN carries nothing until the switches have it."""
        return (self.given.vlan or 2048 + self._hash % 2047) if self.tenant.rdma else 0

    @property
    def _hash(self) -> int:
        return _number(self.tenant.name)


@lru_cache(2**14)
def _number(name: str) -> int:
    return int.from_bytes(sha256(name.encode(errors="replace")).digest()[:8])


def transport(cluster: Cluster) -> str | None:
    kind = cluster.fabric.transport if cluster.fabric else None
    return kind if kind in ("infiniband", "roce") else None


def obstacle(cluster: Cluster) -> str:
    """Why the cluster's fabric is not ours to divide; empty if it is."""
    if cluster.at.in_cloud:
        return "its cloud runs the fabric"
    part = "operators" if cluster.on_kubernetes and transport(cluster) == "roce" else "nodes"
    if part not in cluster.manage:
        return f"it does not list `{part}` in `manage`"
    return "" if cluster.managed or part == "operators" else "it has `managed: false`"


@once
def members(fabric: Fabric, policy: Policy, cluster: Cluster) -> list[Member]:
    """The tenants that policy lets into the cluster, by name."""
    if not cluster.on_kubernetes:
        everyone = accounts.members(fabric, policy, cluster)
        return [Member(one.tenant, list(one.pools), one.job_accounts) for one in everyone]
    pools: dict[str, list[Pool]] = {}
    for pool in cluster.pools.values():
        for name in sharers(policy, pool):
            pools.setdefault(name, []).append(pool)
    return [Member(fabric.tenants[name], pools[name], fabric.tenants[name].namespaces) for name in sorted(pools)]
