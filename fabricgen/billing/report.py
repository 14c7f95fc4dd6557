"""A bill as JSON, and as the tables that the terminal and the page both show."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from fabricgen.billing import rules, sums
from fabricgen.billing.charges import ITEMS, Item, Unit
from fabricgen.billing.ledger import Bill
from fabricgen.billing.sums import Key, Sum
from fabricgen.diagnostics import listed, plural
from fabricgen.finops.money import rounded
from fabricgen.reports.tables import Table

Data = dict[str, Any]

_QUANTITIES: dict[str, tuple[Item, Unit]] = {
    "gpu_hours": ("compute", "GPU-Hours"),
    "node_hours": ("compute", "Node-Hours"),
    "energy_kwh": ("energy", "kWh"),
    "egress_gb": ("egress", "GB"),
    "storage_gb_hours": ("storage", "GB-Hours"),
}
_EMPTY = Sum()


def _amount(amount: Decimal | None) -> str | None:
    return None if amount is None else f"{amount:.2f}"


def money(total: Sum, *items: Item) -> str:
    amount = total.cost(*items)
    return "unknown" if amount is None else f"{amount:,.2f}" + " + ?" * total.partial(*items)


def measure(total: Sum, name: str) -> str:
    amount = total.quantity(*_QUANTITIES[name])
    return "unknown" if amount is None else f"{rounded(amount, 1):,}"


def labels(names: Sequence[str], key: Key) -> list[str]:
    return [
        f"(no {name.removeprefix('tag:')})" if value is None else value for name, value in zip(names, key, strict=True)
    ]


class Report:
    def __init__(self, bill: Bill, by: Sequence[str]) -> None:
        self.bill, self.by, self.findings = bill, by, list(rules.findings(bill))
        self.used = [charge for charge in bill.charges if charge.what.kind == "use"]
        self.unused = [charge for charge in bill.charges if charge.what.kind != "use"]
        self.use, self.idle, self.total = Sum(self.used), Sum(self.unused), Sum(bill.charges)
        self.unattributed = Sum(charge for charge in self.used if charge.owner.tenant is None)
        compute = [one for one in bill.charges if one.what.item == "compute"]
        self._kinds = sums.by(compute, lambda charge: (charge.what.resource, charge.what.kind))
        self._capacity = sums.by(compute, lambda charge: charge.what.resource)
        self.pools = [name for name in bill.fabric.pools if name in self._capacity]

    def of_pool(self, name: str) -> tuple[Sum, Sum, Sum, Sum]:
        """Its use, idle time and tiers, and their sum."""
        use, idle, tiers = (self._kinds.get((name, kind), _EMPTY) for kind in ("use", "idle", "tiers"))
        return use, idle, tiers, self._capacity[name]

    @property
    def title(self) -> str:
        return f"Chargeback for {self.bill.fabric.name}"

    @property
    def intro(self) -> str:
        period, jobs = self.bill.period, self.bill.jobs
        start, end = (f"{period.local(moment):%Y-%m-%d %H:%M}" for moment in (period.start, period.end))
        running = f", {jobs['running']:,} still running" * bool(jobs["running"])
        billed = plural(jobs["billed"], "job") + running
        return f"From {start} to {end} ({period.zone}), in {self.bill.fabric.currency}. {billed}."

    @property
    def notes(self) -> list[str]:
        bill, notes = self.bill, list(self.bill.notes)
        if absent := [name for name in bill.fabric.clusters if name not in bill.clusters]:
            notes.append(f"Not in this bill, since no records of theirs were given: {listed(absent)}.")
        if not bill.sees_egress:
            notes.append("Egress is not known: only the daemon records it.")
        if repeated := bill.jobs["repeated"]:
            notes.append(f"{plural(repeated, 'record')} told of a job that another had, and counted once.")
        return notes

    def _figures(self, total: Sum) -> Data:
        found: Data = {name: total.quantity(*what) for name, what in _QUANTITIES.items()}
        found = {name: None if value is None else float(value) for name, value in found.items()}
        found |= {f"{item}_cost": _amount(total.cost(item)) for item in ITEMS}
        found |= {} if self.bill.sees_egress else {"egress_gb": None, "egress_cost": None}
        found |= {"energy_kwh": None, "energy_cost": None} if total is self.idle else {}
        return found | {"cost": _amount(total.cost()), "unpriced": sorted(total.unpriced)}

    def _pool(self, name: str) -> Data:
        what = _QUANTITIES["gpu_hours" if self.bill.fabric.pools[name].gpu_class else "node_hours"]
        found: Data = {"pool": name}
        for kind, total in zip(("used", "idle", "tiers", "capacity"), self.of_pool(name), strict=True):
            found |= {} if kind == "tiers" else {f"{kind}_hours": float(total.quantity(*what) or 0)}
            found[f"{kind}_cost"] = _amount(total.cost())
        return found

    def as_json(self) -> Data:
        bill, period = self.bill, self.bill.period
        return {
            "format": 1,
            "fabric": bill.fabric.name,
            "currency": bill.fabric.currency,
            "from": period.local(period.start).isoformat(),
            "to": period.local(period.end).isoformat(),
            "timezone": str(period.zone),
            "clusters": bill.clusters,
            "jobs": bill.jobs["billed"],
            "running": bill.jobs["running"],
            "by": list(self.by),
            "groups": [
                dict(zip(self.by, key, strict=True)) | self._figures(total)
                for key, total in sums.groups(self.used, self.by)
            ],
            **{name: self._figures(getattr(self, name)) for name in ("use", "unattributed", "idle", "total")},
            "pools": [self._pool(name) for name in self.pools],
            "notes": self.notes,
            "diagnostics": [found.as_json() for found in self.findings],
        }

    def _cells(self, total: Sum, items: list[Item]) -> list[str]:
        hours = measure(total, "gpu_hours")
        if total is self.idle:
            return [hours, "-", money(total), *["-"] * (len(items) - 1), money(total)]
        return [hours, measure(total, "energy_kwh"), *(money(total, item) for item in items), money(total)]

    def table(self, names: Sequence[str], most: int | None = None) -> Table:
        """Rows past `most` are added up as one."""
        found = sums.groups(self.used, names)
        rows = [(labels(names, key), total) for key, total in found[:most]]
        blank = [""] * (len(names) - 1)
        if most and (rest := {key for key, _ in found[most:]}):
            readers = [sums.dimension(name) for name in names]
            others = Sum(one for one in self.used if tuple(read(one) for read in readers) in rest)
            rows.append(([f"({len(rest):,} more)", *blank], others))
        rows += [(["All use", *blank], self.use), (["Idle", *blank], self.idle), (["Total", *blank], self.total)]
        items = [item for item in ITEMS if item != "egress" or self.bill.sees_egress]
        cells = [(*label, *self._cells(total, items)) for label, total in rows]
        titles = [name.removeprefix("tag:") if ":" in name else name.capitalize() for name in names]
        header = (*titles, "GPU-hours", "kWh", *(item.capitalize() for item in items), "Total")
        return Table(f"By {listed(name.replace('tag:', 'the tag ', 1) for name in names)}", header, cells)

    def capacity(self) -> Table:
        tiered = any(kind == "tiers" for _, kind in self._kinds)
        rows, notes = [], ["Tiers takes back what the factors for isolation charged beyond the cost."] * tiered
        for name in self.pools:
            use, idle, tiers, whole = self.of_pool(name)
            unit = "gpu_hours" if self.bill.fabric.pools[name].gpu_class else "node_hours"
            costs = (money(use), money(idle), *[money(tiers)] * tiered, money(whole))
            rows.append((name + " (nodes)" * (unit == "node_hours"), measure(use, unit), measure(idle, unit), *costs))
        header = ("Pool", "Hours used", "Hours idle", "Use", "Idle", *["Tiers"] * tiered, "Capacity")
        return Table("Capacity, without energy", header, rows, notes)
