import random

import pytest

from fabricgen.spec.units import BANDWIDTH, COUNT, DURATION, POWER, SHARE, SIZE, Invalid


@pytest.mark.parametrize(
    ("kind", "texts", "value"),
    [
        (BANDWIDTH, ["400 Gbps", "400Gb/s", "50 GB/s", "0.4 Tbps", "400 gbps", "400 GBPS", "400 Gbit/s"], 400e9),
        (BANDWIDTH, ["1,600 Gbps", "1600\u00a0Gbps", "1.6e3 Gbps", "1_600 Gbps"], 1600e9),
        (BANDWIDTH, ["1 600 Gbps", "1\u202f600\u202fGbps", "1'600 Gbps"], 1600e9),
        (DURATION, ["1-02:03:04", "26:03:04", "P1DT2H3M4S", "PT93784S", "1d 2h 3m 4s"], 93784),
        (SIZE, ["2000 GiB", "2000Gi", "2000 gib", "2048000 MiB"], 2000 * 2**30),
        (SIZE, ["4 TB", "4000 GB", "4000000000000 B"], 4e12),
        (DURATION, ["90 min", "1.5 h", "1h30m", "1 h 30 min", "5400 s", "90 Minutes"], 5400),
        (DURATION, ["0.5 ms", "500 us", "500 \u00b5s", "500 \u03bcs", ".5 MS"], 0.0005),
        (POWER, ["1800 W", "1.8 kW", "1.8 KW", "0.0018 MW"], 1800),
        (SHARE, ["0.01%", "0.01 %"], 0.0001),
        (COUNT, ["70B", "70 b", "70000M", "7e10"], 70e9),
    ],
)
def test_equal_quantities_are_equal(kind, texts, value):
    assert [float(kind.parse(text)) for text in texts] == [value] * len(texts)


@pytest.mark.parametrize(
    ("kind", "text", "says"),
    [
        (BANDWIDTH, "400", "no unit"),
        (BANDWIDTH, "400 gb", "ambiguous"),
        (BANDWIDTH, "400 gb/s", "ambiguous"),
        (BANDWIDTH, "400 GB/S", "ambiguous"),
        (BANDWIDTH, "400 GBps", "ambiguous"),
        (BANDWIDTH, "1,6 Tbps", "not a bandwidth"),
        (BANDWIDTH, "0,400 Tbps", "not a bandwidth"),
        (BANDWIDTH, "4 00 Gbps", "not a bandwidth"),
        (BANDWIDTH, "-1 Gbps", "negative"),
        (SIZE, "80 Gb", "ambiguous"),
        (SIZE, "80 G", "ambiguous"),
        (SIZE, "80 Gbps", "not a unit"),
        (SIZE, "1e999 GB", "not a size"),
        (DURATION, "6", "no unit"),
        (DURATION, "1 h 30", "no unit"),
        (DURATION, "3 M", "ambiguous"),
        (DURATION, "06:00", "ambiguous"),
        (DURATION, "06:60:00", "not a"),
        (DURATION, "P1M", "not a"),
        (DURATION, "PT", "not a"),
        (BANDWIDTH, "1 6000 Gbps", "not a bandwidth"),
        (POWER, "5 mW", "ambiguous"),
        (SHARE, "0.25", "no unit"),
    ],
)
def test_what_could_be_misread_is_refused(kind, text, says):
    with pytest.raises(Invalid, match=says):
        kind.parse(text)


@pytest.mark.parametrize("kind", [SIZE, BANDWIDTH, DURATION, POWER, SHARE, COUNT], ids=lambda kind: kind.noun)
def test_the_canonical_form_reads_back_the_same(kind):
    rng = random.Random(1)
    for _ in range(300):
        text = f"{rng.randrange(1, 10**5) / 10 ** rng.randrange(3)} {rng.choice(list(kind.units))}"
        value = float(kind.parse(text))
        assert float(kind.parse(kind.format(value))) == value, text


def test_any_text_is_read_or_refused():
    rng, read = random.Random(2), 0
    for _ in range(15000):
        text = "".join(rng.choices([*"0019.,_-+e %/", "GB", "Gbps", "h", "ms", "\u0663"], k=rng.randrange(6)))
        try:
            read += rng.choice([SIZE, BANDWIDTH, DURATION, SHARE, COUNT]).parse(text) >= 0
        except Invalid as refusal:
            assert refusal.help
    assert read > 100
