"""A cluster's own quotas, which fabricgen does not generate, as `import` reads them, against the spec's tenants."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from fabricgen.diagnostics import Diagnostic, SpecPath, listed, plural, quoted
from fabricgen.drift import rules
from fabricgen.drift.evidence import Seen
from fabricgen.drift.outcome import Outcome, Remark
from fabricgen.importers import tenants
from fabricgen.importers.grouping import slug
from fabricgen.importers.kubernetes import kueue, queues, selectors, volcano
from fabricgen.importers.slurm.shares import Tree
from fabricgen.importers.tenants import Claim
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.spec.models.tenants import Project, Quota, Tenant

_HELP = "change it back in the cluster, or bring it into the spec with `fabricgen import --into`"

Holders = Mapping[str, Tenant] | Mapping[str, Project]


def compare(fabric: Fabric, cluster: Cluster, seen: Seen, homes: Mapping[str, Pool], out: Outcome) -> None:
    """`homes` has the pool of each node."""
    if lack := _lack(fabric, cluster, seen):
        out.not_compared.append(Remark(cluster.name, cluster.path, f"quotas: {lack}"))
        return
    claims = _claims(cluster, seen, homes)
    tenants.fit(claims, cluster.pools.values(), [])
    comparison = _Comparison(fabric, cluster, whole=bool(seen.dump or seen.whole & {"ClusterQueue", "Queue"}))
    out.found += comparison.of_tenants(claims)
    out.compared.append(Remark(cluster.name, cluster.path, f"quotas: its own, as {plural(len(claims), 'tenant')}"))
    for what, names in comparison.unsaid.items():
        text = f"the {what} of {listed(map(quoted, dict.fromkeys(names)), most=4)}: the cluster has none of its own"
        out.not_compared.append(Remark(cluster.name, cluster.path, text))


def _lack(fabric: Fabric, cluster: Cluster, seen: Seen) -> str | None:
    kinds = {kind for kind, _, _ in seen.objects} | seen.whole
    if not fabric.tenants:
        return "the spec has no tenants"
    if cluster.scheduler == "slurm":
        return None if seen.dump else "no `sacctmgr dump`"
    needed = ["Queue"] if cluster.scheduler == "volcano" else ["ClusterQueue"]
    if cluster.scheduler == "kueue" and sum(bool(pool.gpu) for pool in cluster.pools.values()) > 1:
        needed.append("ResourceFlavor")
    return next((f"no list of every {kind}" for kind in needed if kind not in kinds), None)


def _claims(cluster: Cluster, seen: Seen, homes: Mapping[str, Pool]) -> list[Claim]:
    if seen.dump:
        return Tree(seen.dump, seen.qos or {}, cluster).claims()
    offers = {}
    for name, pool in cluster.pools.items():
        nodes = [seen.kubernetes_nodes[host] for host, home in homes.items() if home is pool]
        offers[name] = queues.Offer.of(pool, nodes, selectors.common(nodes) if nodes else None)
    live = queues.Cluster(sorted(seen.objects.values(), key=lambda one: one.name), offers, [])
    return (volcano.claims if cluster.scheduler == "volcano" else kueue.claims)(live)[0]


class _Comparison:
    def __init__(self, fabric: Fabric, cluster: Cluster, whole: bool) -> None:
        self.fabric, self.cluster, self.whole = fabric, cluster, whole
        self.noun = "queue" if cluster.on_kubernetes else "account"
        self.unsaid: dict[str, list[str]] = {}

    def of_tenants(self, claims: Sequence[Claim]) -> Iterator[Diagnostic]:
        """Several accounts or queues of one tenant count together."""
        known, kind = self.fabric.tenants, "namespaces" if self.cluster.on_kubernetes else "accounts"
        owners = {name.lower(): tenant.name for tenant in known.values() for name in getattr(tenant, kind)}
        spelt, exempt = {name.lower(): name for name in known}, set(map(str.lower, self.cluster.exempt))
        matched: dict[str, Claim] = {}
        for claim in claims:
            name = next((owners[one] for one in claim.identities if one in owners), None)
            name = name or spelt.get(claim.name.lower()) or spelt.get(slug(claim.name, 40))
            if name in matched:
                matched[name].add(claim.quotas)
                matched[name].weight = None
            elif name:
                matched[name] = claim
            elif claim.name not in exempt and not {*(claim.identities or [claim.name])} <= exempt:
                yield self._added(self.cluster.path, claim)
        yield from self._level(("tenants",), known, matched)

    def _added(self, path: SpecPath, claim: Claim) -> Diagnostic:
        message = f"{quoted(self.cluster.name)} has the {self.noun} {quoted(claim.name)}, which the spec does not give"
        return rules.QUOTA_ADDED.at(path, message, _HELP)

    def _level(self, home: SpecPath, holders: Holders, claims: Mapping[str, Claim]) -> Iterator[Diagnostic]:
        yield from self._weights(home, holders, claims)
        for name, holder in holders.items():
            path, pools = (*home, name), self.cluster.pools.values()
            if not (claim := claims.get(name)):
                if self.whole and (held := [pool.id for pool in pools if pool.id in holder.quotas]):
                    message = f"{quoted(self.cluster.name)} has no {self.noun} for {quoted(name)}"
                    yield rules.QUOTA_REMOVED.at((*path, "quotas", held[0]), message, _HELP)
                continue
            for pool in pools:
                yield from self._quota(path, pool, holder.quotas.get(pool.id) or Quota(), claim)
            if isinstance(holder, Tenant) and claim.projects:
                yield from (self._added(path, one) for key, one in claim.projects.items() if key not in holder.projects)
                yield from self._level((*path, "projects"), holder.projects, claim.projects)
            elif isinstance(holder, Tenant) and holder.projects:
                self.unsaid.setdefault("projects", []).append(name)

    def _weights(self, home: SpecPath, holders: Holders, claims: Mapping[str, Claim]) -> Iterator[Diagnostic]:
        """Only their ratios count. Where a cluster weighs all alike, the spec's weights may be another cluster's."""
        given = {name: min(max(one.weight, 0.001), 10**6) for name, one in claims.items() if one.weight is not None}
        if set(given.values()) == {1} and len(self.fabric.clusters) > 1:
            given = {}
        scales = {name: round(weight, 3) / holders[name].weight for name, weight in given.items() if name in holders}
        counts = Counter(round(scale, 6) for scale in scales.values())
        usual = max(counts, key=lambda scale: (counts[scale], scale == 1), default=1)
        usual = usual if counts[usual] > 1 else 1
        for name in sorted(claims.keys() & holders.keys()):
            if name not in scales and holders[name].weight != 1:
                self.unsaid.setdefault("weight", []).append(name)
            elif name in scales and round(scales[name], 6) != usual:
                message = f"on {quoted(self.cluster.name)}, the weight of {quoted(name)} is {given[name]:g}, where "
                message += f"the spec gives {holders[name].weight * usual:g}"
                yield rules.QUOTA_EDITED.at((*home, name, "weight"), message, _HELP)

    def _quota(self, path: SpecPath, pool: Pool, wanted: Quota, claim: Claim) -> Iterator[Diagnostic]:
        """A limit of the whole pool is none, and so is lending the whole guarantee."""
        found = claim.quotas.get(pool.name) or tenants.Quota()
        ceilings = {"guaranteed": None, "limit": pool.assured_units, "lend": min(found.guaranteed, wanted.guaranteed)}
        for key, ceiling in ceilings.items():
            have, want = getattr(found, key), getattr(wanted, key)
            alike = {None if ceiling is not None and (one is None or one >= ceiling) else one for one in (have, want)}
            if len(alike) == 1:
                continue
            if (self.cluster.scheduler, key, have) in (("slurm", "guaranteed", 0), ("slurm", "lend", None)) or (
                self.cluster.scheduler == "volcano" and key == "lend"
            ):
                self.unsaid.setdefault(f"`{key}`", []).append(str(path[-1]))
                continue
            message = f"in {quoted(pool.id)}, `{key}` of {quoted(path[-1])} is {'unset' if have is None else have}, "
            message += f"where the spec gives {'none' if want is None else want}"
            yield rules.QUOTA_EDITED.at((*path, "quotas", pool.id, key), message, _HELP)
