"""What every import does: fit a site, a cluster and its GPU classes into a spec, and hand back one that validates."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from fabricgen.diagnostics import Diagnostic, Span, SpecPath, has_errors, listed, plural, quoted
from fabricgen.importers.cards import GB, Card
from fabricgen.importers.documents import at
from fabricgen.importers.grouping import Group, unused
from fabricgen.importers.merging.draft import Draft
from fabricgen.importers.merging.patches import GONE, Patch, exactly
from fabricgen.importers.rules import BAD_CLUSTER, BAD_FLAG, CANNOT_MERGE, KEPT
from fabricgen.importers.writer import Block, Remark, dump
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.spec.hostlist import compress
from fabricgen.spec.tree import Unreadable

_HEADER = b"# Imported. Check what the comments say was assumed, then add zones, datasets and links.\n"


class Place(Protocol):
    @property
    def span(self) -> Span: ...


@dataclass(frozen=True)
class Request:
    files: Sequence[Path]
    site: str
    country: str
    cluster: str | None = None
    manage_all: bool = False
    into: Path | None = None


@dataclass(frozen=True)
class Imported:
    diagnostics: list[Diagnostic]
    before: Draft | None = None
    after: Draft | None = None
    """It validates. None if there is an error."""
    summary: str = ""


@dataclass
class Adoption:
    """One import under way."""

    request: Request
    before: Draft
    found: list[Diagnostic] = field(default_factory=list)
    name: str = ""
    """The cluster's."""
    places: dict[SpecPath, Place] = field(default_factory=dict)
    """Where in the input an entry of the spec comes from."""
    classes: Patch = field(default_factory=Block)
    """Those that it adds."""
    _cards: dict[Card, str] = field(default_factory=dict)

    @property
    def old(self) -> Cluster | None:
        return self.before.fabric.clusters.get(self.name) if self.before.fabric else None

    @property
    def old_pools(self) -> Mapping[str, Pool]:
        return self.old.pools if self.old else {}

    def written(self, *path: str) -> Any:
        """What the spec says under the cluster."""
        return at(self.before.tree, "clusters", self.name, *path)

    def manages(self, part: str) -> bool:
        return self.request.manage_all or bool(self.old and part in self.old.manage)

    def choose(self, kubernetes: bool, own_name: str, knows: Callable[[Cluster], bool]) -> None:
        """Settles the cluster's name. `knows` tells whether the input shows some of a cluster's nodes."""
        clusters, site = self.before.fabric.clusters if self.before.fabric else {}, self.request.site
        here = [one for one in clusters.values() if one.site == site and one.on_kubernetes == kubernetes]
        known = [one.name for one in here if knows(one)]
        usual = f"{site}-{'k8s' if kubernetes else 'slurm'}".lower()
        usual = own_name or (usual if site.lower() in clusters.keys() - {one.name for one in here} else site.lower())
        self.name = self.request.cluster or (known[0] if len(known) == 1 and own_name not in clusters else usual)
        help = "give this cluster another name with `--cluster`"
        if self.old and self.old not in here:
            message = f"the spec's cluster {quoted(self.name)} is a {self.old.scheduler} one at {quoted(self.old.site)}"
            raise Unreadable(BAD_FLAG.at((), f"--cluster: {message}", help))
        if not (self.request.cluster or own_name) and here and len(known) != 1:
            message = f"these nodes could be {listed((quoted(one.name) for one in here), 'or')}, or a new cluster"
            raise Unreadable(BAD_FLAG.at((), f"--cluster: {message}", "say which with `--cluster NAME`"))

    def gpu_class(self, card: Card, doubt: str, pool: Pool | None) -> str:
        """The name of the class for a card: the pool's own or another of the spec's if it fits, else a new one."""
        known = self.before.fabric.gpu_classes if self.before.fabric else {}
        if pool and (own := pool.gpu_class):
            same = card.may_be(own.model) if doubt or not card.model else own.model == card.model
            if same and not (card.measured and not 0.88 < (card.gigabytes or 0) * GB / own.memory < 1.12):
                return own.name
        size = card.gigabytes * GB if card.gigabytes else card.figures.memory
        fitting = [name for name, one in known.items() if (one.model, one.memory) == (card.model, size)]
        if card.name in fitting and card.name != "gpu":
            return card.name
        if fitting and card.model:
            return fitting[0]
        name = self._cards.setdefault(card, unused(card.name, [*known, *self._cards.values()]))
        figures = {"model": card.model, "vendor": card.vendor, "memory": card.gigabytes and f"{card.gigabytes} GB"}
        said = self.classes[name].comment if name in self.classes else ""
        self.classes[name] = Remark(figures, said if doubt in said else "; ".join(filter(None, [said, doubt])))
        return name

    def sharing(self, pool: str, seen: Patch) -> Any:
        """What to patch a pool's `sharing` with. No scheduler shows SR-IOV."""
        old = self.written("pools", pool, "sharing")
        if not seen:
            return GONE if isinstance(old, dict) and "sriov" not in old else None
        return exactly(seen | ({"mig": exactly(seen["mig"], at(old, "mig"))} if "mig" in seen else {}), old)

    def patch(self, scheduler: str, cluster: Patch | None, cloud: Mapping[str, str] | None = None) -> Patch:
        """The cluster with all that it rests on. What people decide is written once, when an entry is new."""
        request, tree = self.request, self.before.tree
        standing = False if cloud or not request.manage_all else None
        site = {"country": request.country, **(cloud or {}), "managed": standing}
        manage = None if request.manage_all else ["policy"]
        head = Block(site=request.site, scheduler=scheduler, managed=standing, manage=manage, enforcement="audit")
        if self.old:
            head = Block(manage=GONE, managed=None if self.old.at.in_cloud else GONE) if request.manage_all else Block()
        return {
            "fabricgen": None if "fabricgen" in tree else 1,
            "name": None if "name" in tree else request.site,
            "sites": Block({} if at(tree, "sites", request.site) else {request.site: site}),
            "gpu_classes": Block(sorted(self.classes.items())),
            "clusters": Block({self.name: Block(head | cluster)} if cluster else {}),
        }

    def unmatched(self, groups: Iterable[Group]) -> Patch:
        """For the spec's pools that no group became. One whose hosts have all gone to other pools is removed."""
        seen, patch = {host for group in groups for host in group.hosts}, Block()
        for name in sorted(self.old_pools.keys() - {group.name for group in groups}):
            pool = self.old_pools[name]
            left = [host for host in pool.hosts if host not in seen]
            if len(left) < len(pool.hosts):
                patch[name] = {"hosts": compress(left)} if left else GONE
            if left or (pool.nodes and not pool.hosts):
                message = f"the input has no node of {quoted(pool.id)}, which is left as it is"
                self.keeps(pool.path, message, "remove the pool if its nodes are gone for good")
        return patch

    def keeps(self, path: SpecPath, message: str, help: str) -> None:
        self.found.append(KEPT.at(path, message, help, span=self.before.source.span(path)))

    def finish(self, draft: Draft, groups: Collection[Group], tenants: int, start: Span) -> Imported:
        self.found += [self._placed(error, start) for error in draft.errors]
        if has_errors(self.found):
            return stopped(self.found)
        nodes, gpus = sum(len(one.hosts) for one in groups), sum(len(one.hosts) * one.physical for one in groups)
        parts = [f"{plural(nodes, 'node')} and {plural(gpus, 'GPU')} in {plural(len(groups), 'pool')}"] * bool(groups)
        parts += [plural(tenants, "tenant")] * bool(tenants or not groups)
        return Imported(_distinct(self.found), self.before, draft, ", and ".join(parts))

    def _placed(self, error: Diagnostic, start: Span) -> Diagnostic:
        """What `validate` would refuse: in the spec that is merged into if it stands there, else in the input."""
        if self.request.into and at(self.before.tree, *map(str, error.path[:4])) and error.path:
            message = f"the spec would not validate: {error.message}"
            (placed,) = self.before.source.locate([CANNOT_MERGE.at(error.path, message, error.help)])
            return placed
        if error.path[:2] == ("sites", self.request.site):
            return BAD_FLAG.at((), f"--country: {error.message}", error.help)
        steps = zip(error.path, error.path[1:], strict=False)
        span = next((self.places[step].span for step in steps if step in self.places), start)
        return BAD_CLUSTER.at((), error.message, error.help, span=span)


