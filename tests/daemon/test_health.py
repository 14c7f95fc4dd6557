import random
import sqlite3
from contextlib import closing

import pytest

from fabricgen.agent.report import Report
from fabricgen.assets import TEMPLATES
from fabricgen.daemon.nodes.reports import settled
from fabricgen.database import FILE, Database
from tests.daemon.nodes import Caller, nodes_of, reasons, report, secured, source
from tests.support import cli

ECC = {"ecc": {"uncorrected": 2}}


@pytest.fixture
def api(tmp_path):
    with secured(tmp_path, source()) as served:
        yield served


def test_an_unfit_node_gets_no_job_until_it_has_recovered(api):
    rig, node = api.rig, Caller(api, "g1")
    assert node.report(first=ECC).status == 200
    assert api.excluded() == {"g1": "health: GPU 0: 2 uncorrectable memory errors since the driver was loaded"}
    whole, small = rig.submit(gpus=24), rig.submit(gpus=16, duration="1 min")
    rig.run(2)
    rig.run(2)
    assert (nodes_of(rig, small), reasons(rig, whole)) == (["g2", "g3"], ["health"])
    assert "g1: GPU 0: 2 uncorrectable" in rig.job(whole)["why"][0]["detail"]
    assert 'pool_unfit_nodes{pool="hpc/h100"} 1' in api.call("GET", "/metrics", api.operator).text
    assert "uncorrectable" in cli("nodes", *api.reach).out

    for first in (None, {"ecc": {"uncorrected": 3}}, None, None):
        node.report(first=first)
        rig.restart()
        rig.run(100)
        assert list(api.excluded()) == ["g1"]
    node.report()
    assert api.excluded() == {}
    rig.run(2)
    rig.run(2)
    assert nodes_of(rig, whole) == ["g1", "g2", "g3"]
    told = [(one["kind"], one["data"]["nodes"]) for one in rig.audit() if one["kind"] in ("excluded", "readmitted")]
    assert told == [("excluded", ["g1"]), ("readmitted", ["g1"])]


def test_a_node_that_fails_while_a_job_is_on_its_way_sends_the_job_back_to_wait(api):
    id = api.rig.submit(gpus=24)
    api.rig.leader.tick()
    api.rig.leader._start_tasks = lambda: None
    api.rig.run(2)
    assert api.rig.job(id)["state"] == "starting"
    Caller(api, "g2").report(first=ECC)
    api.rig.restart()
    api.rig.run(2)
    assert (api.rig.job(id)["state"], api.rig.clusters("SELECT * FROM runs")) == ("waiting", [])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"gpus": 7}, "7 GPUs, where the spec has 8"),
        ({"first": {"model": "NVIDIA A100-SXM4-80GB"}}, "where the spec has h100-sxm"),
        ({"first": {"mig": {"enabled": True}}}, "MIG is on"),
        ({"first": {"lost": True}}, "fallen off the bus"),
        ({"gpus": 0, "problems": [{"kind": "no_driver", "message": "no NVML"}]}, "no NVML"),
        ({"driver": "570.1"}, None),
        ({"first": {"model": None, "memory_bytes": None}}, None),
    ],
)
def test_other_gpus_make_a_node_unfit_and_what_is_unknown_or_only_drift_does_not(tmp_path, given, words):
    with secured(tmp_path, source(driver={"version": "580"})) as api:
        Caller(api, "g3.example.org").report(**given)
        found = api.excluded()
    assert words in found["g3"] if words else found == {}


def test_a_silent_node_stays_as_it_last_was_until_it_is_forgotten(api):
    Caller(api, "g1").report(first=ECC)
    for name in ("g2", "retired"):
        Caller(api, name).report()
    api.rig.run(86500)
    api.operator = api.token(None, role="operator")
    assert list(api.excluded()) == ["g1"]
    pool = api.call("GET", "/v1/overview", api.operator).json["pools"]["hpc/h100"]
    assert (pool["nodes"], pool["unfit"], pool["silent"]) == (2, 1, 2)
    assert [one["node"] for one in api.call("GET", "/v1/reports", api.operator).json["reports"]] == ["g1", "g2"]
    assert [cli("nodes", "--forget", "hpc/g1", *api.reach).status for _ in range(2)] == [0, 1]
    assert (api.excluded(), len(api.rig.audit("report_forgotten"))) == ({}, 1)


