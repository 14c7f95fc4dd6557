import csv
import io
import json
import subprocess
import sys

import pytest

from tests.billing.support import LATER, NODE, SPEC, at, bill, changed, codes, sacct


def hours(ran):
    assert ran.status == 0, ran.out
    return ran.json["use"]["gpu_hours"]


def test_steps_and_waiting_jobs_cost_nothing_and_each_attempt_does(tmp_path):
    later = {"Start": "2031-03-11T10:00:00", "End": "2031-03-11T12:00:00"}
    text = sacct(
        {"JobIDRaw": 7, "State": "PREEMPTED", "AllocTRES": "gres/gpu:big=2,gres/gpu=2,gres/gpumem=80G"},
        {"JobIDRaw": "7.batch"},
        {"JobIDRaw": "7.0"},
        {"JobIDRaw": 7, "AllocTRES": "gres/gpu:big=2"} | later,
        {"JobIDRaw": "8_[1-9%2]", "State": "PENDING", "Start": "Unknown", "End": "Unknown"},
        {"JobIDRaw": 9, "State": "CANCELLED by 0", "NodeList": "None assigned"},
    )
    assert hours(ran := bill(tmp_path, text)) == 6
    assert (ran.json["jobs"], codes(ran.json)) == (2, [])


def test_a_running_job_is_billed_as_far_as_it_is_known_to_have_run(tmp_path):
    going = {"Start": at("2031-03-31T20:00Z"), "End": "Unknown", "State": "RUNNING"}
    assert hours(bill(tmp_path, sacct(going))) == hours(bill(tmp_path, sacct(going | {"Elapsed": "1-00:00:00"}))) == 4
    assert hours(ran := bill(tmp_path, sacct(going), "--now=2031-03-31T23:00:00Z")) == 3
    assert (ran.json["to"], codes(ran.json)) == ("2031-03-31T23:00:00+00:00", ["FG2704"])
    assert hours(ran := bill(tmp_path, sacct(going | {"Elapsed": "01:00:00"}))) == 1
    assert (ran.json["running"], codes(ran.json)) == (1, ["FG2704"])


def test_files_that_overlap_bill_a_job_once(tmp_path):
    (tmp_path / "older").write_text(sacct({"End": "Unknown", "State": "RUNNING", "Elapsed": "00:10:00"}, {}))
    assert hours(bill(tmp_path, sacct({}, {}), f"--sacct=hpc={tmp_path / 'older'}")) == 2


def test_accounts_give_tenants_and_projects_and_strangers_are_kept(tmp_path):
    rows = [{"Account": name} for name in ("RED-apollo", "sky", "ghost")] + [{"Comment": "project=x latency=strict"}]
    found = bill(tmp_path, sacct(*rows), "--by=tenant,project,tag").json
    named = {(one["tenant"], one["project"], one["tag"]) for one in found["groups"]}
    assert named == {("red", "apollo", None), ("blue", None, None), (None, None, None), ("red", "x", "project=x")}
    assert (found["unattributed"]["compute_cost"], codes(found)) == ("2.37", ["FG2701"])


def test_pools_are_told_by_hosts_then_by_partition(tmp_path):
    spec = changed(("clusters.hpc.pools.cpu", {"hosts": "c[1-2]", "cpus": 32, "cost": {"node_rate": 2}}))
    text = sacct(
        {"NodeList": "b[01-03],w01", "Partition": "big,wee", "AllocTRES": "gres/gpu=8"},
        {"NodeList": "retired1", "Partition": "wee", "AllocTRES": "gres/shard=3"},
        {"NodeList": "c1", "Partition": "cpu", "AllocTRES": "cpu=8,node=1"},
        {"NodeList": "retired1", "Partition": "gone", "AllocTRES": "gres/gpu=5"},
        {"AllocTRES": "cpu=4"},
    )
    found = bill(tmp_path, text, spec=spec).json
    assert {one["pool"]: one["used_hours"] for one in found["pools"]} == {"hpc/big": 6, "hpc/wee": 3, "hpc/cpu": 0.25}
    assert (found["use"]["gpu_hours"], found["use"]["unpriced"]) == (14, ["compute", "energy"])
    assert "AccountingStorageTRES" in found["diagnostics"][-1]["help"]


def test_what_has_no_price_is_unknown(tmp_path):
    spec = changed(("gpu_classes.big.rate", None), ("sites.ams.energy", None))
    found = bill(tmp_path, sacct({}), spec=spec).json
    (red,) = found["groups"]
    assert (red["gpu_hours"], red["energy_kwh"]) == (1, 1.05)
    assert [red[name] for name in ("compute_cost", "energy_cost", "egress_cost", "cost")] == [None] * 4
    assert [one["help"] for one in found["diagnostics"]] == [
        "set `gpu_classes.big.rate`",
        "set `sites.ams.energy.price`",
    ]
    assert " + ?" in bill(tmp_path, sacct({}), spec=spec, format="text").out


def test_a_pool_that_shrinks_is_idle_only_below_its_floor(tmp_path):
    cloud = {"provider": "aws", "region": "eu-west-1", "country": "IE", "managed": False}
    pools = {"wee": {"gpu": "wee", "gpus_per_node": 4, "nodes": 9, "min_nodes": 1}}
    spec = changed(("sites.ams", cloud), ("clusters.hpc.pools", pools), ("clusters.hpc.managed", False))
    job = {"Partition": "wee", "NodeList": "x[1-2]", "AllocTRES": "gres/gpu=3"}
    (pool,) = bill(tmp_path, sacct(job, job), "--from=2031-03-10", "--to=2031-03-10", spec=spec).json["pools"]
    assert (pool["used_hours"], pool["idle_hours"], pool["capacity_cost"]) == (6, 4 * 23, "59.78")


