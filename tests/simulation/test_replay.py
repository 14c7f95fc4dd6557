"""Replays whose figures can be worked out by hand."""

import pytest

from tests.plan.support import GONE
from tests.simulation.support import AWAY, DAY, HOUR, job, replay

DATA = {"datasets.d": {"classification": "public", "size": "4 TB", "at": ["home"]}}
SPOT = {"clusters.home.pools.p.spot": True, "clusters.home.pools.p.cost.interrupted_every": "2 h"}


def test_waits_use_energy_and_cost_add_up():
    jobs = [job(gpus=16), job(tenant="b", duration="3 h", run_time="2 h", deadline="2031-01-01T02:00:00Z")]
    report, runs = replay(jobs, {"tenants.b.max_wait": "30 min"})
    assert runs == [[("home/p", 0, 1)], [("home/p", 1, 3)]]
    assert (report["finished"], report["gpu_hours"], report["utilization"]) == (2, 32, 0.6667)
    assert (report["wait_seconds"]["p50"], report["wait_seconds"]["p95"]) == (0, HOUR)
    assert (report["energy_kwh"], report["cost"], report["cost_partial"]) == (48, 68.8, False)
    assert report["tenants"]["b"]["sla_misses"] == report["sla_misses"] == {"deadline": 1, "max_wait": 1}


def test_energy_is_priced_by_the_hour_in_which_it_is_drawn():
    report, _ = replay([job(duration="4 h")], {"sites.home.energy.off_peak": {"hours": "03:00-05:00", "price": "0.02"}})
    assert report["cost_parts"]["energy"] == pytest.approx(8 * 1.5 * (3 * 0.1 + 0.02))


def test_what_has_no_price_is_unknown():
    report, _ = replay([job()], {"gpu_classes.h100.rate": GONE})
    assert (report["cost"], report["tenants"]["a"]["cost"], report["missing"]) == (
        None,
        None,
        ["gpu_classes.h100.rate"],
    )
    report, _ = replay([job()], {"sites.home.energy": GONE})
    assert (report["cost"], report["cost_partial"], report["cost_parts"]["energy"]) == (16, True, None)


def test_a_job_is_stopped_at_its_duration_and_a_replay_at_its_end():
    report, runs = replay([job(run_time="2 h"), job(duration="9 h"), job("6 h")], seconds=5 * HOUR)
    assert runs == [[("home/p", 0, 1)], [("home/p", 0, 5)], []]
    assert [report[key] for key in ("jobs", "finished", "timed_out", "unfinished")] == [2, 0, 1, 1]


def test_copies_share_a_link_and_are_sent_once():
    edits = AWAY | DATA | {"datasets.e": DATA["datasets.d"], "clusters.home": GONE, "links.line.egress_price": "0.01"}
    report, runs = replay([job(gpus=1, datasets=[name]) for name in "ded"] + [job("5 h", datasets=["e"])], edits)
    first, second, again, late = (own[0][1] for own in runs)
    assert 4e12 * 8 / 10e9 / HOUR < first == again < 1
    assert (second, late) == (pytest.approx(2 * first, abs=0.002), 5)
    assert (report["egress_bytes"], report["cost_parts"]["egress"]) == (8e12, 80)


def test_a_job_waits_for_its_data_s_own_site_no_longer_than_the_data_would_take():
    jobs = [job(gpus=16, duration="50 min", datasets=["d"]) for _ in range(3)]
    assert [own[0][0] for own in replay(jobs, AWAY | DATA)[1]] == ["home/p", "home/p", "away/p"]


def test_where_cost_comes_first_a_job_waits_a_while_for_a_cheaper_pool():
    dear = AWAY | {"clusters.away.pools.p.cost.rate": 4}
    thrifty = dear | {"placement.rank_by": ["cost"]}
    jobs = [job(gpus=16), job(duration="4 h")]
    assert replay(jobs, dear)[1][1] == [("away/p", 0, 4)]
    assert replay(jobs, thrifty)[1][1] == [("home/p", 1, 5)]
    assert replay([jobs[0], jobs[1] | {"deadline": "2031-01-01T04:10:00Z"}], thrifty)[1][1] == [("away/p", 0, 4)]


def test_a_copy_that_is_paid_for_no_longer_counts_against_its_site():
    edits = AWAY | DATA | {"placement.rank_by": ["cost"], "links.line.egress_price": "0.01"}
    jobs = [job(duration="20 h", datasets=["d"]), job("2 d", datasets=["d"])]
    edits |= {"clusters.away.pools.p.cost.rate": 1}
    assert (replay(jobs[1:], edits)[1][0][0][0], replay(jobs, edits)[1][1][0][0]) == ("home/p", "away/p")


