"""Placement over time, on simulated clusters."""

import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from fabricgen.daemon.callers import Denied
from fabricgen.placement.engine import Engine
from fabricgen.spec.models.tenants import Job
from tests.daemon.support import OPERATOR, Rig, write_table
from tests.plan.support import GONE, edited
from tests.support import compiled
from tests.support.fabrics import expected_reasons, random_job, random_spec

HOUR = 3600
LINK = {"kind": "wavelength", "encryption": "macsec", "bandwidth": "100 Gbps"}
POOL = {"gpu": "h100", "gpus_per_node": 8, "nodes": 2}
BASE = {
    "fabricgen": 1,
    "name": "lab",
    "gpu_classes": {"h100": {"model": "h100-sxm", "rate": 2}, "l4": {"model": "l4", "rate": "0.5"}},
    "sites": {"home": {"country": "NO", "timezone": "Europe/Oslo"}},
    "clusters": {"home": {"site": "home", "scheduler": "kueue", "pools": {"p": POOL}}},
    "tenants": {"a": {"weight": 3}, "b": {"weight": 2}, "c": {}},
}
AWAY = {
    "sites.away": {"country": "SE"},
    "clusters.away": {"site": "away", "scheduler": "kueue", "pools": {"p": POOL}},
    "links.line": LINK | {"between": ["home", "away"]},
}
CLOUD = {
    "sites.aws": {"provider": "aws", "region": "eu-north-1", "country": "SE"},
    "clusters.aws": {"site": "aws", "scheduler": "kueue"},
    "clusters.aws.pools.p": {"gpu": "l4", "gpus_per_node": 8, "min_nodes": 0, "nodes": 2},
}


@pytest.fixture
def rig(tmp_path):
    return lambda edits=(), **more: Rig(tmp_path, edited(BASE, dict(edits)), **more)


def where(rig, *ids):
    """Each job's pool if it runs, why it waits if it does, and else its state."""
    jobs = map(rig.job, ids)
    return [
        {"running": j["pool"], "waiting": j["why"] and j["why"][0]["reason"]}.get(j["state"], j["state"]) for j in jobs
    ]


def test_the_engine_s_shortcuts_lose_no_pool_that_policy_admits():
    rng = random.Random(3)
    for _ in range(40):
        spec = random_spec(rng)
        made = compiled(spec)
        engine = Engine(made.fabric, made.policy)
        for job, now in (random_job(rng, spec) for _ in range(40)):
            offered = {offer.pool for offer in engine.offers(Job.model_validate(job), now)}
            assert offered == {f"{site}/p" for site in spec["sites"] if not expected_reasons(spec, job, site, now)}


def test_busy_tenants_share_by_weight(rig):
    rig = rig()
    for tenant in "abc":
        for _ in range(70):
            rig.submit(tenant, gpus=4)
    for _ in range(30):
        rig.run(HOUR)
    used = dict(rig.query("SELECT tenant, SUM(gpu_hours) FROM charges GROUP BY tenant"))
    assert sum(used.values()) == 30 * 16
    assert [used[name] / used["c"] for name in "abc"] == pytest.approx([3, 2, 1], rel=0.05)


def test_projects_share_their_tenant_s_part(rig):
    rig = rig({"tenants.a.projects": {"x": {"weight": 3}, "y": {}}})
    ids = [rig.submit("a", gpus=1, project=project) for project in "xy" for _ in range(20)]
    rig.run()
    assert Counter(job["job"]["project"] for job in map(rig.job, ids) if job["state"] == "running") == {"x": 12, "y": 4}


def test_priority_goes_first_until_another_job_starves(rig):
    rig = rig({"priorities.urgent": {"value": 10}, "daemon.starvation": "150 min"})
    patient = rig.submit("a", gpus=16)
    urgent = [rig.submit("b", gpus=16, priority="urgent") for _ in range(5)]
    seen = []
    for _ in range(4):
        rig.run(HOUR if seen else 0)
        seen += [id for id in (patient, *urgent) if rig.job(id)["state"] == "running"]
    assert seen == [*urgent[:3], patient]