def carry_out(request: Request, importer: Callable[[Adoption], Imported]) -> Imported:
    """Nothing is written."""
    request = replace(request, country=request.country.strip().upper())
    if faults := _flag_faults(request):
        return Imported(faults)
    before = Draft({"imported": _HEADER}, "imported")
    if request.into:
        before = Draft.read(request.into, request.site)
        if before.source.found or (before.tree and not before.fabric):
            return stopped(before.errors)
    site = before.fabric.sites.get(request.site) if before.fabric else None
    if site and site.country != request.country:
        message = f"--country: the spec has {quoted(request.site)} in {site.country}, not {request.country}"
        return Imported([BAD_FLAG.at((), message, "give that country, or another `--site`")])
    adoption = Adoption(request, before)
    try:
        return importer(adoption)
    except Unreadable as error:
        return stopped([*adoption.found, error.diagnostic])


def _flag_faults(request: Request) -> list[Diagnostic]:
    """The spec's own rules judge the values."""
    faults = []
    for flag, name in (("--site", request.site), ("--cluster", request.cluster)):
        if name is not None and (not name.strip() or name.startswith("x-") or not name.isprintable()):
            return [BAD_FLAG.at((), f"{flag}: {quoted(name)} cannot be used as a name", "use letters, digits and `-`")]
        if name is not None:
            sites = {"one": {"country": request.country or " "}}
            errors = Draft({"": dump(Block(fabricgen=1, name=name, sites=sites)).encode()}, "").errors
            for one in errors:
                faults.append(
                    BAD_FLAG.at((), f"{flag if one.path == ('name',) else '--country'}: {one.message}", one.help)
                )
    return _distinct(faults)


def stopped(found: Iterable[Diagnostic]) -> Imported:
    return Imported([one for one in _distinct(found) if one.severity == "error"][:20])


def _distinct(found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """An error once at each place, and anything else once in all."""
    distinct: dict[tuple[str, Span | None], Diagnostic] = {}
    for one in sorted(found, key=lambda one: (one.span.file, one.span.line) if one.span else ("", 0)):
        distinct.setdefault((one.message, one.span if one.severity == "error" else None), one)
    return list(distinct.values())
