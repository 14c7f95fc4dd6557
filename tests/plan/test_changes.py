"""What counts as a change, and what each does."""

import random

import pytest

from fabricgen.plan import impacts
from fabricgen.plan.edits import NOT_COMPARED, inner_model
from fabricgen.spec.models.root import Spec
from tests.plan.support import GONE, edited, loaded, run_plan
from tests.support import ROOT, cli, example_specs, spec_path

SPOT = "clusters.burst.pools.spot"
CLOUD_COPY = {"datasets.scans.at.aws-dub": ""}


def impacts_of(plan):
    return {change["path"]: change["impact"] for change in plan["changes"]}


def test_every_key_declares_its_impact_and_no_other_does():
    models, needed, known = [Spec], set(), set()
    for model in models:
        for key, field in model.model_fields.items():
            if key not in NOT_COMPARED or (model.__name__, key) == ("Pool", "renamed_from"):
                inner = inner_model(field.annotation)
                models += [inner] if inner and inner not in models else []
                single = inner and str(field.annotation).endswith(("| None", "]]")) and field.default is None
                only_its_keys_change = single and not any(one.is_required() for one in inner.model_fields.values())
                known.add((model.__name__, key))
                needed |= set() if only_its_keys_change else {(model.__name__, key)}
    assert needed - impacts.JUDGES.keys() == set()
    assert impacts.JUDGES.keys() - known == set()


def test_a_key_without_an_impact_is_destructive(planned, monkeypatch):
    monkeypatch.delitem(impacts.JUDGES, ("Tenant", "weight"))
    assert impacts_of(planned({"tenants.clinic.weight": 3})) == {"tenants.clinic.weight": "destructive"}


def shuffled(rng, node):
    if isinstance(node, dict):
        return {key: shuffled(rng, node[key]) for key in rng.sample(list(node), len(node))}
    return rng.sample(node, len(node)) if isinstance(node, list) else node


def test_order_units_and_spelt_out_defaults_are_no_change(tmp_path):
    same = {
        "links.rtm-oul.bandwidth": "12.5 GB/s",
        "links.rtm-oul.rtt": "0.036 s",
        "gpu_classes.h100.rate": "1.9000",
        "clusters.train.pools.h100.hosts": "oul[09-16],oul[01-08]",
        "clusters.train.pools.h100.partitions": ["h100"],
        "clusters.serve.pools.slices.min_nodes": 2,
        "clusters.rented.pools.b200.sharing": "dedicated",
        "clusters.train.scheduling": {"preemption": {"grace": "2 min"}},
        f"{SPOT}.instance_type": "g6.12xlarge",
        "tenants.students.weight": 1,
        "tenants.students.namespaces": ["students"],
        "tenants.clinic.quotas.train/h100": {"guaranteed": 0},
        "sites.rtm.provider": "onprem",
        "x-note": "anything",
    }
    ran = run_plan(tmp_path, loaded(), shuffled(random.Random(1), edited(loaded(), same)), "--format", "json")
    assert ran.json["changes"] == []
    assert ran.json["access"] == {"opened": [], "closed": []}
    assert [one for one in ran.json["diagnostics"] if one["new"]] == []


@pytest.mark.parametrize("name", example_specs())
def test_a_spec_has_no_change_against_its_own_output(name, tmp_path):
    assert cli("generate", spec_path(name), "--out", tmp_path).status == 0
    ran = cli("plan", spec_path(name), "--out", tmp_path, "--detailed-exitcode", "--format", "json")
    assert (ran.status, ran.json["changes"], ran.json["fixed"]) == (0, [], [])
    assert not any(ran.json["files"].values())
    assert not any(one["new"] for one in ran.json["diagnostics"])


