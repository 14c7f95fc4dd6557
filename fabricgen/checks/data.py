"""Datasets against their zones and their lineage. Every approval counts as live, so no date invalidates a spec."""

from collections.abc import Iterator
from datetime import datetime

from fabricgen.checks.cycles import cycles
from fabricgen.diagnostics import Diagnostic, Related, Rule, SpecPath, listed, plural, quoted
from fabricgen.model.fabric import Dataset, Fabric
from fabricgen.policy.expiry import endings
from fabricgen.policy.table import Policy, sites_in

ILLEGAL_COPY = Rule(
    "FG0611",
    "error",
    "A dataset has a copy at a site where it is not allowed",
    "A dataset is allowed at the sites in its `zones`. A derived one is also held to where all of its parents are "
    "allowed, unless it has an `approval`.",
)
PAST_PARENTS = Rule(
    "FG0612",
    "error",
    "A derived dataset's zones reach past its parents', with no approval",
    "Data made from other data keeps their limits. Only a named, dated `approval` lets it go further.",
)
APPROVAL_WITHOUT_ZONES = Rule(
    "FG0613",
    "error",
    "An approval has no zones to hold it",
    "An approval frees a dataset from its parents' limits. Without `zones` of its own it could then go anywhere.",
)
UNBOUNDED = Rule(
    "FG0614",
    "error",
    "Sensitive data has neither zones nor parents",
    "A dataset without `zones` is allowed everywhere, including at every site that is added later. `confidential` and "
    "`restricted` data must say where it may be.",
)
LINEAGE_LOOP = Rule(
    "FG0615",
    "error",
    "A dataset is derived from itself",
    "Limits pass from parents to children, so lineage must start somewhere.",
)
EXPIRY = Rule(
    "FG0616",
    "warning",
    "An approval has expired, or soon will",
    "Jobs that would end after the close of the `expires` day, UTC, are held to the parents' limits again, and copies "
    "outside those limits must be purged. This only warns, so that the date alone never fails a pull request. "
    "It looks 30 days ahead, or as far as `validate --expiring` says.",
)
NO_EFFECT = Rule(
    "FG0617",
    "warning",
    "A dataset cannot be used, or part of it does nothing",
    "No job can read a dataset that has no copy, or whose parents have no reader in common. An approval on a dataset "
    "without parents frees it from nothing, which usually means that `derived_from` was forgotten.",
)


def _ancestry(fabric: Fabric, name: str) -> list[str]:
    """A dataset and all that it descends from. Unlike the policy table, this follows a loop too."""
    family = [name] if name in fabric.datasets else []
    seen = set(family)
    for member in family:
        fresh = [parent for parent in fabric.datasets[member].derived_from if parent not in seen]
        family += fresh
        seen.update(fresh)
    return family


def lineage_needs(fabric: Fabric, name: str, *more: str) -> list[SpecPath]:
    """The paths that settle where a dataset is allowed, in it and its ancestors, and `more` keys of each."""
    family = _ancestry(fabric, name)
    keys = ("zones", "pinned", "derived_from", "approval", *more)
    paths: list[SpecPath] = [("datasets", member, key) for member in family for key in keys]
    return paths + [("datasets", member, "at") for member in family if fabric.datasets[member].pinned]


