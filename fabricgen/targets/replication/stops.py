"""What each site on a replica's route does: serve its copy, pass on what its neighbour serves, or pull."""

import posixpath
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from fabricgen.model.fabric import Cluster, Dataset, Fabric, Site, Workload
from fabricgen.policy.table import Policy
from fabricgen.targets.circuits import number
from fabricgen.targets.copies import Copies, Copy, Replica, unique_name

_PORTS = range(20_000, 30_000)
_FOLDER = "/var/lib/fabricgen/datasets"


@dataclass
class Stop:
    """One site's part in moving one dataset for one workload."""

    name: str
    """The same at every site of the route."""
    workload: Workload
    dataset: Dataset
    site: Site
    until: int | None
    """When the approval ends that lets the dataset be here."""
    upstream: "Stop | None" = None
    downstream: "list[Stop]" = field(default_factory=list)
    copy: Copy | None = None
    """What it serves if it has no upstream, and otherwise keeps current. A mere relay has none."""
    port: int = 0
    location: str = ""
    """Where the copy lies, as rclone names it. Empty if only the host can say."""
    nested: tuple[str, ...] = ()
    """Where other datasets lie within it."""

    @property
    def pulls(self) -> bool:
        return self.upstream is not None and self.copy is not None

    @property
    def usual_port(self) -> int:
        return _PORTS[number(self.name) % len(_PORTS)]


def location(copy: Copy) -> str:
    written = copy.dataset.at.get(copy.site.name, "")
    if copy.address:
        found = copy.remote
    elif not written:
        found = f"{_FOLDER}/{unique_name('', copy.dataset.name, most=63)}"
    else:
        found = posixpath.normpath("/" + written.lstrip("/")) if written.startswith("/") else ""
    return found if found.isprintable() else ""


class Stops:
    def __init__(self, fabric: Fabric, policy: Policy) -> None:
        self._fabric, self._copies = fabric, Copies.of(fabric, policy)
        self._stops: dict[tuple[str, str], Stop] = {}
        self.replicas = self._copies.replicas
        self._held = cache(self._locations)
        self.clashes: dict[tuple[str, str], tuple[Replica, str]] = {}
        """By dataset and site: a replica that is left out, and another dataset that lies in the very same place."""
        for replica in (one for one in self.replicas if not one.native and not self._clashes(one)):
            route = [self._stop(replica, site) for site in replica.route.sites]
            route[0].copy, route[-1].copy = replica.source, replica.target
            for near, far in pairwise(route):
                if far.upstream is None:
                    far.upstream = near
                    near.downstream.append(far)
        self.by_site: dict[str, list[Stop]] = {}
        for (site, _), stop in sorted(self._stops.items()):
            self.by_site.setdefault(site, []).append(stop)
        for site, stops in self.by_site.items():
            self._settle(site, stops)

    def _stop(self, replica: Replica, site: str) -> Stop:
        workload, dataset = replica.workload, replica.source.dataset
        name = unique_name("", workload.name, dataset.name, most=40)
        until = self._copies.until(dataset.name, site)
        return self._stops.setdefault((site, name), Stop(name, workload, dataset, self._fabric.sites[site], until))

    def _locations(self, site: str) -> dict[str, list[str]]:
        """The datasets in each known place at a site."""
        found: dict[str, list[str]] = {}
        for copy in self._copies.at(self._fabric.sites[site]):
            if here := location(copy):
                found.setdefault(here, []).append(copy.dataset.name)
        return found

    def _clashes(self, replica: Replica) -> bool:
        for copy in (replica.source, replica.target):
            for other in self._held(copy.site.name).get(location(copy), ()):
                if other != copy.dataset.name:
                    self.clashes.setdefault((copy.dataset.name, copy.site.name), (replica, other))
                    return True
        return False

    def _settle(self, site: str, stops: list[Stop]) -> None:
        held, taken = self._held(site), set[int]()
        for stop in stops:
            stop.downstream.sort(key=lambda one: one.site.name)
            if stop.downstream:
                stop.port = stop.usual_port
                while stop.port in taken:
                    stop.port += 1
                taken.add(stop.port)
            if stop.copy and (here := location(stop.copy)):
                stem, stop.location = here.rstrip("/") + "/", here
                stop.nested = tuple(
                    sorted(one[len(stem) :].rstrip("/") for one in held if one.startswith(stem) and one != here)
                )

    def cluster(self, site: Site) -> Cluster | None:
        """Where a cloud site's mover runs, unless a copy lies on a file system. Elsewhere it runs under systemd."""
        if not site.in_cloud or any(stop.copy and not stop.copy.address for stop in self.by_site[site.name]):
            return None
        there = [one for one in self._fabric.clusters.values() if one.site == site.name and one.on_kubernetes]
        return min(there, key=lambda one: not one.managed, default=None)