def test_a_large_job_keeps_its_place_and_short_ones_fill_the_gap(rig):
    rig = rig()
    rig.submit("a", gpus=8, duration="2 h")
    rig.run()
    large, long, short = (rig.submit("a", gpus=n, duration=time) for n, time in ((16, "1 h"), (1, "3 h"), (1, "1 h")))
    rig.run()
    assert where(rig, large, long, short) == ["capacity", "capacity", "home/p"]
    assert "kept for a job that is ahead" in rig.job(long)["why"][0]["detail"]
    rig.run(2 * HOUR)
    assert where(rig, large, long) == ["home/p", "capacity"]


def test_a_job_far_back_is_not_hidden_by_those_that_wait(rig):
    rig = rig({"tenants.a.quotas.home/p": {"limit": 9}})
    for _ in range(100):
        rig.submit("a")
    last = rig.submit("a", gpus=1)
    for _ in range(4):
        rig.run(1)
    assert where(rig, last) == ["home/p"]


def test_small_jobs_leave_whole_nodes_free(rig):
    rig = rig(AWAY)
    rig.service.drain(OPERATOR, "pool", "away/p", "")
    first = rig.submit("a", gpus=3)
    rig.run()
    rig.service.drain(OPERATOR, "pool", "away/p", None)
    rest = [rig.submit("a", gpus=gpus) for gpus in (2, 3, 16, 8)]
    rig.run()
    assert where(rig, first, *rest) == ["home/p", "home/p", "home/p", "away/p", "home/p"]


def test_data_stays_put_unless_moving_it_is_quicker_than_waiting(rig):
    rig = rig(
        AWAY
        | {
            f"datasets.{name}": {"classification": "public", "size": size, "at": ["home"]}
            for name, size in (("small", "1 GB"), ("large", "900 TB"))
        }
    )
    local = rig.submit("a", gpus=16, datasets=["small"])
    stays, moves = (rig.submit("a", datasets=[name]) for name in ("large", "small"))
    rig.run()
    assert where(rig, local, stays, moves) == ["home/p", "capacity", "away/p"]
    (transfer,) = rig.audit("transfer")
    assert (transfer["job"], transfer["data"]["countries"]) == (moves, ["NO", "SE"])


def test_cheaper_cloud_takes_only_the_overflow_that_the_budget_allows(rig):
    budget = {"cost": 5, "per": "month", "zone": "rented"}
    rig = rig(CLOUD | {"zones.rented": {}, "sites.aws.zones": ["rented"], "tenants.a.budgets": [budget]})
    ids = [rig.submit("a") for _ in range(4)]
    rig.run()
    assert where(rig, *ids) == ["home/p", "home/p", "aws/p", "capacity"]
    assert [one["reason"] for one in rig.job(ids[3])["why"]] == ["capacity", "budget"]


def test_a_budget_gets_back_what_was_not_used_and_starts_afresh_each_period(rig):
    budgets = [{"gpu_hours": 16, "per": "day"}, {"gpu_hours": 8, "per": "week", "project": "x"}]
    rig = rig({"tenants.a": {"budgets": budgets, "projects": {"x": {}}}})
    first, capped = (rig.submit("a", project="x") for _ in range(2))
    second, third = rig.submit("a"), rig.submit("a", gpus=3)
    rig.run()
    assert where(rig, first, capped, second, third) == ["home/p", "budget", "home/p", "budget"]
    rig.now += HOUR / 2
    rig.service.cancel(OPERATOR, second)
    rig.run()
    rig.run(1)
    assert where(rig, second, third) == ["cancelled", "home/p"]
    rig.restart()
    rig.run(24 * HOUR)
    assert where(rig, capped) == ["budget"]
    rig.run(7 * 24 * HOUR)
    assert where(rig, capped) == ["home/p"]


def test_a_guarantee_is_sent_to_a_full_pool_for_the_cluster_to_honour(rig):
    rig = rig({"tenants.a.quotas.home/p": {"guaranteed": 8}})
    rig.submit("b", gpus=16)
    rig.run()
    owed, extra = rig.submit("a"), rig.submit("a")
    rig.run()
    assert where(rig, owed, extra) == ["starting", "capacity"]