def check_lineage(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    for loop in cycles({name: one.derived_from for name, one in fabric.datasets.items() if one.derived_from}):
        yield LINEAGE_LOOP.at(
            ("datasets", loop[0], "derived_from", loop[1]),
            f"{quoted(loop[0])} is derived from itself: {' < '.join(loop)}",
            "remove one of these parents",
            related=[Related(("datasets", loop[-2], "derived_from", loop[0]), "the loop closes here")][: len(loop) - 2],
            spoils=[("datasets", name, "derived_from") for name in loop],
        )


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    for name, dataset in fabric.datasets.items():
        path: SpecPath = ("datasets", name)
        zones, parents = (*path, "zones"), (*path, "derived_from")
        if dataset.approval and not dataset.zones:
            message = f"{quoted(name)} has an approval but no `zones`, so it could go anywhere"
            help = "add the `zones` that the approval covers"
            yield APPROVAL_WITHOUT_ZONES.at((*path, "approval"), message, help, needs=[zones], spoils=[zones])
        elif dataset.sensitive and not dataset.zones and not dataset.derived_from:
            message = f"{quoted(name)} is {dataset.classification}, but has neither `zones` nor parents"
            help = "add the `zones` in which it may be, or the `derived_from` whose limits it keeps"
            yield UNBOUNDED.at((*path, "classification"), message, help, needs=[zones, parents], spoils=[zones])
        elif dataset.approval and not dataset.derived_from:
            message = f"the approval does nothing, because {quoted(name)} has no parents"
            yield NO_EFFECT.at((*path, "approval"), message, "add `derived_from`, or remove it", needs=[parents])
        if not dataset.at:
            message = f"{quoted(name)} has no copy, so no job can read it"
            yield NO_EFFECT.at((*path, "at"), message, "list the sites that hold it in `at`", needs=[(*path, "at")])
        if policy.datasets[name].tenants == frozenset():
            message = f"no tenant may read all the parents of {quoted(name)}, so none may read it"
            needs = lineage_needs(fabric, name, "tenants")
            yield NO_EFFECT.at(parents, message, "give it `tenants` of its own", needs=needs)
        if not _in_bounds(policy, dataset):
            yield from _places(fabric, policy, dataset)


def _in_bounds(policy: Policy, dataset: Dataset) -> bool:
    """Most datasets lie where they are allowed, and have no zones of their own that could reach past a parent's."""
    within = policy.datasets[dataset.name].eras[0].allowed.issuperset(dataset.at)
    return within and not (dataset.zones and dataset.derived_from)


def _places(fabric: Fabric, policy: Policy, dataset: Dataset) -> Iterator[Diagnostic]:
    path: SpecPath = ("datasets", dataset.name)
    own = sites_in(policy.zones, dataset.zones)
    held = {} if dataset.approval else {name: policy.datasets[name].eras[0].allowed for name in dataset.derived_from}

    def barring(site: str) -> str | None:
        return next((parent for parent, allowed in held.items() if site not in allowed), None)

    def needs(site: str) -> list[SpecPath]:
        return [*lineage_needs(fabric, dataset.name), ("sites", site, "zones")]

    if beyond := sorted(site for site in own if held and barring(site)):
        site, parent = beyond[0], barring(beyond[0]) or ""
        zone = next(zone for zone in dataset.zones if site in policy.zones.get(zone, ()))
        yield PAST_PARENTS.at(
            (*path, "zones", zone),
            f"the zones of {quoted(dataset.name)} take in {listed(map(quoted, beyond))}, where "
            + (f"its parent {quoted(parent)} is not allowed" if len(held) == 1 else "not all its parents are allowed"),
            "add an `approval` with `by` and `expires`, or remove `zones` to keep the parents' limits",
            related=[Related(("datasets", parent), f"not allowed at {site}")],
            needs=needs(site),
            spoils=[(*path, "zones")],
        )
    for site in dataset.at:
        if dataset.zones and site not in own:
            why = f"which is not in {listed(map(quoted, dataset.zones), 'or')}"
            related, help = Related((*path, "zones"), "where it may be"), "or widen `zones` if the law allows"
        elif (blocker := barring(site)) and site not in beyond:
            why = f"where its parent {quoted(blocker)} is not allowed"
            related, help = Related(("datasets", blocker), "the parent"), "or add `zones` and an `approval`"
        else:
            continue
        yield ILLEGAL_COPY.at(
            (*path, "at", site),
            f"{quoted(dataset.name)} has a copy at {quoted(site)}, {why}",
            f"purge the copy and remove it from `at`, {help}",
            related=[related],
            needs=needs(site),
            spoils=[(*path, "at", site)],
            on_key=True,
        )


def check_expiry(fabric: Fabric, policy: Policy, now: datetime, within: float) -> Iterator[Diagnostic]:
    """The one check that reads the date."""
    for ending in endings(fabric, policy, now, within):
        left = ending.seconds_left
        when = "expired on" if left < 0 else f"has {plural(int(left // 86400), 'whole day')} left; it ends with"
        copies = listed(ending.to_purge())
        message = f"the approval of {quoted(ending.dataset)} {when} {ending.approval.expires}"
        help = f"renew it, or {f'purge {copies}, and ' if copies else ''}remove the approval"
        yield EXPIRY.at(("datasets", ending.dataset, "approval", "expires"), message, help)