def test_more_use_than_capacity_is_flagged(tmp_path):
    spec = changed(("clusters.hpc.pools", {"big": NODE | {"gpu": "big", "hosts": "b01"}}))
    assert codes(bill(tmp_path, sacct({"AllocTRES": "gres/gpu=400"}), spec=spec).json) == ["FG2703"]


@pytest.mark.parametrize(
    ("start", "end", "elapsed", "expected"),
    [
        ("01:30", "02:30", "01:00:00", 1),
        ("01:30", "02:30", "02:00:00", 2),
        ("02:30", "04:00", "01:30:00", 1.5),
        ("02:45", "02:15", "", 0.5),
        ("02:15", "02:45", "00:30:00", 0.5),
        ("01:30", "02:30", "", "two ways"),
        ("01:30", "02:30", "00:20:00", "two ways"),
    ],
)
def test_the_repeated_hour_is_resolved_or_refused(tmp_path, start, end, elapsed, expected):
    text = sacct({"Start": f"2031-10-26T{start}:00", "End": f"2031-10-26T{end}:00", "Elapsed": elapsed})
    ran = bill(tmp_path, text, "--month=2031-10", "--timezone=Europe/Amsterdam")
    assert expected in ran.json["fault"]["message"] if isinstance(expected, str) else hours(ran) == expected


def test_two_readings_of_one_length_are_refused_where_they_bill_differently(tmp_path):
    text = sacct({"Start": "2031-10-26T02:15:00", "End": "2031-10-26T02:45:00", "Elapsed": "00:30:00"})
    assert bill(tmp_path, text, "--from=2031-10-26T01:00:00Z", "--to=2031-10-27").status == 1
    assert hours(bill(tmp_path, text, "--month=2031-11")) == 0


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"Start": "2031-03-30T02:30:00", "End": "2031-03-30T04:00:00"}, "skipped"),
        ({"Start": "2031-03-30T01:00:00", "End": "2031-03-30T04:00:00", "Elapsed": "03:00:00"}, "zone that sacct ran"),
        ({"End": "2031-03-09T00:00:00"}, "ends before"),
        ({"Start": "03/10/2031 10:00"}, "not a time"),
        ({"Start": "2031-03-10"}, "not a time"),
        ({"AllocTRES": "gres/gpu=many"}, "TRES"),
        ({"NodeList": "b[01"}, "hosts"),
        ({"JobIDRaw": "1.23457E+06"}, "id"),
    ],
)
def test_a_bad_row_is_refused_at_its_line(tmp_path, row, words):
    ran = bill(tmp_path, sacct({}, row), format="text")
    assert (ran.status, ran.out) == (1, "")
    assert "sacct, line 3: " in ran.err
    assert words in ran.err


def test_files_read_the_same_however_they_were_saved(tmp_path):
    text = sacct({"Comment": "model=caf\u00e9"}, {"Account": "sky"})

    def saved(**dialect):
        csv.writer(out := io.StringIO(), **dialect).writerows(line.split("|") for line in text.splitlines())
        return out.getvalue()

    forms = [text.encode("utf-16"), text.replace("\n", "\r\n").encode("utf-8-sig"), f"March\n\n{text}\n{text}"]
    forms += [saved(), saved(delimiter=";", quoting=csv.QUOTE_ALL), text.replace("\n", "|\n")]
    expected = bill(tmp_path, text, "--by=tenant,tag").json["groups"]
    assert [bill(tmp_path, form, "--by=tenant,tag").json["groups"] for form in forms] == [expected] * len(forms)


def test_the_cluster_is_never_guessed(tmp_path):
    other = {"site": "ams", "scheduler": "slurm", "pools": {"big": NODE | {"gpu": "big", "hosts": "o1"}}}
    spec = changed(("clusters.other", other))
    assert "CLUSTER=FILE" in bill(tmp_path, sacct({}), spec=spec).json["fault"]["message"]
    named = (
        sacct({}, {"JobIDRaw": 1}).replace("Elapsed", "Cluster").replace("||C", "|hpc|C", 1).replace("||C", "|other|C")
    )
    assert hours(ran := bill(tmp_path, named, spec=spec)) == 2
    assert ran.json["clusters"] == ["hpc", "other"]
    assert bill(tmp_path, named).status == 1


def test_standard_input_is_billed_without_any_extra(tmp_path):
    (tmp_path / "spec.yaml").write_text(json.dumps(SPEC))
    code = "import sys; sys.modules['cryptography'] = None; from fabricgen.cli.main import run; run()"
    flags = [tmp_path / "spec.yaml", "--month=2031-03", "--sacct=-", LATER, "--format=json"]
    ran = subprocess.run(
        [sys.executable, "-c", code, "chargeback", *flags], input=sacct({}), capture_output=True, text=True, check=True
    )
    assert json.loads(ran.stdout)["use"]["compute_cost"] == "2.37"


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (["--from=2031-03-01"], 2),
        (["--month=2031-13"], 2),
        (["--by=colour"], 2),
        (["--from=2031-03-02", "--to=2031-03-01"], 1),
        (["--sacct=absent"], 2),
        (["--export=x"], 2),
    ],
)
def test_wrong_flags_bill_nothing(tmp_path, flags, status):
    ran = bill(tmp_path, sacct({}), *flags)
    assert (ran.status, ran.out, bool(ran.err)) == (status, "", True)