@pytest.mark.parametrize(
    ("path", "value", "impact"),
    [
        ("tenants.imaging.weight", 9, "safe"),
        ("tenants.imaging.quotas.train/h100.guaranteed", 64, "safe"),
        ("tenants.newcomers", {}, "safe"),
        ("tenants.students", GONE, "disruptive"),
        ("tenants.students.namespaces", ["campus"], "disruptive"),
        ("tenants.students.namespaces", ["campus", "students"], "safe"),
        (SPOT, GONE, "destructive"),
        (f"{SPOT}.nodes", 20, "safe"),
        (f"{SPOT}.nodes", 5, "disruptive"),
        (f"{SPOT}.nodes", 0, "destructive"),
        (f"{SPOT}.spot", False, "destructive"),
        (f"{SPOT}.gpus_per_node", 1, "destructive"),
        ("clusters.burst", GONE, "destructive"),
        ("clusters.burst.managed", False, "destructive"),
        ("clusters.burst.version", "1.33", "disruptive"),
        ("clusters.serve.pools.notebooks", GONE, "disruptive"),
        ("clusters.serve.pools.notebooks.sharing.time_slice", 2, "disruptive"),
        ("clusters.rented.pools.b200.nodes", 6, "safe"),
        ("sites.aws-dub.cidr", "10.51.0.0/16", "destructive"),
        ("sites.aws-dub.account", "210987654321", "destructive"),
        ("sites.aws-dub.protect", False, "destructive"),
        ("sites.aws-dub.tags.owner", "ml", "disruptive"),
        ("sites.mtl.cidr", "10.61.0.0/16", "disruptive"),
        ("sites.oul.energy.price", "0.09", "safe"),
        ("links.rtm-dub", GONE, "disruptive"),
        ("datasets.scans.tenants", ["imaging"], "disruptive"),
        ("name", "haven", "destructive"),
    ],
)
def test_one_edit_is_one_change_with_its_impact(planned, path, value, impact):
    spare = {"clusters.burst.pools.cpu": {"nodes": 1}}
    assert impacts_of(planned({path: value}, base=spare)) == {path: impact}


def test_a_catalog_change_shows_where_it_has_an_effect(planned):
    assert planned({"catalog.gpus.unused": {"vendor": "amd", "memory": "1 GB"}})["changes"] == []
    smaller = {"gpu": "l4", "gpus": 4, "cpus": 8, "memory": "32 GiB"}
    plan = planned({("catalog", "instances", "aws", "g6.small"): smaller})
    assert impacts_of(plan) == {f"{SPOT}.instance_type": "destructive"}


def test_losing_a_bucket_is_destructive(planned):
    (change,) = planned({"datasets.scans.at.aws-dub": GONE}, base=CLOUD_COPY)["changes"]
    assert change["impact"] == "destructive"
    assert "bucket" in change["why"]
    replicated = {"workloads.new-scans.to": ["oul", "aws-dub"], "workloads.new-scans.changes": "0.01%"}
    plan = planned({"workloads.new-scans.to": ["oul"]}, base=replicated)
    assert impacts_of(plan) == {"workloads.new-scans.to": "destructive"}


def renamed(spec, section, old, new):
    entry = spec
    for step in [*section.split("."), old]:
        entry = entry[step]
    return {f"{section}.{old}": GONE, f"{section}.{new}": entry | {"renamed_from": old}}


def test_a_declared_rename_is_one_change_and_moves_no_access(planned):
    edits = renamed(loaded(), "sites", "mtl", "yul")
    edits |= {"clusters.rented.site": "yul", "links.rtm-mtl.between": ["rtm", "yul"]}
    plan = planned(edits)
    assert [(one["path"], one["action"], one["before"]) for one in plan["changes"]] == [("sites.yul", "renamed", "mtl")]
    assert plan["access"] == {"opened": [], "closed": []}
    assert plan["capacity"] == {}


def test_a_rename_hides_no_move_to_another_country(planned):
    base = {"zones.canada.countries": ["CA", "US"], "export_classes.frontier.countries": ["CA", "US"]}
    edits = renamed(loaded(), "sites", "mtl", "nyc") | {"sites.nyc.country": "US"}
    edits |= {"clusters.rented.site": "nyc", "links.rtm-mtl.between": ["rtm", "nyc"]}
    opened = planned(edits, base=base)["access"]["opened"]
    assert {(one["kind"], one["country"], *one["causes"]) for one in opened} == {
        ("country", "US", "sites.nyc.country"),
        ("export", "US", "sites.nyc.country"),
    }


def test_a_renamed_pool_keeps_its_quotas_and_its_nodes(planned):
    base = {"tenants.clinic.quotas.burst/spot": {"limit": 8}}
    edits = renamed(loaded(), "clusters.burst.pools", "spot", "cheap")
    edits |= {"tenants.clinic.quotas.burst/spot": GONE, "tenants.clinic.quotas.burst/cheap": {"limit": 8}}
    assert impacts_of(planned(edits, base=base)) == {"clusters.burst.pools.cheap": "disruptive"}
    done, former = renamed(loaded(), "clusters.burst.pools", "spot", "cheap"), "clusters.burst.pools.cheap.renamed_from"
    assert planned({}, base=done)["changes"] == []
    assert impacts_of(planned({former: GONE}, base=done)) == {former: "destructive"}
    again = renamed(edited(loaded(), done), "clusters.burst.pools", "cheap", "third")
    assert "destructive" in impacts_of(planned(again, base=done)).values()


