"""The forecast as data: twelve months from this one."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from fabricgen.finops.money import as_text
from fabricgen.forecast import demand, months, orders, upkeep
from fabricgen.forecast.sourcing import Sourcing
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.spec.models.planning import ClassPlan, Planning

Data = dict[str, Any]
History = Mapping[str, Mapping[date, float]]
"""By class and month, the GPUs that were busy on average."""
VERSION = 1


def forecast(fabric: Fabric, history: History, today: date) -> Data:
    planning, promised = fabric.planning or Planning(), demand.promised(fabric)
    pools: dict[str, list[Pool]] = {name: [] for name in fabric.gpu_classes}
    for pool in fabric.pools.values():
        if pool.gpu:
            pools[pool.gpu].append(pool)
    classes = {}
    for name, some in pools.items():
        if some or name in planning.gpu_classes or name in history:
            plan, past = upkeep.plan_of(fabric, name), history.get(name, {})
            wanted = demand.Demand(plan, past, promised.get(name), today.replace(day=1))
            found = _of_class(fabric, plan, wanted, Sourcing.of(fabric, name, plan, some), some, today)
            classes[name] = found | {"history": {months.name(month): round(past[month], 1) for month in sorted(past)}}
    return {
        "version": VERSION,
        "name": fabric.name,
        "currency": fabric.currency,
        "today": today.isoformat(),
        "months": [months.name(months.after(today, time)) for time in range(12)],
        "utilization": planning.utilization,
        "classes": classes,
        "spares": dict(upkeep.spares(fabric)),
        "checkpoints": list(upkeep.checkpoints(fabric)),
    }


def _of_class(
    fabric: Fabric, plan: ClassPlan, wanted: demand.Demand, ways: Sourcing, pools: Sequence[Pool], today: date
) -> Data:
    use, lead = (fabric.planning or Planning()).utilization, orders.lead_days(plan.lead_time)
    has = sum(pool.assured_units // pool.units_per_gpu for pool in pools)
    working = ways.per_node * (1 - (upkeep.share_down(plan) or 0))
    found = {}
    for name, scenario in demand.scenarios(fabric).items() if wanted.basis else ():
        busy = [wanted.at(time, name, scenario) for time in range(orders.horizon(lead))]
        # A promise is for GPUs to be there, so it needs no room on top.
        needed = [gpus / (1 if wanted.basis == "promises" else use) for gpus in busy]
        found[name] = {
            "busy_gpus": [round(gpus, 1) for gpus in busy[:12]],
            "needed_gpus": [round(gpus, 1) for gpus in needed[:12]],
            "orders": [_order(one, ways, today) for one in orders.orders(needed, has, working, today, lead)],
        }
    keys = ["gpus"] if wanted.basis in (None, "promises") else []
    keys += ["growth"] if plan.growth is None and not wanted.fitted else []
    keys += ["lead_time"] if plan.lead_time is None else []
    return {
        "gpus": has,
        "cloud_gpus": sum(pool.assured_units // pool.units_per_gpu for pool in pools if pool.site.in_cloud),
        "basis": wanted.basis,
        "growth": wanted.growth and round(wanted.growth, 4),
        "working": wanted.working,
        "lead_days": list(lead),
        "missing": [f"planning.gpu_classes.{ways.gpu}.{key}" for key in keys],
        "scenarios": found,
        "sourcing": ways.data(use),
    }


def _order(order: orders.Order, ways: Sourcing, today: date) -> Data:
    return {
        "nodes": order.nodes,
        "gpus": order.nodes * ways.per_node,
        "price": as_text(ways.purchase.price * order.nodes) if ways.purchase else None,
        **{key: getattr(order, key).isoformat() for key in ("needed_by", "order_by", "latest", "arrives")},
        "late": order.order_by < today,
        "bridge_gpus": order.bridge,
    }
