"""SVG charts that stand alone or sit in a page, light or dark. A value of None is unknown, and is never drawn as 0."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import groupby
from math import isfinite
from typing import Literal, SupportsFloat

from fabricgen.diagnostics import printable
from fabricgen.reports.axes import Moment, along, label, round_ticks, short

Series = Mapping[str, Sequence[SupportsFloat | None]]
_Row = tuple[str, list[float | None]]
_Spans = list[tuple[float, float] | None]

_WIDTH, _TOP, _LETTER, _MOST_BARS = 860, 44, 6.6, 25
_LIGHT = ("#2563cf", "#e08a00", "#17936a", "#c2407e", "#6f52c9", "#2aa7c9", "#8a6a2f", "#c8402e")
_DARK = ("#6ea5ff", "#efb353", "#5ccb8a", "#f08cba", "#a993f2", "#6fd3ea", "#bfa173", "#ff8575")
_DASHES = ("none", "7 3", "2 3", "9 3 2 3")


def _theme(card: str, ink: str, quiet: str, rule: str, rest: str, colours: Sequence[str]) -> str:
    numbered = "".join(f"--c{number}:{colour};" for number, colour in enumerate(colours))
    return f".chart{{--card:{card};--ink:{ink};--quiet:{quiet};--rule:{rule};--rest:{rest};{numbered}}}"


_STYLE = (
    _theme("#fff", "#1b2230", "#5a6476", "#e0e4ea", "#b4bcc9", _LIGHT)
    + f"@media (prefers-color-scheme:dark){{{_theme('#1a202a', '#e6eaf1', '#9ca7b9', '#303948', '#566277', _DARK)}}}"
    + ".chart{background:var(--card);font:12px system-ui,sans-serif}.chart text{fill:var(--quiet)}"
    + ".chart .ink{fill:var(--ink)}.chart .head{fill:var(--ink);font-size:15px;font-weight:600}"
    + ".chart line{stroke:var(--rule)}.chart .zero{stroke:var(--quiet)}"
)


def _safe(text: str) -> str:
    return escape(printable(text))


def _text(x: float, y: float, text: str, anchor: str = "start", most: int = 120, style: str = "") -> str:
    shown = printable(text)
    inner = escape(shown) if len(shown) <= most else f"<title>{escape(shown)}</title>{escape(shown[: most - 1])}…"
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" class="{style}">{inner}</text>'


def _box(x: float, y: float, width: float, height: float, paint: str, tip: str) -> str:
    size = f'x="{x:.1f}" y="{y:.1f}" width="{width:.2f}" height="{height:.2f}"'
    return f'<rect {size} style="fill:{paint}"><title>{_safe(tip)}</title></rect>'


def _rule(x1: float, y1: float, x2: float, y2: float, zero: bool) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" class="{"zero" * zero}"/>'


def _sum(values: Sequence[float | None]) -> float | None:
    return None if all(value is None for value in values) else sum(value or 0 for value in values)


class _Chart:
    """The series that are drawn, with their colours. Past eight, the smallest are summed if stacked, else left out."""

    def __init__(self, title: str, unit: str, series: Series, count: int, stacked: bool, muted: Sequence[str]) -> None:
        if wrong := [name for name, values in series.items() if len(values) != count]:
            raise ValueError(f"the series {wrong[0]!r} does not have {count} values")
        self.title, self.unit, self.notes = f"{title} ({unit})" if unit else title, unit, list[str]()
        rows: list[_Row] = [
            (name, [None if value is None or not isfinite(value) else float(value) for value in values])
            for name, values in series.items()
        ]
        grey, rows = [row for row in rows if row[0] in muted], [row for row in rows if row[0] not in muted]
        if len(rows) > len(_LIGHT):
            ranked = sorted(rows, key=lambda row: -sum(abs(value or 0) for value in row[1]))
            rows, rest = ranked[: len(_LIGHT) - stacked], [values for _, values in ranked[len(_LIGHT) - stacked :]]
            if stacked:
                rows.append((f"{len(rest):,} others", [_sum(column) for column in zip(*rest, strict=True)]))
            else:
                self.notes.append(f"The {len(rest):,} smallest series are not drawn.")
        self.rows = rows + grey
        self.paints = [f"var(--c{number})" for number in range(len(rows))] + ["var(--rest)"] * len(grey)
        self.empty = all(value is None for _, values in self.rows for value in values)
        if not self.empty and any(None in values for _, values in self.rows):
            self.notes.append("Unknown values are not drawn.")
        self.spans = list(self._spans(count, stacked))
        ends = [0.0, *(end for spans in self.spans for span in spans if span for end in span)]
        self.ticks = round_ticks(min(ends), max(ends))

    def _spans(self, count: int, stacked: bool) -> Iterator[_Spans]:
        """From where to where each value reaches. Negative ones stack on their own side of zero."""
        reached = {False: [0.0] * count, True: [0.0] * count}
        for _, values in self.rows:
            spans: _Spans = []
            for index, value in enumerate(values):
                base = reached[(value or 0) < 0][index]
                spans.append(None if value is None else (base, base + value))
                if stacked and value:
                    reached[value < 0][index] += value
            yield spans

    def share(self, value: float) -> float:
        return (value - self.ticks[0][0]) / (self.ticks[-1][0] - self.ticks[0][0])

    def tip(self, row: int, index: int, where: str) -> str:
        name, values = self.rows[row]
        return f"{where}, {name}: {values[index]:,.2f} {self.unit}".strip()

    def svg(self, marks: list[str], bottom: float, dashed: bool = False) -> str:
        x, y = 8.0, bottom + 20
        for number, (name, _) in enumerate([] if self.empty else self.rows):
            width = 42 + _LETTER * min(len(printable(name)), 32)
            x, y = (8.0, y + 18) if x + width > _WIDTH else (x, y)
            paint = self.paints[number]
            stroke = f"stroke:{paint};stroke-width:2;stroke-dasharray:{_DASHES[number % 4]}"
            key = f'<path d="M{x} {y - 4}h20" style="{stroke}"/>' if dashed else _box(x, y - 9, 20, 10, paint, name)
            marks += [key, _text(x + 25, y, name, most=32, style="ink")]
            x += width
        if self.notes:
            marks.append(_text(8, y := y + 20, " ".join(self.notes)))
        ranges = [(name, [value for value in values if value is not None]) for name, values in self.rows]
        told = [f"{name}: from {short(min(known))} to {short(max(known))}." for name, known in ranges if known]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" aria-label="{_safe(self.title)}" '
            f'viewBox="0 0 {_WIDTH} {y + 10:.0f}" width="{_WIDTH}" height="{y + 10:.0f}">'
            f"<desc>{_safe(' '.join(told + self.notes))}</desc><style>{_STYLE}</style>"
            f"{_text(8, 22, self.title, most=96, style='head')}{''.join(marks)}</svg>"
        )

    def nothing(self) -> str:
        return self.svg([_text(8, _TOP + 4, "Nothing is known to draw.")], _TOP - 16)


def bars(
    title: str,
    categories: Sequence[str],
    series: Series,
    *,
    unit: str = "",
    stacked: bool = False,
    muted: Sequence[str] = (),
) -> str:
    """A row of bars for each category, in the order given, up to 25. `muted` names the series to draw in grey."""
    hidden, categories = len(categories) - _MOST_BARS, categories[:_MOST_BARS]
    cut = {name: values[:_MOST_BARS] for name, values in series.items()}
    chart = _Chart(title, unit, cut, len(categories), stacked, muted)
    if chart.empty:
        return chart.nothing()
    chart.notes += [f"{hidden:,} more rows are not drawn."] * (hidden > 0)
    left = 24 + _LETTER * min(max(len(printable(name)) for name in categories), 30)
    width, lanes = _WIDTH - left - 64, 1 if stacked else len(chart.rows)
    thick = 18 if lanes == 1 else 13
    pitch = lanes * thick + 8
    bottom, marks = _TOP + pitch * len(categories), []
    for value, text in chart.ticks:
        x = left + width * chart.share(value)
        marks += [_rule(x, _TOP - 4, x, bottom, not value), _text(x, bottom + 15, text, "middle")]
    for index, category in enumerate(categories):
        top = _TOP + pitch * index
        marks.append(_text(left - 8, top + lanes * thick / 2 + 4, category, "end", 30, "ink"))
        for lane in range(lanes):
            y, reach, rows = top + lane * thick, chart.share(0), range(len(chart.rows)) if stacked else [lane]
            for row in rows:
                if span := chart.spans[row][index]:
                    low, high = sorted(map(chart.share, span))
                    reach, tip = max(reach, high), chart.tip(row, index, category)
                    marks.append(_box(left + width * low, y, width * (high - low), thick - 1, chart.paints[row], tip))
            values = [chart.rows[row][1][index] for row in rows]
            text = "unknown" if (total := _sum(values)) is None else short(total) + " + ?" * (None in values)
            marks.append(_text(left + width * reach + 5, y + thick / 2 + 3.5, text))
    return chart.svg(marks, bottom + 20)


def over_time(
    title: str,
    times: Sequence[Moment],
    series: Series,
    *,
    kind: Literal["lines", "areas", "columns"] = "lines",
    unit: str = "",
    axis: str = "",
    muted: Sequence[str] = (),
) -> str:
    """Lines, or stacked areas or columns. `times` are ascending dates, times, numbers or labels; `axis` names them."""
    chart = _Chart(title, unit, series, len(times), kind != "lines", muted)
    if chart.empty:
        return chart.nothing()
    kind = "columns" if kind == "areas" and len(times) == 1 else kind
    left, width, height = 60, _WIDTH - 116, 220
    shares, ticks = along(times, even=kind == "columns")
    xs, bottom, marks = [left + width * share for share in shares], _TOP + height, []

    def y(value: float) -> float:
        return bottom - height * chart.share(value)

    for value, text in chart.ticks:
        marks += [_rule(left, y(value), left + width, y(value), not value), _text(left - 8, y(value) + 4, text, "end")]
    for share, text in ticks:
        x = left + width * share
        marks += [_rule(x, bottom, x, bottom + 4, True), _text(x, bottom + 17, text, "middle", 16)]
    thick = min(0.8 * width / len(times), 60)
    for row, (spans, paint) in enumerate(zip(chart.spans, chart.paints, strict=True)):
        for _, stretch in groupby(enumerate(spans), key=lambda pair: pair[1] is None):
            run = [(index, y(span[0]), y(span[1])) for index, span in stretch if span]
            line = " ".join(f"{xs[index]:.1f},{end:.1f}" for index, _, end in run)
            name = f"<title>{_safe(chart.rows[row][0])}</title>"
            if kind == "columns" or len(run) == 1:
                for index, base, end in run:
                    x, tip = xs[index], chart.tip(row, index, label(times[index]))
                    if kind == "lines":
                        marks.append(_box(x - 3, end - 3, 6, 6, paint, tip))
                    elif base != end:
                        across = thick if kind == "columns" else 3
                        marks.append(_box(x - across / 2, min(base, end), across, abs(end - base), paint, tip))
            elif run and kind == "areas":
                back = " ".join(f"{xs[index]:.1f},{base:.1f}" for index, base, _ in reversed(run))
                marks.append(f'<polygon points="{line} {back}" style="fill:{paint}">{name}</polygon>')
            elif run:
                stroke = f"fill:none;stroke:{paint};stroke-width:2;stroke-dasharray:{_DASHES[row % 4]}"
                marks.append(f'<polyline points="{line}" stroke-linejoin="round" style="{stroke}">{name}</polyline>')
    if axis:
        marks.append(_text(left + width / 2, bottom + 34, axis, "middle"))
    return chart.svg(marks, bottom + (38 if axis else 22), dashed=kind == "lines")
