"""What holds of every replay, on seeded fabrics; and fairness."""

import random
from datetime import UTC, datetime

import pytest

from benchmarks import simulation as bench
from fabricgen.placement.scheduler import Scheduler
from fabricgen.simulation.replay import Replay, Scenario
from fabricgen.simulation.summary import summarise
from tests.simulation.support import AWAY, HOUR, job, replay, trace_of
from tests.support import compiled
from tests.support.fabrics import expected_reasons, random_job, random_spec


def troubled(rng):
    """With quotas, budgets, priorities, failures and spot losses, and pools small enough to queue."""
    spec = random_spec(rng)
    spec["planning"] = {"gpu_classes": {"g": {"failure_rate": 200, "repair_time": "3 h"}}}
    spec["priorities"], spec["daemon"] = {"urgent": {"value": 5}}, {"starvation": rng.choice(["1 h", "1 d"])}
    spec["placement"], spec["required_tags"] = {"rank_by": [rng.choice(["data", "cost"])]}, []
    for dataset in spec["datasets"].values():
        dataset["size"] = rng.choice(["1 GB", "400 GB"])
    for site, cluster in spec["clusters"].items():
        pool, cluster["manage"] = cluster["pools"]["p"], ["quotas"]
        pool["nodes"], pool["cost"] = rng.randint(1, 2), {"node_rate": rng.randint(5, 20), "interrupted_every": "9 h"}
        for name, tenant in spec["tenants"].items():
            shares = not expected_reasons(
                spec,
                {"tenant": name, "gpus": 1, "duration": "1 s", "datasets": [], "tags": {}, "preemptible": True},
                site,
                datetime.now(UTC),
            )
            if shares and rng.random() < 0.5:
                tenant.setdefault("quotas", {})[f"{site}/p"] = {"guaranteed": 2, "limit": rng.choice([4, 8])}
    spec["tenants"]["red"]["budgets"] = [{"gpu_hours": 60, "per": "day"}]
    return spec


@pytest.mark.parametrize("seed", range(12))
def test_every_job_is_accounted_for_and_no_rule_is_broken(seed):
    rng = random.Random(seed)
    spec = troubled(rng)
    made, jobs = compiled(spec), []
    for index in range(150):
        given, _ = random_job(rng, spec)
        given |= {"gpus": given["gpus"] and rng.choice([1, 2, 3, 8, 16]), "duration": f"{rng.randint(1, 6) * HOUR} s"}
        given |= rng.choice([{}, {"priority": "urgent"}, {"checkpoint": "/c"}, {"run_time": 900}])
        given |= rng.choice([{}, {"tags": {}, "gpu": ["g", "h"], "datasets": []}])
        jobs.append(given | {"submit": f"2031-06-28T{12 + index // 15}:{index % 15:02}:00Z"})
    scenario, trace = Scenario("", made.fabric, made.policy), trace_of(jobs)
    history = Replay(scenario, trace, seed).run()
    report = summarise(scenario, trace, history)
    assert report == summarise(scenario, trace, Replay(scenario, trace, seed).run())
    assert report["finished"] + report["refused"] + report["failed"] == len(jobs)
    assert "still waiting" not in str(report["refusals"])
    for one in history.stints:
        given, pool = jobs[one.job], made.fabric.pools[one.pool]
        assert not expected_reasons(spec, given, pool.site.name, datetime.fromtimestamp(one.start, UTC))
        assert trace.arrivals[one.job].submit <= one.start <= one.end <= one.start + int(given["duration"][:-2]) + 1e-3
        beside = [other for other in history.stints if other.pool == one.pool and other.start <= one.start < other.end]
        limit = made.fabric.tenants[one.tenant].quota(pool).limit or pool.units
        assert sum(other.gpus for other in beside) <= pool.units
        assert sum(other.gpus for other in beside if other.tenant == one.tenant) <= limit


@pytest.mark.parametrize(("order", "at_once"), [(1, True), (-1, False)])
def test_busy_tenants_get_their_weights_whatever_their_jobs(order, at_once):
    shapes = [
        lambda rng, sizes=sizes: (rng.choice(sizes), rng.uniform(1, 3) * sizes[0] ** 0.3)
        for sizes in ([16], [4, 8], [2])
    ]
    error, use = bench.shares(bench.lab([3, 2]), tuple(shapes[::order]), 30, at_once, 1)
    assert error < 0.03 and use > 0.8


@pytest.mark.parametrize("own", [False, True])
def test_a_large_job_is_not_starved_by_small_ones(own):
    assert bench.large_job_wait(bench.lab([2, 1]), own, 1) < 30


def test_a_tenant_s_small_jobs_do_not_keep_its_quota_from_its_large_one():
    jobs = [job(index * 1800, gpus=3, duration="50 min") for index in range(60)]
    _, runs = replay([jobs[0], job(1), *jobs[1:]], {"tenants.a.quotas.home/p.limit": 8, "daemon.starvation": "5 h"})
    assert 5 <= runs[1][0][1] < 6


def test_the_daemon_s_fuller_pass_starts_the_same_jobs(monkeypatch):
    """The daemon also goes over the front of every lane, to say why jobs wait."""
    rng = random.Random(1)
    jobs = [
        job(
            index * 400, tenant=rng.choice("abc"), gpus=rng.choice([1, 2, 8, 16]), duration=f"{rng.randint(9, 200)} min"
        )
        for index in range(80)
    ]
    quick = replay(jobs, AWAY)[1]

    class Daemon(Scheduler):
        inside = False

        def __init__(self, *given, simulated):
            super().__init__(*given)

        def react(self, now):
            if self.inside:
                return super().react(now)
            self.inside = True
            outcomes, self.inside = list(self.run(datetime.fromtimestamp(now, UTC))), False
            return outcomes

    monkeypatch.setattr("fabricgen.simulation.replay.Scheduler", Daemon)
    assert replay(jobs, AWAY)[1] == quick
