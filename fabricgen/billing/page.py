"""A bill as one self-contained page."""

from collections import Counter
from datetime import date
from decimal import Decimal

from fabricgen.billing import sums
from fabricgen.billing.charges import ITEMS, Charge
from fabricgen.billing.report import Report, labels, measure, money
from fabricgen.reports import charts, frame
from fabricgen.reports.tables import Table

_MOST_ROWS, _MOST_TAGS, _MOST_DAYS = 200, 5, 100
_IDLE = "(idle)"
_LIMITS = (
    "Energy is a job's share of its nodes' draw under load, not a meter's reading. What idle nodes draw and what links "
    "cost by the month are not included. Jobs that are in no record count as idle. A sum that ends in + ? has a part "
    "without a price."
)


def _over_time(report: Report) -> str:
    period, currency = report.bill.period, report.bill.fabric.currency
    daily = len(period.days) <= _MOST_DAYS
    when: list[date | str] = [day if daily else f"{day:%Y-%m}" for day in period.days]

    def key(charge: Charge) -> tuple[str, date | str]:
        return (charge.owner.tenant or "(no tenant)") if charge.what.kind == "use" else _IDLE, when[charge.slot]

    found, times = sums.by(report.bill.charges, key), list(dict.fromkeys(when[period.first :]))
    series = {
        name: [found[name, time].cost() if (name, time) in found else Decimal(0) for time in times]
        for name in sorted({name for name, _ in found})
    }
    title = f"Cost each {'day' if daily else 'month'}, by tenant"
    return charts.over_time(title, times, series, kind="columns", unit=currency, muted=[_IDLE])


def _bars(report: Report, names: list[str], title: str) -> str:
    found = sums.groups(report.used, names)
    series = {str(item): [total.cost(item) for _, total in found] for item in ITEMS if report.use.cost(item) != 0}
    rows = [", ".join(labels(names, key)) for key, _ in found]
    return charts.bars(
        f"Cost {title[0].lower()}{title[1:]}", rows, series, unit=report.bill.fabric.currency, stacked=True
    )


def _capacity(report: Report) -> str:
    pools = [name for name in report.pools if report.bill.fabric.pools[name].gpu_class]
    series = {
        name: [report.of_pool(pool)[index].quantity("compute", "GPU-Hours") for pool in pools]
        for index, name in enumerate(("used", "idle"))
    }
    return charts.bars("Use of each pool", pools, series, unit="GPU-hours", stacked=True, muted=["idle"])


def as_html(report: Report) -> str:
    first = report.table(report.by, _MOST_ROWS)
    blocks: list[str | Table] = [_over_time(report), _bars(report, list(report.by), first.title), first]
    blocks += [_capacity(report), report.capacity()]
    tags = Counter(name for who in {one.owner for one in report.used} for name, _ in who.tags if name != "project")
    common = [f"tag:{name}" for name in sorted(tags, key=lambda name: (-tags[name], name))[:_MOST_TAGS]]
    usual = [["tenant"], ["tenant", "project"], ["class"], ["site"], *([name] for name in common)]
    blocks += [report.table(names, _MOST_ROWS) for names in usual if names != list(report.by)]
    currency = report.bill.fabric.currency
    figures = [
        (f"Total, {currency}", money(report.total)),
        ("Use", money(report.use)),
        ("Of that, with no tenant", money(report.unattributed)),
        ("Idle", money(report.idle)),
        ("GPU-hours used", measure(report.use, "gpu_hours")),
    ]
    warnings = [f"{one.message[0].upper()}{one.message[1:]}: {one.help}.".replace("`", "") for one in report.findings]
    footer = [*report.notes, _LIMITS]
    return frame.page(report.title, blocks, intro=report.intro, figures=figures, warnings=warnings, footer=footer)
