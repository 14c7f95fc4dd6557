"""From the names in records to the spec's tenants, projects and pools."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

from fabricgen.billing.charges import What
from fabricgen.billing.ledger import Ledger, Share, units_in
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.targets.slurm import nodes
from fabricgen.targets.slurm.accounts import Member


def accounts(fabric: Fabric, cluster: Cluster) -> dict[str, tuple[str, str | None]]:
    """The tenant and the project of each Slurm account. Who ran where they should not have still pays."""
    found: dict[str, tuple[str, str | None]] = {}
    members = [Member(tenant, (), "quotas" in cluster.manage) for tenant in fabric.tenants.values()]
    for member in members:
        found[member.account] = member.tenant.name, None
        found |= {one.account: (member.tenant.name, str(one.path[-1])) for one in member.projects}
    return found | {name.lower(): (one.tenant.name, None) for one in members for name in one.tenant.accounts}


def present(things: Mapping[str, object]) -> dict[str, str]:
    """The name that each has now, by that name and by its `renamed_from`."""
    former = {old: name for name, one in things.items() if (old := getattr(one, "renamed_from", None))}
    return former | {name: name for name in things}


def unplaced(cluster: str, site: str | None, held: Mapping[str, int] | None, why: str) -> list[Share]:
    """A job whose pool or size is not known."""
    gpus = held and held.get("unit", held.get("gpu"))
    return [Share(What("compute", "GPU-Hours" if gpus else "Hours", cluster, site, lacks=why), gpus or 1)]


class Pools:
    """Tells which of a cluster's pools a job ran in."""

    def __init__(self, ledger: Ledger, cluster: Cluster) -> None:
        self._meters, self._cluster = ledger.meters, cluster
        self._hosts = {host: pool for pool in cluster.pools.values() for host in nodes.hosts(pool)}

    def shares(
        self, hosts: Sequence[str], possible: list[Pool], held: Mapping[str, int], types: set[str]
    ) -> list[Share]:
        """By its hosts if the spec has them all; else the one of `possible` that suits what it held."""
        counted = Counter(pool.id for host in hosts if (pool := self._hosts.get(host)))
        if not hosts or counted.total() < len(hosts):
            devices = any(held.get(name) for name in ("gpu", "shard", "mps", "unit"))
            alike = [pool for pool in possible if bool(pool.gpu_class) == devices] or possible * (not devices)
            alike = [pool for pool in alike if pool.gpu_class and pool.gpu_class.name.lower() in types] or alike
            if len(alike) != 1 and (devices or not alike or not alike[0].gpu_class):
                why = "no one pool has the job's nodes or partition; give the pools their `hosts`"
                return unplaced(self._cluster.name, self._cluster.site, held, why)
            counted = Counter({alike[0].id: len(hosts)})
        if len(counted) == 1:
            (meter,) = (self._meters[name] for name in counted)
            return [Share(meter, units_in(meter.pool, held, len(hosts)))]
        return self._spread(counted, held)

    def _spread(self, counted: Counter[str], held: Mapping[str, int]) -> list[Share]:
        """Only the sum over its nodes is recorded, so each pool has its part of their GPUs, and of their number."""
        meters = [self._meters[name] for name in counted]
        gpus = sum(counted[meter.pool.id] * meter.pool.gpus_per_node for meter in meters)
        shares = []
        for meter in meters:
            count, each = counted[meter.pool.id], meter.pool.gpus_per_node
            whole = Decimal(units_in(meter.pool, held, counted.total()))
            shares.append(Share(meter, whole * count * each / gpus if each else whole * count / counted.total()))
        return [one for one in shares if one.units] or shares[:1]
