"""Queues and accounts as tenants, fitted to the pools and to the tenants that the spec already has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from fabricgen.diagnostics import Diagnostic, Rule, Span, listed, plural, quoted
from fabricgen.importers.adoption import Adoption
from fabricgen.importers.documents import at
from fabricgen.importers.grouping import slug, unused
from fabricgen.importers.merging.patches import Patch
from fabricgen.importers.rules import ASSUMED
from fabricgen.importers.writer import Block
from fabricgen.model.fabric import Pool, Tenant
from fabricgen.spec.models import tenants as written
from fabricgen.targets.kubernetes.shares import by_weight

Identity = Literal["accounts", "namespaces"]


@dataclass
class Quota:
    """None is no limit, and lending all."""

    guaranteed: int = 0
    limit: int | None = None
    lend: int | None = None

    def __add__(self, other: "Quota") -> "Quota":
        limit = None if self.limit is None or other.limit is None else self.limit + other.limit
        lent = sum(one.guaranteed if one.lend is None else one.lend for one in (self, other))
        return Quota(self.guaranteed + other.guaranteed, limit, None if self.lend is other.lend is None else lent)


@dataclass
class Claim:
    """What a cluster gives a tenant or a project."""

    name: str
    span: Span
    weight: float | None = None
    identities: list[str] = field(default_factory=list)
    """Its accounts or namespaces."""
    quotas: dict[str, Quota] = field(default_factory=dict)
    """By pool."""
    projects: dict[str, "Claim"] = field(default_factory=dict)
    estimated: bool = False
    """Whether the weight was worked out from quotas, and so gives way to one in the spec."""
    divided: list[list[str]] = field(default_factory=list)
    """The pools that one quota of the cluster's spans, for each such quota."""

    def add(self, quotas: Mapping[str, Quota]) -> None:
        self.quotas |= {pool: self.quotas[pool] + one if pool in self.quotas else one for pool, one in quotas.items()}

    def says(self, rule: Rule, message: str, help: str) -> Diagnostic:
        return rule.at((), message, help, span=self.span)


def spread(quota: Quota, sizes: Mapping[str, int], claim: Claim, found: list[Diagnostic]) -> dict[str, Quota]:
    """One quota over several pools becomes one in each, by their sizes, with the same sum."""
    if len(sizes) < 2:
        return dict.fromkeys(sizes, quota)
    claim.divided.append(list(sizes))
    if quota.guaranteed or quota.limit:
        pools = listed(map(quoted, sizes), most=4)
        message = f"quotas that span {pools} are divided among them by size, since a spec's quota is of one pool"
        found.append(claim.says(ASSUMED, message, "move them to where each tenant runs before `quotas` is managed"))
    floors = _divided(quota.guaranteed, sizes)
    more = _divided(max((quota.limit or 0) - quota.guaranteed, 0), sizes)
    lent = _divided(quota.lend or 0, floors)
    return {
        pool: Quota(
            floor, None if quota.limit is None else floor + more[pool], None if quota.lend is None else lent[pool]
        )
        for pool, floor in floors.items()
    }


def _divided(total: int, sizes: Mapping[str, int]) -> dict[str, int]:
    weights = {name: size for name, size in sizes.items() if size}
    parts = by_weight(total, weights, dict.fromkeys(weights, total))
    return {name: parts[name] for name in sizes}


def _cut_to(room: int, quotas: Sequence[Quota]) -> bool:
    """Lowers guarantees in proportion until they fit. Gives whether it had to."""
    for one in quotas:
        one.guaranteed = one.guaranteed if one.limit is None else min(one.guaranteed, one.limit)
    over = sum(one.guaranteed for one in quotas) > room
    if over:
        parts = _divided(room, {str(index): one.guaranteed for index, one in enumerate(quotas)})
        for one, part in zip(quotas, parts.values(), strict=True):
            one.guaranteed = part
    for one in quotas:
        one.lend = None if one.lend is None or one.lend >= one.guaranteed else one.lend
    return over


def fit(claims: Sequence[Claim], pools: Iterable[Pool], found: list[Diagnostic]) -> None:
    """Cuts the guarantees that their pool, or their tenant, cannot keep."""
    for pool in pools:
        holders = [claim for claim in claims if pool.name in claim.quotas]
        promised = sum(claim.quotas[pool.name].guaranteed for claim in holders)
        if _cut_to(pool.assured_units, [claim.quotas[pool.name] for claim in holders]):
            message = f"{plural(promised, pool.unit)} of {quoted(pool.id)} are promised and it has {pool.assured_units}"
            help = "if the pool grows on demand, give it `min_nodes` and `nodes`, and import again with `--into`"
            found.append(holders[0].says(ASSUMED, f"{message}, so each guarantee is cut in proportion", help))
        for claim in claims:
            own = claim.quotas.get(pool.name, Quota())
            parts = [one.quotas[pool.name] for one in claim.projects.values() if pool.name in one.quotas]
            for part in parts:
                part.limit = part.limit if own.limit is None or part.limit is None else min(part.limit, own.limit)
            if _cut_to(own.guaranteed, parts):
                message = f"the projects of {quoted(claim.name)} are cut to its guarantee in {quoted(pool.id)}"
                found.append(claim.says(ASSUMED, message, "check their `guaranteed`"))


