"""Where the copies of datasets lie, who may read each, and what keeps it current."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256

from fabricgen.model.clouds import facts_of
from fabricgen.model.derived import once
from fabricgen.model.fabric import Dataset, Fabric, Site, Workload
from fabricgen.network.routes import Graph, Route
from fabricgen.policy.table import Policy

SERVICE_ACCOUNT = "fabricgen-data"
"""In each of a tenant's namespaces on a cloud cluster. Its pods get the tenant's cloud identity."""


@dataclass(frozen=True)
class Address:
    bucket: str
    """On Azure, the storage account."""
    container: str = ""
    """On Azure alone."""
    prefix: str = ""
    """Empty, or ending in `/`."""


@dataclass(frozen=True)
class Copy:
    dataset: Dataset
    site: Site
    address: Address | None
    """None if it does not lie in an object store of the site's cloud."""
    readers: tuple[str, ...]
    """The tenants that may read the dataset, and may run at the site."""
    places: tuple[str, ...]
    """The sites that it may be read from with every approval run out, and its own."""
    until: int | None
    """When the approval ends that lets it lie here, in seconds since 1970."""
    immutable: bool

    @property
    def built(self) -> bool:
        """Whether Terraform makes its bucket."""
        return self.address is not None and self.site.built_in and self.dataset.managed

    @property
    def remote(self) -> str:
        """Its bucket, for an rclone that has the identity of its pod or machine. Empty if it cannot be named so."""
        site, address = self.site, self.address
        if address is None or not re.fullmatch("[A-Za-z0-9._-]+", address.bucket + (site.region or "")):
            return ""
        form = facts_of(site.provider).storage.remote
        store = form.format(bucket=address.bucket, container=address.container, region=site.region)
        # Without the last slash, rclone would first ask for an object of that name, which lies outside the prefix.
        return f"{store}/{address.prefix}"


@dataclass(frozen=True)
class Replica:
    """One copy that a replication workload keeps current."""

    workload: Workload
    source: Copy
    target: Copy
    route: Route

    @property
    def native(self) -> bool:
        """Whether the cloud replicates it. That goes straight there, and waits for no scan and ends on no date."""
        one, other = self.source, self.target
        alike = one.site.provider == other.site.provider and one.built and other.built
        same_keys = bool(one.address and other.address and one.address.prefix == other.address.prefix)
        plain = len(self.route.links) == 1 and not self.workload.scan and other.until is None
        return alike and same_keys and plain


def unique_name(*parts: str, most: int, separator: str = "-") -> str:
    """For a namespace that a whole cloud shares: the parts as far as they fit, and a hash of them all."""
    digest = sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:8]
    words = separator.join(re.findall("[a-z0-9]+", "-".join(parts[1:]).lower()))
    return separator.join(filter(None, [words[: most - len(digest) - len(separator)].rstrip("-"), digest]))


def _address(fabric: Fabric, dataset: Dataset, site: Site) -> Address | None:
    if not site.in_cloud:
        return None
    storage = facts_of(site.provider).storage
    if not (written := dataset.at.get(site.name)):
        parts = (site.account or "", fabric.name, site.name, dataset.name)
        return Address(unique_name(*parts, most=storage.longest_name, separator=storage.separator), storage.container)
    for pattern in storage.urls:
        if found := re.fullmatch(pattern, written, re.DOTALL):
            prefix = (found["prefix"] or "").strip("/")
            return Address(found["bucket"], found.groupdict().get("container", ""), prefix and f"{prefix}/")
    return None


class Copies:
    """Those that `at` lists, and those that replication makes at sites where the dataset is allowed."""

    def __init__(self, fabric: Fabric, policy: Policy) -> None:
        self._fabric, self._policy = fabric, policy
        self._held: defaultdict[str, dict[str, bool]] = defaultdict(dict)
        """By site and dataset, whether the copy is immutable."""
        self._at: dict[str, list[Copy]] = {}
        self._workloads = [one for one in fabric.workloads.values() if one.kind == "replication"]
        for dataset in fabric.datasets.values():
            for site in dataset.at:
                self._held[site][dataset.name] = False
        for workload in self._workloads:
            for name, site in self._targets(workload):
                self._held[site][name] = self._held[site].get(name, False) or workload.immutable

    @staticmethod
    @once
    def of(fabric: Fabric, policy: Policy) -> "Copies":
        return Copies(fabric, policy)

    def _targets(self, workload: Workload) -> list[tuple[str, str]]:
        rules = {name: self._policy.datasets[name] for name in workload.datasets if name in self._policy.datasets}
        return [(name, site) for name, rule in rules.items() for site in workload.to if site in rule.eras[0].allowed]

    def tenants(self, site: Site) -> list[str]:
        """Those that may run at the site."""
        by_site = self._policy.tenants_by_site
        return sorted([*by_site.get(None, ()), *by_site.get(site.name, ())])

    def at(self, site: Site) -> list[Copy]:
        if site.name not in self._at:
            self._at[site.name] = [self._copy(name, site) for name in sorted(self._held[site.name])]
        return self._at[site.name]

    def buckets(self, site: Site) -> Mapping[str, list[Copy]]:
        """The copies in each bucket that Terraform makes at the site, by its name."""
        found: dict[str, list[Copy]] = {}
        for copy in self.at(site) if site.built_in else ():
            if copy.built and copy.address:
                found.setdefault(copy.address.bucket, []).append(copy)
        return dict(sorted(found.items()))

    def until(self, dataset: str, site: str) -> int | None:
        """When the approval ends that lets the dataset be at the site; None if it needs none."""
        return next((era.until for era in reversed(self._policy.datasets[dataset].eras) if site in era.allowed), None)

    def _copy(self, name: str, site: Site) -> Copy:
        dataset, rule = self._fabric.datasets[name], self._policy.datasets[name]
        readers = tuple(one for one in self.tenants(site) if rule.tenants is None or one in rule.tenants)
        places = tuple(sorted({site.name, *rule.eras[-1].reachable}))
        address, until = _address(self._fabric, dataset, site), self.until(name, site.name)
        return Copy(dataset, site, address, readers, places, until, self._held[site.name][name])

    @cached_property
    def replicas(self) -> list[Replica]:
        """Each by the best route that policy leaves it. One that has none is left out."""
        routes, sites, found = cache(Graph(self._fabric).routes), self._fabric.sites, []
        for workload in self._workloads:
            for name, site in self._targets(workload):
                rule = self._policy.datasets[name]
                origins = tuple(one for one in self._fabric.datasets[name].at if one not in workload.to)
                if route := routes(origins, rule.eras[0].allowed, rule.encrypted).get(site):
                    source, target = (self._copy(name, sites[end]) for end in (route.sites[0], site))
                    found.append(Replica(workload, source, target, route))
        return found
