"""A running Kubernetes cluster as a spec, with a list of what was assumed or left behind."""

from collections.abc import Mapping, Sequence
from typing import Any

from fabricgen.diagnostics import dotted, listed, quoted
from fabricgen.importers import tenants
from fabricgen.importers.adoption import Adoption, Imported, stopped
from fabricgen.importers.documents import load, refusal, text_at
from fabricgen.importers.kubernetes import kueue, pools, queues, volcano
from fabricgen.importers.kubernetes.entries import Entries
from fabricgen.importers.kubernetes.nodes import Node, observe
from fabricgen.importers.kubernetes.objects import Thing, things
from fabricgen.importers.merging.draft import Draft
from fabricgen.importers.merging.patches import Patch
from fabricgen.importers.rules import ASSUMED, BAD_CLUSTER, LEFT_BEHIND
from fabricgen.importers.writer import Remark
from fabricgen.model.fabric import Pool
from fabricgen.targets.kubernetes.volcano import GROUP_LABEL

_READ = {
    "Node",
    "Namespace",
    "ResourceFlavor",
    "ClusterQueue",
    "LocalQueue",
    "Cohort",
    "Topology",
    "Queue",
    "PodGroup",
    "Job",
}
_OPTIONAL = ("version", "driver", "sharing", "switches")
"""A cluster can be described without these, if the spec cannot have what the nodes say."""


def import_kubernetes(adoption: Adoption) -> Imported:
    files = [load(path) for path in dict.fromkeys(adoption.request.files)]
    start, given = files[0].span(), _distinct([thing for saved in files for thing in things(saved)])
    nodes = [observe(thing) for thing in given if thing.kind == "Node"]
    kinds = {thing.kind for thing in given}
    by_volcano = "ClusterQueue" not in kinds and bool(queues.Cluster(given, {}, []).of("Queue", volcano.GROUP))
    if not (nodes or by_volcano or "ClusterQueue" in kinds):
        help = "give the output of `kubectl get nodes -o json`"
        return stopped([BAD_CLUSTER.at((), "the input has no node and no queue", help, span=start)])
    if unread := [one for one in given if one.kind not in _READ or (one.kind == "Queue" and not by_volcano)]:
        message = f"not read: {listed(sorted({one.kind for one in unread}))}"
        adoption.found.append(unread[0].says(LEFT_BEHIND, message, "a cluster has Kueue's queues or Volcano's"))
    adoption.choose(True, "", lambda cluster: not nodes or _shows(cluster.pools, nodes))
    flavors = list(kueue.flavors(given).values())
    flavors += [{GROUP_LABEL: name} for name in {node.labels.get(GROUP_LABEL, "") for node in nodes}]
    grouped = pools.group(nodes, flavors, adoption.old_pools)
    adoption.places = {("pools", pool.name): pool.nodes[0].thing for pool in grouped}
    entries = Entries(adoption, nodes)
    cluster = entries.cluster(grouped, given) if grouped else None
    patch = adoption.patch("volcano" if by_volcano else "kueue", cluster, entries.cloud)
    if adoption.old and (by_volcano or "ClusterQueue" in kinds):
        patch["clusters"].setdefault(adoption.name, {})["scheduler"] = "volcano" if by_volcano else "kueue"
    draft = _without_refused(adoption, patch | {"catalog": entries.catalog()}, given[0])

    made = draft.fabric.clusters.get(adoption.name) if draft.fabric else None
    known = made.pools if made else {}
    live = queues.Cluster(given, _offers(known, grouped), adoption.found)
    claims, users = (volcano if by_volcano else kueue).claims(live)
    live.report()
    names = [claim.name for claim in claims]
    patch = {"tenants": tenants.patch(adoption, claims, "namespaces", known)}
    # A pool that only some queues draw on is reserved for those.
    reserved = {
        pool: {"tenants": own}
        for pool in known.keys() - adoption.old_pools.keys()
        if 0
        < len(own := [claim.name for name, claim in zip(names, claims, strict=True) if name in users[pool]])
        < len(claims)
    }
    draft = draft.patched(patch | {"clusters": {adoption.name: {"pools": reserved}}})
    return adoption.finish(draft, grouped, len(claims), start)


def _shows(old: Mapping[str, Pool], nodes: Sequence[Node]) -> bool:
    """Labels such as the GPU's model are the same in other clusters, so where there are names, only they count."""
    hosts = {host.lower() for pool in old.values() for host in pool.hosts}
    return any(node.name in hosts for node in nodes) if hosts else bool(pools.homes(nodes, old))


def _distinct(given: list[Thing]) -> list[Thing]:
    """Files may overlap, but not disagree."""
    seen: dict[tuple[str, str, str], Thing] = {}
    for thing in given:
        first = seen.setdefault((thing.kind, text_at(thing.data, "metadata", "namespace"), thing.name), thing)
        if thing.kind == "Node" and first is not thing and observe(first) != observe(thing):
            message = f"the node {quoted(thing.name)} is also in {first.saved.name}, and differs there"
            raise refusal(thing.span, message, "import one cluster at a time, from one listing of its nodes")
    return sorted(seen.values(), key=lambda thing: (thing.kind != "Node", thing.name))


def _without_refused(adoption: Adoption, patch: Patch, first: Thing) -> Draft:
    """The patched spec. What no spec can have, such as an unknown driver, is reported and left out."""
    draft = adoption.before.patched(patch)
    for error in draft.errors:
        depth = next((at for at, key in enumerate(error.path) if key in _OPTIONAL and at in (2, 3, 4)), None)
        if depth is None or error.path[:2] != ("clusters", adoption.name) or error.path[depth - 1] == "pools":
            continue
        entry: Any = patch
        for key in error.path[:depth]:
            entry = entry.get(key) or {}
            entry = entry.value if isinstance(entry, Remark) else entry
        if entry.pop(error.path[depth], None):
            message = f"{quoted(dotted(error.path[2 : depth + 1]))} is left out: {error.message}"
            place = adoption.places.get(error.path[2:4], first)
            adoption.found.append(ASSUMED.at((), message, error.help, span=place.span))
    return adoption.before.patched(patch) if draft.errors else draft


def _offers(known: Mapping[str, Pool], grouped: Sequence[pools.Pool]) -> dict[str, queues.Offer]:
    seen = {pool.name: pool for pool in grouped}
    return {
        name: queues.Offer.of(pool, seen[name].nodes, seen[name].labels) if name in seen else queues.Offer.of(pool)
        for name, pool in known.items()
    }
