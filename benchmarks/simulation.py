"""Measures `fabricgen simulate`: its speed against parsing the trace, and how fairly the scheduler shares.

    python -m benchmarks.simulation speed ../shared/tools/make_spec.py
    python -m benchmarks.simulation fairness

Times are CPU seconds. That of `simulate` is of the whole command, with reading the spec and the trace.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import product
from math import log
from pathlib import Path
from statistics import median
from typing import Any

from fabricgen import compiler
from fabricgen.simulation.replay import Replay, Scenario
from fabricgen.simulation.trace import Arrival, Trace
from fabricgen.spec.source import Source

START = datetime(2031, 1, 6, tzinfo=UTC)
HOUR, DAY = 3600, 86400
SITES, GPUS = 100, 99_840
SIZES = {1: 40, 2: 15, 4: 15, 8: 20, 16: 5, 32: 3, 64: 2}
WEIGHTS = {"a": 3, "b": 2, "c": 1}


def lines(jobs: int, load: float) -> Iterator[str]:
    """For the maker's spec: any tenant, an hour at the median, and half of them with a dataset of their zone."""
    rng, now = random.Random(1), START.timestamp()
    gpu_seconds = sum(size * chance for size, chance in SIZES.items()) / 100 * HOUR * 1.65
    for index, gpus in enumerate(rng.choices(list(SIZES), list(SIZES.values()), k=jobs)):
        now, tenant = now + rng.expovariate(load * GPUS / gpu_seconds), rng.randrange(SITES * 5)
        job: dict[str, Any] = {"name": f"job-{index}", "tenant": f"t{tenant}", "gpus": gpus}
        job["duration"] = f"{1 + int(rng.lognormvariate(log(60), 1))} min"
        if rng.random() < 0.5:
            job["datasets"] = [f"d{tenant // 25 * 100 + rng.randrange(100)}"]
        yield json.dumps(job | {"submit": f"{datetime.fromtimestamp(now, UTC):%Y-%m-%dT%H:%M:%SZ}"}) + "\n"


def parse_seconds(path: Path) -> float:
    with path.open() as stream:
        start = time.process_time()
        for line in stream:
            json.loads(line)
        return time.process_time() - start


