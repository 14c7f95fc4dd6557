"""The driver: a fabric and the evidence in; drift, and what was and was not compared, out. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from fabricgen.diagnostics import listed, plural, quoted
from fabricgen.drift import adopted, kubernetes_nodes, links, queues, reports, roster, rules, slurm_nodes
from fabricgen.drift.accounts import Accounts
from fabricgen.drift.evidence import Evidence, Reported, Seen
from fabricgen.drift.hardware import short
from fabricgen.drift.outcome import Outcome, Remark, hosts_text
from fabricgen.drift.pools import Pools, named_hosts
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.policy.table import Policy
from fabricgen.targets.kubernetes.queues import shared_out
from fabricgen.targets.slurm import accounts

FRESH = timedelta(minutes=15)

Homes = Mapping[str, Mapping[str, Pool]]
"""For each cluster that listed nodes, the pool of each."""


def compare(fabric: Fabric, policy: Policy, evidence: Evidence, now: datetime) -> Outcome:
    """Raises `Unreadable` for a queue with a quantity that is none."""
    out, pools, homes = Outcome(), Pools(fabric), {}
    for name, cluster in fabric.clusters.items():
        seen = evidence.clusters[name]
        if seen.slurm_nodes is not None:
            homes[name] = slurm_nodes.compare(cluster, seen.slurm_nodes, pools, out)
        elif seen.kubernetes_nodes or "Node" in seen.whole:
            shown = seen.kubernetes_nodes.values()
            homes[name] = kubernetes_nodes.compare(cluster, shown, "Node" in seen.whole, pools, out)
        else:
            out.not_compared.append(Remark(name, cluster.path, "missing and extra nodes: no list of its nodes"))
        _quotas(fabric, policy, cluster, seen, homes.get(name, {}), out)
    latest = _latest(evidence.reports)
    _reports(fabric, latest, pools, homes, now, out)
    links.compare(fabric, latest, out)
    if evidence.skipped:
        text = f"not recognised as evidence: {listed(evidence.skipped, most=4)}"
        out.not_compared.append(Remark("files", (), text))
    out.close()
    return out


def _quotas(
    fabric: Fabric, policy: Policy, cluster: Cluster, seen: Seen, homes: Mapping[str, Pool], out: Outcome
) -> None:
    everyone = [] if cluster.on_kubernetes else accounts.members(fabric, policy, cluster)
    if not (seen.objects or seen.whole - {"Node"} or seen.dump or seen.qos is not None):
        if fabric.tenants:
            what = "queues" if cluster.on_kubernetes else "accounts"
            out.not_compared.append(Remark(cluster.name, cluster.path, f"quotas: no list of its {what}"))
    elif cluster.on_kubernetes and "quotas" in cluster.manage:
        queues.compare(fabric, cluster, shared_out(fabric, policy), seen, out)
    elif accounts.wanted(cluster, everyone):
        Accounts(fabric, cluster, everyone, out).compare(seen.dump, seen.qos)
    else:
        adopted.compare(fabric, cluster, seen, homes, out)


def _latest(given: Sequence[Reported]) -> list[Reported]:
    """A vendor's file has no time, so it neither replaces the agent's report nor is replaced by it."""
    in_order = sorted(given, key=lambda one: one.report.time or datetime.min.replace(tzinfo=UTC))
    return list(
        {(one.report.cluster, one.name, one.report.time is None and one.origin): one for one in in_order}.values()
    )


def _reports(fabric: Fabric, given: list[Reported], pools: Pools, homes: Homes, now: datetime, out: Outcome) -> None:
    by_node = {(cluster, short(node)): pool for cluster, some in homes.items() for node, pool in some.items()}
    members: dict[str, list[Reported]] = {}
    strangers: dict[str | None, list[str]] = {}
    for one in given:
        report = one.report
        listing = [by_node[key] for name in homes if (key := (name, short(one.name))) in by_node]
        near = [one.pool] if one.pool else [pool for pool in listing if report.cluster in (None, pool.cluster)]
        if near := near or pools.candidates(report):
            if len(near) > 1:
                text = f"which pool {quoted(one.name)} is in: it fits {listed(quoted(pool.id) for pool in near)} alike"
                out.not_compared.append(Remark(near[0].id, near[0].path, text))
            members.setdefault(near[0].id, []).append(replace(one, pool=near[0] if len(near) == 1 else None))
            out.add(near[0], one.name, reports.verdicts(report, near[0], pools.catalog))
        elif report.gpus or report.attached:
            strangers.setdefault(report.cluster, []).append(one.name)
        else:
            out.not_compared.append(Remark(one.name, (), "its report: it shows no GPU, and no pool has the node"))
    for name, nodes in strangers.items():
        _strangers(fabric, name, nodes, out)
    for pool in fabric.pools.values():
        own, cluster = members.get(pool.id, []), fabric.clusters[pool.cluster]
        hosts = [node for node, home in homes.get(cluster.name, {}).items() if home is pool]
        _coverage(pool, own, hosts if cluster.name in homes else named_hosts(cluster, pool) or None, now, out)
        # A cloud replaces its nodes, whose last reports outlive them.
        sure = sorted({one.name for one in own if one.pool and one.report.node and not _is_stale(one, now)})
        if cluster.name not in homes and not pool.site.in_cloud and len(sure) > pool.nodes:
            roster.too_many(pool, sure, out)


def _strangers(fabric: Fabric, cluster: str | None, nodes: list[str], out: Outcome) -> None:
    said = {node for (code, _), names in out.nodes.items() if code == rules.EXTRA_NODE.code for node in names}
    nodes = [node for node in nodes if node not in said]
    if cluster and cluster in fabric.clusters:
        roster.strangers(fabric.clusters[cluster], nodes, out)
    elif nodes:
        whose = f", of the unknown cluster {quoted(cluster)}" if cluster else ""
        found = rules.EXTRA_NODE.at(
            ("clusters",), f"no pool has {hosts_text(nodes)}{whose}", rules.HELP[rules.EXTRA_NODE]
        )
        out.about_nodes(found, nodes)


def _is_stale(one: Reported, now: datetime) -> bool:
    return one.report.time is not None and now - one.report.time > FRESH


def _coverage(pool: Pool, own: list[Reported], hosts: Sequence[str] | None, now: datetime, out: Outcome) -> None:
    heard = {short(one.name) if one.report.node else one.name for one in own}
    if own:
        out.compared.append(Remark(pool.id, pool.path, f"GPUs: the reports of {plural(len(heard), 'node')}"))
    if times := {one.name: one.report.time for one in own if one.report.time and _is_stale(one, now)}:
        text = f"{hosts_text(times)}: last heard {max(times.values()):%Y-%m-%d %H:%M} UTC"
        out.stale.append(Remark(pool.id, pool.path, text + " or before" * (len(set(times.values())) > 1)))
    if undated := [one.name for one in own if one.report.time is None]:
        text = f"the age of {listed(undated, most=4)}: a vendor's output has no time with a zone"
        out.not_compared.append(Remark(pool.id, pool.path, text))
    silent = [host for host in hosts or () if short(host) not in heard]
    if pool.gpu and (silent or (hosts is None and len(heard) < pool.nodes)):
        which = hosts_text(silent) if silent else f"{pool.nodes - len(heard):,} of its {plural(pool.nodes, 'node')}"
        text = f"health, links, firmware and power of GPUs: no report from {which}"
        out.not_compared.append(Remark(pool.id, pool.path, text))
