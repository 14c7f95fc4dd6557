"""The network report as a diagram (SVG, Mermaid, DOT) and as one self-contained page."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from math import dist, log10

from fabricgen.diagnostics import Rule, plural, printable
from fabricgen.reports import network_tables
from fabricgen.reports.curves import Box, Canvas, Curve
from fabricgen.reports.layout import lay_out
from fabricgen.reports.network import Data
from fabricgen.targets.templating import renderer

_SITE = (112, 44)
_LEGEND = (620, 48)
_COLOURS = {"idle": "#7b8794", "light": "#1b7f4b", "busy": "#b36b00", "over": "#c62828", "down": "#c9ced6"}


def _mermaid(text: str) -> str:
    """Mermaid 11 garbles entity codes on links, so the signs that a link's label uses are left as they are."""
    return "".join(char if char.isalnum() or char in " .,-~%?" else f"#{ord(char)};" for char in printable(text))


def _dot(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


_render = renderer("reports", {"mermaid": _mermaid, "dot": _dot, "printable": printable})


@dataclass(frozen=True)
class _Link:
    name: str
    ends: tuple[str, str]
    state: str
    width: float
    dashed: bool
    lines: tuple[str, ...]
    details: str

    @property
    def colour(self) -> str:
        return _COLOURS[self.state]


def _links(report: Data) -> list[_Link]:
    found = []
    for name, link in report["links"].items():
        used = link["utilization"] * (1 + report["headroom"])
        state = (
            "down" if link["down"] else "over" if used > 1 else "busy" if used > 0.75 else "light" if used else "idle"
        )
        second = ", ".join(filter(None, [network_tables.round_trip(link), network_tables.load(link)]))
        lines = (
            network_tables.gbps(link["bandwidth_gbps"]),
            second,
            *(["unencrypted"] if link["encryption"] == "none" else []),
        )
        usable = network_tables.gbps(link["usable_gbps"])
        details = f"{name}: {link['kind']}, {usable} usable, encryption {link['encryption']}"
        width = min(max(1.3 + 0.9 * log10(link["bandwidth_gbps"]), 1.0), 4.5)
        found.append(_Link(name, link["between"], state, width, link["kind"] == "vpn", lines, details))
    return found


def _caption(site: Data) -> str:
    return f"{site['country']}, " + (
        "down" if site["down"] else plural(site["gpus"], "GPU") if site["gpus"] else "no GPUs"
    )


def _short(text: str, most: int) -> str:
    text = printable(text)
    return text if len(text) <= most else f"{text[: most - 5]}\u2026{text[-4:]}"


def svg(report: Data) -> str:
    links = _links(report)
    layout = lay_out({name: site["zones"] for name, site in report["sites"].items()}, [link.ends for link in links])
    boxes = {name: Box(point, *_SITE) for name, point in layout.sites.items()}
    zones = []
    for key, members in layout.blocks.items():
        if key:
            left, top, right, bottom = _bounds([boxes[name] for name in members])
            area = Box(((left + right) / 2, (top + bottom) / 2 - 7), right - left + 32, bottom - top + 44)
            title = _short(" + ".join(key), int(area.width / 7.5) - 2)
            zones.append((area, title, Box((left - 6 + 3.6 * len(title), top - 16), 7.2 * len(title), 16)))
    margins = [Box(box.centre, box.width + 8, box.height + 8) for box in boxes.values()]
    canvas = Canvas([*margins, *(title for _, _, title in zones)])
    parallel = Counter(link.ends for link in links)
    drawn: list[tuple[_Link, Curve, Box]] = []
    for link in sorted(links, key=lambda one: dist(*(layout.sites[end] for end in one.ends))):
        label = (6.1 * max(map(len, link.lines)) + 8, 12 * len(link.lines) + 5)
        start, end = (layout.sites[end] for end in link.ends)
        drawn.append((link, *canvas.connect(start, end, label, 1 if parallel[link.ends] == 2 else 0)))
    apexes = [Box(curve.at(t), 8, 8) for _, curve, _ in drawn for t in (0.3, 0.5, 0.7)]
    left, top, right, bottom = _bounds(
        [*margins, *(area for area, _, _ in zones), *(box for *_, box in drawn), *apexes]
    )
    width = max(right - left + 24, _LEGEND[0])
    view = Box(((left + right) / 2, (top + bottom + _LEGEND[1] + 10) / 2), width, bottom - top + 34 + _LEGEND[1])
    sites = [(name, _short(name, 14), _caption(site), site, boxes[name]) for name, site in report["sites"].items()]
    return _render(
        "fabric.svg.j2", name=report["name"], view=view, zones=zones, sites=sites, links=drawn, colours=_COLOURS
    )


def _bounds(boxes: list[Box]) -> tuple[float, float, float, float]:
    xs = [box.centre[0] + side * box.width / 2 for box in boxes for side in (-1, 1)] or [0]
    ys = [box.centre[1] + side * box.height / 2 for box in boxes for side in (-1, 1)] or [0]
    return min(xs), min(ys), max(xs), max(ys)


def _graph(template: str) -> Callable[[Data], str]:
    def render(report: Data) -> str:
        ids = {name: f"s{index}" for index, name in enumerate(report["sites"])}
        zones: dict[str, list[tuple[str, str]]] = {}
        for name, site in report["sites"].items():
            zones.setdefault(" + ".join(site["zones"]), []).append((name, _caption(site)))
        return _render(template, name=report["name"], ids=ids, zones=zones, links=_links(report))

    return render


def page(report: Data) -> str:
    failing = [name for name, workload in report["workloads"].items() if not workload["fits"]]
    points = sum(failure["single_point"] for failure in report["failures"])
    return _render(
        "report.html.j2",
        report=report,
        svg=svg(report),
        tables=network_tables.tables(report),
        failing=failing,
        points=points,
        plural=plural,
        rules=Rule.known,
        verdict=network_tables.verdict,
    )


FORMATS: dict[str, tuple[str, Callable[[Data], str]]] = {
    "html": ("report.html", page),
    "svg": ("fabric.svg", svg),
    "mermaid": ("fabric.mmd", _graph("fabric.mmd.j2")),
    "dot": ("fabric.dot", _graph("fabric.dot.j2")),
}
"""Each with the name of its file."""
