"""Saved lists of nodes and queues against the spec."""

import random

import pytest

from tests.drift.support import drift, found, gaps, kube_node, listing, pool, report, slurm_node, spec
from tests.kubernetes.support import Output, random_spec, spread

SLICED = {"nvidia.com/gpu.replicas": "4", "nvidia.com/gpu.sharing-strategy": "time-slicing"}


@pytest.mark.parametrize(("count", "expected"), [(0, "FG2601"), (1, None), (3, None), (4, "FG2602")])
def test_a_cloud_pool_may_have_any_size_in_its_range(tmp_path, count, expected):
    source = spec({"main": {"gpu": "h100", "gpus_per_node": 8, "min_nodes": 1, "nodes": 3}}, "kueue")
    source["sites"] = {"fra": {"provider": "aws", "region": "eu-central-1", "country": "DE", "cidr": "10.1.0.0/16"}}
    nodes = [kube_node("system", None, count=0), *(kube_node(f"ip-{n}") for n in range(count))]
    assert [code for code, _ in found(drift(tmp_path, source, listing(*nodes)).json)] == [expected] * bool(expected)


@pytest.mark.parametrize(
    ("sharing", "node", "expected"),
    [
        ({"time_slice": 4}, {"offered": {"nvidia.com/gpu": 32}, "labels": SLICED}, []),
        ({"time_slice": 4}, {"offered": {"nvidia.com/gpu": 32}, "count": 0}, []),
        ({"time_slice": 4}, {}, ["FG2608"]),
        ({"time_slice": 2}, {"offered": {"nvidia.com/gpu": 32}, "labels": SLICED}, ["FG2608"]),
        ({"mps": 4}, {"offered": {"nvidia.com/gpu": 32}, "labels": SLICED}, ["FG2608"]),
        (None, {"offered": {"nvidia.com/gpu": 32}, "labels": SLICED}, ["FG2608"]),
        (None, {"offered": {"nvidia.com/gpu": 7}}, ["FG2603"]),
        (None, {"offered": {"nvidia.com/gpu": 7}, "count": 0}, ["FG2603"]),
        (None, {"offered": {}, "count": 0}, ["FG2603"]),
        (None, {"offered": {"amd.com/gpu": 8}, "count": 0}, ["FG2604"]),
        (None, {"unschedulable": True}, ["FG2617"]),
        ({"mig": {"3g.40gb": 2}}, {"offered": {"nvidia.com/mig-3g.40gb": 14}, "count": 7}, ["FG2603"]),
        ({"mig": {"3g.40gb": 2}}, {}, ["FG2608"]),
    ],
)
def test_what_a_kubernetes_node_offers(tmp_path, sharing, node, expected):
    source = spec({"main": pool(hosts="g1", sharing=sharing)}, "kueue")
    ran = drift(tmp_path, source, listing(kube_node("g1", **node)))
    assert [code for code, _ in found(ran.json)] == expected
    assert ran.status == int(expected not in ([], ["FG2617"]))


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ({"gres": "gpu:8"}, []),
        ({"gres": "gpu:nvidia_h100_80gb_hbm3:8(S:0-1),nvme:1"}, []),
        ({"gres": "gpu:h100_pcie:8"}, ["FG2604"]),
        ({"gres": "gpu:v100:8"}, ["FG2604"]),
        ({"gres": "gpu:h100:6,gpu:t4:2"}, ["FG2604"]),
        ({"gres": "(null)"}, ["FG2603"]),
        ({"gres": "gpu:h100:7,gpu:1g.10gb:7"}, ["FG2608"]),
        ({"state": "IDLE+DRAIN", "reason": "gres/gpu count reported lower than configured (7 < 8)"}, ["FG2610"]),
        ({"state": "DOWN+DRAIN", "reason": "ticket 7"}, ["FG2617"]),
        ({"state": "IDLE+CLOUD+POWERED_DOWN+NOT_RESPONDING"}, []),
        ({"partitions": "main,secret"}, ["FG2616"]),
    ],
)
def test_a_slurm_site_that_keeps_its_own_node_lines(tmp_path, node, expected):
    source = spec({"main": pool(hosts="g1")}, manage=["policy"])
    shown = slurm_node("g1", **node) + slurm_node("login", "(null)", "cpu")
    assert [code for code, _ in found(drift(tmp_path, source, shown).json)] == expected


def test_one_node_or_one_kind_makes_no_other_missing(tmp_path):
    source = spec(scheduler="kueue", tenants={"a": {}, "b": {}})
    queues = Output(source).objects("ClusterQueue", "hpc")
    result = drift(tmp_path, source, kube_node("g1"), listing(*queues)).json
    assert result["diagnostics"] == []
    assert "whether nodes are missing" in gaps(result) and "Cohort, LocalQueue or ResourceFlavor" in gaps(result)
    assert found(drift(tmp_path, source, listing(queues[0])).json) == [("FG2614", "tenants.b.quotas.hpc/main")]


def test_a_report_joins_the_pool_that_its_node_is_labelled_with(tmp_path):
    unnamed = {"hosts": None, "nodes": 1}
    source = spec({"main": pool(**unnamed), "old": pool(gpu="a100", **unnamed)}, "kueue")
    nodes = listing(kube_node("n1"), kube_node("n2", "old", "a100"))
    assert found(drift(tmp_path, source, nodes, report("n2")).json) == [("FG2604", "old.gpu")]


@pytest.mark.parametrize("seed", range(7))
def test_generated_queues_show_no_drift_and_any_edited_amount_does(tmp_path, seed):
    rng = random.Random(seed)
    source = random_spec(rng, ["kueue", "volcano"][seed % 2]) if seed else spread()
    objects, flags = Output(source).objects(), ("--format=json", "--cluster=lab")
    assert drift(tmp_path, source, listing(*objects), flags=flags).json["diagnostics"] == []

    queue = rng.choice([one for one in objects if one["kind"] in ("ClusterQueue", "Queue")])
    if groups := queue["spec"].get("resourceGroups"):
        rng.choice(groups[0]["flavors"][0]["resources"])[rng.choice(["nominalQuota", "borrowingLimit"])] = "7777"
    else:
        queue["spec"].setdefault(rng.choice(["deserved", "capability"]), {})["nvidia.com/gpu"] = "7777"
    (finding,) = drift(tmp_path, source, listing(*objects), flags=flags).json["diagnostics"]
    assert finding["path"].startswith(f"tenants.{queue['metadata']['labels']['fabricgen/tenant']}.")
    assert "is 7777" in finding["message"]
