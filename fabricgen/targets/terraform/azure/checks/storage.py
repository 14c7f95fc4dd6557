"""Where datasets lie on Azure: the names, what may share a container, and what Azure can replicate."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from fabricgen.diagnostics import Diagnostic, Related, Rule, SpecPath, listed, quoted
from fabricgen.model.fabric import Fabric, Site
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Transit
from fabricgen.targets.base import ILLEGAL_NAME, NAME_CLASH, NOT_EXPRESSED
from fabricgen.targets.copies import Copies, Copy, Replica
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.azure import data, replication
from fabricgen.targets.terraform.azure.checks.addresses import NO_ROOM, subnet_room
from fabricgen.targets.terraform.azure.checks.pools import ASK_AZURE
from fabricgen.targets.terraform.azure.replication import account, container

NESTED = Rule(
    "FG1076",
    "error",
    "A dataset on Azure lies within one that more may read",
    "A tenant's right covers a dataset's folder and all below it. So a dataset in that folder would be open to the "
    "outer one's readers, for as long as the outer one is.",
)
BAD_REPLICA = Rule(
    "FG1077",
    "error",
    "Azure cannot replicate a dataset as it is laid out",
    "Object replication pairs containers one to one, copies all below a folder, and closes the receiving container to "
    "every other writer. A container for each dataset always works.",
)

_ACCOUNT = re.compile("[a-z0-9]{3,24}")
_CONTAINER = re.compile("(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*")
_OWN_ACCOUNTS = 3
"""State, flow logs and audit records."""
_MOST_ACCOUNTS = 250
_MOST_ROLES = 4000
_MOST_POLICIES = 2

_Buckets = Mapping[str, Sequence[Copy]]


def check(fabric: Fabric, policy: Policy, copies: Copies) -> Iterator[Diagnostic]:
    held = {site.name: copies.buckets(site) for site in scope.sites(fabric, "azure")}
    owners: dict[str, Copy] = {}
    for name, buckets in held.items():
        site = fabric.sites[name]
        yield from _counts(site, buckets)
        for inside in buckets.values():
            yield from _names(inside, owners)
            for together in data.by_container(inside).values():
                yield from _sharing(together)
        if site.existing and buckets:
            yield from _unfenced(site, buckets, Transit.of(fabric, policy).reached(name))
    if any(held.values()):
        yield from _replicas(replication.policies(copies), held)


def _path(copy: Copy) -> SpecPath:
    return ("datasets", copy.dataset.name, "at", copy.site.name)


def _limits(*copies: Copy) -> list[SpecPath]:
    """What decides who reads these copies, and from where."""
    return [("tenants",), ("links",), ("workloads",), *(("datasets", copy.dataset.name) for copy in copies)]


def _counts(site: Site, buckets: _Buckets) -> Iterator[Diagnostic]:
    containers = [inside for held in buckets.values() for inside in data.by_container(held).values()]
    roles = sum(1 + len({tenant for copy in inside for tenant in copy.readers}) for inside in containers)
    for count, most, noun in (
        (len(buckets) + _OWN_ACCOUNTS, _MOST_ACCOUNTS, "storage accounts"),
        (roles, _MOST_ROLES, "role assignments"),
    ):
        if count > most:
            message = f"{quoted(site.name)} needs {count:,} {noun}, and a subscription has {most:,}"
            help = "put datasets that have the same readers in one container, as `az://ACCOUNT/CONTAINER/FOLDER`"
            yield ASK_AZURE.at(("sites", site.name), message, help, on_key=True)
    endpoints = len(buckets) + 2
    if scope.wants_network(site) and site.cidr and site.cidr.prefixlen <= 24 and endpoints > subnet_room(site.cidr, 1):
        message = f"the site needs {endpoints} private endpoints, and has room for {subnet_room(site.cidr, 1)}"
        yield NO_ROOM.at(("sites", site.name, "cidr"), message, "use a larger range, or fewer storage accounts")


def _names(held: Sequence[Copy], owners: dict[str, Copy]) -> Iterator[Diagnostic]:
    for copy in held:
        if not _ACCOUNT.fullmatch(account(copy)):
            message = f"{quoted(account(copy))} cannot name a storage account"
            yield ILLEGAL_NAME.at(_path(copy), message, "use 3 to 24 digits and letters in lower case")
        elif not _CONTAINER.fullmatch(container(copy)):
            help = "use 3 to 63 digits and letters in lower case, with single `-` between them"
            yield ILLEGAL_NAME.at(_path(copy), f"{quoted(container(copy))} cannot name a container", help)
        elif odd := re.search(r"['\\\x00-\x1f]", data.prefix(copy)):
            message = f"a role's condition cannot name a folder with {odd[0]!r} in it"
            yield ILLEGAL_NAME.at(_path(copy), message, "rename the folder")
    if (other := owners.setdefault(account(held[0]), held[0])) is not held[0]:
        message = f"the storage account {quoted(account(other))} would be made at two sites"
        related = [Related(_path(other), f"also at {other.site.name}")]
        yield NAME_CLASH.at(_path(held[0]), message, "give each site an account of its own", related=related)


def _by_folder(held: Sequence[Copy]) -> dict[str, list[Copy]]:
    found: dict[str, list[Copy]] = {}
    for copy in held:
        found.setdefault(data.prefix(copy), []).append(copy)
    return found


def _folders(copy: Copy) -> list[str]:
    """Its own folder, and each that holds it."""
    own = data.prefix(copy)
    return ["", *(own[: slash.end()] for slash in re.finditer("/", own))]


def _sharing(held: Sequence[Copy]) -> Iterator[Diagnostic]:
    """The datasets of one container."""
    folders = _by_folder(held)
    for copy in held:
        for outer in (one for folder in _folders(copy) for one in folders.get(folder, ())):
            later = copy.until is not None and (outer.until is None or outer.until > copy.until)
            if others := [tenant for tenant in outer.readers if later or tenant not in copy.readers]:
                yield NESTED.at(
                    _path(copy),
                    f"{listed(map(quoted, others), most=3)} could read {quoted(copy.dataset.name)} as part of "
                    f"{quoted(outer.dataset.name)}" + (", after its approval ends" if later else ""),
                    "give each dataset a folder or a container of its own",
                    related=[Related(_path(outer), "this folder holds it")],
                    needs=_limits(copy, outer),
                )
                break
        if copy.immutable and not all(one.immutable for one in held):
            message = f"{quoted(copy.dataset.name)} is not made immutable, since other datasets in its container change"
            yield NOT_EXPRESSED.at(_path(copy), message, "give it a container of its own", needs=_limits(copy))


def _unfenced(site: Site, buckets: _Buckets, reached: Sequence[str]) -> Iterator[Diagnostic]:
    held = [copy for inside in buckets.values() for copy in inside]
    if open_to := {copy.dataset.name: outside for copy in held if (outside := set(reached) - set(copy.places))}:
        outside = set().union(*open_to.values())
        yield NOT_EXPRESSED.at(
            ("sites", site.name, "existing"),
            f"no rule in the existing network keeps {listed(map(quoted, sorted(outside)), most=3)} from the endpoints "
            f"of {listed(map(quoted, open_to), most=3)}; only roles do",
            "refuse those sites in the subnet's security group, and waive this",
            needs=_limits(*held),
            on_key=True,
        )


def _replicas(
    policies: Mapping[tuple[str, str], Sequence[Replica]], held: Mapping[str, _Buckets]
) -> Iterator[Diagnostic]:
    fed = {(one.target.site.name, one.target.dataset.name) for replicas in policies.values() for one in replicas}
    ends: Counter[tuple[int, str]] = Counter()
    feeds: dict[tuple[str, str], tuple[str, str]] = {}
    for pair, replicas in policies.items():
        ends.update(enumerate(pair))
        if busy := [name for end, name in enumerate(pair) if ends[end, name] == _MOST_POLICIES + 1]:
            message = f"the storage account {quoted(busy[0])} would replicate with more than {_MOST_POLICIES} others"
            help = 'have rclone copy to the further sites: give them a workload with a `scan`, such as `["true"]`'
            yield ASK_AZURE.at((*replicas[0].workload.path, "to"), message, help)
        goes: dict[str, str] = {}
        for one in replicas:
            source, target = (pair[0], container(one.source)), (pair[1], container(one.target))
            crossed = feeds.setdefault(target, source) != source or goes.setdefault(source[1], target[1]) != target[1]
            if fault := "its container would be paired with two others" if crossed else _beside(one, held, fed):
                yield BAD_REPLICA.at(
                    (*one.workload.path, "datasets", one.source.dataset.name),
                    f"Azure cannot copy {quoted(one.source.dataset.name)} to {quoted(one.target.site.name)}: {fault}",
                    "give the dataset a container of its own at both sites",
                    needs=[("datasets",), ("links",), ("workloads",)],
                )


def _beside(replica: Replica, held: Mapping[str, _Buckets], fed: set[tuple[str, str]]) -> str:
    """What it would do to another dataset in one of its containers."""
    source, target = replica.source, replica.target
    for end in (source, target):
        for copy in held[end.site.name][account(end)]:
            if container(copy) == container(end) and (target.site.name, copy.dataset.name) not in fed:
                if end is target:
                    return f"nobody could then write {quoted(copy.dataset.name)}, which is in the same container"
                if data.prefix(source) in _folders(copy):
                    return f"{quoted(copy.dataset.name)} lies within it, and would go along"
    return ""
