"""Which pool a node is in: by its name, or else by its GPUs. Pure, and shared with the daemon."""

from collections.abc import Iterable

from fabricgen.agent.report import Report
from fabricgen.drift import rules
from fabricgen.drift.hardware import short
from fabricgen.drift.mismatch import Mismatch
from fabricgen.drift.reports import mismatches
from fabricgen.model.catalog import Catalog
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.targets.slurm import nodes as slurm_nodes


def named_hosts(cluster: Cluster, pool: Pool) -> tuple[str, ...]:
    """Made-up host names are real only in a slurm.conf that fabricgen writes."""
    return slurm_nodes.hosts(pool) if "nodes" in cluster.manage and not cluster.on_kubernetes else pool.hosts


class Pools:
    """Finds a report's pool. Make one for each fabric: it indexes every host."""

    def __init__(self, fabric: Fabric) -> None:
        self.catalog, self._unnamed = Catalog(fabric.catalog), list[Pool]()
        self._by_host: dict[str, list[tuple[str, Pool]]] = {}
        for cluster in fabric.clusters.values():
            for pool in cluster.pools.values():
                hosts = named_hosts(cluster, pool)
                self._unnamed += [pool] if pool.nodes and not hosts else []
                for host in hosts:
                    self._by_host.setdefault(short(host), []).append((host.lower(), pool))

    @property
    def all_named(self) -> bool:
        return not self._unnamed

    def naming(self, node: str, cluster: str | None = None) -> list[Pool]:
        """The pools whose hosts include the node. Domains count only where both names have one."""
        near = [one for one in self._by_host.get(short(node), ()) if cluster in (None, one[1].cluster)]
        exact = [pool for host, pool in near if host == node.lower()]
        return exact or [pool for host, pool in near if "." not in host or "." not in node]

    def candidates(self, report: Report) -> list[Pool]:
        """Those that name the node; or else, of its cluster's pools without host names, those that it is most like."""
        if named := self.naming(report.node or "", report.cluster):
            return named
        near = [pool for pool in self._unnamed if pool.cluster == report.cluster]
        if report.gpus or report.attached:
            near = [pool for pool in near if pool.gpu] or near
        if len(near) < 2:
            return near
        distances = [distance(mismatches(report, pool, self.catalog)) for pool in near]
        return [pool for pool, far in zip(near, distances, strict=True) if far == min(distances)]

    def of(self, report: Report) -> Pool | None:
        """None if no pool could have the node, or if several could."""
        found = self.candidates(report)
        return found[0] if len(found) == 1 else None


def distance(found: Iterable[Mismatch]) -> list[bool]:
    """What is hardest to change tells most."""
    kinds = {one.rule for one in found}
    order = (rules.MODEL, rules.MEMORY, rules.GPU_COUNT, rules.SHARING, rules.FIRMWARE, rules.DRIVER, rules.POWER_CAP)
    return [rule in kinds for rule in order]
