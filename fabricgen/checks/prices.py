"""Prices and plans that contradict themselves, or that would do nothing."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, quoted, suggest
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.model.references import UNDEFINED
from fabricgen.policy.table import Policy
from fabricgen.spec.models.prices import PoolCost

TWO_PRICES = Rule(
    "FG1901",
    "error",
    "One thing has two prices",
    "A class has a `rate` or a `multiplier`, and a pool's `cost` has one of `rate`, `node_rate` and `purchase`. Only "
    "one could count, and a bill would not show which.",
)
NO_PRICE = Rule(
    "FG1902",
    "warning",
    "A key of a price has nothing to apply to",
    "A `multiplier` needs `pricing.base_rate`, and a `rate` is for a GPU, which a CPU-only pool lacks. The price "
    "stays unknown, so estimates and bills are partial.",
)
BAD_PLAN = Rule(
    "FG1903",
    "error",
    "A figure under `planning` cannot be meant",
    "A step ends on or after its first day, bought nodes stand outside a cloud, and no order or repair takes over "
    "five years.",
)

_LONGEST_WAIT = 5 * 365 * 86400


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    for name, gpu in fabric.gpu_classes.items():
        path = ("gpu_classes", name)
        if gpu.multiplier and gpu.rate is not None:
            message, related = f"{quoted(name)} has a `multiplier` and a `rate`", [Related((*path, "rate"), "the rate")]
            yield TWO_PRICES.at((*path, "multiplier"), message, "keep one", related=related, on_key=True)
        elif gpu.multiplier and (fabric.pricing is None or fabric.pricing.base_rate is None):
            message, help = "there is no base rate to multiply", "set `pricing.base_rate`, or give the class a `rate`"
            yield NO_PRICE.at((*path, "multiplier"), message, help, needs=[("pricing", "base_rate")])
    for pool in fabric.pools.values():
        if pool.cost:
            yield from _pool(pool, pool.cost)
    yield from _planning(fabric)


def _pool(pool: Pool, cost: PoolCost) -> Iterator[Diagnostic]:
    path = (*pool.path, "cost")
    given = [key for key in ("purchase", "node_rate", "rate") if getattr(cost, key) is not None]
    if len(given) > 1:
        message = f"{quoted(pool.id)} has a `{given[1]}` and a `{given[0]}`"
        related = [Related((*path, given[0]), "the other price")]
        yield TWO_PRICES.at((*path, given[1]), message, "keep one", related=related, on_key=True)
    elif given == ["rate"] and not pool.gpu:
        message = f"`rate` is for a GPU, and {quoted(pool.id)} has none"
        yield NO_PRICE.at((*path, "rate"), message, "use `node_rate`", needs=pool.needs("gpu"), on_key=True)


def _planning(fabric: Fabric) -> Iterator[Diagnostic]:
    if fabric.planning is None:
        return
    known = {"expected", *(fabric.planning.scenarios or ("low", "high"))}
    for gpu, plan in fabric.planning.gpu_classes.items():
        home = ("planning", "gpu_classes", gpu)
        if (site := fabric.sites.get(plan.site or "")) and site.in_cloud:
            message, help = f"{quoted(site.name)} is in a cloud", "name a site at which bought nodes could stand"
            yield BAD_PLAN.at((*home, "site"), message, help, needs=site.needs("provider"))
        for key in ("lead_time", "repair_time"):
            if (getattr(plan, key) or 0) > _LONGEST_WAIT:
                yield BAD_PLAN.at((*home, key), "it is over five years", "write it as in `20 weeks`")
        for name, step in plan.steps.items():
            path = (*home, "steps", name)
            if step.ends and step.ends < step.starts:
                message = f"{quoted(name)} ends before it starts"
                related = [Related((*path, "starts"), "it starts here")]
                yield BAD_PLAN.at((*path, "ends"), message, "give its last day", related=related)
            for scenario in (one for one in step.scenarios if one not in known):
                help, needs = suggest(scenario, known, "define it"), [("planning", "scenarios", scenario)]
                yield UNDEFINED.at(
                    (*path, "scenarios", scenario), f"unknown scenario {quoted(scenario)}", help, needs=needs
                )
