"""Who a calling node is, and what its report means for each pool that it may be in."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

from fabricgen.agent import health
from fabricgen.agent.report import BadReport, Report
from fabricgen.daemon.callers import Denied
from fabricgen.daemon.table import Table
from fabricgen.diagnostics import quoted
from fabricgen.drift import reports, rules
from fabricgen.drift.mismatch import Unknown
from fabricgen.model.fabric import Pool

GROUP = "fabricgen:agents:"
"""With its cluster's name after it, an O of a node's certificate."""

_OTHER_GPUS = (rules.GPU_COUNT, rules.MODEL, rules.MEMORY, rules.SHARING)
_NEVER_KNOWN = ("the power cap", "AMD's partitions", "the driver (the kernel module's")
_KEPT = 2048
_compared: dict[Hashable, str] = {}


@dataclass(frozen=True)
class Node:
    cluster: str
    name: str

    def pools(self, table: Table) -> Collection[Pool]:
        """Unless the spec names the node, only its cluster knows which pool it is in. Its own word does not count."""
        if (cluster := table.fabric.clusters.get(self.cluster)) is None:
            raise Denied(403, "forbidden", f"the spec has no cluster {quoted(self.cluster)}")
        named = [] if cluster.on_kubernetes else table.hosts.naming(self.name, self.cluster)
        return named or cluster.pools.values()

    def own_report(self, text: bytes) -> Report:
        try:
            report = Report.from_json(text)
        except BadReport as error:
            raise Denied(400, "invalid", str(error)) from None
        if report.node not in (None, self.name) or report.cluster not in (None, self.cluster):
            own, given = f"{self.cluster}/{self.name}", f"{report.cluster or self.cluster}/{report.node or self.name}"
            raise Denied(403, "forbidden", f"the certificate is for {quoted(own)}, and the report for {quoted(given)}")
        return report.model_copy(update={"node": self.name, "cluster": self.cluster})


def unfit(table: Table, pool: Pool, report: Report) -> str | None:
    """Another driver, firmware or power cap is drift. A change of those in the spec must not close a pool."""
    return (next(map(str, health.faults(report)), None) or _unlike(table, pool, report)) if pool.gpu else None


def _unlike(table: Table, pool: Pool, report: Report) -> str | None:
    """Like nodes say the same of their GPUs, report after report, so each way of saying it is compared once."""
    gpus = tuple(
        (gpu.index, gpu.vendor, gpu.lost, gpu.model, gpu.memory_bytes, gpu.partition, mig)
        for gpu in report.gpus
        for profiles in [None if gpu.mig.instances is None else tuple(one.profile for one in gpu.mig.instances)]
        for mig in [(gpu.mig.enabled, gpu.mig.pending, profiles)]
    )
    key = (table.digest, pool.id, report.attached, bool(report.problems), gpus)
    if (found := _compared.get(key)) is None:
        if len(_compared) > _KEPT:
            _compared.clear()
        unlike = (one for one in reports.mismatches(report, pool, table.hosts.catalog) if one.rule in _OTHER_GPUS)
        found = _compared[key] = next(map(str, unlike), "")
    return found or None


def unproven(table: Table, pool: Pool, inventory: Report) -> str | None:
    """Here what is left out counts against the node, or it could pass by saying nothing."""
    for one in reports.verdicts(inventory, pool, table.hosts.catalog):
        if isinstance(one, Unknown):
            if not one.what.startswith(_NEVER_KNOWN):
                return f"its inventory does not settle {one.what}"
        elif one.rule in (*_OTHER_GPUS, rules.DRIVER, rules.FIRMWARE):
            return f"its inventory does not match: {one}"
    return next((f"its inventory does not settle GPU {gpu.index}" for gpu in inventory.gpus if gpu.lost), None)
