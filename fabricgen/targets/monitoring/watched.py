"""The clusters and links that are watched."""

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.sites.gateways import End, Plan


def clusters(fabric: Fabric) -> list[Cluster]:
    return [cluster for cluster in fabric.clusters.values() if "monitoring" in cluster.manage]


def gateways(fabric: Fabric, policy: Policy) -> dict[str, list[End]]:
    """By site, the links of its generated gateway that have a watched cluster at either end."""
    sites = {cluster.site for cluster in clusters(fabric)}
    found = {
        name: [end for end in ends if not sites.isdisjoint(end.link.between)]
        for name, ends in sorted(Plan.of(fabric, policy).ends.items())
        if fabric.sites[name].managed
    }
    return {name: ends for name, ends in found.items() if ends}
