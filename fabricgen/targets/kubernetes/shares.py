"""What a pool offers under Kubernetes' resource names, and each tenant's part of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from math import lcm
from typing import NamedTuple

from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric, Pool, Tenant
from fabricgen.policy.sharers import sharers
from fabricgen.policy.table import Policy
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.tenants import Project, Quota
from fabricgen.targets.nodes import layout

Amounts = dict[str, int]
"""By resource name. `cpu` is in thousandths and `memory` in MiB."""


class Share(NamedTuple):
    """One tenant's part of one pool, or a part of that."""

    tenant: Tenant
    pool: Pool
    weight: float
    quota: Quota
    floor: Amounts
    ceiling: Amounts
    kept: Amounts
    """What is not lent of the floor. All three count the pool's devices, and are empty in a CPU-only pool."""
    project: str = ""
    parts: tuple["Share", ...] = ()
    """If the tenant has projects: its work in no project, and then each project."""

    @property
    def leaves(self) -> tuple["Share", ...]:
        """Those that take jobs."""
        return self.parts or (self,)

    @property
    def local_queue(self) -> str:
        return f"{self.pool.name}.{self.project}" if self.project else self.pool.name

    @property
    def queue(self) -> str:
        """Work in no project keeps `TENANT-POOL` when a first project comes: a queue with jobs cannot be a parent."""
        return f"{self.tenant.name}-{self.local_queue}{'--all' if self.parts else ''}"


Shares = Mapping[str, list[Share]]
"""Those of one cluster, by pool."""


def every(shares: Shares) -> list[Share]:
    return [share for some in shares.values() for share in some]


def _working_nodes(pool: Pool) -> int:
    """Spares are in no quota, so that what is admitted still fits when as many nodes are down."""
    return max(pool.nodes - pool.spares, 0)


@once
def devices(pool: Pool) -> Amounts:
    return {name: count * _working_nodes(pool) * pool.gpus_per_node for name, count in layout(pool).items()}


@once
def host_resources(pool: Pool) -> Amounts:
    """The CPU and memory of the whole pool, as far as the spec gives them."""
    given = {"cpu": (pool.cpus or 0) * 1000, "memory": (pool.memory or 0) // 2**20}
    return {name: amount * _working_nodes(pool) for name, amount in given.items() if amount}


def quantities(amounts: Amounts) -> dict[str, int | str]:
    return {name: quantity(name, amount) for name, amount in amounts.items()}


def quantity(name: str, amount: int) -> int | str:
    if name == "cpu":
        return f"{amount}m" if amount % 1000 else amount // 1000
    if name == "memory" and amount:
        return f"{amount}Mi" if amount % 1024 else f"{amount // 1024}Gi"
    return amount


@once
def cluster_shares(fabric: Fabric, policy: Policy, cluster: Cluster) -> Shares:
    return {
        name: _pool_shares(pool, (fabric.tenants[tenant] for tenant in sharers(policy, pool)))
        for name, pool in cluster.pools.items()
    }


def _pool_shares(pool: Pool, tenants: Iterable[Tenant]) -> list[Share]:
    """Lays the pool's devices in a row, GPU after GPU, and gives each tenant the next `guaranteed` of them.

    So each floor adds up to its guarantee, and no MIG profile is promised more often than it exists. A ceiling is the
    same run, `limit` long.
    """
    shares, start, pool_id, none = [], 0, pool.id, defaults(Quota)
    for tenant in tenants:
        share = _share(tenant, pool, tenant.weight, tenant.quotas.get(pool_id, none), start)
        shares.append(_divided(share, start) if tenant.projects else share)
        start += sum(share.floor.values())
    return shares


@once
def _measures(pool: Pool) -> tuple[Amounts, int, int]:
    """The devices of one GPU, the units that each counts as, and the units that quotas may count on."""
    one_gpu = layout(pool)
    # More than 1 only where the spec counts replicas that the device plugin cannot make.
    return one_gpu, pool.units_per_gpu // (sum(one_gpu.values()) or 1) or 1, pool.assured_units


def _share(tenant: Tenant, pool: Pool, weight: float, quota: Quota, start: int) -> Share:
    one_gpu, scale, assured = _measures(pool)
    limit = assured if quota.limit is None else min(quota.limit, assured)
    kept = 0 if quota.lend is None else max(quota.guaranteed - quota.lend, 0)
    lengths = quota.guaranteed // scale, -(-limit // scale), kept // scale
    floor, ceiling, unlent = [_run(one_gpu, start, length) for length in lengths]
    return Share(tenant, pool, weight, quota, floor, ceiling, unlent)


def _divided(whole: Share, start: int) -> Share:
    """The projects' floors are dealt out of the tenant's run, as the tenants' are out of the pool."""
    parts = []
    for name, project in {"": defaults(Project), **whole.tenant.projects}.items():
        part = _share(
            whole.tenant, whole.pool, project.weight, project.quotas.get(whole.pool.id) or defaults(Quota), start
        )
        ceiling = {kind: min(most, whole.ceiling[kind]) for kind, most in part.ceiling.items()}
        parts.append(part._replace(project=name, ceiling=ceiling))
        start += sum(part.floor.values())
    kept = {kind: max(count, sum(part.kept[kind] for part in parts)) for kind, count in whole.kept.items()}
    return whole._replace(parts=tuple(parts), kept=kept)


def _run(one_gpu: Amounts, start: int, length: int) -> Amounts:
    if len(one_gpu) == 1:
        return dict.fromkeys(one_gpu, length)

    def before(end: int, first: int, count: int) -> int:
        gpus, rest = divmod(end, sum(one_gpu.values()))
        return gpus * count + min(max(rest - first, 0), count)

    run, first = {}, 0
    for name, count in one_gpu.items():
        run[name] = before(start + length, first, count) - before(start, first, count)
        first += count
    return run


def by_weight(total: int, weights: Mapping[str, float], caps: Mapping[str, int]) -> Counter[str]:
    """Divides `total` into whole parts by weight. What a cap keeps from one goes to the others."""
    ratios = {name: Decimal(str(weight)).as_integer_ratio() for name, weight in weights.items()}
    scale = lcm(*(below for _, below in ratios.values()))
    exact = {name: above * scale // below for name, (above, below) in ratios.items()}
    common, parts, weight_left = lcm(*exact.values()), Counter[str](), sum(exact.values())
    for name in sorted(exact, key=lambda name: caps[name] * common // exact[name]):
        if caps[name] * weight_left > total * exact[name]:
            break
        parts[name] = caps[name]
        total, weight_left = total - caps[name], weight_left - exact.pop(name)
    remainders = {}
    for name, weight in exact.items():
        parts[name], remainders[name] = divmod(total * weight, weight_left)
    spare = sum(remainders.values()) // (weight_left or 1)
    parts.update(sorted(exact, key=lambda name: (-remainders[name], name))[:spare])
    return parts
