"""The stacks of AWS sites."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fabricgen.model.fabric import Cluster, Fabric, Pool, Site
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Transit
from fabricgen.targets.copies import Copies, Replica
from fabricgen.targets.nodes import node_taints
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.aws import access, common, data, eks, names, ranges
from fabricgen.targets.terraform.hcl import Expression
from fabricgen.targets.terraform.stack import Stack, Variable

NETWORK = "aws-network"
CLUSTER = "aws-eks"


def stacks(fabric: Fabric, policy: Policy) -> Iterator[Stack]:
    if not (sites := scope.sites(fabric, "aws")):
        return
    copies, transit = Copies.of(fabric, policy), Transit.of(fabric, policy)
    linked = {site.name: transit.reached(site.name) for site in sites}
    replicas = data.replicated(copies)
    incoming: defaultdict[str, list[Replica]] = defaultdict(list)
    for replica in replicas:
        incoming[replica.target.site.name].append(replica)
    for site in sites:
        yield from [data.bootstrap(fabric, site)] if scope.wants_bootstrap(fabric) else []
        yield from [_network(fabric, site, linked[site.name])] if scope.wants_network(site) else []
        yield data.data(fabric, copies, site, set(linked[site.name]), incoming[site.name])
    services = str(ranges.service_range(fabric).network)
    for cluster in scope.clusters(fabric, "aws"):
        yield _cluster(fabric, copies, cluster, services, linked[cluster.site])
    yield from data.replication(fabric, replicas)


def _network(fabric: Fabric, site: Site, linked: Sequence[str]) -> Stack:
    variables = [] if site.cidr else [Variable("cidr", "The VPC's IPv4 range, since the site has no `cidr`.")]
    inputs = {
        "name": scope.cloud_name(fabric, site),
        "cidr": str(site.cidr) if site.cidr else Expression("var.cidr"),
        "availability_zones": site.availability_zones,
        "linked_cidrs": common.cidrs(fabric, linked),
        **common.keys(fabric, site),
        **common.boundary(site),
    }
    call = common.overridden(
        "network", NETWORK, site, inputs, scope.all_tags(fabric, site), **common.egress(fabric, site, linked)
    )
    return Stack("network", site.name, site, [replace(call, guarded=True)], variables)


def _cluster(fabric: Fabric, copies: Copies, cluster: Cluster, services: str, linked: Sequence[str]) -> Stack:
    site = cluster.at
    inputs = {
        "name": scope.cloud_name(fabric, cluster),
        "kubernetes_version": cluster.version and eks.version(cluster.version),
        "service_cidr": str(cluster.service_cidr or services),
        "site_cidr": "".join(common.ipv4([site.cidr])),
        "linked_cidrs": common.cidrs(fabric, linked),
        "stem": names.stem(fabric, site),
        "role_path": names.role_path(fabric, site),
        **common.administrators(site),
        **common.boundary(site),
        **common.vpc(fabric, site),
        "subnet_ids": site.existing and site.existing.subnets,
    }
    groups = scope.node_groups(cluster)
    more = {
        **common.egress(fabric, site, linked),
        **scope.given({"identities": access.roles(fabric, copies, cluster)}),
        "pools": {pool.name: _pool(cluster, pool) for pool in groups},
    }
    variables = [
        Variable(_zone_variable(pool), f"The availability zone of the reservation of the pool {pool.name}.")
        for pool in groups
        if pool.reservation and not eks.reserved_zone(cluster, pool)
    ]
    tags = scope.all_tags(fabric, site) | {f"{scope.TAG_PREFIX}cluster": cluster.name}
    call = common.overridden("cluster", CLUSTER, cluster, inputs, tags, **more)
    return Stack("cluster", cluster.name, site, [call], variables, scope.moved(cluster, "module.cluster.module.pool"))


def _zone_variable(pool: Pool) -> str:
    return f"zone_of_{pool.name}"


def _pool(cluster: Cluster, pool: Pool) -> dict[str, Any]:
    required = {
        "instance_type": pool.instance_type,
        "ami_type": eks.image(pool),
        "min_size": pool.min_nodes,
        "max_size": pool.nodes,
    }
    zone = eks.reserved_zone(cluster, pool) or Expression(f"var.{_zone_variable(pool)}")
    optional = {
        "name": pool.renamed_from,
        "spot": pool.spot,
        "efa_cards": eks.efa_cards(cluster, pool),
        "labels": eks.labels(pool),
        "taints": [taint._asdict() for taint in node_taints(pool)],
        "resources": eks.resources(pool),
        "kubelet": eks.kubelet(pool),
        "reservation": pool.reservation and {"id": pool.reservation.id, "zone": zone, "block": pool.reservation.block},
    }
    return required | scope.given(optional)
