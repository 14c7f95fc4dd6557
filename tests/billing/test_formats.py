import csv
import json
import re
from decimal import Decimal

import pytest

from fabricgen.reports.spreadsheet import cell
from tests.billing.support import bill, changed, focus, sacct
from tests.support import shared

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "x;=1"]


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    data = {"classification": "internal", "at": ["ams"]}
    changes = [("datasets.sized", data | {"size": "1 TB"}), ("datasets.vague", data), ("pricing.tiers.dedicated", 1.5)]
    jobs = [{"Comment": f'project="{text}"'} for text in FORMULAS] + [{"Account": "=ghost"}]
    folder = tmp_path_factory.mktemp("focus")
    return focus(
        bill(
            folder,
            sacct(*jobs).replace("\r", "\\\r"),
            "--timezone=Europe/Amsterdam",
            spec=changed(*changes),
            format="csv",
        )
    )


def test_the_columns_are_those_of_focus(rows):
    with shared("upstream/focus/columns-1.2.csv").open() as file:
        columns = {one["column_id"]: one for one in csv.DictReader(file)}
    own = [name for name in rows[0] if not name.startswith("x_")]
    assert list(rows[0])[: len(own)] == own
    assert {name for name, one in columns.items() if one["feature_level"] == "Mandatory"} <= set(own) <= set(columns)
    shapes = {"Decimal": r"-?\d+(\.\d+)?", "Date/Time": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "JSON": r"\{.*\}"}
    for row, name in ((row, name) for row in rows for name in own):
        shape = shapes.get(columns[name]["data_type"], r"(?s).+")
        assert re.fullmatch(shape, row[name]) or (not row[name] and columns[name]["allows_nulls"] == "True"), (
            name,
            row,
        )


def test_the_rules_between_columns_hold(rows):
    assert {row["ChargeCategory"] for row in rows} == {"Usage", "Adjustment"}
    for row in rows:
        assert row["BillingPeriodStart"] <= row["ChargePeriodStart"] < row["ChargePeriodEnd"] <= row["BillingPeriodEnd"]
        measured = {bool(row[name]) for name in ("ConsumedQuantity", "ConsumedUnit", "PricingQuantity", "PricingUnit")}
        assert measured == {row["ChargeCategory"] == "Usage"}
    days = {(row["ChargePeriodStart"], row["ChargePeriodEnd"]) for row in rows}
    assert ("2031-03-29T23:00:00Z", "2031-03-30T22:00:00Z") in days
    assert {row["ResourceName"] for row in rows if row["x_Price"] == "Unknown"} == {"vague"}


def test_text_stays_text_and_numbers_stay_numbers(rows):
    assert sorted({json.loads(row["Tags"])["project"] for row in rows if row["Tags"]}) == sorted(FORMULAS)
    cells = [piece for row in rows for value in row.values() for piece in value.split(";")]
    risky = {text for text in cells if re.match(r"[\t\r]|\s*[=+@-]", text)}
    assert risky == {"-10.67"}
    assert [cell(value) for value in ("-1", Decimal(-1), "a\x1b", None)] == ["'-1", "-1", "a\\x1b", ""]


def test_the_page_stands_alone_and_escapes(tmp_path):
    text = sacct({"Comment": 'project="<script>x</script>" <b>=<i>'})
    page = bill(tmp_path, text, "--by=project", format="html").out
    assert page.count("<svg") == 3
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|<b>|<i>|src=|href=", page)