def simulate(spec: Path, trace: Path) -> tuple[float, float, Any]:
    """CPU seconds, the most memory in GB, and the report."""
    command = [sys.executable, "-m", "fabricgen", "simulate", str(spec), "--trace", str(trace), "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        report = json.load(process.stdout) if process.stdout else None
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, report


def speed(args: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as name:
        spec, trace = Path(name, "spec.yaml"), Path(name, "jobs.jsonl")
        spec.write_bytes(
            subprocess.run([sys.executable, args.maker, str(SITES)], capture_output=True, check=True).stdout
        )
        for load in args.load or (0.7, 2.0):
            times = []
            for jobs in (args.jobs // 10, args.jobs):
                with trace.open("w") as stream:
                    stream.writelines(lines(jobs, load))
                before = parse_seconds(trace)
                seconds, memory, report = simulate(spec, trace)
                parsing = median([before, parse_seconds(trace), parse_seconds(trace)])
                times.append(seconds)
                print(
                    f"load {load:.0%}, {jobs:,} jobs: {seconds:.1f} s, {seconds / parsing:.0f} times "
                    f"the {parsing:.2f} s of parsing, in {memory:.2f} GB; {report['finished']:,} finished, "
                    f"95th percentile wait {report['wait_seconds']['p95'] / HOUR:.1f} h",
                    flush=True,
                )
            print(f"  ten times the jobs take {times[1] / times[0]:.1f} times as long")


def scenario(spec: dict[str, Any]) -> Scenario:
    compiled = compiler.check(Source.of_text(json.dumps(spec), "spec"), START).compiled
    assert compiled
    return Scenario("engine", compiled.fabric, compiled.policy)


def lab(pools: list[int]) -> Scenario:
    """With so many nodes of eight GPUs in each pool, and three tenants weighted 3:2:1."""
    made = {f"p{index}": {"gpu": "h100", "gpus_per_node": 8, "nodes": nodes} for index, nodes in enumerate(pools)}
    return scenario(
        {
            "fabricgen": 1,
            "name": "lab",
            "gpu_classes": {"h100": {"model": "h100-sxm", "rate": 2}},
            "sites": {"home": {"country": "NO"}},
            "clusters": {"home": {"site": "home", "scheduler": "kueue", "pools": made}},
            "tenants": {name: {"weight": weight} for name, weight in WEIGHTS.items()},
        }
    )


Shape = Callable[[random.Random], tuple[int, float]]
"""Draws a job's GPUs and hours."""

SMALL: Shape = lambda rng: (rng.choice([1, 2]), rng.uniform(0.5, 2))  # noqa: E731
MIXED: Shape = lambda rng: (rng.choice([1, 2, 4, 8, 16]), rng.uniform(0.5, 8))  # noqa: E731
LARGE: Shape = lambda rng: (rng.choice([16, 32]), rng.uniform(2, 12))  # noqa: E731
MIXES = {
    "alike": (MIXED, MIXED, MIXED),
    "the heaviest tenant's are large, the lightest's small": (LARGE, MIXED, SMALL),
    "the lightest tenant's are large, the heaviest's small": (SMALL, MIXED, LARGE),
}


def shares(fabric: Scenario, shapes: tuple[Shape, ...], days: int, at_once: bool, seed: int) -> tuple[float, float]:
    """The worst error in a tenant's share, against what its weight gives it; and the utilization.

    Each tenant asks for 70% of the fabric: all at the start, or evenly over time after a first day's worth.
    """
    rng, gpus, arrivals = random.Random(seed), sum(pool.gpus for pool in fabric.fabric.pools.values()), []
    for tenant, shape in zip(WEIGHTS, shapes, strict=True):
        asked = 0.0
        while asked < (days + 1) * DAY:
            size, hours = shape(rng)
            given = {"tenant": tenant, "gpus": size, "duration": float(round(hours * HOUR))}
            arrivals.append(Arrival(START.timestamp() + (0 if at_once else max(asked - DAY, 0)), None, given))
            asked += size * hours * HOUR / (0.7 * gpus)
    used = Counter[str]()
    for stint in Replay(fabric, Trace(arrivals)).run(days * DAY).stints:
        used[stint.tenant] += round(stint.gpus * (stint.end - stint.start))
    worst = max(abs(used[name] / used.total() / (weight / 6) - 1) for name, weight in WEIGHTS.items())
    return worst, used.total() / (gpus * days * DAY)


def large_job_wait(fabric: Scenario, own: bool, seed: int) -> float:
    """The hours that a job for a whole pool waits, amid three days of small ones at one and a half times the fabric.

    With `own`, its tenant sends a third of those. Otherwise it has used the fabric alone for the day before.
    """
    rng, pools = random.Random(seed), list(fabric.fabric.pools.values())
    gpus, now = sum(pool.gpus for pool in pools), START.timestamp()
    arrivals = (
        [] if own else [Arrival(now - DAY, None, {"tenant": "c", "gpus": 8, "duration": 1.0 * DAY})] * (gpus // 8)
    )
    large = Arrival(now + 6 * HOUR, None, {"tenant": "c", "gpus": pools[0].gpus, "duration": 1.0 * HOUR})
    while (now := now + rng.expovariate(1.5 * gpus / (1.5 * 1.25 * HOUR))) < START.timestamp() + 3 * DAY:
        size, hours = SMALL(rng)
        arrivals.append(
            Arrival(now, None, {"tenant": rng.choice("ab" + "c" * own), "gpus": size, "duration": hours * HOUR})
        )
    trace = Trace([*arrivals, large])
    started = Replay(fabric, trace).run().started[trace.arrivals.index(large)]
    assert started
    return (started - large.submit) / HOUR


def fairness(args: argparse.Namespace) -> None:
    fabrics = {"one pool of 128 GPUs": lab([16]), "four pools of 32 to 64": lab([8, 4, 4, 4])}
    for (label, fabric), (mix, shapes) in product(fabrics.items(), MIXES.items()):
        runs = [shares(fabric, shapes, 30, at_once, seed) for at_once in (True, False) for seed in range(args.seeds)]
        worst, use = max(error for error, _ in runs), min(use for _, use in runs)
        print(f"{label}; jobs: {mix}: shares off by at most {worst:.2%}, utilization at least {use:.1%}", flush=True)
    for (label, fabric), own in product(fabrics.items(), (False, True)):
        longest = max(large_job_wait(fabric, own, seed) for seed in range(args.seeds))
        whose = "sends small jobs too" if own else "is over its share"
        print(f"{label}: a job for a whole pool, whose tenant {whose}, waits at most {longest:.1f} h", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    fast, fair = commands.add_parser("speed"), commands.add_parser("fairness")
    fast.add_argument("maker", type=Path, help="a script that prints a spec of N sites")
    fast.add_argument("--jobs", type=int, default=10**6)
    fast.add_argument("--load", type=float, action="append", help="demand against the fabric (default: 0.7 and 2)")
    fast.set_defaults(run=speed)
    fair.add_argument("--seeds", type=int, default=3)
    fair.set_defaults(run=fairness)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
