"""Tenants and their projects as a tree of Slurm accounts, with fair share and limits."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from fabricgen.diagnostics import Diagnostic, SpecPath, listed, quoted
from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric, Pool, Tenant
from fabricgen.policy.sharers import sharers
from fabricgen.policy.table import Policy
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.tenants import Quota
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.slurm import gres
from fabricgen.targets.slurm.nodes import filled

Offers = Mapping[str, Counter[str]]
"""What each pool has, by TRES."""


@dataclass(frozen=True)
class Holder:
    """A tenant or a project, as the account that holds its share and quotas."""

    account: str
    path: SpecPath
    weight: float
    quotas: Mapping[str, Quota]
    covers: tuple[str, ...]
    """The accounts whose jobs count against it."""

    def quota(self, pool: Pool) -> Quota:
        return self.quotas.get(pool.id) or defaults(Quota)


@dataclass(frozen=True)
class Member:
    """A tenant in one cluster."""

    tenant: Tenant
    pools: tuple[Pool, ...]
    """Those that it shares."""
    managed: bool
    """Whether fabricgen makes the accounts there. If not, projects have none."""

    @property
    def account(self) -> str:
        """Holds the tenant's share and limits: its only account, or else a parent of all, named after the tenant."""
        return (self.tenant.accounts[0] if len(self.tenant.accounts) == 1 else self.tenant.name).lower()

    @property
    def children(self) -> list[str]:
        return sorted({name.lower() for name in self.tenant.accounts} - {self.account})

    @cached_property
    def projects(self) -> list[Holder]:
        return [
            Holder(account, ("tenants", self.tenant.name, "projects", name), one.weight, one.quotas, (account,))
            for name, one in (self.tenant.projects.items() if self.managed else ())
            for account in [f"{self.account}-{name.lower()}"]
        ]

    @cached_property
    def job_accounts(self) -> tuple[str, ...]:
        """Those that its jobs run under."""
        return tuple(sorted({*map(str.lower, self.tenant.accounts), *(one.account for one in self.projects)}))

    @property
    def all_accounts(self) -> list[str]:
        return list(dict.fromkeys([self.account, *self.job_accounts]))

    @cached_property
    def holders(self) -> list[Holder]:
        """The tenant, then its projects."""
        tenant = self.tenant
        whole = Holder(self.account, ("tenants", tenant.name), tenant.weight, tenant.quotas, self.job_accounts)
        return [whole, *self.projects]

    def limited(self, holder: Holder) -> list[Pool]:
        pools = [pool for pool in self.pools if pool.id in holder.quotas]
        return [pool for pool in pools if pool.units and holder.quota(pool).limit is not None]


@once
def members(fabric: Fabric, policy: Policy, cluster: Cluster) -> list[Member]:
    shared: dict[str, list[Pool]] = {}
    for pool in cluster.pools.values():
        for name in sharers(policy, pool):
            shared.setdefault(name, []).append(pool)
    return [Member(fabric.tenants[name], tuple(shared[name]), "quotas" in cluster.manage) for name in sorted(shared)]


def wanted(cluster: Cluster, everyone: list[Member]) -> bool:
    return "quotas" in cluster.manage and bool(everyone)


def shares(siblings: Iterable[Holder]) -> tuple[dict[str, int], int]:
    """Slurm's shares are whole numbers, so weights are scaled by the least power of ten that makes them so.

    Gives the shares by account, and that scale.
    """
    weights = {one.account: round(Decimal(repr(one.weight)), 3) for one in siblings}
    scale = next(ten for ten in (1, 10, 100, 1000) if all(weight * ten % 1 == 0 for weight in weights.values()))
    return {account: int(weight * scale) for account, weight in weights.items()}, scale


@once
def offers(cluster: Cluster) -> Offers:
    return {pool.name: gres.tres(cluster, pool) for pool in filled(cluster)}


def tres(cluster: Cluster) -> list[str]:
    """All that accounting must count."""
    return sorted({"gres/gpu", *(name for offered in offers(cluster).values() for name in offered)})


def limits(member: Member, holder: Holder, offered: Offers) -> dict[str, int]:
    """An account's limit covers the whole cluster, so each TRES is capped at what the tenant's pools give in sum."""
    capped = {(pool.name, name) for pool in member.limited(holder) for name in _counting(pool, offered)}
    caps = dict.fromkeys(sorted({name for _, name in capped}), 0)
    for pool in member.pools if caps else ():
        for name, size in offered.get(pool.name, {}).items():
            if (pool.name, name) in capped:
                caps[name] += min(size, holder.quota(pool).limit or 0)
            elif name in caps:
                caps[name] += size
    return caps


def _counting(pool: Pool, offered: Offers) -> list[str]:
    return [name for name in offered[pool.name] if name.partition(":")[0] == gres.counted_in(pool)]


def needs(cluster: Cluster) -> list[SpecPath]:
    """The paths that settle who has which account and quota there."""
    return [("tenants",), *cluster.needs("pools", "scheduler", "manage", "site")]


def check(clusters: list[tuple[Cluster, list[Member]]]) -> Iterator[Diagnostic]:
    """One finding for each way in which limits are loose."""
    read = [path for cluster, _ in clusters for path in needs(cluster)]
    loose: dict[tuple[str, str], list[tuple[Holder, Pool]]] = {}
    for cluster, everyone in clusters:
        offered = offers(cluster)
        for member in everyone:
            for holder in member.holders:
                for pool in member.limited(holder):
                    if why := _looseness(member, pool, offered):
                        loose.setdefault(why, []).append((holder, pool))
    for (effect, help), quotas in loose.items():
        holder, pool = quotas[0]
        pools = listed(map(quoted, dict.fromkeys(pool.id for _, pool in quotas)), most=4)
        path = (*holder.path, "quotas", pool.id, "limit")
        yield NOT_EXPRESSED.at(path, f"in Slurm a limit in {pools} {effect}", help, needs=read)


def _looseness(member: Member, pool: Pool, offered: Offers) -> tuple[str, str] | None:
    base, *typed = _counting(pool, offered) or [""]
    others = {name for other in member.pools if other is not pool for name in offered.get(other.name, ())}
    if base in others and typed and others.isdisjoint(typed):
        effect = "stops only jobs that name the GPU type; others are held to the sum over the tenant's pools"
        return effect, "have jobs ask as in `--gpus=TYPE:8`"
    if base in others:
        effect = "holds only in sum with the tenant's other pools, since Slurm counts them as one resource"
        return effect, "give each pool its own GPU type in `slurm.gres`, or reserve pools with `tenants`"
    if base != "gres/gpu":
        return "counts replicas, and not jobs that ask for whole GPUs", "have jobs ask for `shard` or `mps`"
    return None
