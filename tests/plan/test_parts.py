"""A plan builds only the part of the output that can differ. That must never hide a changed file."""

import json
import random

import pytest

from fabricgen import compiler
from tests.plan.support import GONE, edited, loaded, write
from tests.support import ROOT, check, cli, compiled


def changed(old, new):
    return {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}


def parts(old, new):
    """What `differing` gives, once it is seen to hold every change."""
    part = compiler.differing(old, new)
    everything = changed(*(compiler.build_part(side, compiler.whole(side)) for side in (old, new)))
    assert changed(*(compiler.build_part(side, part) for side in (old, new))) == everything
    return part


def entries(tree, path=()):
    for key, value in tree.items() if isinstance(tree, dict) else ():
        yield (*path, key), value
        yield from entries(value, (*path, key))


@pytest.fixture(scope="module")
def joined():
    """Clusters that are joined in each way that there is: by MultiKueue, budgets, workloads, data and ranges."""
    pools = {"main": {"gpu": "h100", "nodes": "4", "gpus_per_node": "8"}}
    places = {"a": "kueue", "b": "kueue", "c": "slurm", "d": "slurm", "e": "volcano"}
    spec = {
        "fabricgen": "1",
        "name": "joined",
        "zones": {"near": {}, "far": {}},
        "gpu_classes": {"h100": {"model": "h100-sxm"}},
        "sites": {
            name: {"country": "DE", "zones": ["far" if name == "e" else "near"], "cidr": f"10.{index}.0.0/16"}
            for index, name in enumerate(places)
        },
        "clusters": {name: {"site": name, "scheduler": kind, "pools": pools} for name, kind in places.items()},
        "links": {
            one + other: {"between": [one, other], "kind": "wavelength", "bandwidth": "100 Gbps", "rtt": "2 ms"}
            for one, other in ("ab", "bc", "cd", "de")
        },
        "datasets": {"open": {"classification": "internal", "size": "1 TB", "at": ["a"]}},
        "tenants": {"red": {"zones": ["near"]}, "blue": {"zones": ["far"]}},
    }
    return json.loads(json.dumps(spec))


MANAGER = {"clusters.a.kubernetes": {"multikueue": "true"}}
BUDGET = {"tenants.red.budgets": [{"gpu_hours": "100", "per": "month"}]}


@pytest.mark.parametrize(
    ("base", "edit", "built"),
    [
        ({}, {}, ""),
        ({}, {"tenants.blue.weight": "3"}, "e"),
        ({}, {"clusters.b.pools.main.nodes": "8"}, "b"),
        ({}, {"clusters.e": GONE}, "e"),
        ({}, {"links.ab.bandwidth": "400 Gbps"}, ""),
        ({}, {"sites.d.cidr": "10.9.0.0/16"}, "abde"),
        ({}, {"datasets.open.zones": ["near"]}, "abe"),
        ({}, {"required_tags": ["model"]}, "abcde"),
        ({}, {"clusters.e.scheduling": {"preemption": {"grace": "2 min"}}}, "e"),
        (MANAGER, {"clusters.b.pools.main.nodes": "8"}, "ab"),
        (BUDGET, {"clusters.d.pools.main.sharing": {"time_slice": "4"}}, "cd"),
    ],
)
def test_an_edit_builds_the_clusters_that_it_can_reach(joined, base, edit, built):
    before = edited(joined, base)
    assert "".join(parts(compiled(before), compiled(edited(before, edit))).clusters) == built


@pytest.mark.parametrize("example", ["harbour.yaml", "tricloud.yaml"])
def test_no_edit_changes_a_file_outside_the_part(example):
    spec, rng = loaded(ROOT / "specs" / example), random.Random(example)
    old, places = compiled(spec), list(entries(spec))
    tried = spared = 0
    for path, value in rng.sample(places, 40):
        others = [other for where, other in places if where[-1] == path[-1] and other != value]
        if new := check(edited(spec, {path: rng.choice([GONE, *others])})).compiled:
            tried += 1
            spared += len(parts(old, new).clusters) < len(old.fabric.clusters)
    assert tried > 10
    assert spared > 3


def test_a_large_first_plan_lists_only_the_readers_of_limited_datasets(joined, tmp_path):
    dataset = joined["datasets"]["open"]
    datasets = {f"d{n}": dataset for n in range(50)} | {"limited": dataset | {"tenants": ["t0"]}}
    spec = joined | {"clusters": {}, "datasets": datasets, "tenants": {f"t{n}": {} for n in range(50)}}
    opened = cli("plan", write(tmp_path / "spec.yaml", spec), "--format", "json").json["access"]["opened"]
    assert [(one["tenant"], one["dataset"]) for one in opened if one["kind"] == "reader"] == [("t0", "limited")]
