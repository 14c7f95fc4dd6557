"""A running Slurm site as a spec, with a list of what was assumed or left behind."""

import re

from fabricgen.diagnostics import has_errors, quoted
from fabricgen.importers import tenants
from fabricgen.importers.adoption import Adoption, Imported, stopped
from fabricgen.importers.rules import ASSUMED, BAD_CLUSTER
from fabricgen.importers.slurm import entries, gpus, pools, shares, sources
from fabricgen.importers.slurm.reader import Findings
from fabricgen.model.fabric import Cluster
from fabricgen.targets.slurm import names, nodes


def import_slurm(adoption: Adoption) -> Imported:
    adoption.found = found = Findings()
    given = sources.read(adoption.request.files, found)
    site = given.site
    if not site.nodes and not given.dump and not has_errors(found):
        help = "give the slurm.conf that defines the nodes, or the output of `scontrol show nodes`"
        found.append(BAD_CLUSTER.at((), "no `NodeName` line defines a node", help, span=given.start))
    if has_errors(found):
        return stopped(found)

    def knows(cluster: Cluster) -> bool:
        hosts = (host for pool in cluster.pools.values() for host in nodes.hosts(pool))
        return names.cluster_name(cluster) == given.cluster or not site.nodes.keys().isdisjoint(hosts)

    own_name = re.sub("^(x-)+", "", re.sub("[^a-z0-9_]+", "-", given.cluster)[: names.CLUSTER.longest].strip("-_"))
    adoption.choose(False, own_name, knows)
    if adoption.name == own_name != given.cluster and not adoption.old:
        message = f"the cluster is named {quoted(own_name)}, since a spec cannot have {quoted(given.cluster)}"
        found.append(ASSUMED.at((), message, "`overrides.slurm` keeps Slurm's own name", span=given.start))
    conf = given.reader.beside("gres.conf")
    grouped = pools.group(site, gpus.read(site, conf, found), adoption.old_pools, found)
    cluster = entries.cluster(adoption, given, grouped, conf, found) if grouped else None
    if has_errors(found):
        return stopped(found)
    adoption.places = {("pools", pool.name): site.nodes[pool.hosts[0]]["nodename"] for pool in grouped}
    adoption.places |= {("partitions", name): line["partitionname"] for name, line in site.partitions.items()}
    draft = adoption.before.patched(adoption.patch("slurm", cluster))
    claims = []
    if given.dump:
        made = draft.fabric.clusters.get(adoption.name) if draft.fabric else None
        tree = shares.Tree(given.dump, given.qos, made)
        known = draft.fabric.tenants.values() if draft.fabric else ()
        claims = tree.claims({name.lower() for tenant in known for name in tenant.accounts})
        found += tree.found
        draft = draft.patched({"tenants": tenants.patch(adoption, claims, "accounts", made.pools if made else {})})
    return adoption.finish(draft, grouped, len(claims), given.start)
