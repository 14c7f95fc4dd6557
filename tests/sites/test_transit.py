"""Where IP routing may go, against the definition: every simple path, judged by every dataset."""

import random
from datetime import UTC, datetime
from itertools import pairwise, permutations

import pytest

from fabricgen.compiler import Compiled
from fabricgen.policy.transit import Transit
from tests.support import compiled
from tests.support.fabrics import allowed, random_spec, sensitive

ENDS = [None, *(datetime(2031, month, day, 1, tzinfo=UTC) for month, day in ((6, 29), (6, 30), (7, 1)))]


def random_fabric(rng):
    spec = random_spec(rng) | {"clusters": {}}
    for index, site in enumerate(spec["sites"].values()):
        site["cidr"] = f"10.{index}.0.0/16"
        if rng.random() < 0.2:
            site |= {"provider": "aws", "region": "eu-central-1", "country": "DE", "managed": False}
    for dataset in spec["datasets"].values():
        if not dataset["pinned"] and rng.random() < 0.2:
            dataset["at"] = []
    return spec


class Definition:
    def __init__(self, spec):
        self.spec = spec
        self.ways = {(site, site): [((site,), ())] for site in spec["sites"]}
        waiting = [way for ways in self.ways.values() for way in ways]
        for sites, links in waiting:
            for name, link in spec["links"].items():
                if sites[-1] in link["between"] and (far := next(o for o in link["between"] if o != sites[-1])):
                    way = ((*sites, far), (*links, name))
                    if far not in sites:
                        self.ways.setdefault((sites[0], far), []).append(way)
                        waiting.append(way)
        self.limits = {pair: list(self._limits(*pair)) for pair in permutations(spec["sites"], 2)}

    def _keeps(self, way, name, end):
        plain = any(self.spec["links"][link]["encryption"] == "none" for link in way[1])
        return all(allowed(self.spec, name, site, end) for site in way[0]) and not (
            plain and sensitive(self.spec, name)
        )

    def _limits(self, one, other):
        """The datasets that may move between the two, at some time."""
        for name, dataset in self.spec["datasets"].items():
            for end in ENDS:
                legs = [[(origin, one) for origin in dataset["at"] or [one]], [(one, other)]]
                if all(any(self._keeps(w, name, end) for p in leg for w in self.ways.get(p, ())) for leg in legs):
                    yield name, end

    def permits(self, way, one, other):
        return all(self._keeps(way, *limit) for limit in self.limits[one, other])

    def forwarded(self, one, other):
        ways = self.ways.get((one, other), ())
        return [way for way in ways if not any("region" in self.spec["sites"][site] for site in way[0][1:-1])]

    def delivers(self, one, other, down=()):
        """Each site on the way picks the next link as it would for its own traffic."""
        return any(
            all(self.permits((hop, (link,)), hop[0], other) for hop, link in zip(pairwise(sites), links, strict=True))
            for sites, links in self.forwarded(one, other)
            if set(links).isdisjoint(down)
        )


@pytest.fixture(scope="module")
def cases() -> list[tuple[Definition, Compiled, Transit]]:
    specs = [random_fabric(random.Random(seed)) for seed in range(150)]
    return [(Definition(spec), (made := compiled(spec)), Transit(made.fabric, made.policy)) for spec in specs]


def test_a_link_leads_to_the_sites_that_some_permitted_path_does(cases):
    held = 0
    for slow, made, transit in cases:
        for site in made.fabric.sites:
            others = [other for other in made.fabric.sites if other != site]
            reached = set()
            for link in (link for link in made.fabric.links.values() if site in link.between):
                ways = {other: [w for w in slow.forwarded(site, other) if w[1][0] == link.name] for other in others}
                expected = [other for other in others if any(slow.permits(way, site, other) for way in ways[other])]
                assert sorted(transit.via(link, site)) == expected
                assert sorted(transit.behind(link, site)) == [other for other in others if ways[other]]
                held += expected != sorted(transit.behind(link, site))
                reached |= set(expected)
            assert transit.reached(site) == sorted(reached)
    assert held > 100


def test_corridors_and_islands_bar_exactly_the_forbidden_paths(cases):
    barred = 0
    for slow, made, transit in cases:
        for one, other in slow.limits:
            corridor = transit.corridor(one, other)
            islands = [island for island in transit.islands if {one, other} <= island.sites]
            for way in slow.ways.get((one, other), ()):
                links, permitted = [made.fabric.links[name] for name in way[1]], slow.permits(way, one, other)
                safe = not corridor.encrypted or all(link.encrypted for link in links)
                assert (corridor.within.issuperset(way[0]) and safe) == permitted
                assert all(island.admits(link) for island in islands for link in links) == permitted
                barred += not permitted
    assert barred > 100


def test_packets_arrive_where_every_hop_has_a_route_and_never_stray(cases):
    for slow, made, transit in cases:
        for one, other in slow.limits:
            for down in (frozenset(), frozenset(["l0", "l3"])):
                expected = slow.delivers(one, other, down) and slow.delivers(other, one, down)
                assert transit.routed(one, other, down) == expected
            links = tuple(link.name for link in transit.path(one, other))
            assert bool(links) == slow.delivers(one, other)
            if links:
                (way,) = [way for way in slow.forwarded(one, other) if way[1] == links]
                assert slow.permits(way, one, other)
                assert other in transit.via(made.fabric.links[links[0]], one)


def test_a_site_on_the_way_holds_what_it_passes_on_to_its_own_limits():
    """`near` and `far` share two datasets. One may pass only through `x`, and the other only through `y`."""
    zones = {"start": ["z"], "near": ["x", "y"], "far": ["x", "y"], "x": ["x"], "y": ["y"]}
    pairs = [("start", "near"), ("near", "x"), ("near", "y"), ("far", "x"), ("far", "y")]
    spec = {
        "fabricgen": 1,
        "name": "lab",
        "zones": {zone: {} for zone in "xyz"},
        "sites": {site: {"country": "DE", "zones": some} for site, some in zones.items()},
        "links": {"-".join(pair): {"between": pair, "kind": "wavelength", "bandwidth": "1 Gbps"} for pair in pairs},
        "datasets": {zone: {"classification": "internal", "zones": [zone], "at": ["near"]} for zone in "xy"},
    }
    made = compiled(spec)
    transit = Transit(made.fabric, made.policy)
    assert (transit.reached("start"), transit.reached("near")) == (["far", "near", "x", "y"], ["start", "x", "y"])
    assert [site for site in zones if transit.routed("start", site)] == ["start", "near", "x", "y"]


def test_a_detour_is_found_if_there_is_one(cases):
    found = 0
    for slow, made, transit in cases:
        for island in transit.islands:
            detours = [
                links
                for pair in permutations(island.sites, 2)
                for _, links in slow.forwarded(*pair)
                if not any(island.admits(made.fabric.links[name]) for name in links)
            ]
            way = tuple(link.name for link in transit.detour(island))
            assert way in detours if detours else way == ()
            found += bool(way)
    assert found > 20
