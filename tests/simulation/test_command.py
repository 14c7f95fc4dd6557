"""`fabricgen simulate`, and the traces that it reads."""

import json
import random
from datetime import UTC, datetime

import pytest

from fabricgen.simulation.trace import BadTrace
from fabricgen.spec.models.tenants import Job
from tests.plan.support import edited
from tests.simulation.support import AWAY, BASE, START, job, trace_of
from tests.support import cli, shared
from tests.support.fabrics import random_job, random_spec

NOW = ("--now", "2031-01-01T00:00:00Z")
SACCT = """JobIDRaw|Account|ReqTRES|Submit|Start|End|Timelimit|State|Comment
1|A|cpu=8,gres/gpu=8|2031-01-01T01:00:00|2031-01-01T05:00:00|2031-01-01T07:00:00|04:00:00|COMPLETED|latency=strict
1.batch|a|cpu=8,gres/gpu=8|2031-01-01T05:00:00|2031-01-01T05:00:00|2031-01-01T07:00:00||COMPLETED|
2|b-x|gres/gpu:h100=2|2031-01-01T02:00:00|2031-01-01T02:00:00|2031-01-01T03:00:00|UNLIMITED|FAILED|
3|b|cpu=1|2031-01-01T02:00:00|2031-01-01T02:00:00|2031-01-01T03:00:00|01:00:00|COMPLETED|
4|b|gres/gpu=1|2031-01-01T02:00:00|Unknown|Unknown|01:00:00|PENDING|
5|c|gres/gpu=1|2031-01-01T02:00:00|2031-01-01T02:00:00|2031-01-01T03:00:00|01:00:00|COMPLETED|datasets=secret
"""


@pytest.fixture
def simulate(tmp_path):
    def run(trace, *flags, edits=(), encoding="utf-8"):
        (tmp_path / "lab.yaml").write_text(json.dumps(edited(BASE, dict(edits))))
        text = trace if isinstance(trace, str) else "".join(json.dumps(one) + "\n" for one in trace or ())
        (tmp_path / "trace").write_bytes(text.encode(encoding))
        source = () if trace is None else ("--trace", tmp_path / "trace")
        return cli("simulate", tmp_path / "lab.yaml", *source, *NOW, *flags)

    return run


def test_a_line_gives_the_job_that_a_job_file_would():
    rng = random.Random(1)
    spec = random_spec(rng)
    jobs = [random_job(rng, spec, outputs=True)[0] for _ in range(300)]
    jobs.append(
        {"gpus": "4", "duration": "1h 5min", "name": 7, "deadline": "2031-01-01T00:00:00+02:00", "command": ["a"]}
    )
    arrivals = trace_of(one | {"submit": index, "x-note": []} for index, one in enumerate(jobs)).arrivals
    assert [one.job().model_dump() for one in arrivals] == [Job.model_validate(one).model_dump() for one in jobs]


def test_times_are_dates_durations_or_seconds_in_any_order():
    times = ["2031-01-01T03:00:00+01:00", "90 min", 0.5, "60", START + 30]
    assert [one.submit - START for one in trace_of(map(job, times)).arrivals] == [0.5, 30, 60, 5400, 7200]


@pytest.mark.parametrize(
    "wrong",
    [{"gpus": True}, {"gpus": 1.5}, {"duration": 60}, {"run_time": []}, {"run_time": True}, {"name": ""}]
    + [{"submit": value} for value in (-1, "2031-01-01T00:00:00", None, "nan", 1.9e12)],
)
def test_a_wrong_value_is_refused_even_after_a_right_one(wrong):
    with pytest.raises(BadTrace) as refusal:
        trace_of([job(gpus=1, run_time=1), job(**wrong)])
    assert [(one.span.line, one.path) for one in refusal.value.found] == [(2, tuple(wrong))]


