"""Volcano's queues as tenants: each queue below `root` is one, and the queues below that are its projects."""

from collections import defaultdict
from collections.abc import Sequence

from fabricgen.importers.documents import list_at, text_at
from fabricgen.importers.grouping import slug
from fabricgen.importers.kubernetes import gpus
from fabricgen.importers.kubernetes.objects import Thing
from fabricgen.importers.kubernetes.queues import Cluster, project_name, tenant_name
from fabricgen.importers.tenants import Claim, Quota, spread
from fabricgen.targets.kubernetes.objects import TENANT_LABEL
from fabricgen.targets.kubernetes.volcano import GROUP_LABEL
from fabricgen.targets.nodes import POOL_LABEL

GROUP = "volcano.sh"

_QUEUE_ANNOTATION = "scheduling.volcano.sh/queue-name"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def claims(cluster: Cluster) -> tuple[list[Claim], dict[str, set[str]]]:
    """The tenants, and by pool the names of those that have a queue for it."""
    queues = [one for one in cluster.of("Queue", GROUP) if one.name != "root"]
    below, used = defaultdict(list), _namespaces(cluster)
    for queue in queues:
        parent = text_at(queue.spec, "parent")
        below[parent if parent in {one.name for one in queues} else "root"].append(queue)
    found: dict[str, Claim] = {}
    tops: dict[str, list[Thing]] = defaultdict(list)
    parts: dict[str, dict[str, list[Thing]]] = defaultdict(lambda: defaultdict(list))
    for queue in below["root"]:
        if queue.name == "default" and not (used["default"] or below["default"] or _figures(queue)):
            continue
        claim = found.setdefault(tenant_name(queue), Claim(tenant_name(queue), queue.span))
        claim.add(_quotas(cluster, queue, claim))
        tops[claim.name].append(queue)
        family = [queue]
        for one in family:
            family += below[one.name]
            claim.identities += used[one.name]
        for child in below[queue.name]:
            own = project_name(child) if TENANT_LABEL in child.labels else child.name.removeprefix(f"{queue.name}-")
            if own := slug(own, 40):
                claim.projects.setdefault(own, Claim(own, child.span)).add(_quotas(cluster, child, claim))
                parts[claim.name][own].append(child)
            if below[child.name]:
                cluster.lost.setdefault("queues below a project's", below[child.name][0])
    _weigh([(claim, tops[name]) for name, claim in found.items()])
    users = defaultdict(set)
    for name, claim in found.items():
        _weigh([(project, parts[name][own]) for own, project in claim.projects.items()])
        for pool in [pool for pool, quota in claim.quotas.items() if quota.limit != 0]:
            users[pool].add(name)
    return cluster.settle_namespaces(list(found.values())), users


def _namespaces(cluster: Cluster) -> dict[str, list[str]]:
    """By queue. A queue names none, so they come from the namespaces' annotations and from the jobs in the input."""
    used = defaultdict(list)
    for one in cluster.of("Namespace"):
        used[text_at(one.data, "metadata", "annotations", _QUEUE_ANNOTATION)].append(one.name)
    for one in (*cluster.of("PodGroup", GROUP), *cluster.of("Job", GROUP)):
        used[text_at(one.spec, "queue")].append(text_at(one.data, "metadata", "namespace") or "default")
    return used


def _figures(queue: Thing) -> dict[str, dict[str, int]]:
    paths = {"guarantee": ("guarantee", "resource"), "deserved": ("deserved",), "capability": ("capability",)}
    given = {key: queue.amounts("spec", *path) for key, path in paths.items()}
    return {key: {name: int(amount) for name, amount in some.items()} for key, some in given.items() if some}


def _weigh(siblings: Sequence[tuple[Claim, list[Thing]]]) -> None:
    """The capacity plugin ignores `weight`. Its shares are what each queue deserves beyond its guarantee, of the
    resource that shows them best: one that all have, and that no capability caps."""
    extras: dict[tuple[str, str], dict[int, tuple[int, bool]]] = defaultdict(dict)
    for index, (claim, queues) in enumerate(siblings):
        claim.weight = float(queues[0].amount(text_at(queues[0].spec, "weight") or "1", "weight"))
        for queue in queues:
            figures = _figures(queue)
            for name, count in figures.get("deserved", {}).items():
                extra = max(count - figures.get("guarantee", {}).get(name, 0), 0)
                free = count != figures.get("capability", {}).get(name)
                extras[queue.labels.get(POOL_LABEL, ""), name][index] = extra, free
    if any(claim.weight != 1 for claim, _ in siblings):
        return

    def merit(key: tuple[str, str]) -> tuple[int, bool, bool, int]:
        telling = all(extra and free for extra, free in extras[key].values())
        # Generated queues divide every pool alike, and the largest figures are the least rounded.
        fit = bool(key[0] or gpus.RESOURCE.fullmatch(key[1]))
        return len(extras[key]), telling, fit, sum(extra for extra, _ in extras[key].values())

    best = {index: extra for index, (extra, _) in extras[max(extras, key=merit)].items()} if extras else {}
    for index, (claim, _) in enumerate(siblings if any(best.values()) else ()):
        claim.weight, claim.estimated = max(best.get(index, 0) / min(filter(None, best.values())), 1), True


def _pools(cluster: Cluster, queue: Thing) -> list[str]:
    """Those that its node groups leave it."""
    wanted, barred = (
        list_at(queue.spec, "affinity", key, _REQUIRED) for key in ("nodeGroupAffinity", "nodeGroupAntiAffinity")
    )
    own = queue.labels.get(POOL_LABEL)
    if labelled := [
        name for name, offer in cluster.offers.items() if own and own in (name, offer.labels.get(POOL_LABEL))
    ]:
        return labelled
    groups = {name: offer.labels.get(GROUP_LABEL) for name, offer in cluster.offers.items()}
    return [name for name, group in groups.items() if (not wanted or group in wanted) and group not in barred]


def _quotas(cluster: Cluster, queue: Thing, claim: Claim) -> dict[str, Quota]:
    """By pool. A capability of all that there is, is no limit."""
    figures, pools, total = _figures(queue), _pools(cluster, queue), Claim("", claim.span)
    offered = {name for pool in pools for name in cluster.offers[pool].devices}
    for name in sorted(offered):
        sizes = cluster.sizes(name, pools)
        quota = Quota(figures.get("guarantee", {}).get(name, 0), figures.get("capability", {}).get(name))
        total.add(spread(quota, sizes, claim, cluster.found))
    for pool, quota in total.quotas.items():
        if TENANT_LABEL in queue.labels and quota.limit == sum(cluster.offers[pool].devices.values()):
            quota.limit = None
    for name in {name for some in figures.values() for name, count in some.items() if count} - offered:
        if TENANT_LABEL not in queue.labels:
            cluster.lost.setdefault(f"quotas of {name}", queue)
    return total.quotas
