"""What the workloads' standing traffic costs, on the paths that `net report` gives it. Staging is not counted."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from fabricgen.capacity.demand import Exchange
from fabricgen.capacity.fit import Assessment
from fabricgen.finops.items import Item
from fabricgen.finops.money import GB, HOURS_A_MONTH, exact, figure, rounded
from fabricgen.finops.rates import egress_price
from fabricgen.model.fabric import Fabric, Workload
from fabricgen.policy.table import Policy


def metered(fabric: Fabric) -> bool:
    """Whether any traffic could cost anything. If not, nothing need be routed."""
    prices = (egress_price(link, fabric.sites[end]) for link in fabric.links.values() for end in link.between)
    return bool(fabric.workloads) and any(price != 0 for price in prices)


def _period(workload: Workload, exchange: Exchange) -> float | None:
    """Seconds in which each flow's bytes are sent once. Its budget is less, where it comes in bursts."""
    if workload.kind != "training" or exchange.purpose == "checkpoints":
        return exchange.budget
    # Federated flows are sized double, since each direction has half of the time.
    doubled = exchange.purpose == "gradients" and workload.sync == "federated"
    return workload.step_time and workload.step_time * workload.sync_every * (2 if doubled else 1)


def egress_items(fabric: Fabric, policy: Policy) -> Iterator[Item]:
    for name, plan in Assessment.of(fabric, policy).plans.items():
        for exchange, paths in plan.routed:
            sent: dict[tuple[str, str], float] = defaultdict(float)
            for flow, path in zip(exchange.flows, paths, strict=True):
                for hop in path.hops if path and exchange.standing else ():
                    for line in hop.lines:
                        sent[line.name, hop.start] += flow.size * (line.capacity / hop.capacity)
            for (link, sender), size in sent.items():
                if egress_price(fabric.links[link], fabric.sites[sender]) != 0:
                    yield _item(fabric, fabric.workloads[name], exchange, link, sender, exact(size) / GB)


def _item(fabric: Fabric, workload: Workload, exchange: Exchange, link: str, sender: str, size: Decimal) -> Item:
    price, period = fabric.links[link].egress_price, _period(workload, exchange)
    times = HOURS_A_MONTH * 3600 / exact(period) if period else None
    working = (
        f"{exchange.purpose} from {sender} over {link}: "
        f"{figure(size)} GB x {figure(times)} times x {figure(price, 2)} a GB"
    )
    amount = None if price is None or times is None else rounded(size * times * price)
    pace = {"training": "step_time", "replication": "every"}.get(workload.kind, "latency_budget")
    missing = ("links", link, "egress_price") if price is None else None if times else (*workload.path, pace)
    return Item("workload", workload.name, "egress", (sender,), amount, size * (times or 1), working, missing)
