"""Makes seeded demand that suits a fabric: jobs that its policy lets run, at a given load."""

import random
from collections.abc import Mapping
from itertools import accumulate
from math import ceil, inf, log
from typing import Any

from fabricgen.model.fabric import Fabric
from fabricgen.placement.engine import Engine
from fabricgen.policy.table import Policy
from fabricgen.simulation.trace import Arrival, Counting, Trace
from fabricgen.spec.models.base import frozen

_SIZES = {1: 40, 2: 15, 4: 15, 8: 20, 16: 5, 32: 3, 64: 2}
_MEDIAN, _SPREAD, _LONGEST = 3600, 1.0, 2 * 86400
_WITH_DATA, _PREEMPTIBLE = 0.5, 0.3
_STEP = 600
"""Time limits are whole numbers of this many seconds."""


def stand_in_tags(fabric: Fabric) -> Mapping[str, str]:
    """For jobs that have none of their own. If `export_class` is required, it is the class that asks least."""
    tags, classes = dict.fromkeys(fabric.required_tags, "simulated"), fabric.export_classes
    if "export_class" in tags and classes:
        tags["export_class"] = min(
            classes, key=lambda name: (bool(classes[name].clearance), -(len(classes[name].countries) or inf))
        )
    return frozen(tags)


def make_demand(
    fabric: Fabric,
    policy: Policy,
    jobs: int,
    load: float,
    seed: int,
    start: float,
    progress: Counting = lambda done, total: None,
) -> Trace:
    """The GPU-hours asked for are `load` of what the pools that tenants may use can give. Empty if there are none."""
    rng, engine = random.Random(seed), Engine(fabric, policy)

    def pools(given: dict[str, Any]) -> dict[str, int]:
        door, ranking = engine.ranker.rank(Arrival(0, None, {"gpus": 1, "duration": _LONGEST} | given).job(), start)
        return {option.id: door.most[option.id] for option in ranking.options if door.most[option.id]}

    tags = stand_in_tags(fabric)
    tenants, used = [], set[str]()
    for name in fabric.tenants:
        own = {"tenant": name, "tags": tags, "preemptible": True}
        if open_to := pools(own):
            sites = {policy.pools[pool].site for pool in open_to}
            near = [one for one, rule in policy.datasets.items() if not sites.isdisjoint(rule.eras[-1].reachable)]
            tenants.append((own, [one for one in near if name in (policy.datasets[one].tenants or (name,))]))
            used.update(open_to)
    if not tenants:
        return Trace([])
    weights = list(accumulate(fabric.tenants[str(own["tenant"])].weight for own, _ in tenants))
    sizes, chances = list(_SIZES), list(accumulate(_SIZES.values()))
    made, work = [], 0.0
    for (own, datasets), size in zip(
        rng.choices(tenants, cum_weights=weights, k=jobs), rng.choices(sizes, cum_weights=chances, k=jobs), strict=True
    ):
        given = own | {"preemptible": rng.random() < _PREEMPTIBLE}
        given["datasets"] = (rng.choice(datasets),) if datasets and rng.random() < _WITH_DATA else ()
        if not (open_to := pools(given)):
            given, open_to = dict(own), pools(own)
        run_time = float(min(ceil(rng.lognormvariate(log(_MEDIAN), _SPREAD)), _LONGEST // 2))
        given["gpus"] = gpus = min(size, max(open_to.values()))
        given["duration"] = float(ceil(run_time * rng.uniform(1, 2) / _STEP) * _STEP)
        if given["preemptible"]:
            given["checkpoint"] = "simulated"
        made.append((run_time, given))
        work += gpus * run_time
        progress(len(made), jobs)
    gap = work / jobs / (load * sum(fabric.pools[pool].units for pool in used))
    times = accumulate((rng.expovariate(1 / gap) for _ in range(jobs - 1)), initial=start)
    return Trace([Arrival(time, *job) for time, job in zip(times, made, strict=True)])
