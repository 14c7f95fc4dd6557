import random
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest

from fabricgen.finops.energy import Tariff
from fabricgen.finops.money import split
from fabricgen.finops.rework import best_interval, overhead
from fabricgen.spec.models.sites import Site

CHANGES = {
    "Europe/Berlin": ["2031-03-30", "2031-10-26"],
    "America/Santiago": ["2024-04-07", "2024-09-08"],
    "Australia/Lord_Howe": ["2024-04-06", "2024-10-05"],
    "Asia/Kathmandu": ["2032-02-29"],
    "Pacific/Apia": ["2011-12-30"],
}


def tariff(zone, hours):
    energy = {"pue": "1.5", "price": "0.30", "off_peak": {"hours": hours, "price": "0.10"}}
    return Tariff(Site(country="DE", timezone=zone, energy=energy))


def moment(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


@pytest.mark.parametrize("zone", CHANGES)
def test_the_integral_is_the_sum_of_its_minutes_across_clock_changes(zone):
    rng, clock = random.Random(zone), ZoneInfo(zone)
    for _ in range(25):
        opens, closes = rng.sample(range(0, 1440, 15), 2) if rng.random() < 0.5 else (rng.choice([150, 1380]), 135)
        priced = tariff(zone, "-".join(f"{minute // 60}:{minute % 60:02}" for minute in (opens, closes)))
        start = moment(rng.choice(CHANGES[zone])) - 60 * rng.randrange(1500)
        end = start + 60 * rng.randrange(3500)
        walls = [datetime.fromtimestamp(second, clock) for second in range(start, end, 60)]
        minutes = [wall.hour * 60 + wall.minute for wall in walls]
        cheap = sum(opens <= one < closes if opens < closes else one >= opens or one < closes for one in minutes)
        assert priced.off_peak_seconds(start, end) == 60 * cheap
        assert priced.cost(start, end) == (Decimal("0.15") * cheap + Decimal("0.45") * (len(walls) - cheap)) / 60
        middle = rng.uniform(start, end)
        assert abs(priced.cost(start, middle) + priced.cost(middle, end) - priced.cost(start, end)) < Decimal("1e-20")


def test_a_year_has_as_many_off_peak_hours_as_if_the_clocks_never_changed():
    year = moment("2031-01-01"), moment("2032-01-01")
    assert tariff("Europe/Berlin", "22:00-06:00").off_peak_seconds(*year) == 365 * 8 * 3600


@pytest.mark.parametrize(
    ("site", "cost"),
    [({}, None), ({"provider": "partner"}, 0), ({"provider": "aws"}, 0), ({"provider": "aws", "energy": {}}, None)],
)
def test_energy_is_part_of_a_rent_and_otherwise_unknown(site, cost):
    assert Tariff(Site(country="DE", **site)).cost(0, 3600) == cost


def test_a_split_loses_no_cent_and_moves_none_far():
    rng = random.Random(1)
    for _ in range(300):
        amount = Decimal(rng.randrange(10**9)) / 100
        weights = {name: rng.choice([1, 3, Decimal("0.7"), 10**9]) for name in range(rng.randint(1, 9))}
        parts, total = split(amount, weights), Fraction(sum(weights.values()))
        assert sum(parts.values()) == amount
        for name, part in parts.items():
            assert abs(Fraction(part) - Fraction(amount) * Fraction(weights[name]) / total) < Fraction(1, 100)


def simulated(rng, interval, every, write, restart, hours=20_000):
    """The overhead of one job, run through interruptions one at a time."""
    clock = kept = 0.0
    while clock < hours * 3600:
        life = rng.expovariate(1 / every)
        clock, kept = clock + life, kept + max(life - restart, 0) // (interval + write) * interval
    return clock / kept - 1


@pytest.mark.parametrize(("every", "write", "restart"), [(14400, 120, 300), (3600, 300, 600), (900, 200, 60)])
def test_the_checkpoint_formula_agrees_with_a_monte_carlo(every, write, restart):
    best = best_interval(every, write)
    seen = {k: simulated(random.Random(7), best * k, every, write, restart, every * 8) for k in (0.5, 1, 2)}
    for factor, share in seen.items():
        assert share == pytest.approx(overhead(best * factor, every, write, restart), rel=0.02)
    assert min(seen, key=seen.get) == 1
    assert all(overhead(best * k, every, write, restart) > overhead(best, every, write, restart) for k in (0.99, 1.01))


def test_with_rare_interruptions_the_best_interval_is_youngs():
    assert best_interval(10**8, 50) == pytest.approx((2 * 50 * 10**8) ** 0.5, rel=0.001)