def test_a_renamed_dataset_keeps_its_bucket_only_if_that_is_named(planned):
    for where, impact in (("", "destructive"), ("s3://harbour-atlas", "safe")):
        base = {"datasets.atlas": {"classification": "public", "at": {"aws-dub": where}}}
        plan = planned(renamed(edited(loaded(), base), "datasets", "atlas", "maps"), base=base)
        assert impacts_of(plan) == {"datasets.maps": impact}


def test_files_commands_and_restarts(planned):
    plan = planned({f"{SPOT}.min_nodes": 1})
    assert "terraform/stacks/cluster-burst/main.tf" in plan["files"]["changed"]
    applied = [line for line in plan["files"]["commands"] if line.endswith(" apply")]
    assert applied == ["terraform -chdir=terraform/stacks/cluster-burst apply"]
    commands = planned({"tenants.imaging.weight": 9})["files"]["commands"]
    assert any("accounts.sh" in line for line in commands)
    assert not any("restart" in line or "terraform" in line for line in commands)
    plan = planned({"clusters.train.pools.h100.cpus": 112})
    assert "slurmd" in plan["changes"][0]["restart"]
    assert any("slurmctld" in line for line in plan["files"]["commands"])


def test_a_gateway_s_new_files_are_copied_and_loaded(planned):
    commands = planned({"links.rtm-oul.mtu": 4000})["files"]["commands"]
    assert (
        sum("cp -r sites/" in line for line in commands) == sum("reload-or-restart" in line for line in commands) >= 2
    )


def test_stacks_that_go_are_destroyed_first_and_in_reverse(planned):
    before = planned(dict.fromkeys(["clusters.burst", "links.rtm-dub", "sites.aws-dub"], GONE))["files"]["before"]
    stacks = [line.split("/")[-1].removesuffix(" destroy") for line in before]
    assert stacks.index("cluster-burst") < stacks.index("network-aws-dub")


def test_capacity_and_cost(planned):
    plan = planned(
        {f"{SPOT}.nodes": 12, "clusters.serve.pools.notebooks.nodes": 4, "links.rtm-mtl.monthly_price": 1000}
    )
    assert [plan["capacity"]["burst/spot"][side]["gpus"] for side in ("before", "after")] == [40, 48]
    energy = 2 * 0.072 * 1.5 * 1.3 * (0.21 * 16 + 0.13 * 8) / 24
    assert float(plan["cost"]["delta"]) == pytest.approx((10 * 0.45 + energy) * 730 - 500, abs=0.011)
    assert planned({"currency": "USD"})["cost"]["delta"] is None


def test_headroom_and_single_points(planned):
    room = planned({"links.rtm-mtl.bandwidth": "10 Gbps"})["workloads"]["foundation"]
    assert 1 + room["after"]["headroom"] == pytest.approx(2 * (1 + room["before"]["headroom"]), rel=0.05)
    second = {"between": ["oul", "aws-dub"], "kind": "vpn", "encryption": "ipsec", "bandwidth": "1 Gbps"}
    points = planned({"links.oul-dub": second})["single_points"]
    assert ("rtm-dub", ["aws-dub"]) in [(one["name"], one["sites"]) for one in points["gone"]]
    assert planned({"links.oul-dub": GONE}, base={"links.oul-dub": second})["single_points"]["new"] == points["gone"]


def test_a_workload_that_stops_fitting_fails_the_plan_and_still_shows(planned):
    plan = planned({"links.rtm-mtl.bandwidth": "100 Mbps"})
    assert (plan["passed"], plan["workloads"]["foundation"]["after"]["fits"]) == (False, False)
    assert any(one["new"] and one["severity"] == "error" for one in plan["diagnostics"])
    mended = planned({"links.rtm-mtl.bandwidth": "5 Gbps"}, base={"links.rtm-mtl.bandwidth": "100 Mbps"})
    assert mended["passed"]
    assert any(one["severity"] == "error" for one in mended["fixed"])


def test_a_split_whose_larger_side_changes_is_no_new_single_point(tmp_path):
    old = loaded(ROOT / "templates/starter.yaml")
    ran = run_plan(tmp_path, old, edited(old, {"clusters.burst.pools.h100.nodes": 8}), "--format", "json")
    assert ran.json["single_points"] == {"new": [], "gone": []}
