"""Where IP routing does less than policy allows, or cannot hold data to it."""

from collections.abc import Iterator

from fabricgen.capacity.demand import Setting
from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, listed, quoted
from fabricgen.diagnostics.cascade import ANY
from fabricgen.model.fabric import Dataset, Workload
from fabricgen.network.wan import Wan
from fabricgen.policy.table import Policy
from fabricgen.targets.sites.gateways import Plan

HELD = Rule(
    "FG1311",
    "note",
    "A path is closed to all traffic between two sites, for the sake of one dataset",
    "A router sees addresses, not datasets. So gateways keep everything between two sites off a path that one of "
    "their datasets may not take, even when it is the last one left. Other data can still take it through a relay at a "
    "site on the way.",
)
RELAY = Rule(
    "FG1312",
    "note",
    "A dataset reaches a site only through a relay",
    "Policy allows the path, but no IP route follows it: a cloud passes nothing on between two other sites, and a "
    "gateway holds what it passes on to the limits of its own traffic. A `replication` workload relays at each site on "
    "the way.",
)
APART = Rule(
    "FG1313",
    "note",
    "Routing cannot keep a dataset off the path between two of its copies",
    "No path may carry the dataset between the two sites, so their other traffic is not held to its limits, and a "
    "router cannot tell one from the other. Placement and replication never send it that way; a person could.",
)
NO_ROUTE = Rule(
    "FG1314",
    "warning",
    "Sites that a workload needs to talk have no IP route",
    "The network checks count every path that the workload's own data may take. IP routing offers fewer: none through "
    "a cloud, and none that another dataset of the same two sites may not take.",
)

ROUTING: tuple[SpecPath, ...] = (
    *(("links", ANY, key) for key in ("between", "encryption", "managed", "conduit")),
    *(("sites", ANY, key) for key in ("zones", "provider")),
    *(("datasets", ANY, key) for key in ("zones", "pinned", "derived_from", "approval", "at", "classification")),
)
"""What a finding about routes needs: any link and any dataset can change one."""


def check(plan: Plan, policy: Policy) -> Iterator[Diagnostic]:
    fabric = plan.fabric
    if not any(link.managed for link in fabric.links.values()):
        return
    yield from _held(plan)
    computing = {cluster.site for cluster in fabric.clusters.values()}
    fine = set()
    for name, dataset in fabric.datasets.items():
        if (kind := (tuple(dataset.at), policy.datasets[name].eras[0], policy.datasets[name].encrypted)) not in fine:
            yield from (found := list(_dataset(plan, policy, dataset, computing)))
            fine |= set() if found else {kind}
    wan = Wan.of(fabric) if fabric.workloads else None
    for workload in fabric.workloads.values():
        if wan and workload.kind in ("training", "inference"):
            yield from _workload(plan, policy, wan, workload)


def _held(plan: Plan) -> Iterator[Diagnostic]:
    said = set()
    for island in plan.transit.islands:
        (name,) = island.limit.datasets
        if name not in said and not island.sites.isdisjoint(plan.ends) and (way := plan.transit.detour(island)):
            said.add(name)
            pair = sorted({site for link in way for site in link.between} & island.sites)
            message = (
                f"IP routing cannot tell {quoted(name)} from other data, so nothing between "
                f"{listed(map(quoted, pair))} fails over to {listed(sorted(quoted(link.name) for link in way))}"
            )
            help = "to send other data that way, relay it at the application layer"
            if len(way) == 1:
                help = f"encrypt {quoted(way[0].name)}, if it is meant to carry their traffic"
            yield HELD.at(("datasets", name), message, help, needs=ROUTING, on_key=True)


def _dataset(plan: Plan, policy: Policy, dataset: Dataset, computing: set[str]) -> Iterator[Diagnostic]:
    transit, path, rule = plan.transit, ("datasets", dataset.name), policy.datasets[dataset.name]
    copies = [site for site in dataset.at if site in rule.eras[0].allowed]
    wanting = sorted(rule.eras[0].reachable & computing)
    if cut := [site for site in wanting if not any(transit.routed(copy, site) for copy in copies)]:
        message = f"no IP route leads from a copy of {quoted(dataset.name)} to {listed(map(quoted, cut))}"
        help = "for jobs there, relay it at the application layer with a `replication` workload"
        yield RELAY.at(path, message, help, needs=ROUTING, on_key=True)
    if len(copies) > 1 and (rule.encrypted or len(rule.eras[0].allowed) < len(plan.fabric.sites)):
        joined = plan.graph.reachable(copies[:1], rule.eras[0].allowed, rule.encrypted)
        if other := next((site for site in copies if site not in joined and transit.routed(copies[0], site)), None):
            way = listed(quoted(link.name) for link in transit.path(copies[0], other))
            message = (
                f"{quoted(dataset.name)} may not move between {quoted(copies[0])} and {quoted(other)}, but IP routing "
                f"cannot tell it from their other traffic, which takes {way}"
            )
            help = "join the two by a link that may carry it, and all their traffic is then held to its limits"
            yield APART.at(path, message, help, needs=ROUTING, on_key=True)


def _workload(plan: Plan, policy: Policy, wan: Wan, workload: Workload) -> Iterator[Diagnostic]:
    """Where policy itself leaves no path, the network checks have said so."""
    fabric, setting = plan.fabric, Setting(plan.fabric, policy, workload)
    more = [*(workload.checkpoint.to if workload.checkpoint else ()), *filter(None, [workload.aggregator])]
    sites = [site for site in dict.fromkeys([*setting.gpus, *more]) if site in fabric.sites]
    needs = [workload.path, ("clusters", ANY, "site"), *ROUTING]
    for other in sites[1:]:
        for down, when in _failures(plan, workload, sites[0], other):
            if not plan.transit.routed(sites[0], other, down) and other in wan.without(down).reachable(
                sites[:1], setting.derived_limits, [other]
            ):
                message = f"{when}no IP route joins {quoted(sites[0])} and {quoted(other)}"
                help = "add a link that all of their datasets may take, or relay at the application layer"
                yield NO_ROUTE.at(workload.path, message, help, needs=needs, on_key=True)
                return


def _failures(plan: Plan, workload: Workload, one: str, other: str) -> Iterator[tuple[frozenset[str], str]]:
    """Nothing down, then each thing on their path whose loss the workload must outlast."""
    yield frozenset(), ""
    for link in (*plan.transit.path(one, other), *plan.transit.path(other, one)) if workload.survives else ():
        if link.conduit and {"link", "conduit"} & set(workload.survives):
            names = (name for name, each in plan.fabric.links.items() if each.conduit == link.conduit)
            yield frozenset(names), f"with the conduit {quoted(link.conduit)} cut, "
        elif "link" in workload.survives:
            yield frozenset([link.name]), f"with {quoted(link.name)} down, "
        for site in link.between if "site" in workload.survives else ():
            if site not in (one, other):
                yield frozenset(each.name for each in plan.links[site]), f"with {quoted(site)} down, "
