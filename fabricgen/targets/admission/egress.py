"""Default-deny egress for tenants' namespaces, opened to the sites where all that a tenant can read may go."""

from collections.abc import Iterator
from functools import cache
from ipaddress import collapse_addresses
from typing import Any

from fabricgen.diagnostics import Diagnostic, Related, Rule, SpecPath, listed, quoted
from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric, Tenant
from fabricgen.policy.sharers import sharers
from fabricgen.policy.table import Limit, Policy
from fabricgen.spec.scalars import Network
from fabricgen.targets.admission.table import SYSTEM_NAMESPACES, guarded
from fabricgen.targets.base import Files, Target
from fabricgen.targets.kubernetes.check_names import NAMESPACE, is_system
from fabricgen.targets.kubernetes.objects import MANAGED, NAME_LABEL
from fabricgen.targets.kubernetes.writer import Data, dump

NO_RANGE = Rule(
    "FG1121",
    "warning",
    "Pods cannot reach a site that has no address range",
    "Where policy is enforced, a tenant's pods may connect only to the ranges that their NetworkPolicy names. A site "
    "without `cidr` stays closed although policy allows it, and with it its storage and its Kubernetes API.",
)
WIDE_EGRESS = Rule(
    "FG1122",
    "warning",
    "A tenant's egress opens what policy would close",
    "The ranges are opened as written, on every cluster. The tenant's pods can then send what they read to a place "
    "where it may not be.",
)
NO_EGRESS_POLICY = Rule(
    "FG1123",
    "warning",
    "A tenant's namespace gets no egress policy",
    "A name that Kubernetes refuses can hold no NetworkPolicy, and one in a system namespace would cut off the "
    "cluster's own services.",
)

_DNS = {
    "to": [{"namespaceSelector": {"matchLabels": {NAME_LABEL: "kube-system"}}}],
    "ports": [{"protocol": "UDP", "port": 53}, {"protocol": "TCP", "port": 53}],
}


def _usable(namespace: str) -> bool:
    return not NAMESPACE.fault(namespace) and not is_system(namespace) and namespace not in SYSTEM_NAMESPACES


@once
def fenced(fabric: Fabric, policy: Policy) -> dict[str, list[tuple[Tenant, frozenset[str]]]]:
    """By enforcing cluster, each tenant that may run and is not exempt there, with the sites that are open to it."""
    # By site and reader (None for anyone): for each dataset that can be read there, where it gets to with no approval.
    reaches: dict[tuple[str, str | None], set[frozenset[str]]] = {}
    clusters = [cluster for cluster in guarded(fabric) if cluster.enforcement == "enforce"]
    sites = {cluster.site for cluster in clusters}
    kinds: set[tuple[Limit, frozenset[str], frozenset[str]]] = {
        (rule.tenants, rule.eras[0].reachable, rule.eras[-1].reachable) for rule in policy.datasets.values()
    }
    for readers, at_most, always in kinds:
        for site in at_most & sites:
            for reader in [None] if readers is None else readers:
                reaches.setdefault((site, reader), set()).add(always)
    found: dict[str, list[tuple[Tenant, frozenset[str]]]] = {cluster.name: [] for cluster in clusters}
    everywhere = frozenset(fabric.sites)
    for cluster in clusters:
        site, exempt = cluster.site, set(cluster.exempt)
        common = everywhere.intersection(*reaches.get((site, None), ())) | {site}
        for name in sorted(name for key in (None, site) for name in policy.tenants_by_site.get(key, ())):
            tenant, narrower = fabric.tenants[name], reaches.get((site, name))
            if not exempt.issuperset(tenant.namespaces):
                found[cluster.name].append((tenant, common.intersection(*narrower) | {site} if narrower else common))
    return found


def surroundings(fabric: Fabric, policy: Policy, cluster: Cluster) -> object:
    """What its tenants' network policies take from the rest of the fabric."""
    tenants, twins = fenced(fabric, policy).get(cluster.name, ()), overlapping(fabric)
    opened = frozenset[str]().union(*{sites for _, sites in tenants})
    ranges = {name: (fabric.sites[name].cidr, twins.get(name)) for name in opened}
    return [(tenant.name, sites) for tenant, sites in tenants], ranges


def _queued(policy: Policy, cluster: Cluster) -> set[str]:
    """The tenants whose namespaces come with the cluster's queues."""
    pools = cluster.pools.values() if cluster.on_kubernetes and "quotas" in cluster.manage else ()
    return {name for pool in pools for name in sharers(policy, pool)}


