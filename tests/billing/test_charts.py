import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from fabricgen.reports.axes import round_ticks, short
from fabricgen.reports.charts import bars, over_time
from fabricgen.reports.frame import page
from fabricgen.reports.tables import Table

HOSTILE = '</text><script>alert("x")</script>&\x00\x1b'


def marks(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def drawn(svg):
    """The rectangles that stand for values, by their tips."""
    return {one[0].text: one.attrib for one in marks(svg, "rect") if ": " in one[0].text}


def every_kind(times, series):
    yield from (bars("T", list(map(str, times)), series, stacked=stacked) for stacked in (False, True))
    yield from (over_time("T", times, series, kind=kind) for kind in ("lines", "areas", "columns"))


@pytest.mark.parametrize("count", [0, 1, 500])
@pytest.mark.parametrize("length", [0, 1, 40])
def test_any_number_of_series_stays_within_a_small_picture(count, length):
    chance = random.Random(count + length)
    choices = [None, 0, -3.5, 1e9, Decimal("12.5"), float("nan")]
    series = {f"s{n}": [chance.choice(choices) for _ in range(length)] for n in range(count)}
    start = datetime(2031, 3, 1, tzinfo=UTC)
    times = chance.choice([range(length), [start + timedelta(hours=n) for n in range(length)]])
    for svg in every_kind(times, series):
        _, _, width, height = map(float, ElementTree.fromstring(svg).get("viewBox").split())
        assert len(svg) < 100_000
        for box in drawn(svg).values():
            assert 0 <= float(box["x"]) <= float(box["x"]) + float(box["width"]) <= width
            assert 0 <= float(box["y"]) <= float(box["y"]) + float(box["height"]) <= height


def test_bars_are_to_scale_and_stack_end_to_end():
    first, second = drawn(bars("T", ["x"], {"a": [10], "b": [30]}, stacked=True)).values()
    assert float(second["width"]) == pytest.approx(3 * float(first["width"]), abs=0.1)
    assert float(second["x"]) == pytest.approx(float(first["x"]) + float(first["width"]), abs=0.1)


def test_a_stack_of_many_keeps_its_sum():
    svg = over_time("T", [date(2031, 3, 1)], {f"s{n}": [1] for n in range(500)}, kind="columns")
    assert "2031-03-01, 493 others: 493.00" in drawn(svg)


def test_an_unknown_value_is_a_gap():
    assert len(marks(over_time("T", range(5), {"a": [1, 2, None, 2, 1]}), "polyline")) == 2
    assert "unknown" in [one.text for one in marks(bars("T", ["x", "y"], {"a": [1, None]}), "text")]


def test_text_stays_text():
    charts = [*every_kind([HOSTILE, "b"], {HOSTILE: [1, 2]}), bars(HOSTILE, [], {}, unit=HOSTILE)]
    assert not any(marks(svg, "script") for svg in charts)
    table = Table(HOSTILE, [HOSTILE], [[HOSTILE]], [HOSTILE])
    words = {"intro": HOSTILE, "warnings": [HOSTILE], "figures": [(HOSTILE, HOSTILE)], "footer": [HOSTILE]}
    html = page(HOSTILE, [*charts, table], **words)
    assert "<script" not in html
    assert "\x1b" not in html


def test_ticks_are_round_and_cover_the_values():
    assert [text for _, text in round_ticks(0, 11_200)] == ["0", "2k", "4k", "6k", "8k", "10k", "12k"]
    assert [short(value) for value in (999_999, 0.25, -1234)] == ["1M", "0.25", "-1.23k"]