def test_a_node_may_only_report_for_itself_and_only_staff_read_reports(api, monkeypatch):
    monkeypatch.setattr("fabricgen.daemon.nodes.reports._PAGE", 1)
    node, user, auditor = Caller(api, "g1"), api.token(), api.token(None, role="auditor")
    assert api.call("GET", "/v1/reports", auditor).json == {"reports": []}
    assert [node.report(**who).status for who in ({"node": "g2"}, {"cluster": "lab"}, {"node": "g1"})] == [
        403,
        403,
        200,
    ]
    assert [node.post("/v1/reports", body).status for body in ("", "[]", '{"version": 2}', b"\xff")] == [400] * 4
    assert (Caller(api, "g1", "elsewhere").report().status, Caller(api, "g2").report().status) == (403, 200)
    both = api.authority.client(*api.authority.issue("g1", "fabricgen:agents:hpc", "sre", "imaging"))
    for path in ("/v1/reports", "/v1/overview", "/v1/jobs", "/v1/whoami", "/v1/attestation/keys", "/metrics"):
        assert api.refusal("GET", path, tls=both) == (403, "forbidden")
    person = api.authority.client(*api.authority.issue("g1", "sre"))
    assert api.refusal("POST", "/v1/reports", body=report().to_json(), tls=person) == (403, "forbidden")
    assert api.refusal("POST", "/v1/reports", api.operator, report().to_json()) == (401, "unauthenticated")
    for path in ("/v1/reports", "/v1/exclusions", "/v1/attestation/keys"):
        assert api.refusal("GET", path, user) == (403, "forbidden")
    assert api.refusal("DELETE", "/v1/reports/hpc/g1", auditor) == (403, "forbidden")
    found = list(map(Report.from_data, api.call("GET", "/v1/reports", auditor).json["reports"]))
    assert found == [report(node=name, cluster="hpc") for name in ("g1", "g2")]


def test_a_node_is_out_exactly_until_its_reports_have_been_good_for_long_enough():
    rng, state, now, good_since = random.Random(9), {}, 0.0, -1e9
    for _ in range(3000):
        now, bad = now + rng.choice([1, 30, 90]), rng.random() < 0.2
        good_since = None if bad else now if good_since is None else good_since
        state = settled(state, {"pool": "broken" if bad else None}, now, 120)
        assert bool(state) == (bad or now - good_since < 120)


def test_a_database_of_the_first_format_is_migrated_and_keeps_its_rows(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as old:
        meta = "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL); INSERT INTO meta VALUES ('format', '1');"
        rows = "INSERT INTO drains VALUES ('site', 'fra', 'ada', 'flood', 1);"
        old.executescript(meta + (TEMPLATES / "database/001.sql").read_text() + rows)
    with closing(Database(tmp_path)) as database, database.read() as tx:
        assert int(tx.get("format")) > 1
        assert (tx.rows("SELECT reason FROM drains"), tx.rows("SELECT * FROM health")) == ([("flood",)], [])


def test_of_two_nodes_that_differ_only_in_partition_mode_one_is_kept_off(tmp_path):
    spec = source() | {"gpu_classes": {"h100": {"model": "mi300x"}}}
    with secured(tmp_path, spec) as api:
        for name, mode in (("g1", "spx"), ("g2", "cpx")):
            gpus = [{"index": n, "vendor": "amd", "model": "AMD Instinct MI300X", "partition": mode} for n in range(8)]
            assert (
                Caller(api, name).post("/v1/reports", {"version": 1, "source": "amd-smi", "gpus": gpus}).status == 200
            )
        excluded = api.excluded()
    assert list(excluded) == ["g2"] and "partitioned as cpx" in excluded["g2"]
