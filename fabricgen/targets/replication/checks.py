"""Replicas that rclone cannot keep as the spec asks."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, SpecPath, quoted
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Transit
from fabricgen.targets.base import NOT_EXPRESSED, NOT_GENERATED
from fabricgen.targets.copies import Replica
from fabricgen.targets.replication.kubernetes import IMAGE
from fabricgen.targets.replication.stops import Stop, Stops
from fabricgen.targets.sites.checks import MOVED
from fabricgen.targets.sites.gateways import prefix
from fabricgen.targets.sites.paths import NO_ROUTE, ROUTING

SAME_PLACE = Rule(
    "FG1321",
    "warning",
    "Two datasets lie in one place, so one cannot be replicated",
    "To send one would send the other, and to update one would delete the other. A dataset in a folder within "
    "another's is fine: that folder is left alone.",
)
UNKNOWN_PLACE = Rule(
    "FG1322",
    "warning",
    "rclone cannot be told where a copy lies",
    "A copy's place is an absolute path, or the URL of a bucket in the site's own cloud. For any other, the mover "
    "reads the place from a file beside its keys, and may be given an `rclone.conf` there.",
)
TWO_WRITERS = Rule(
    "FG1323",
    "warning",
    "Two replication workloads undo each other",
    "Each makes its target equal to its source. With one target, the one that does not scan releases what the other "
    "holds back. In opposite directions, each deletes the files that are new at the other end.",
)


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    if not any(workload.kind == "replication" for workload in fabric.workloads.values()):
        return
    plan, transit = Stops(fabric, policy), Transit.of(fabric, policy)
    yield from _writers(plan.replicas)
    for (name, site), (replica, other) in plan.clashes.items():
        message = f"{quoted(name)} lies where {quoted(other)} does, so {quoted(replica.workload.name)} leaves it out"
        needs = [replica.workload.path, *ROUTING]
        yield SAME_PLACE.at(("datasets", name, "at", site), message, "give each a folder of its own", needs=needs)
    for name, stops in plan.by_site.items():
        on_kubernetes = plan.cluster(fabric.sites[name]) is not None
        for stop in stops:
            yield from _place(stop)
            yield from _route(stop, transit)
            yield from _runner(stop, on_kubernetes)


def _needs(stop: Stop) -> list[SpecPath]:
    return [stop.workload.path, *ROUTING]


def _writers(replicas: list[Replica]) -> Iterator[Diagnostic]:
    writers: dict[tuple[str, str], Replica] = {}
    for replica in replicas:
        name, source, target = replica.source.dataset.name, replica.source.site.name, replica.target.site.name
        back = writers.get((name, source))
        other = writers.setdefault((name, target), replica)
        if other is not replica:
            what = f"also writes {quoted(name)} at {quoted(target)}"
        elif back and back.source.site.name == target and not (back.target.immutable and replica.target.immutable):
            other, what = back, f"sends {quoted(name)} the other way"
        else:
            continue
        yield TWO_WRITERS.at(
            (*replica.workload.path, "to", target),
            f"{quoted(other.workload.name)} {what}",
            "keep one of them",
            related=[Related(other.workload.path, "the other workload")],
            needs=[replica.workload.path, other.workload.path, *ROUTING],
        )


def _place(stop: Stop) -> Iterator[Diagnostic]:
    path, name = ("datasets", stop.dataset.name, "at", stop.site.name), quoted(stop.dataset.name)
    if stop.copy and not stop.location:
        message = f"the place of {name} at {quoted(stop.site.name)} is neither a path nor a bucket of that site's cloud"
        help = f"write an absolute path, or put it in the mover's `{stop.name}.location` as rclone names it"
        yield UNKNOWN_PLACE.at(path, message, help, needs=[*_needs(stop), *stop.site.needs("region")])


def _route(stop: Stop, transit: Transit) -> Iterator[Diagnostic]:
    path, here = stop.workload.path, quoted(stop.site.name)
    if stop.upstream and not transit.routed(stop.upstream.site.name, stop.site.name):
        pair = f"{quoted(stop.upstream.site.name)} and {here}"
        message = f"no IP route joins {pair}, on the way of {quoted(stop.dataset.name)}"
        help = "join them by a link that all of their datasets may take"
        yield NO_ROUTE.at(path, message, help, needs=_needs(stop), on_key=True)
    if stop.downstream and not prefix(stop.site):
        message = f"{here} has no IPv4 `cidr`, so no mover can check that it reaches that site by a link"
        needs = [*_needs(stop), *stop.site.needs("cidr")]
        yield NOT_EXPRESSED.at(path, message, "give the site a `cidr`", needs=needs, on_key=True)
    if stop.downstream and stop.port != stop.usual_port:
        message = f"another replica is served on port {stop.usual_port} at {here}, so this one has {stop.port}"
        yield MOVED.at(path, message, "rename the newer of the two workloads", needs=_needs(stop), on_key=True)


def _runner(stop: Stop, on_kubernetes: bool) -> Iterator[Diagnostic]:
    path, here, needs = stop.workload.path, quoted(stop.site.name), [*_needs(stop), ("clusters",)]
    if on_kubernetes and stop.pulls and stop.workload.scan:
        message = f"at {here} the scan runs in the image `{IMAGE}`, and nothing is released if it is not there"
        help = "build an image from it that has the scanner, and set it with a kustomization's `images`"
        yield NOT_EXPRESSED.at((*path, "scan"), message, help, needs=needs, on_key=True)
    if on_kubernetes and stop.pulls and (stop.workload.every or 60) < 60:
        message = f"at {here} a CronJob runs it, once a minute at most"
        yield NOT_EXPRESSED.at((*path, "every"), message, "write `1 min` or more", needs=needs)
    if stop.site.in_cloud and not on_kubernetes:
        message = f"the mover of {quoted(stop.dataset.name)} at {here} needs a machine, and none is built for it"
        help = "run its systemd units on one that may use the data, or keep the data in buckets and add a cluster"
        yield NOT_GENERATED.at(path, message, help, needs=needs, on_key=True)
