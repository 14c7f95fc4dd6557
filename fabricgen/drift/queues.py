"""Kueue's and Volcano's objects, against those that are generated. Both sides are read alike, and by value."""

import json
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from fabricgen.diagnostics import SpecPath, listed, plural, quoted
from fabricgen.drift import rules
from fabricgen.drift.evidence import Seen, identity
from fabricgen.drift.outcome import Outcome, Remark
from fabricgen.importers.documents import at, list_at, map_at, text_at
from fabricgen.importers.kubernetes.objects import Thing
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.targets.kubernetes import kueue, multikueue, volcano
from fabricgen.targets.kubernetes.objects import NAME_LABEL, TENANT_LABEL
from fabricgen.targets.kubernetes.shares import Shares, every
from fabricgen.targets.nodes import POOL_LABEL

KINDS = {"kueue": ("ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue"), "volcano": ("Queue",)}
APPLY = "apply the generated output again, or correct the spec"

_BUILT_IN = {("Queue", "", "root"), ("Queue", "", "default")}
_QUOTA_KEYS = {"nominalQuota": "guaranteed", "borrowingLimit": "limit", "lendingLimit": "lend"}
_QUOTA_KEYS |= {"guarantee": "guaranteed", "capability": "limit"}


class Fact(NamedTuple):
    value: Fraction | str
    spelling: str


Facts = dict[tuple[str, str], Fact]
"""By field, and by what it is of."""


def compare(fabric: Fabric, cluster: Cluster, shares: dict[str, Shares], seen: Seen, out: Outcome) -> None:
    """Raises `Unreadable` for a quantity that is none."""
    kinds, owners = KINDS[cluster.scheduler], _owners(shares[cluster.name])
    wanted = {identity(one): one for one in _generated(fabric, cluster, shares) if one.kind in kinds}
    found = {key: one for key, one in seen.objects.items() if one.kind in kinds}
    for key, thing in wanted.items():
        owner, pool = _owner(cluster, thing, owners), f"{cluster.name}/{thing.labels.get(POOL_LABEL)}"
        if key in found:
            _compare_one(cluster, thing, found[key], owner, pool, out)
        elif thing.kind in seen.whole:
            path = (*owner, "quotas", pool) if owner[0] == "tenants" else owner
            out.found.append(rules.QUOTA_REMOVED.at(path, f"{quoted(cluster.name)} lacks the {_name(thing)}", APPLY))
    for key in sorted(found.keys() - wanted.keys() - _BUILT_IN):
        if key[1] not in cluster.exempt and key[0] != "ResourceFlavor" and not _for_exempt(cluster, found[key]):
            message = f"{quoted(cluster.name)} has the {_name(found[key])}, which the spec does not give"
            out.found.append(rules.QUOTA_ADDED.at(cluster.path, message, "delete it, or give a tenant its quota"))
    if counts := [
        plural(n, kind) for kind in kinds if (n := sum(key[0] == kind for key in found)) or kind in seen.whole
    ]:
        out.compared.append(Remark(cluster.name, cluster.path, f"quotas: {listed(counts)}"))
    if open_kinds := sorted({key[0] for key in wanted.keys() - found.keys()} - seen.whole):
        text = f"quotas: no list of every {listed(open_kinds, 'or')}"
        out.not_compared.append(Remark(cluster.name, cluster.path, text))


def _generated(fabric: Fabric, cluster: Cluster, shares: dict[str, Shares]) -> Iterator[Thing]:
    routes = multikueue.routes(fabric, shares)
    files = (kueue if cluster.scheduler == "kueue" else volcano).manifests(fabric, cluster, shares[cluster.name])
    across = [*multikueue.manager_objects(routes.get(cluster.name, [])), *multikueue.worker_objects(cluster, routes)]
    return (Thing(one["kind"], one) for some in (*files.values(), across) for one in some)


def _owners(shares: Shares) -> dict[str, SpecPath]:
    """The tenant or project of each queue."""
    return {
        one.queue: ("tenants", one.tenant.name, *(("projects", one.project) if one.project else ()))
        for share in every(shares)
        for one in (share, *share.parts)
    }


def _owner(cluster: Cluster, thing: Thing, owners: dict[str, SpecPath]) -> SpecPath:
    if tenant := thing.labels.get(TENANT_LABEL):
        return owners.get(text_at(thing.spec, "clusterQueue") or thing.name, ("tenants", tenant))
    return (*cluster.path, "pools", thing.labels[POOL_LABEL]) if POOL_LABEL in thing.labels else cluster.path


def _name(thing: Thing) -> str:
    return f"{thing.kind} {quoted('/'.join(filter(None, identity(thing)[1:])))}"


