"""Seeded jobs around month ends and clock changes, against an oracle that walks through each minute."""

import random
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from math import floor
from zoneinfo import ZoneInfo

import pytest

from tests.billing.support import at, bill, changed, focus, sacct

SITE = ZoneInfo("Europe/Amsterdam")
POOLS = {"big": (Fraction("2.37"), Fraction("4.2") / 4), "wee": (Fraction("0.61") / 3, Fraction("0.9") / 12)}
"""The price of a unit's hour, and its kW."""
TENANTS = {"red": "red", "navy": "blue", "ghost": None}
SEASONS = [
    ("2031-03-29T00:00Z", "Europe/Amsterdam"),
    ("2031-10-25T00:00Z", "UTC"),
    ("2031-10-30T00:00Z", "America/New_York"),
    ("2031-10-03T00:00Z", "Australia/Lord_Howe"),
    ("2031-03-08T00:00Z", "America/Havana"),
    ("2032-02-27T00:00Z", "Asia/Kathmandu"),
]
MINUTES = 5 * 1440


def jobs_from(chance, first):
    for _ in range(30):
        start = first + 60 * chance.randrange(MINUTES - 2000)
        end = start + 60 * chance.choice([1, 7, chance.randrange(1, 2000)])
        yield (
            chance.choice(list(TENANTS)),
            chance.choice("xy"),
            chance.choice(list(POOLS)),
            chance.randint(1, 4),
            start,
            end,
        )


def rows(jobs):
    return sacct(
        *(
            {"Account": account, "Comment": f"model={tag}", "Partition": pool, "NodeList": f"{pool[0]}01"}
            | {"AllocTRES": f"gres/{'gpu' if pool == 'big' else 'shard'}={units}", "Start": start, "End": end}
            for account, tag, pool, units, start, end in jobs
        )
    )


def oracle(jobs, zone, month):
    minutes = Counter()
    for account, tag, pool, units, start, end in jobs:
        for second in range(start, end, 60):
            if datetime.fromtimestamp(second, zone).month == month:
                clock = datetime.fromtimestamp(second, SITE)
                minutes[TENANTS[account], tag, pool, not (6, 0) <= (clock.hour, clock.minute) < (22, 30)] += units
    exact = Counter()
    for (*line, cheap), count in minutes.items():
        rate, kw = POOLS[line[2]]
        exact[*line, "compute_cost"] += rate * count / 60
        exact[*line, "energy_cost"] += kw * Fraction("1.25") * Fraction("0.13" if cheap else "0.21") * count / 60
    return {line: Decimal(floor(amount * 100 + Fraction(1, 2))) / 100 for line, amount in exact.items()}


def lines(found):
    items = ("compute_cost", "energy_cost")
    return {
        (one["tenant"], one["tag:model"], one["class"], item): Decimal(one[item])
        for one in found["groups"]
        for item in items
    }


@pytest.mark.parametrize(("first", "zone"), SEASONS)
def test_each_line_of_a_month_is_the_oracle_s_to_the_cent(tmp_path, first, zone):
    jobs, zone = list(jobs_from(random.Random(first), at(first))), ZoneInfo(zone)
    for year, month in {datetime.fromtimestamp(job[4], zone).timetuple()[:2] for job in jobs}:
        found = bill(
            tmp_path, rows(jobs), f"--month={year}-{month:02}", f"--timezone={zone}", "--by=tenant,tag:model,class"
        ).json
        assert lines(found) == oracle(jobs, zone, month)
        hours = Decimal(at(found["to"]) - at(found["from"])) / 3600
        for pool, rate in zip(found["pools"], ("2.37", "0.61"), strict=True):
            assert Decimal(pool["used_cost"]) + Decimal(pool["idle_cost"]) == 160 * hours * Decimal(rate)


@pytest.mark.parametrize(("first", "zone"), SEASONS)
def test_adjacent_periods_add_up_and_every_view_agrees(tmp_path, first, zone):
    chance = random.Random(zone)
    text = rows(jobs_from(chance, at(first)))
    data = {"classification": "internal", "size": "7 TB", "at": ["ams"], "tenants": ["red", "blue"]}
    spec = changed(("datasets.d", data), ("pricing.tiers.time_slice", 1.37))
    moments = sorted(at(first) + chance.randrange(MINUTES * 60) for _ in range(2))
    a, b, c = (datetime.fromtimestamp(one, UTC).isoformat() for one in (*moments, at(first) + MINUTES * 60))

    def billed(start, end, *flags, **more):
        return bill(tmp_path, text, f"--from={start}", f"--to={end}", f"--timezone={zone}", *flags, spec=spec, **more)

    def sums(*periods):
        found = Counter()
        for row in (row for period in periods for row in focus(billed(*period, format="csv"))):
            line = tuple(
                row[name] for name in ("SubAccountId", "Tags", "ResourceId", "ServiceName", "ChargeDescription")
            )
            found.update({(*line, name): Decimal(row[name] or 0) for name in ("BilledCost", "ConsumedQuantity")})
        return found

    whole = sums((a, c))
    assert sums((a, b), (b, c)) == whole
    total = sum(amount for line, amount in whole.items() if line[-1] == "BilledCost")
    for by in chance.sample(["tenant", "project", "tag", "class,site", "tag:model"], 2):
        found = billed(a, c, f"--by={by}").json
        assert sum(Decimal(one["cost"]) for one in found["groups"]) == Decimal(found["use"]["cost"])
        assert (
            Decimal(found["use"]["cost"]) + Decimal(found["idle"]["cost"]) == Decimal(found["total"]["cost"]) == total
        )
    assert f"{total:,}" in billed(a, c, format=chance.choice(["text", "html"])).out


def test_jobs_of_less_than_a_cent_are_not_rounded_away(tmp_path):
    found = bill(tmp_path, sacct(*[{"End": "2031-03-10T10:00:01"}] * 3600)).json
    assert (found["use"]["gpu_hours"], found["use"]["compute_cost"]) == (1, "2.37")
