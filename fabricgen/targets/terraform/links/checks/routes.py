"""Where policy keeps traffic off a link, and where a cloud cannot."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, listed, quoted
from fabricgen.diagnostics.cascade import ANY
from fabricgen.model.fabric import Site
from fabricgen.network.routes import Graph
from fabricgen.targets.terraform.links.layout import End, Layout

BARRED = Rule(
    "FG1085",
    "warning",
    "No traffic may be routed over a cloud link",
    "A router sees addresses, not datasets. If data that must be encrypted can move between two sites, none of their "
    "traffic may take a link that is not encrypted. The link is built without routes, and is of no use for failover.",
)
UNFILTERED = Rule(
    "FG1086",
    "warning",
    "Nothing generated keeps traffic off a forbidden path",
    "Gateways on AWS and Azure cannot filter the routes that they learn, and Azure's passes each peer's routes to the "
    "others. fabricgen relies on static routes where it can, and else on the filters that it writes for the far end. "
    "Here it has neither. Once the far end filters, waive this.",
)

_POLICY: list[SpecPath] = [
    ("links",),
    ("datasets",),
    ("zones",),
    *(("sites", ANY, key) for key in ("name", "zones", "provider", "managed", "existing", "country")),
]


def check(layout: Layout) -> Iterator[Diagnostic]:
    graph = Graph(layout.fabric)
    for ends in layout.ends.values():
        for end in ends:
            yield from _barred(layout, end) if end.first and not end.link.encrypted else ()
            yield from _unfiltered(layout, graph, end) if len(ends) > 1 else ()
        yield from _forwarded(ends)


def _barred(layout: Layout, end: End) -> Iterator[Diagnostic]:
    if layout.transit.corridor(end.site.name, end.far.name).encrypted and not layout.carried(end):
        yield BARRED.at(
            ("links", end.link.name, "encryption"),
            f"{quoted(end.link.name)} gets no routes: data that must be encrypted moves between its sites",
            "set its `encryption`, or remove the link",
            needs=_POLICY,
        )


def _vpn_peers(ends: list[End]) -> dict[str, Site]:
    return {end.far.name: end.far for end in ends if end.tunnelled and end.facts.routing.forwards}


def _unfiltered(layout: Layout, graph: Graph, end: End) -> Iterator[Diagnostic]:
    site, far = end.site, end.far
    loose = len(_vpn_peers(layout.ends[far.name])) > 1 if far.in_cloud else not far.managed
    if not (loose and layout.trusting(end)):
        return
    safe = {one.name for other in layout.ends[site.name] for one in layout.pinned(other)}
    safe |= {one.name for one in layout.carried(end)}
    behind = graph.reachable([far.name], layout.fabric.sites.keys() - {site.name}, encrypted=False) - safe
    reached = (one.name for one in layout.reached(site) if one.name in behind)
    if exposed := [name for name in reached if layout.transit.corridor(site.name, name).datasets]:
        help = f"have {quoted(far.name)} announce only {listed(quoted(one.name) for one in layout.carried(end))} on it"
        yield UNFILTERED.at(
            ("links", end.link.name),
            f"{quoted(site.name)} would send its traffic for {listed(map(quoted, exposed))} over "
            f"{quoted(end.link.name)} if {quoted(far.name)} announced a route, which policy forbids",
            "remove a link of the loop, or peer the clouds where they are of one provider" if far.in_cloud else help,
            needs=_POLICY,
            on_key=True,
        )


def _forwarded(ends: list[End]) -> Iterator[Diagnostic]:
    """One generated end is enough, since it takes no route to the other and so never answers."""
    loose = [name for name, far in _vpn_peers(ends).items() if not (far.in_cloud or far.managed)]
    if len(loose) > 1:
        site = ends[0].site
        yield UNFILTERED.at(
            ("sites", site.name),
            f"the VPN gateway of {quoted(site.name)} would forward traffic between {listed(map(quoted, loose))}",
            f"have their routers take only the range of {quoted(site.name)} from it",
            needs=_POLICY,
            on_key=True,
        )