def patch(adoption: Adoption, claims: Sequence[Claim], kind: Identity, pools: Mapping[str, Pool]) -> dict[str, Patch]:
    """By tenant. Each claim takes the name of its tenant."""
    fabric = adoption.before.fabric
    known = fabric.tenants if fabric else {}
    others = [one for one in (fabric.clusters.values() if fabric else ()) if one.name != adoption.name]
    owners = {name.lower(): tenant.name for tenant in known.values() for name in getattr(tenant, kind)}
    spelt = {name.lower(): name for name in known}
    taken = {name.lower() for claim in claims for name in claim.identities}
    fit(claims, pools.values(), adoption.found)
    tenants: dict[str, Patch] = Block()
    for claim in claims:
        owner = next((owners[name] for name in claim.identities if name in owners), None)
        name = spelt.get(claim.name.lower()) or owner or slug(claim.name, 40) or "tenant"
        name = owner if owner and owner not in tenants else name
        if name in tenants or (name not in claim.identities and name in taken and not claim.identities):
            name = unused(name, [*tenants, *known, *taken])
        old = known.get(name)
        if lost := [one for one in claim.identities if owners.get(one, name) != name]:
            message = f"{listed(map(quoted, lost))} stays with the tenant that the spec gives it, not {quoted(name)}"
            adoption.keeps(("tenants", owners[lost[0]]), message, f"move it in `{kind}` if that is wrong")
        identities = [one for one in claim.identities if one not in lost]
        in_use = any(one.on_kubernetes == (kind == "namespaces") for one in others)
        if old and (kind in old.model_fields_set or in_use):
            given = at(adoption.before.tree, "tenants", name, kind) or [name]
            identities = [*given, *(one for one in identities if one not in map(str.lower, given))]
        entry = Block(weight=_weight(adoption, claim, old, any("quotas" in one.manage for one in others)))
        entry[kind] = identities if identities != [name] else None
        entry["quotas"] = _quotas(claim, old, pools, knows_floors=kind == "namespaces")
        for pool in pools.values() if old else ():
            lifted = claim.quotas.get(pool.name, Quota()).limit is None
            if old and lifted and (old.quota(pool).limit or pool.assured_units) < pool.assured_units:
                message = f"{quoted(name)} keeps its limit in {quoted(pool.id)}, which the cluster does not have"
                adoption.keeps(("tenants", name, "quotas", pool.id, "limit"), message, "apply it, or remove it")
        entry["projects"] = Block(
            {key: _project(one, old.projects.get(key) if old else None, pools) for key, one in claim.projects.items()}
        )
        claim.name, tenants[name] = name, entry
    return tenants


def _number(weight: float) -> float:
    weight = round(min(max(weight, 0.001), 10**6), 3)
    return int(weight) if weight == int(weight) else weight


def _weight(adoption: Adoption, claim: Claim, old: Tenant | None, binds_others: bool) -> float | None:
    """A weight holds in every cluster, so the first that gives one settles it."""
    weight = _number(1 if claim.weight is None else claim.weight)
    if not old:
        return weight
    if claim.weight is None or claim.estimated or weight == old.weight:
        return None
    if "weight" not in old.model_fields_set and not binds_others:
        return weight
    message = f"{quoted(old.name)} keeps the weight {old.weight:g}, and has {weight:g} in {quoted(adoption.name)}"
    adoption.keeps(
        ("tenants", old.name, "weight"), message, "a tenant has one weight in every cluster; set the one meant"
    )
    return None


def _project(claim: Claim, old: written.Project | None, pools: Mapping[str, Pool]) -> Patch:
    weight = _number(1 if claim.weight is None else claim.weight)
    same = old and (claim.weight is None or claim.estimated or weight == old.weight)
    return {"weight": None if same else weight, "quotas": _quotas(claim, old, pools)}


def _quotas(
    claim: Claim, old: written.Tenant | written.Project | None, pools: Mapping[str, Pool], knows_floors: bool = False
) -> Patch:
    """What the cluster does not give is left as the spec has it: that may be a quota yet to be applied. So is the
    spec's own division of a quota that spans pools, while its sum holds."""
    before = {name: (old.quotas.get(pool.id) if old else None) or written.Quota() for name, pool in pools.items()}

    def sums(quotas: Mapping[str, Quota | written.Quota], some: list[str]) -> tuple[int, int]:
        limits = (pools[name].units if (limit := quotas[name].limit) is None else limit for name in some)
        return sum(quotas[name].guaranteed for name in some) * knows_floors, sum(limits)

    spans = [some for some in claim.divided if old and claim.quotas.keys() >= set(some)]
    settled = {name for some in spans if sums(before, some) == sums(claim.quotas, some) for name in some}
    entries = Block()
    for name, quota in sorted(claim.quotas.items()):
        # Generated queues cut a limit to the pool's size.
        capped = quota.limit == pools[name].assured_units < (before[name].limit or 0)
        limit = None if capped or name in settled else quota.limit
        floor = quota.guaranteed or (0 if knows_floors and before[name].guaranteed else None)
        same = name in settled and knows_floors
        entries[pools[name].id] = {} if same else {"guaranteed": floor, "limit": limit, "lend": quota.lend}
    return entries
