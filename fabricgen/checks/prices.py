"""Prices that contradict each other, or that would do nothing."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, quoted
from fabricgen.model.fabric import Fabric, Pool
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
