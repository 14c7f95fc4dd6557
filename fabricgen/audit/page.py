"""A dataset's report as the tables that the terminal and the page both show."""

from collections.abc import Iterable

from fabricgen.audit.faults import Data
from fabricgen.capacity.figures import size
from fabricgen.diagnostics import listed, plural, printable
from fabricgen.reports.tables import Table
from fabricgen.spec import hostlist
from fabricgen.targets.templating import renderer

LIMITS = (
    "This shows what the daemon did and saw, and what was ingested from clusters. Jobs declare their own datasets. "
    "Copies made by other means, replication workloads among them, are not in the log. Times are in UTC."
)

_render = renderer("reports", {"printable": lambda value: printable(str(value))})


def _when(time: str | None, otherwise: str = "") -> str:
    return time[:16].replace("T", " ") if time else otherwise


def _some(names: Iterable[str] | None, otherwise: str = "") -> str:
    return ", ".join(names or ()) or otherwise


def _arrow(move: Data) -> str:
    return " <> " if move["what"] == "gradients" else " > "


def period(report: Data) -> str:
    return f"From {_when(report['from'], 'the start of the log')} to {_when(report['to'], 'its end')}"


def figures(report: Data) -> list[tuple[str, str]]:
    used = {place["country"] for place in report["places"]}
    borders = {_arrow(move).join(border) for move in report["crossings"] for border in move["borders"]}
    return [
        ("Jobs", f"{len({use['job'] for use in report['uses']}):,}"),
        ("Used in", _some(sorted(used), "nowhere")),
        ("Borders crossed", _some(sorted(borders), "none recorded")),
        ("Jobs that broke policy", f"{len({one['job'] for one in report['violations']}):,}"),
    ]


def evidence(report: Data) -> str:
    log = report["log"]
    proof = f"sealed {_when(log['sealed'])} and verified" if log["sealed"] else "checked in the daemon's database"
    return f"From {plural(log['records'], 'record')}, {proof}. Last hash {log['hash']}. Key {log['key']}."


def _declared(title: str, versions: list[Data], notes: list[str]) -> Table:
    rows = [
        (
            one["dataset"],
            one["classification"],
            _some(one["derived_from"]),
            one["transform"] or "",
            _some(f"{site} ({country})" for site, country in one["countries"].items()),
            "its copies" if one["pinned"] else _some(one["zones"], "as its parents" if one["derived_from"] else "any"),
            f"{_when(one['since'])} to {_when(one['until'])}" if one["until"] else f"since {_when(one['since'])}",
        )
        for one in versions
    ]
    header = ("Dataset", "Class", "Derived from", "Transform", "Copies", "Zones", "In the spec")
    return Table(title, header, rows, notes)


def _crossings(report: Data) -> Table:
    groups: dict[tuple[str, ...], list[Data]] = {}
    for move in report["crossings"]:
        places = zip(move["sites"], move["countries"], strict=True)
        path = _arrow(move).join(f"{site} ({country})" for site, country in places)
        groups.setdefault((_some(move["datasets"]), move["what"], path), []).append(move)
    rows: list[tuple[str | int, ...]] = [
        (
            *key,
            len(some),
            size(sent) if (sent := sum(one["bytes"] or 0 for one in some)) else "",
            _when(some[0]["time"]),
            _when(some[-1]["time"]),
        )
        for key, some in groups.items()
    ]
    notes = [
        f"{one['dataset']} was read at {one['site']} ({one['country']}), and the log does not show how it got there."
        for one in report["unexplained"]
    ]
    if any(move["what"] == "gradients" for move in report["crossings"]):
        notes.append("Gradients went both ways; the log has their two ends, and not the sites between.")
    if report["domestic"]:
        notes.append(f"{plural(len(report['domestic']), 'transfer')} stayed within one country.")
    notes += [f"{one['dataset']} was purged from {one['site']} at {_when(one['time'])}." for one in report["purges"]]
    return Table("Borders it crossed", ("Dataset", "As", "Path", "Times", "Sent", "First", "Last"), rows, notes)


def _violations(report: Data) -> Table:
    rows = [
        (
            _when(one["started"]),
            one["name"] or one["job"],
            one["person"] or one["tenant"] or "?",
            f"{one['site']} ({one['country']})",
            one["reason"] + "*" * one["spec_assumed"],
            one["detail"] + (f" ({one['subject']})" if one["subject"] else ""),
            str(one["record"]),
        )
        for one in report["violations"]
    ]
    notes = ["* Judged by the nearest spec: the log has none for that time."] * any("*" in row[4] for row in rows)
    if refused := report["refusals"]:
        who = listed(sorted({one["person"] for one in refused}))
        notes.append(f"The daemon refused {plural(len(refused), 'job')} that asked for this data, from {who}.")
    return Table("Violations", ("Started", "Job", "By", "Site", "Reason", "Why", "Record"), rows, notes)


def tables(report: Data) -> list[Table]:
    outputs = [f"{one['dataset']} (from {_some(one['from'], 'updates')})" for one in report["outputs"]]
    undeclared = [f"Jobs also wrote outputs that no spec declares: {listed(outputs)}."] if outputs else []
    approvals = [
        (one["dataset"], _some(one["zones"]), one["by"], one["ref"] or "", one["expires"] + " (past)" * one["expired"])
        for one in report["approvals"]
    ]
    places = [
        (
            f"{one['site']} ({one['country']})",
            one["dataset"],
            one["how"],
            _some(one["tenants"]),
            one["jobs"],
            one["direct"],
            _when(one["first"]),
            _when(one["last"], "running"),
        )
        for one in report["places"]
    ]
    direct = ["Direct jobs went straight to a cluster, and were ingested."] * any(row[5] for row in places)
    return [
        _declared("Origin", report["origin"], []),
        _declared("Derived from it", report["derived"], undeclared),
        Table("Approvals", ("Dataset", "Zones", "Given by", "Reference", "Last day"), approvals),
        Table(
            "Where it was used", ("Site", "Dataset", "Use", "Tenants", "Jobs", "Direct", "From", "To"), places, direct
        ),
        _crossings(report),
        _violations(report),
    ]


def as_html(report: Data) -> str:
    rows = [
        (
            _when(use["started"]),
            _when(use["ended"], "running"),
            use["job"],
            use["name"] or "",
            use["person"] or "",
            use["tenant"] or use["identity"],
            _some(use["pools"], use["site"]),
            hostlist.compress(use["nodes"]),
            _some(use["datasets"]),
            str(use["record"]),
        )
        for use in report["uses"]
    ]
    header = ("From", "To", "Job", "Name", "Person", "Tenant", "Pool", "Nodes", "Read", "Record")
    jobs = Table("Every job", header, rows)
    words = {"period": period(report), "evidence": evidence(report), "limits": LIMITS}
    return _render("audit.html.j2", report=report, figures=figures(report), tables=tables(report), jobs=jobs, **words)
