"""Sets the scheduler's total cost beside the least that is possible with hindsight, which HiGHS finds.

    python -m benchmarks.optimum

Each seeded fabric has four owned sites in two zones and a cloud, with differing GPU classes, prices, energy and egress,
and datasets that must keep to a zone. Demand overfills the cheap pools. The optimum starts every job when the strategy
that it is compared with did, so neither wins by making jobs wait; it picks the pools, and pays for each copy once.

Policy, capacity and cost are worked out here from the spec alone, with none of the product's code.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import replace
from statistics import mean
from typing import Any, NamedTuple

import highspy

from benchmarks.simulation import HOUR, START, scenario
from fabricgen.simulation.history import History
from fabricgen.simulation.replay import Replay
from fabricgen.simulation.summary import summarise
from fabricgen.simulation.trace import Arrival, Trace

Data = dict[str, Any]
ZONES = {"s0": "eu", "s1": "eu", "s2": "us", "s3": "us", "cloud": "eu"}
WATTS = {"h100": 700, "a100": 400}
_GAP, _SECONDS = 0.005, 4.0
"""The solver stops this near the optimum, or after so long. Its lower bound is what counts."""
HUB = "s0"
"""Every link ends here, so there is one way between two sites."""


class Family(NamedTuple):
    nodes: tuple[int, int]
    """The fewest and the most in an owned pool."""
    sizes: tuple[int, ...]
    load: float
    """Of the owned GPUs."""
    jobs: int


FAMILIES = {
    "pools of 16 to 32 GPUs, jobs of 1 to 8, load 70%": Family((2, 4), (1, 2, 4, 8), 0.7, 80),
    "pools of 8 to 24 GPUs, jobs of 1 to 16, load 90%": Family((1, 3), (1, 2, 4, 8, 16), 0.9, 40),
}


def make_spec(rng: random.Random, family: Family) -> Data:
    sites: Data = {name: {"country": "SE" if zone == "eu" else "US", "zones": [zone]} for name, zone in ZONES.items()}
    sites["cloud"] |= {"provider": "partner"}
    clusters: Data = {}
    for name, site in sites.items():
        rented, pools = name == "cloud", {}
        if not rented:
            site["energy"] = {"pue": round(rng.uniform(1.1, 1.6), 2), "price": round(rng.uniform(0.04, 0.35), 3)}
        for gpu in WATTS if rented else rng.sample(list(WATTS), rng.randint(1, 2)):
            rate = {"h100": 2.2, "a100": 1.3}[gpu] * (rng.uniform(1.7, 2.2) if rented else rng.uniform(0.7, 1.3))
            pools[gpu] = {"gpu": gpu, "gpus_per_node": 8, "nodes": 8 if rented else rng.randint(*family.nodes)}
            pools[gpu] |= {"cost": {"rate": round(rate, 2)}, "power": {"node": f"{12 * WATTS[gpu]} W"}}
        clusters[name] = {"site": name, "scheduler": "kueue", "pools": pools}
    link = {"kind": "wavelength", "encryption": "macsec", "bandwidth": "100 Gbps"}
    datasets = {}
    for index in range(6):
        home = rng.choice([name for name in ZONES if name != "cloud"])
        limit = {"classification": "confidential", "zones": ["eu"]} if ZONES[home] == "eu" and index % 2 else {}
        datasets[f"d{index}"] = {"classification": "public", "size": f"{rng.randint(50, 900)} GB", "at": [home]} | limit
    return {
        "fabricgen": 1,
        "name": "small",
        "zones": {"eu": {}, "us": {}},
        "gpu_classes": {"h100": {"model": "h100-sxm"}, "a100": {"model": "a100-sxm-80gb"}},
        "sites": sites,
        "clusters": clusters,
        "links": {
            name: link | {"between": [HUB, name], "egress_price": rng.choice([0, 0.01, 0.02, 0.08])}
            for name in ZONES
            if name != HUB
        },
        "datasets": datasets,
        "tenants": {"anywhere": {}, "european": {"zones": ["eu"]}},
    }


def make_jobs(rng: random.Random, spec: Data, family: Family) -> list[Arrival]:
    owned = sum(8 * pool["nodes"] for name, pool in pools_of(spec).items() if not name.startswith("cloud"))
    now, arrivals = START.timestamp(), []
    for _ in range(family.jobs):
        now += rng.expovariate(family.load * owned / (mean(family.sizes) * 4.5 * HOUR))
        given: Data = {"tenant": rng.choice(["anywhere", "anywhere", "european"]), "gpus": rng.choice(family.sizes)}
        given |= {"duration": float(rng.randint(4, 32) * 900), "gpu": rng.choice([(), (), ("h100",), ("a100",)])}
        given["datasets"] = (rng.choice(list(spec["datasets"])),) if rng.random() < 0.6 else ()
        arrivals.append(Arrival(now, None, given))
    return arrivals


def pools_of(spec: Data) -> Data:
    return {f"{site}/{name}": pool for site, one in spec["clusters"].items() for name, pool in one["pools"].items()}


def hops(spec: Data, job: Data, pool: str) -> list[tuple[str, str, str]]:
    """Each dataset, link and receiving site on the way of the job's data."""
    site, found = pool.split("/")[0], []
    for name in job["datasets"]:
        if (home := spec["datasets"][name]["at"][0]) != site:
            found += [(name, home, HUB)] * (home != HUB) + [(name, site, site)] * (site != HUB)
    return found