@pytest.mark.parametrize(
    ("borrower", "ends", "anew"),
    [({"preemptible": True, "checkpoint": "/c"}, 3.033 + 2 + 1 / 12, 0), ({}, 3.033 + 4, 1)],
)
def test_a_guarantee_stops_a_borrower(borrower, ends, anew):
    jobs = [job(tenant="b", gpus=16, duration="4 h", **borrower), job("2 h")]
    report, runs = replay(jobs, {"tenants.a.quotas.home/p.guaranteed": 8})
    assert runs == [[("home/p", 0, 2), ("home/p", 3.033, pytest.approx(ends, abs=0.002))], [("home/p", 2.033, 3.033)]]
    assert (report["interruptions"]["preempted"], report["interruptions"]["resubmitted"]) == (1, anew)


def test_checkpoints_save_work_on_spot_nodes_and_a_job_without_one_may_never_finish():
    jobs = [job(duration="30 h", preemptible=True)]
    (saved, _), (fragile, _) = (replay([jobs[0] | more], SPOT) for more in ({"checkpoint": "/c"}, {}))
    assert (saved["finished"], fragile["failed"], fragile["interruptions"]["spot_losses"]) == (1, 1, 100)
    assert saved["gpu_hours"] == pytest.approx(240 + saved["lost_gpu_hours"]) and 0 < saved["lost_gpu_hours"] < 80


def test_nodes_fail_at_the_spec_s_rate_and_by_the_seed():
    edits = {"planning.gpu_classes.h100": {"failure_rate": 365, "repair_time": "1 min"}}
    jobs = [job(index * DAY) for index in range(101)]
    first, again, other = (replay(jobs, edits, seed=seed)[0] for seed in (1, 1, 2))
    assert first == again != other
    assert 160 < first["interruptions"]["node_failures"] < 240
    assert (first["finished"], 0 < first["interruptions"]["hit_by_failures"] < 12) == (101, True)


def test_jobs_that_can_never_run_are_counted_with_their_reasons():
    edits = {"tenants.b.quotas.home/p.limit": 4, "tenants.c.budgets": [{"gpu_hours": 4, "per": "day"}]}
    wrong = [{"tenant": "x"}, {"gpu": "x"}, {"datasets": ["x"]}, {"gpus": 17}, {"gpus": 99}, {"tenant": "b"}]
    report, _ = replay([job(), job(tenant="c"), *(job(**one) for one in wrong)], edits)
    counts = {reason: one["jobs"] for reason, one in report["refusals"].items()}
    assert counts == {"tenant": 1, "gpu": 1, "residency": 1, "capacity": 2, "quota": 1, "budget": 1}
    assert (report["finished"], report["refused"]) == (1, 7)


@pytest.mark.parametrize("lost", [("link", "line"), ("site", "away")])
def test_a_lost_link_or_site_strands_jobs(lost):
    report, _ = replay([job(datasets=["d"])], AWAY | DATA | {"clusters.home": GONE}, lost=[lost])
    assert (report["finished"], list(report["refusals"]), report["wait_seconds"]["p50"]) == (0, ["health"], None)


def test_a_budget_and_off_peak_hours_wake_their_jobs():
    _, runs = replay([job() for _ in range(3)], {"tenants.a.budgets": [{"gpu_hours": 8, "per": "day"}]})
    assert [own[0][1] for own in runs] == [0, 24, 48]
    cheap = {"sites.home.energy.off_peak": {"hours": "03:00-05:00", "price": "0.02"}}
    assert replay([job(deadline="2031-01-02T00:00:00Z")], cheap)[1] == [[("home/p", 3, 4)]]


def test_a_power_ceiling_is_shared_by_a_site_s_pools():
    edits = {"sites.home.facility.power_budget": "13 kW", "clusters.home.pools.q": AWAY["clusters.away"]["pools"]["p"]}
    assert [own[0][1] for own in replay([job() for _ in range(3)], edits)[1]] == [0, 1, 2]


def test_a_workload_s_parts_run_together():
    training = {"kind": "training", "tenant": "a", "gpus": {"home/p": 16, "away/p": 8}, "parameters": "1M"}
    jobs = [job(tenant="b", gpus=1), job(1, gpus=24, workload="w"), job(2, tenant="b", gpus=16, duration="5 h")]
    _, runs = replay(jobs, AWAY | {"workloads.w": training | {"step_time": "10 s"}})
    assert (sorted(runs[1]), runs[2][0][1]) == ([("away/p", 1, 2), ("home/p", 1, 2)], 2)


def test_the_yardsticks_take_pools_by_name_and_by_price():
    edits = (
        AWAY
        | DATA
        | {"clusters.away.pools.p.cost.rate": 3, "clusters.home.pools.q": AWAY["clusters.away"]["pools"]["p"]}
    )
    edits |= {
        "clusters.home.pools.q.cost.rate": 1,
        "datasets.d.at": ["away"],
        "clusters.away.pools.z": edits["clusters.home.pools.q"],
    }
    chosen = [
        replay([job(datasets=["d"])], edits, strategy=one)[1][0][0][0]
        for one in ("engine", "first-fit", "cheapest-first")
    ]
    assert chosen == ["away/z", "away/p", "home/q"]