@pytest.mark.parametrize(
    ("edits", "job"),
    [
        ({"tenants.a.budgets": [{"gpu_hours": 24, "per": "day"}]}, {"gpus": 1, "duration": "2 d"}),
        ({"tenants.a.quotas.home/p": {"limit": 9}}, {"gpus": 9}),
        ({"sites.home.facility.power_budget": "9 kW"}, {"gpus": 16}),
    ],
)
def test_a_job_that_would_wait_for_ever_is_refused(rig, edits, job):
    with pytest.raises(Denied, match="alone passes"):
        rig(edits).submit("a", **job)


def test_a_power_ceiling_holds(rig):
    rig = rig({"sites.home.facility.power_budget": "9 kW"})
    ids = [rig.submit("a") for _ in range(2)]
    rig.run()
    assert where(rig, *ids) == ["home/p", "power"]


def test_a_deadline_lets_a_job_wait_for_off_peak_across_a_clock_change(rig):
    energy = {"price": "0.3", "off_peak": {"hours": "04:00-06:00", "price": "0.1"}}
    rig = rig({"sites.home.energy": energy}, now=datetime(2030, 3, 30, 20, tzinfo=UTC))
    relaxed, tight = (rig.submit("a", deadline=f"2030-03-31T{hour}:00:00Z") for hour in ("04", "03"))
    rig.run()
    assert where(rig, relaxed, tight) == ["deferred", "home/p"]
    rig.run(6 * HOUR - 60)
    assert "2030-03-31T02:00Z" in rig.job(relaxed)["why"][0]["detail"]
    rig.run(60)
    assert where(rig, relaxed) == ["home/p"]


def test_a_preempted_job_resumes_beside_its_checkpoint_and_any_other_fails(rig):
    rig = rig(AWAY | {"links.line": LINK | {"between": ["home", "away"]}})
    saved, fragile = rig.submit("a", gpus=16, preemptible=True, checkpoint="/scratch/run"), rig.submit("a", gpus=16)
    rig.run()
    assert where(rig, saved, fragile) == ["away/p", "home/p"]
    rig.service.drain(OPERATOR, "site", "away", "storm")
    rig.clusters("UPDATE runs SET phase = 'preempted', ended = ?", rig.now + 60)
    rig.run(60)
    assert where(rig, saved, fragile) == ["health", "failed"]
    rig.service.drain(OPERATOR, "site", "away", None)
    rig.run()
    assert (where(rig, saved), rig.job(saved)["attempt"], len(rig.audit("receipt"))) == (["away/p"], 2, 2)


def test_a_drained_link_carries_no_data(rig):
    rig = rig(
        AWAY | {"datasets.d": {"classification": "public", "size": "1 GB", "at": ["home"]}, "clusters.home": GONE}
    )
    rig.service.drain(OPERATOR, "link", "line", "works")
    id = rig.submit("a", datasets=["d"])
    rig.run()
    assert (where(rig, id), rig.audit("transfer")) == (["health"], [])
    rig.service.drain(OPERATOR, "link", "line", None)
    rig.run()
    assert where(rig, id) == ["away/p"]


def test_a_workload_starts_on_all_its_clusters_or_none(rig):
    training = {"kind": "training", "tenant": "a", "gpus": {"home/p": 16, "away/p": 8}, "parameters": "1B"}
    rig = rig(AWAY | {"workloads.w": training | {"step_time": "10 s"}})
    rig.service.drain(OPERATOR, "cluster", "away", "")
    rig.submit("b", gpus=1)
    rig.run()
    rig.service.drain(OPERATOR, "cluster", "away", None)
    id = rig.submit("a", gpus=24, workload="w")
    rig.run()
    assert (where(rig, id), rig.clusters("SELECT COUNT(*) FROM runs")) == (["capacity"], [(1,)])
    rig.run(HOUR)
    assert {(part["pool"], part["phase"]) for part in rig.job(id)["parts"]} == {
        ("home/p", "running"),
        ("away/p", "running"),
    }
    rig.clusters("UPDATE runs SET phase = 'failed', ended = ? WHERE cluster = 'away'", rig.now)
    rig.run(1)
    rig.run(1)
    assert (where(rig, id), sorted(part["phase"] for part in rig.job(id)["parts"])) == (
        ["failed"],
        ["cancelled", "failed"],
    )
    with pytest.raises(Denied, match="no workload"):
        rig.submit("b", gpus=24, workload="w")