def allowed(spec: Data, job: Data, pool: str) -> bool:
    site, gpu = pool.split("/")
    passes = [(name, site) for name in job["datasets"]] + [(name, to) for name, _, to in hops(spec, job, pool)]
    return (
        gpu in (job["gpu"] or WATTS)
        and ZONES[site] in spec["tenants"][job["tenant"]].get("zones", ZONES.values())
        and all(ZONES[to] in spec["datasets"][name].get("zones", ZONES.values()) for name, to in passes)
    )


def running_cost(spec: Data, job: Data, pool: str) -> float:
    site, gpu = pool.split("/")
    energy = spec["sites"][site].get("energy", {"pue": 0, "price": 0})
    hourly = pools_of(spec)[pool]["cost"]["rate"] + 1.5 * WATTS[gpu] / 1000 * energy["pue"] * energy["price"]
    return float(hourly * job["gpus"] * job["duration"] / HOUR)


def copy_cost(spec: Data, hop: tuple[str, str, str]) -> float:
    return float(int(spec["datasets"][hop[0]]["size"].split()[0]) * spec["links"][hop[1]]["egress_price"])


def crowds(history: History) -> list[list[int]]:
    """The largest sets of jobs that run at once."""
    found = {frozenset(one.job for one in history.stints if one.start <= at.start < one.end) for at in history.stints}
    return sorted(sorted(crowd) for crowd in found if not any(crowd < other for other in found))


def check(spec: Data, jobs: list[Data], history: History) -> tuple[float, int]:
    """What the replay cost, and how often it broke policy or overfilled a pool."""
    where = {one.job: one.pool for one in history.stints}
    assert len(where) == len(history.stints) == len(jobs), "every job runs once"
    broken = sum(not allowed(spec, jobs[index], pool) for index, pool in where.items())
    for crowd in crowds(history):
        for name, pool in pools_of(spec).items():
            broken += sum(jobs[index]["gpus"] for index in crowd if where[index] == name) > 8 * pool["nodes"]
    copies = {hop for index, pool in where.items() for hop in hops(spec, jobs[index], pool)}
    running = sum(running_cost(spec, jobs[index], pool) for index, pool in where.items())
    return running + sum(copy_cost(spec, hop) for hop in copies), broken


def optimum(spec: Data, jobs: list[Data], history: History) -> tuple[float, bool]:
    """A lower bound, and whether it is within `_GAP`. It may split a job over nodes as it likes, which favours it."""
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("time_limit", _SECONDS)
    solver.setOptionValue("mip_rel_gap", _GAP)
    pools, copies = pools_of(spec), dict[tuple[str, str, str], Any]()
    choices: dict[int, Data] = defaultdict(dict)
    for index, job in enumerate(jobs):
        for pool in (name for name in pools if allowed(spec, job, name)):
            choices[index][pool] = solver.addBinary(obj=running_cost(spec, job, pool))
            for hop in hops(spec, job, pool):
                if hop not in copies:
                    copies[hop] = solver.addBinary(obj=copy_cost(spec, hop))
                solver.addConstr(choices[index][pool] <= copies[hop])
        solver.addConstr(sum(choices[index].values()) == 1)
    for crowd in crowds(history):
        for name, pool in pools.items():
            if there := [jobs[index]["gpus"] * choices[index][name] for index in crowd if name in choices[index]]:
                solver.addConstr(sum(there) <= 8 * pool["nodes"])
    solver.minimize()
    return float(solver.getInfo().mip_dual_bound), solver.getModelStatus() == highspy.HighsModelStatus.kOptimal


def gaps(seed: int, family: Family) -> dict[str, tuple[float, int, float, bool]]:
    """For each strategy: its cost over the optimum, its violations, its mean wait in hours, and if that was solved."""
    rng = random.Random(seed)
    spec = make_spec(rng, family)
    trace = Trace(make_jobs(rng, spec, family))
    jobs, plain = [one.given for one in trace.arrivals], scenario(spec)
    scenarios = {
        "engine, rank_by: [cost]": scenario(spec | {"placement": {"rank_by": ["cost"]}}),
        "engine, data first (the default)": plain,
        "cheapest-first": replace(plain, strategy="cheapest-first"),
        "first-fit": replace(plain, strategy="first-fit"),
    }
    found = {}
    for name, one in scenarios.items():
        history = Replay(one, trace).run()
        (cost, broken), report = check(spec, jobs, history), summarise(one, trace, history)
        assert abs(report["cost"] - cost) < 0.02, "the report's cost is the one worked out here"
        least, solved = optimum(spec, jobs, history)
        found[name] = cost / least - 1, broken, report["wait_seconds"]["mean"] / HOUR, solved
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    for label, family in FAMILIES.items():
        runs = [gaps(seed, family) for seed in range(args.seeds)]
        print(label)
        for name in runs[0]:
            over, broken, waits, solved = zip(*(run[name] for run in runs), strict=True)
            print(
                f"  {name}: {mean(over):.1%} over the optimum on average, {max(over):.1%} at worst; "
                f"{sum(broken)} violations; mean wait {mean(waits):.2f} h; {sum(solved)} of {len(runs)} solved",
                flush=True,
            )


if __name__ == "__main__":
    main()
