"""The network report's tables."""

from fabricgen.capacity.figures import byte_rate, percent, rate, size, time
from fabricgen.diagnostics import listed, plural
from fabricgen.reports.network import Data
from fabricgen.reports.tables import Table


def gbps(value: float | None) -> str:
    return "?" if value is None else rate(value * 1e9)


def round_trip(link: Data) -> str:
    return "?" if link["rtt_ms"] is None else "~" * (link["rtt_source"] == "estimated") + time(link["rtt_ms"] / 1000)


def load(link: Data) -> str:
    return "down" if link["down"] else percent(link["utilization"]) if link["load_gbps"] else ""


def tables(report: Data) -> list[Table]:
    return [
        table
        for table in (_failures(report), _links(report), _clusters(report), _storage(report))
        if table.rows or table.notes
    ]


def _links(report: Data) -> Table:
    rows = [
        (
            name,
            " - ".join(link["between"]),
            link["kind"],
            link["encryption"],
            gbps(link["bandwidth_gbps"]),
            gbps(link["usable_gbps"]),
            round_trip(link),
            size(link["window_bytes"]) if link["window_bytes"] else "?",
            load(link),
        )
        for name, link in report["links"].items()
    ]
    notes = [
        "Usable is after headers and tunnel limits. Window is what TCP must have in flight to fill the link. "
        "A round trip with ~ is estimated from distance."
    ]
    notes += [
        f"One TCP stream on {name} gets at most {gbps(link['stream_gbps'])}."
        for name, link in report["links"].items()
        if link["stream_gbps"] and link["stream_gbps"] < link["usable_gbps"]
    ]
    header = ("Link", "Between", "Kind", "Encryption", "Bandwidth", "Usable", "Round trip", "Window", "Load")
    return Table("Links", header, rows, notes if rows else [])


def _clusters(report: Data) -> Table:
    rows, notes, unsized = [], [], []
    for name, cluster in report["clusters"].items():
        if not (built := cluster["topology"]):
            unsized += [name] if report["sites"][cluster["site"]]["provider"] in ("onprem", "partner") else []
            continue
        levels = " + ".join(f"{count:,}" for count in built["switches_by_level"].values())
        ratio, cables = built["oversubscription"], built["cables"]
        rows.append(
            (
                name,
                cluster["transport"] or "?",
                built["shape"],
                built["node_ports"],
                levels,
                "?" if cables is None else cables,
                "?" if ratio is None else f"{ratio:.3g}:1",
                gbps(built["bisection_gbps"]),
            )
        )
        notes.append(f"{name}: {'; '.join(built['working'])}. {' '.join(built['advice'])}".strip())
    if unsized:
        notes.append(
            f"Not sized: {listed(unsized)}. Give `fabric.switch_ports` and the pools' `nics`, or `fabric.switches`."
        )
    header = ("Cluster", "Transport", "Topology", "Node ports", "Switches", "Cables", "Oversubscribed", "Bisection")
    return Table("Inside each cluster", header, rows, notes)


def _storage(report: Data) -> Table:
    def shown(gigabytes: float | None) -> str:
        return "?" if gigabytes is None else byte_rate(gigabytes * 8e9)

    used = {name: one["storage"] for name, one in report["clusters"].items() if one["storage"]["working"]}
    rows = [
        (
            name,
            shown(one["gbytes_per_s"]),
            shown(one["demand_gbytes_per_s"]),
            " to ".join(map(shown, one["advised_gbytes_per_s"])),
        )
        for name, one in used.items()
    ]
    notes = [f"{name}: {line}." for name, one in used.items() for line in one["working"]]
    return Table("Storage", ("Cluster", "Delivers", "Demand", "Advised"), rows, notes)


def _failures(report: Data) -> Table:
    rows: list[tuple[str, str]] = []
    for failure in (one for one in report["failures"] if one["single_point"]):
        effects = [f"cuts off {listed(failure['cut_off'], most=6)}"] if failure["cut_off"] else []
        by_sites: dict[str, list[str]] = {}
        for dataset, sites in failure["datasets_cut_off"].items():
            if beyond := [site for site in sites if site not in failure["cut_off"]]:
                by_sites.setdefault(listed(beyond, "or", most=4), []).append(dataset)
        effects += [f"{listed(names, most=3)} can no longer reach {sites}" for sites, names in by_sites.items()]
        for name, workload in failure["workloads"].items():
            must = ", which must survive it," if workload["must_survive"] else ""
            effects.append(f"{name}{must} stops fitting: {workload['summary']}")
        effects += [f"{name} goes on with {plural(left, 'GPU')}" for name, left in failure["gpus_left"].items()]
        label = ", ".join(report["without"]) or f"{failure['kind']} {failure['name']}"
        rows += [("" if index else label, effect) for index, effect in enumerate(effects)]
    if report["without"]:
        return Table(
            "What this costs",
            ("Down", "Effect"),
            rows,
            [] if rows else ["Nothing is cut off, and nothing stops fitting."],
        )
    harmless = sum(not one["single_point"] for one in report["failures"])
    note = (
        f"Each link, conduit and site was failed in turn: {harmless:,} of {plural(len(report['failures']), 'failure')} "
    )
    return Table(
        "Single points of failure", ("Failure", "Effect"), rows, [note + "cut nothing off and stop no workload."]
    )


def verdict(workload: Data) -> str:
    return "fits" if workload["fits"] else "does not fit"
