"""Kueue's ClusterQueues as tenants, in v1beta1 and v1beta2."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fabricgen.diagnostics import quoted
from fabricgen.importers.documents import at, list_at, map_at, text_at
from fabricgen.importers.kubernetes import gpus, selectors
from fabricgen.importers.kubernetes.objects import Thing
from fabricgen.importers.kubernetes.queues import Cluster, project_name, tenant_name
from fabricgen.importers.rules import ASSUMED
from fabricgen.importers.tenants import Claim, Quota, spread
from fabricgen.targets.kubernetes.objects import NAME_LABEL, TENANT_LABEL


def flavors(things: Sequence[Thing]) -> dict[str, dict[str, str]]:
    """The node labels of each."""
    return {one.name: map_at(one.spec, "nodeLabels") for one in things if one.kind == "ResourceFlavor"}


def claims(cluster: Cluster) -> tuple[list[Claim], dict[str, set[str]]]:
    """The tenants, and by pool the names of those that have a queue for it.

    Queues that the same namespaces use are one tenant.
    """
    local = defaultdict(set)
    for one in cluster.of("LocalQueue"):
        local[text_at(one.spec, "clusterQueue")].add(text_at(one.data, "metadata", "namespace") or "default")
    families: dict[object, list[Thing]] = defaultdict(list)
    used = {}
    for queue in cluster.of("ClusterQueue"):
        used[queue.name] = _namespaces(cluster, queue, local[queue.name])
        families[queue.labels.get(TENANT_LABEL) or frozenset(used[queue.name]) or (queue.name,)].append(queue)
    cohorts = {one.name: one for one in cluster.of("Cohort")}
    found, users = [], defaultdict(set)
    for queues in families.values():
        namespaces = sorted({name for queue in queues for name in used[queue.name]})
        by_namespace = len(queues) > 1 and len(namespaces) == 1 and TENANT_LABEL not in queues[0].labels
        claim = Claim(namespaces[0] if by_namespace else tenant_name(queues[0]), queues[0].span, None, namespaces)
        _fill(cluster, claim, queues, cohorts)
        for pool in claim.quotas:
            users[pool].add(claim.name)
        found.append(claim)
    for cohort in cohorts.values():
        limited = any(
            at(one, key) is not None for _, one in _resources(cohort) for key in ("borrowingLimit", "lendingLimit")
        )
        if TENANT_LABEL not in cohort.labels and (limited or _parent(cohort)):
            cluster.lost.setdefault("the limits and the tree of cohorts", cohort)
    return cluster.settle_namespaces(found), users


def _parent(queue: Thing) -> str:
    keys = ("parentName", "parent") if queue.kind == "Cohort" else ("cohortName", "cohort")
    return next((name for key in keys if (name := text_at(queue.spec, key))), "")


def _weight(queue: Thing) -> float | None:
    given = text_at(queue.spec, "fairSharing", "weight")
    return float(queue.amount(given, "weight")) if given else None


def _fill(cluster: Cluster, claim: Claim, queues: list[Thing], cohorts: Mapping[str, Thing]) -> None:
    """fabricgen stands a cohort for a tenant with projects. It holds the limits, and what no project is promised."""
    above = {
        name: cohorts[name] for name in map(_parent, queues) if name in cohorts and TENANT_LABEL in cohorts[name].labels
    }
    inner = Claim(claim.name, claim.span)
    for queue in queues:
        quotas = _quotas(cluster, queue, claim)
        if _parent(queue) not in above:
            claim.add(quotas)
            claim.weight = _weight(queue) if claim.weight is None else claim.weight
        elif name := project_name(queue):
            claim.projects.setdefault(name, Claim(name, queue.span, _weight(queue))).add(quotas)
            inner.add(quotas)
    for cohort in above.values():
        claim.weight = _weight(cohort)
        for pool, own in _quotas(cluster, cohort, claim).items():
            given = inner.quotas.get(pool, Quota()).guaranteed
            limit = None if own.limit is None else own.limit + given
            claim.add({pool: Quota(own.guaranteed + given, limit, own.lend)})


def _resources(queue: Thing) -> Iterator[tuple[str, Any]]:
    for group in list_at(queue.spec, "resourceGroups"):
        for flavor in list_at(group, "flavors"):
            yield from ((text_at(flavor, "name"), resource) for resource in list_at(flavor, "resources"))


def _quotas(cluster: Cluster, queue: Thing, claim: Claim) -> dict[str, Quota]:
    """By pool. A queue in no cohort cannot borrow, so its nominal quota is its limit too."""
    total, known, lent = Claim("", claim.span), flavors(cluster.things), False
    for flavor, resource in _resources(queue):
        name = text_at(resource, "name")
        if not gpus.RESOURCE.fullmatch(name):
            if TENANT_LABEL not in queue.labels:
                cluster.lost.setdefault(f"quotas of {name}", queue)
            continue
        nominal, borrowing, lending = (
            int(queue.amount(text, key)) if (text := text_at(resource, key)) else None
            for key in ("nominalQuota", "borrowingLimit", "lendingLimit")
        )
        nominal, lent = nominal or 0, lent or lending is not None
        if flavor not in known:
            message = f"the input has no ResourceFlavor {quoted(flavor)}, so it is taken for any node"
            cluster.found.append(queue.says(ASSUMED, message, "add `resourceflavors` to `kubectl get`"))
        pools = (
            pool for pool, offer in cluster.offers.items() if selectors.matches(known.get(flavor, {}), offer.labels)
        )
        if not (sizes := cluster.sizes(name, pools)) and nominal:
            message = f"no pool has {quoted(name)} in the flavor {quoted(flavor)}, so its quotas are left out"
            cluster.found.append(queue.says(ASSUMED, message, "import again when it has a node, or add the pool"))
        limit = nominal if not _parent(queue) else None if borrowing is None else nominal + borrowing
        total.add(spread(Quota(nominal, limit, lending), sizes, claim, cluster.found))
    return total.quotas


def _namespaces(cluster: Cluster, queue: Thing, with_local_queue: set[str]) -> set[str]:
    """Those that have a LocalQueue for it and that it admits; or else those that its selector names."""
    selector = at(queue.spec, "namespaceSelector")
    terms = [(key, "In", [value]) for key, value in map_at(selector, "matchLabels").items()]
    for one in list_at(selector, "matchExpressions"):
        terms.append(
            (text_at(one, "key"), text_at(one, "operator"), [text_at(value) for value in list_at(one, "values")])
        )
    labels = {one.name: one.labels | {NAME_LABEL: one.name} for one in cluster.of("Namespace")}

    def admits(name: str) -> bool:
        own = labels.get(name, {NAME_LABEL: name})
        verdicts = (
            {"In": own.get(key) in values, "NotIn": own.get(key) not in values, "Exists": key in own}.get(
                how, key not in own
            )
            for key, how, values in terms
            if name in labels or key == NAME_LABEL
        )
        return all(verdicts)

    named = {name for key, how, values in terms if (key, how) == (NAME_LABEL, "In") for name in values}
    picked = labels.keys() if any(how in ("In", "Exists") for _, how, _ in terms) else ()
    return set(filter(admits, with_local_queue or {*named, *picked}))
