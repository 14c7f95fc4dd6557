"""A small fabric, and replays on it."""

import json

from fabricgen.simulation.replay import Replay, Scenario
from fabricgen.simulation.summary import summarise
from fabricgen.simulation.trace import read_jobs
from tests.plan.support import edited
from tests.support import compiled

HOUR, DAY = 3600, 86400
START = 1924992000.0
"""2031-01-01T00:00:00Z."""
POOL = {"gpu": "h100", "gpus_per_node": 8, "nodes": 2, "power": {"node": "8 kW"}}
BASE = {
    "fabricgen": 1,
    "name": "lab",
    "gpu_classes": {"h100": {"model": "h100-sxm", "rate": 2}},
    "sites": {"home": {"country": "NO", "energy": {"price": "0.1", "pue": 1.5}}},
    "clusters": {"home": {"site": "home", "scheduler": "kueue", "pools": {"p": POOL}}},
    "tenants": {"a": {"weight": 3}, "b": {"weight": 2}, "c": {}},
}
AWAY = {
    "sites.away": {"country": "SE", "energy": {"price": "0.2"}},
    "clusters.away": {"site": "away", "scheduler": "kueue", "pools": {"p": POOL}},
    "links.line": {"kind": "wavelength", "encryption": "macsec", "bandwidth": "10 Gbps", "between": ["home", "away"]},
}


def job(submit=0, **given):
    return {"tenant": "a", "gpus": 8, "duration": "1 h", "submit": submit} | given


def trace_of(jobs):
    return read_jobs(map(json.dumps, jobs), "jobs.jsonl", START, True)


def replay(jobs, edits=(), seconds=None, seed=0, **more):
    """The report, and each job's runs as its pool and the hours from the start at which it began and ended."""
    made = compiled(edited(BASE, dict(edits)))
    scenario, trace = Scenario("lab", made.fabric, made.policy, **more), trace_of(jobs)
    history, runs = Replay(scenario, trace, seed).run(seconds), [[] for _ in jobs]
    for one in history.stints:
        runs[one.job].append((one.pool, *(round((time - START) / HOUR, 3) for time in (one.start, one.end))))
    return summarise(scenario, trace, history), runs
