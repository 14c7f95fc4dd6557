"""What keeps a large fabric quick must not change what it gets. Speed itself is measured in benchmarks/."""

import json
import os
import random
from fractions import Fraction
from ipaddress import IPv4Network, collapse_addresses

import pytest

from fabricgen import compiler
from fabricgen.cli.parser import build_parser
from fabricgen.model.derived import once
from fabricgen.output import folder
from fabricgen.output.aside import aside
from fabricgen.targets.admission import builtin
from fabricgen.targets.admission.table import guarded, pod_table
from fabricgen.targets.kubernetes import sizes
from fabricgen.targets.kubernetes.shares import by_weight
from fabricgen.targets.sites.prefixes import Prefixes
from tests.support import ROOT, build, cli, compiled

HARBOUR = ROOT / "specs/harbour.yaml"


def small(**more):
    pools = {"main": {"gpu": "h100", "nodes": 4, "gpus_per_node": 8}}
    return {
        "fabricgen": 1,
        "name": "small",
        "gpu_classes": {"h100": {"model": "h100-sxm"}},
        "sites": {"home": {"country": "DE", "cidr": "10.0.0.0/16"}},
        "clusters": {"main": {"site": "home", "scheduler": "kueue", "pools": pools}},
        "tenants": {"red": {}},
        **more,
    }


def test_merged_prefixes_admit_the_same_routes():
    merged = 0
    for seed in range(30):
        rng = random.Random(seed)
        slots = rng.sample(range(64), rng.randint(1, 64))
        ranges = {str(slot): IPv4Network(f"10.{slot}.0.0/{rng.choice([16] * 8 + [17, 24])}") for slot in slots}
        listed = Prefixes(ranges).of([*ranges, "unranged"])
        blocks = [IPv4Network(one.text) for one in listed]
        assert list(collapse_addresses(blocks)) == list(collapse_addresses(ranges.values()))
        pairs = zip(blocks, listed, strict=True)
        parts = [part for block, one in pairs for part in block.subnets(new_prefix=one.parts or block.prefixlen)]
        assert parts == sorted(ranges.values())
        merged += len(listed) < len(ranges)
    assert merged > 10


def test_weights_divide_as_with_exact_fractions():
    for seed in range(200):
        rng = random.Random(seed)
        weights = {name: rng.choice([0.1, 1.0, 2.5, 3.0, 0.001]) for name in "abcde"[: rng.randint(1, 5)]}
        caps, total = {name: rng.randint(0, 40) for name in weights}, rng.randint(0, 120)
        parts = by_weight(total, weights, caps)
        assert parts.total() == min(total, sum(caps.values()))
        exact = {name: Fraction(str(weight)) for name, weight in weights.items()}
        left, weight_left = Fraction(total), sum(exact.values())
        for name in sorted(exact, key=lambda name: caps[name] / exact[name]):
            ideal = min(caps[name], left * exact[name] / weight_left)
            assert abs(parts[name] - ideal) < 1
            left, weight_left = left - ideal, weight_left - exact[name]


def test_a_copy_of_a_fabric_does_not_inherit_what_was_derived():
    fabric, calls = compiled(small()).fabric, []
    name = once(lambda one: calls.append(1) or one.name)
    other = fabric.model_copy(update={"name": "other"})
    assert (name(fabric), name(fabric), name(other)) == ("small", "small", "other")
    assert len(calls) == 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forks_build_the_same_files(monkeypatch):
    alone = build(HARBOUR)
    monkeypatch.setattr(compiler, "workers", lambda clusters: 2)
    assert build(HARBOUR) == alone


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_work_is_done_here_if_its_fork_fails():
    here = os.getpid()
    with aside(os.getpid, fork=True) as result:
        assert result() != here
    with aside(lambda: os.getpid() == here or os._exit(9), fork=True) as result:
        assert result() is True
    with aside(lambda: 1 / 0, fork=True) as result, pytest.raises(ZeroDivisionError):
        result()


def test_an_object_over_1_mib_stops_generate_and_plan_at_its_cluster(tmp_path):
    good, bad = tmp_path / "good.yaml", tmp_path / "bad.yaml"
    good.write_text(json.dumps(small()))
    bad.write_text(json.dumps(small(tenants={"red": {"groups": [f"{n:0200}" for n in range(4500)]}})))
    for ran in (
        cli("generate", bad, "--out", tmp_path / "out", "--format", "json"),
        cli("plan", bad, "--base", good, "--format", "json"),
    ):
        (found,) = ran.json["diagnostics"]
        assert (ran.status, found["code"], found["path"]) == (1, "FG2190", "clusters.main")
        assert "RoleBinding" in found["message"]
    assert not (tmp_path / "out").exists()
    assert cli("plan", good, "--base", bad).status == 0


@pytest.mark.parametrize("place", ["/{}/a/b/c/d/e/f", "/{}" + "'" * 200, ""])
def test_a_policy_that_is_taken_for_small_is_within_every_limit(place):
    taken = 0
    for count in (1, 20, 60, 150):
        dataset = {"classification": "internal", "size": "1 TB", "tenants": ["red"]}
        datasets = {f"d{n}": dataset | {"at": {"home": place.format(n)}} for n in range(count)}
        made = compiled(small(datasets=datasets))
        (cluster,) = guarded(made.fabric)
        table = pod_table(made.fabric, made.policy, cluster)
        if builtin._is_small(made.fabric, made.policy, cluster, table):
            taken += 1
            assert sizes.stored_size(builtin.admission_policy(table)) < 100_000
    assert taken


def test_building_and_writing_report_their_progress(tmp_path):
    seen = []
    files = compiler.build(compiled(HARBOUR), progress=lambda *step: seen.append(step))
    folder.update(tmp_path / "out", files, force=False, progress=lambda *step: seen.append(step))
    for doing in ("Generating", "Writing files"):
        steps = [(done, total) for what, done, total in seen if what == doing]
        assert [done for done, _ in steps] == list(range(steps[0][1]))


@pytest.mark.parametrize("argv", [["--help"], ["validate", "x"], ["token", "list", "--state", "x"]])
def test_a_parser_for_one_command_line_is_the_whole_parser_to_it(argv):
    whole, partial = build_parser(), build_parser(argv)
    if argv == ["--help"]:
        assert partial.format_help() == whole.format_help()
    else:
        assert partial.parse_args(argv) == whole.parse_args(argv)