def _for_exempt(cluster: Cluster, thing: Thing) -> bool:
    names = _namespaces(at(thing.spec, "namespaceSelector")) if thing.kind == "ClusterQueue" else None
    return names is not None and {*names} <= {*cluster.exempt}


def _compare_one(cluster: Cluster, wanted: Thing, found: Thing, owner: SpecPath, pool: str, out: Outcome) -> None:
    want, have = _facts(wanted), _facts(found)
    changes: dict[SpecPath, list[str]] = {}
    for field, of in sorted(want.keys() | have.keys()):
        old, new = want.get((field, of)), have.get((field, of))
        if (old and old.value) != (new and new.value):
            what = f"`{field}` of {quoted(of)}" if of else f"`{field}`"
            text = (
                f"{what} is {new.spelling if new else 'unset'}, where the spec gives {old.spelling if old else 'none'}"
            )
            changes.setdefault(_path(owner, pool, field), []).append(text)
    for path, (first, *more) in changes.items():
        message = f"in the {_name(found)} of {quoted(cluster.name)}, {first}"
        out.found.append(rules.QUOTA_EDITED.at(path, message, APPLY, working=more))


def _path(owner: SpecPath, pool: str, field: str) -> SpecPath:
    if owner[0] != "tenants":
        return (*owner, "selector") if field == "nodeLabels" else owner
    if field in _QUOTA_KEYS:
        return (*owner, "quotas", pool, _QUOTA_KEYS[field])
    if field in ("weight", "deserved"):
        return (*owner, "weight")
    return (*owner[:2], "namespaces") if field == "namespaceSelector" else owner


def _namespaces(selector: Any) -> list[str] | None:
    """Those that it names, if it does nothing else."""
    labels, terms = map_at(selector, "matchLabels"), list_at(selector, "matchExpressions")
    if labels.keys() == {NAME_LABEL} and not terms:
        return [labels[NAME_LABEL]]
    if (
        not labels
        and len(terms) == 1
        and (text_at(terms[0], "key"), text_at(terms[0], "operator")) == (NAME_LABEL, "In")
    ):
        return sorted(set(map(str, list_at(terms[0], "values"))))
    return None


def _facts(thing: Thing) -> Facts:
    """With the defaults that the API server fills in, and under the names of Kueue's `v1beta2`."""
    spec, facts = thing.spec, Facts()

    def amount(field: str, of: str, text: str) -> None:
        if text:
            facts[field, of] = Fact(thing.amount(text, field), text)

    def word(field: str, text: str) -> None:
        if text:
            facts[field, ""] = Fact(text, quoted(text))

    if thing.kind == "Queue":
        for field, place in {"guarantee": ("guarantee", "resource"), "deserved": (), "capability": ()}.items():
            for name, text in map_at(spec, *(place or [field])).items():
                amount(field, name, text if field == "capability" or thing.amount(text, field) else "")
        amount("weight", "", text_at(spec, "weight") or "1")
        word("parent", text_at(spec, "parent") or "root")
        word("priority", text_at(spec, "priority") or "0")
        word("reclaimable", text_at(spec, "reclaimable") or "true")
        required = list_at(spec, "affinity", "nodeGroupAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
        word("affinity", ",".join(sorted(map(str, required))))
        return facts
    flavors = [flavor for group in list_at(spec, "resourceGroups") for flavor in list_at(group, "flavors")]
    word("flavors", ",".join(text_at(flavor, "name") for flavor in flavors))
    for flavor in flavors:
        for one in list_at(flavor, "resources"):
            of = text_at(one, "name") + ("" if flavor is flavors[0] else f" in {text_at(flavor, 'name')}")
            for field in ("nominalQuota", "borrowingLimit", "lendingLimit"):
                amount(field, of, text_at(one, field))
    amount("weight", "", text_at(spec, "fairSharing", "weight") or "1")
    word("cohortName", text_at(spec, "cohortName") or text_at(spec, "cohort"))
    word("parentName", text_at(spec, "parentName") or text_at(spec, "parent"))
    word("clusterQueue", text_at(spec, "clusterQueue"))
    word("stopPolicy", text_at(spec, "stopPolicy") or "None")
    word("nodeLabels", ",".join(map("=".join, sorted(map_at(spec, "nodeLabels").items()))))
    if thing.kind == "ClusterQueue":
        names, selector = _namespaces(at(spec, "namespaceSelector")), at(spec, "namespaceSelector") or {}
        word("namespaceSelector", ",".join(names) if names else json.dumps(selector, sort_keys=True))
        word("queueingStrategy", text_at(spec, "queueingStrategy") or "BestEffortFIFO")
        for field in ("reclaimWithinCohort", "withinClusterQueue"):
            word(field, text_at(spec, "preemption", field) or "Never")
        word("borrowWithinCohort", text_at(spec, "preemption", "borrowWithinCohort", "policy") or "Never")
    return facts
