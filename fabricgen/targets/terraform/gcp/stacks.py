"""The stacks of GCP sites."""

from collections.abc import Iterator

from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Transit
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.gcp import clusters, data, ranges, sites
from fabricgen.targets.terraform.gcp.holdings import Holdings
from fabricgen.targets.terraform.stack import Stack


def stacks(fabric: Fabric, policy: Policy) -> Iterator[Stack]:
    if not (built := scope.sites(fabric, "gcp")):
        return
    transit, holdings, on_gke = Transit.of(fabric, policy), Holdings(fabric, policy), scope.clusters(fabric, "gcp")
    for site in built:
        own = [cluster for cluster in on_gke if cluster.site == site.name]
        linked = ranges.ipv4(fabric.sites[name].cidr for name in transit.reached(site.name))
        if scope.wants_bootstrap(fabric):
            yield sites.bootstrap(fabric, site)
        if scope.wants_network(site):
            yield sites.network(fabric, site, own, linked)
        yield data.stack(fabric, site, holdings, with_gke=bool(own))
        yield from (clusters.stack(fabric, cluster, holdings, linked) for cluster in own)
        if replicas := [one for one in holdings.transfers if one.target.site.name == site.name]:
            yield data.replication(fabric, site, replicas, holdings)
