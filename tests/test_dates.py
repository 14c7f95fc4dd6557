import random
from datetime import UTC, date, datetime, timedelta

import pytest

from fabricgen.spec.dates import day, instant
from fabricgen.spec.units import Invalid

DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%d-%b-%Y", "%B %d, %Y", "%a, %d %b %Y", "%A %B %d %Y"]
DAYS += ["%d.\u00a0%b.\u00a0%Y", "%Y\u2013%m\u2013%d", "%Y-%m-%d 00:00:00", "%Y\u5e74%m\u6708%d\u65e5"]


def some_days():
    draw = random.Random(1)
    return [date(2030, 1, 1) + timedelta(draw.randrange(2000)) for _ in range(200)]


@pytest.mark.parametrize("form", DAYS)
def test_every_spelling_gives_the_day(form):
    for one in some_days():
        assert day(one.strftime(form)) == day(one.strftime(form).upper()) == one


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y"])
def test_a_day_before_its_year_is_read_only_if_it_reads_one_way(form):
    for one in some_days():
        if one.day > 12 or one.day == one.month:
            assert day(one.strftime(form)) == one
        else:
            with pytest.raises(Invalid, match="ambiguous") as refusal:
                day(one.strftime(form))
            assert f"`{one}`" in refusal.value.help


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("30/06/31", "reads one way"),
        ("June 2031", "reads one way"),
        ("30 Juni 2031", "reads one way"),
        ("2031-02-30", "no day"),
        ("13/13/2031", "no day"),
        ("Friday 30 June 2031", "is a Monday"),
        ("2031-06-30T18:00:00Z", "time of day"),
        ("2031-06-30T00:00:00+02:00", "time of day"),
    ],
)
def test_days_that_are_refused(text, says):
    with pytest.raises(Invalid, match=says):
        day(text)


@pytest.mark.parametrize(
    "text",
    [
        "2031-06-30t18:30:00z",
        "2031-06-30 18:30 UTC",
        "2031/06/30 20:30:00.0 +0200",
        "Mon, 30 Jun 2031 18:30:00 GMT",
        "June 30th, 2031 at 1:30 PM UTC-5",
        "July 1, 2031 12:00 am +530",
    ],
)
def test_every_spelling_gives_the_time(text):
    assert instant(text) == datetime(2031, 6, 30, 18, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["2031-06-30", "30 June 2031 18:00", "2031-06-30 18:00 CST", "2031/06/30 13:00 pm Z", "2031/06/30 1:00 +99"]
)
def test_a_time_without_a_plain_zone_or_hour_is_refused(text):
    with pytest.raises(Invalid, match="not a time with a zone"):
        instant(text)
