import json
from datetime import date, timedelta

import pytest

from fabricgen.forecast import months
from tests.finops.support import TODAY, data, run
from tests.support import ROOT, cli

HARBOUR = ROOT / "specs/harbour.yaml"
BUSY = {"2030-09": 16, "2030-10": 24, "2030-11": 36, "2030-12": 54}


@pytest.fixture(scope="module")
def bill(tmp_path_factory):
    """Writes what `chargeback` does, for one job a month that runs throughout it."""
    folder = tmp_path_factory.mktemp("bills")
    rows = ["JobID|Cluster|Account|Partition|User|State|Submit|Start|End|AllocTRES|NodeList"]
    for number, (month, gpus) in enumerate(BUSY.items(), 1):
        start = date.fromisoformat(f"{month}-01")
        times = "|".join(f"{day}T00:00:00" for day in (start, start, months.after(start, 1)))
        rows.append(f"{number}|train|imaging|h100|u|COMPLETED|{times}|cpu=8,gres/gpu={gpus},node=8|oul[01-08]")
    (folder / "sacct.txt").write_text("\n".join(rows) + "\n")

    def write(kind, *period):
        flags = ["--sacct", folder / "sacct.txt", "--timezone", "Europe/Helsinki", "--now", TODAY, "--format", kind]
        ran = cli("chargeback", HARBOUR, *flags, *period)
        assert ran.status == 0, ran.err + ran.out
        path = folder / f"{'_'.join(period)[2:]}.{kind}"
        path.write_text(ran.out, "utf-8")
        return path

    return write


def forecast(*files):
    return cli("forecast", HARBOUR, "--now", TODAY, "--format", "json", "--history", *files)


def test_it_reads_what_chargeback_writes(bill):
    mixed = [bill(kind, "--month", month) for kind, month in zip(("json", "csv") * 2, BUSY, strict=True)]
    assert forecast(*mixed).json["classes"]["h100"]["history"] == BUSY
    whole = forecast(bill("csv", "--from", "2030-09-01", "--to", "2030-12-31")).json
    assert whole["classes"]["h100"]["history"] == pytest.approx(BUSY, rel=0.005)
    assert (whole["classes"]["h100"]["basis"], whole["left_out"]) == ("history", [])
    twice = forecast(mixed[0], bill("csv", "--month", "2030-09"))
    assert (twice.status, twice.json["diagnostics"][0]["code"]) == (1, "FG2903")


def test_parts_of_a_month_are_averaged_and_a_sum_of_months_is_said(bill):
    first = bill("json", "--from", "2030-10-01", "--to", "2030-10-03")
    rest = bill("csv", "--from", "2030-10-04", "--to", "2030-10-31")
    assert forecast(first, rest).json["classes"]["h100"]["history"] == {"2030-10": 24}
    assert "under a week" in forecast(first).err
    assert "one sum for all months" in forecast(bill("json", "--from", "2030-09-01", "--to", "2030-12-31")).err


@pytest.mark.parametrize(("encoding", "comma"), [("utf-8", ","), ("utf-16", ";"), ("utf-8-sig", "\t")])
def test_a_plain_table_gives_the_trend(tmp_path, encoding, comma):
    rows = ["Month,GPU,GPU hours", "2030-12,v100,5", "2031-01,h100,9"]
    for time in range(-6, 0):
        month = months.after(date(2031, 1, 1), time)
        hours = (months.after(month, 1) - month) / timedelta(hours=1)
        rows += [f"{month:%Y-%m},h100,{25 * 2 ** (time / 12) * hours:{'.15E' if comma == ';' else ''}}"] * 2
    (tmp_path / "use.csv").write_bytes("\r\n".join(rows).replace(",", comma).encode(encoding))
    found = data(tmp_path, "forecast", {}, "--history", tmp_path / "use.csv")
    h100 = found["classes"]["h100"]
    assert (h100["growth"], h100["scenarios"]["expected"]["busy_gpus"][::6]) == (1, [50, 70.7])
    assert ["v100" in found["left_out"][0], "not over" in found["left_out"][1]] == [True, True]


BILL = {"format": 1, "from": "2030-01-01T00:00:00Z", "to": "2030-02-01T00:00:00Z"}
USED = [{"pool": "own/big", "used_hours": 5}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header names"),
        ("month,gpu,gpu_hours\n", "no GPUs"),
        ("month,gpu,gpu_hours\n03/2030,h100,5\n", "use:2"),
        ("month;gpu;gpu_hours\n2030-03;h100;1,5\n", "`1,5` is not a number"),
        ("month,gpu,gpu_hours\n2030-03,h100,\n", "is not a number"),
        ('{"format": 1,\n', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ("[]", "no bill"),
        (json.dumps(BILL | {"pools": USED, "format": 2}), "no bill"),
        (json.dumps(BILL | {"pools": [USED[0] | {"used_hours": float("nan")}]}), "no bill"),
        (json.dumps(BILL | {"pools": USED, "to": BILL["from"]}), "does not end"),
    ],
)
def test_a_bad_history_is_refused_at_its_place(tmp_path, text, words):
    (tmp_path / "use").write_text(text)
    ran = run(tmp_path, "forecast", {}, "--history", tmp_path / "use")
    assert (ran.status, ran.out) == (1, "")
    assert words in ran.err