@pytest.mark.parametrize(
    ("trace", "said"),
    [
        ("", "holds no job"),
        ('{"gpus": 1, "duration": "1 h", "submt": 0}', "did you mean `submit`?"),
        ('{"gpus": 1, "gpus": 2}', "`gpus` is given twice"),
        ('\n{"gpus": 1', "trace:2:11"),
        ("[{}]", "found a list"),
        ("gpus: 1\n", "neither JSON Lines"),
        (SACCT.replace("Submit", "Eligible"), "the header has no Submit"),
        (SACCT.replace("gres/gpu=8", "gres/gpu=x"), "trace:2:1"),
    ],
)
def test_a_bad_trace_is_told_at_its_line(simulate, trace, said):
    ran = simulate(trace)
    assert (ran.status, ran.out, said in ran.err) == (1, "", True), ran.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_report_has_the_contract_s_keys(simulate, encoding):
    report = simulate(f"{json.dumps(job())}\r\n\r\n", "--format", "json", encoding=encoding).json
    assert [report[key] for key in ("version", "jobs", "finished", "cost", "utilization")] == [1, 1, 1, 17.2, 0.5]
    assert (report["wait_seconds"]["p95"], report["tenants"]["a"]["gpu_hours"]) == (0, 8)


def test_sacct_s_jobs_are_sent_when_they_were_and_run_as_long_as_they_did(simulate):
    flags = ("--format", "json", "--sacct-timezone", "Europe/Oslo")
    report = simulate(SACCT, *flags, edits={"tenants.b.projects.x": {}}).json
    assert (report["start"], report["end"]) == ("2031-01-01T00:00:00Z", "2031-01-01T02:00:00Z")
    assert ([one["gpu_hours"] for one in report["tenants"].values()], list(report["refusals"])) == (
        [16, 2, 0],
        ["residency"],
    )
    assert report["notes"] == ["Left out: 1 job without GPUs and 1 job that never ran or had not ended."]


def test_sacct_s_json_is_read(simulate):
    start = int(datetime(2031, 1, 1, tzinfo=UTC).timestamp())
    one = {"job_id": 1, "name": "x", "account": "a", "nodes": "n1", "partition": "p", "comment": {"job": None}}
    one |= {"state": {"current": ["COMPLETED"]}, "tres": {"requested": [{"type": "gres", "name": "gpu", "count": 4}]}}
    one["time"] = {"submission": start, "start": start + 60, "end": start + 3660, "limit": {"set": True, "number": 90}}
    assert simulate(json.dumps({"meta": {}, "jobs": [one]}, indent=2), "--format", "json").json["gpu_hours"] == 4


def test_alibaba_s_pods_are_replayed(simulate):
    lines = (
        shared("real/traces/alibaba-gpu-2023/openb_pod_list_default.csv").read_text().splitlines(keepends=True)[:400]
    )
    ran = [row for line in lines[1:] if (row := line.strip().split(","))[3] != "0" and row[10]]
    report = simulate("".join(lines), "--format", "json", edits={"clusters.home.pools.p.nodes": 20}).json
    hours = sum(int(row[3]) * (int(row[9]) - int(row[10])) for row in ran) / 3600
    assert (report["finished"], report["gpu_hours"]) == (len(ran), pytest.approx(hours))


def test_made_up_demand_has_its_load_and_its_seed(simulate):
    flags = ("--jobs", 600, "--load", "40%", "--format", "json", "--seed")
    first, again, other = (simulate(None, *flags, seed, edits={"required_tags": ["x"]}).json for seed in (1, 1, 2))
    assert first == again != other
    assert (first["finished"], first["utilization"]) == (600, pytest.approx(0.4, abs=0.06))


def test_scenarios_stand_side_by_side_and_names_stay_text(simulate, tmp_path):
    odd, both = "<script>x</script>", AWAY | {"tenants.b.weight": 1}
    (tmp_path / "small.yaml").write_text(json.dumps(BASE))
    jobs = [job(gpus=16), job(gpus=16), job(name=odd, tenant=odd)]
    flags = ("--against", tmp_path / "small.yaml", "--against-strategy", "first-fit", "--without", "away")
    report = simulate(jobs, *flags, "--format", "json", edits=both).json
    found = [(one["scenario"], one["seconds"]) for one in (report, *report["against"])]
    assert found == [("lab.yaml", 3600), ("small.yaml", 7200), ("first-fit", 3600), ("without away", 7200)]
    page = simulate(jobs, *flags, "--format", "html", edits=both).out
    assert (page.count("<svg"), odd in page, "&lt;script&gt;" in page) == (8, False, True)
    assert "WITHOUT AWAY" in simulate(jobs, *flags, edits=both).out
    assert "did you mean `away`" in simulate(jobs, "--without", "awy", edits=both).err