PINNED = {
    "zones.all": {},
    "sites.home.zones": ["all"],
    "sites.away.zones": ["all"],
    **{
        f"datasets.{site}": {"classification": "restricted", "zones": ["all"], "at": [site], "pinned": True}
        for site in ("home", "away")
    },
    "datasets.updates": {"classification": "confidential", "derived_from": ["home", "away"], "zones": ["all"]},
    "datasets.updates.approval": {"by": "legal", "expires": "2030-01-02"},
}


def test_a_federated_job_runs_beside_each_dataset_and_only_updates_travel(rig):
    rig = rig(AWAY | PINNED)
    job = {"datasets": ["home", "away"], "federated": {"updates": "updates", "aggregator": "home"}}
    id = rig.submit("a", **job)
    rig.run()
    parts = {part["name"]: (part["site"], part["phase"]) for part in rig.job(id)["parts"]}
    assert parts == {
        name: (site, "running") for name, site in (("aggregator", "home"), ("data:home", "home"), ("data:away", "away"))
    }
    assert rig.audit("transfer") == []
    assert [path["sites"] for path in rig.audit("placed")[0]["data"]["updates"]] == [["away", "home"]]
    for wrong in ({"federated": None}, {"duration": "3 d"}, {"federated": {"updates": "home"}}):
        with pytest.raises(Denied):
            rig.submit("a", **job | wrong)


def test_a_staged_copy_is_purged_when_its_approval_ends_and_a_waiting_job_is_not_sent(rig):
    derived = {
        "classification": "confidential",
        "derived_from": ["home"],
        "zones": ["all"],
        "at": ["home"],
        "size": "1 GB",
    }
    rig = rig(
        AWAY
        | PINNED
        | {"clusters.home": GONE, "datasets.d": derived | {"approval": PINNED["datasets.updates.approval"]}}
    )
    first, late = (rig.submit("a", gpus=16, datasets=["d"], duration="30 h") for _ in range(2))
    rig.run()
    rig.run(30 * HOUR)
    assert (where(rig, first, late), rig.audit("purged")) == (["succeeded", "failed"], [])
    rig.run(18 * HOUR + 30)
    assert [(one["data"]["dataset"], one["data"]["site"]) for one in rig.audit("purged")] == [("d", "away")]


def test_a_new_spec_loads_and_a_bad_one_is_refused(rig):
    rig = rig()
    running, waiting = rig.submit("a", gpus=16), rig.submit("a", gpus=16)
    rig.run()
    table = rig.folder / "daemon/fabric.json"
    for bad in (b"{", table.read_bytes().replace(b'"NO"', b'"XX"'), table.read_bytes().replace(b'"lab"', b'"other"')):
        table.write_bytes(bad)
        rig.service.reload(at_once=True)
        assert (bool(rig.service.spec_error), len(rig.audit("spec"))) == (True, 1)
    write_table(edited(BASE, AWAY), rig.folder)
    rig.service.reload(at_once=True)
    rig.restart()
    rig.run()
    assert (rig.service.spec_error, where(rig, running, waiting)) == (None, ["home/p", "away/p"])


def test_a_tenant_may_have_only_so_many_waiting(rig):
    rig = rig({"daemon.max_waiting": 3})
    for tenant in "aaab":
        rig.submit(tenant)
    with pytest.raises(Denied) as refusal:
        rig.submit("a")
    assert refusal.value.status == 429
    rig.run()
    assert rig.job(rig.submit("a"))["state"] == "waiting"