@once
def overlapping(fabric: Fabric) -> dict[str, set[str]]:
    """For each site whose range overlaps others', those sites. Only sites that are not linked can have such ranges."""
    found: dict[str, set[str]] = {}
    around: list[tuple[str, Network]] = []
    ranges = [(name, site.cidr) for name, site in fabric.sites.items() if site.cidr]
    for name, block in sorted(ranges, key=lambda pair: (pair[1].version, pair[1])):
        around = [(other, outer) for other, outer in around if outer.overlaps(block)]
        for other, _ in around:
            found.setdefault(name, set()).add(other)
            found.setdefault(other, set()).add(name)
        around.append((name, block))
    return found


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    queued, twins = _queued(policy, cluster), overlapping(fabric)

    @cache
    def ranges(sites: frozenset[str]) -> list[str]:
        certain = (name for name in sorted(sites) if name == cluster.site or twins.get(name, set()) <= sites)
        return [str(block) for name in certain if (block := fabric.sites[name].cidr)]

    objects: list[Data] = []
    for tenant, sites in fenced(fabric, policy).get(cluster.name, ()):
        own = list(filter(_usable, tenant.namespaces))
        peers = [
            {"namespaceSelector": {"matchExpressions": [{"key": NAME_LABEL, "operator": "In", "values": own}]}},
            *({"ipBlock": {"cidr": block}} for block in dict.fromkeys([*ranges(sites), *map(str, tenant.egress)])),
        ]
        spec = {"podSelector": {}, "policyTypes": ["Egress"], "egress": [_DNS, {"to": peers}]}
        for namespace in (name for name in own if name not in cluster.exempt):
            if tenant.name not in queued:
                objects.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
            metadata = {"name": "fabricgen-egress", "namespace": namespace, "labels": MANAGED}
            objects.append(
                {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec}
            )
    return {f"clusters/{cluster.name}/kubernetes/50-egress.yaml": dump(*objects)} if objects else {}


def _check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    unranged = {name for name, site in fabric.sites.items() if not site.cidr}
    by_tenant: dict[str, list[tuple[Cluster, frozenset[str]]]] = {}
    lacking: dict[str, Cluster] = {}
    for name, tenants in fenced(fabric, policy).items():
        for tenant, sites in tenants:
            by_tenant.setdefault(tenant.name, []).append((fabric.clusters[name], sites))
        for site in unranged & frozenset[str]().union(*{sites for _, sites in tenants}):
            lacking.setdefault(site, fabric.clusters[name])
    if lacking:
        first = min(lacking)
        yield NO_RANGE.at(
            ("sites", first),
            f"without a `cidr`, tenants' pods cannot reach {listed(map(quoted, sorted(lacking)), 'or', most=4)}",
            "give each site its `cidr`, or list what pods need there in the tenant's `egress`",
            needs=[*(("sites", name, "cidr") for name in sorted(lacking)), *_behind(lacking[first])],
            on_key=True,
        )
    # The check of the queues reports these tenants' namespaces.
    reported = {name for cluster in fabric.clusters.values() for name in _queued(policy, cluster)}
    for name, places in by_tenant.items():
        yield from _ranges(fabric, fabric.tenants[name], places)
        if name not in reported:
            yield from _namespaces(fabric.tenants[name], [cluster for cluster, _ in places])


def _behind(cluster: Cluster) -> list[SpecPath]:
    return cluster.needs("site", "scheduler", "manage", "enforcement", "exempt")


def _ranges(fabric: Fabric, tenant: Tenant, places: list[tuple[Cluster, frozenset[str]]]) -> Iterator[Diagnostic]:
    path = ("tenants", tenant.name, "egress")
    for version in (4, 6) if tenant.egress else ():
        blocks: list[Any] = [block for block in tenant.egress if block.version == version]
        if any(block.prefixlen == 0 for block in collapse_addresses(blocks)):
            message = f"this lets the pods of {quoted(tenant.name)} connect to every IPv{version} address"
            yield WIDE_EGRESS.at(path, message, "list only the ranges that they need", needs=_behind(places[0][0]))
            return
    for site in fabric.sites.values() if tenant.egress else ():
        block = next((block for block in tenant.egress if site.cidr and block.overlaps(site.cidr)), None)
        if block and (cluster := next((cluster for cluster, sites in places if site.name not in sites), None)):
            yield WIDE_EGRESS.at(
                path,
                f"`{block}` reaches into {quoted(site.name)}, which is closed to data that {quoted(tenant.name)} "
                f"can read on {quoted(cluster.name)}",
                "narrow the range, or waive this if the data cannot be sent there",
                related=[Related(("sites", site.name, "cidr"), "the site's range")],
                needs=[*_behind(cluster), ("datasets",), ("links",), *site.needs("cidr", "zones")],
            )
            return


def _namespaces(tenant: Tenant, clusters: list[Cluster]) -> Iterator[Diagnostic]:
    path, given = ("tenants", tenant.name), "namespaces" in tenant.model_fields_set
    for name in tenant.namespaces:
        if not _usable(name) and (cluster := next((one for one in clusters if name not in one.exempt), None)):
            what = "cannot be a Kubernetes namespace" if NAMESPACE.fault(name) else "is the system's namespace"
            yield NO_EGRESS_POLICY.at(
                (*path, "namespaces", name) if given else path,
                f"{quoted(name)} {what}, so it gets no egress policy on {quoted(cluster.name)}",
                "give the tenant other `namespaces`",
                needs=[*_behind(cluster), (*path, "namespaces"), (*path, "zones")],
                on_key=not given,
            )


TARGET = Target(_check, of_cluster=_of_cluster)
