"""The stacks of Azure sites."""

from collections.abc import Iterator

from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Transit
from fabricgen.targets.copies import Copies
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.azure import clusters, data, ranges, replication, sites
from fabricgen.targets.terraform.stack import Stack


def stacks(fabric: Fabric, policy: Policy) -> Iterator[Stack]:
    if not (built := scope.sites(fabric, "azure")):
        return
    chosen, transit, copies = ranges.Ranges(fabric), Transit.of(fabric, policy), Copies.of(fabric, policy)
    at = clusters.by_site(fabric)
    for site in built:
        if scope.wants_bootstrap(fabric):
            yield sites.bootstrap(fabric, site)
        if scope.wants_network(site):
            yield sites.network(fabric, site, at[site.name], chosen, transit)
        yield data.stack(fabric, site, copies, transit)
        for cluster in at[site.name]:
            yield clusters.stack(fabric, cluster, copies, chosen)
    yield from replication.stacks(fabric, copies)
