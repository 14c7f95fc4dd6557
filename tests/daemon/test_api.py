import json
import logging
import random
import subprocess

import pytest

from fabricgen.daemon.api import openapi
from fabricgen.daemon.api.access import Limiter
from fabricgen.daemon.callers import Denied
from fabricgen.database import Unavailable
from tests.daemon.nodes import OF_NODES
from tests.daemon.served import JOB, Served
from tests.daemon.support import Rig
from tests.support import cli, need


@pytest.fixture
def api(tmp_path):
    with Served(Rig(tmp_path)) as served:
        yield served


@pytest.fixture(scope="module")
def common(tmp_path_factory):
    """For tests that leave no job or drain behind that another would notice."""
    with Served(Rig(tmp_path_factory.mktemp("api")), max_body="4 KiB") as served:
        yield served


def test_the_description_has_the_real_routes_and_each_answers_as_described(api):
    described = openapi.description()["paths"]
    operations = {(m.upper(), p): one for p, item in described.items() for m, one in item.items() if m != "parameters"}
    real = {(route.method, route.resource.canonical) for route in api.app.router.routes() if route.method != "HEAD"}
    assert {one for one in real if one[1].startswith("/v1/") or one in operations} == set(operations)

    token = api.token(role="operator")
    id = api.submit(token, datasets=["tiles"], gpu="b200", name="whole")
    api.rig.run()
    api.rig.run(7200)
    bodies = {"submit": JOB, "drain": {"reason": "firmware"}, "alert": {"alerts": []}}
    # Those for nodes, and those that need what a node has sent, are in test_attestation.py.
    operations = {key: one for key, one in operations.items() if one["operationId"] not in OF_NODES}
    for (method, path), operation in operations.items():
        url = path.format(id=id, kind="pool", name="train%2Fh100") + "?drain=link" * (path == "/v1/alerts")
        api.call(method, url, token, bodies.get(operation["operationId"]))
        needs_credentials = operation.get("security", [True]) not in ([], [{}, {"bearer": []}, {"certificate": []}])
        assert (api.call(method, url).status == 401) == needs_credentials, path
    assert api.answered == {one["operationId"] for one in operations.values()}


def test_a_tenant_sees_submits_and_cancels_only_its_own(api):
    mine, theirs = api.token("imaging"), api.token("students")
    id, other = api.submit(mine), api.submit(theirs)
    api.rig.run()
    for method, tail in (("GET", ""), ("GET", "/explain"), ("GET", "/receipt"), ("DELETE", "")):
        assert api.refusal(method, f"/v1/jobs/{id}{tail}", theirs) == (404, "not_found")
    assert api.refusal("POST", "/v1/jobs", theirs, JOB | {"tenant": "imaging"}) == (403, "forbidden")
    assert api.refusal("GET", "/v1/jobs?tenant=imaging", theirs) == (403, "forbidden")
    assert api.refusal("GET", "/v1/jobs", theirs, headers={"Fabricgen-Tenant": "imaging"}) == (403, "forbidden")
    assert api.refusal("PUT", "/v1/drains/site/rtm", theirs, {"reason": "x"}) == (403, "forbidden")
    assert api.refusal("POST", "/v1/alerts?drain=site", theirs, {"alerts": []}) == (403, "forbidden")
    assert [job["id"] for job in api.call("GET", "/v1/jobs", theirs).json["jobs"]] == [other]
    assert list(api.call("GET", "/v1/overview", theirs).json["tenants"]) == ["students"]

    auditor = api.token(None, role="auditor")
    assert len(api.call("GET", "/v1/jobs", auditor).json["jobs"]) == 2
    assert api.refusal("DELETE", f"/v1/jobs/{id}", auditor) == (403, "forbidden")
    assert api.refusal("POST", "/v1/jobs", auditor, JOB) == (403, "forbidden")
    assert api.refusal("GET", f"/v1/jobs/{id}/receipt", mine) == (404, "no_receipt")
    assert api.call("DELETE", f"/v1/jobs/{id}", api.token(None, role="operator")).json["stopping"]


def test_the_same_key_gives_the_same_job_as_json_or_yaml(common):
    token, key = common.token(), {"Idempotency-Key": "one"}
    first = common.call("POST", "/v1/jobs", token, JOB | {"name": None, "x-note": "ignored"}, key)
    again = common.call("POST", "/v1/jobs", token, "gpus: 8\nduration: 60 min\ntags: {project: test}\n", key)
    assert (first.status, again.status, again.json["id"]) == (201, 200, first.json["id"])
    assert common.call("GET", first.headers["Location"], token).json["job"] == JOB | {"tenant": "imaging"}
    assert common.refusal("POST", "/v1/jobs", token, JOB | {"gpus": 1}, key) == (409, "conflict")
    assert common.refusal("POST", "/v1/jobs", token, JOB, {"Idempotency-Key": "k" * 256}) == (400, "invalid")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"gpus": 8, "durtion": "1 h"}', "did you mean `duration`?"),
        ('{"gpus": -1, "duration": "1 h"}', "gpus: `-1` is out of range"),
        ('{"gpus": NaN, "duration": "1 h"}', "gpus: `NaN` is not a whole number"),
        ('{"gpus": 8, "duration": 60}', "duration: `60` has no unit"),
        ('{"gpus": 8, "gpus": 9}', "`gpus` is defined twice"),
        ('{"gpus": 8, "duration": "1 h", "name": "\\ud800"}', "surrogate"),
        ('{"gpus": 8, "duration": "1 h", "name": "\\u0000"}', "U+0000"),
        ('{"gpus": 8, "duration": "1 h", "gpu": ""}', "this text is empty"),
        (json.dumps(dict.fromkeys(range(257), 1)), "may hold 256 keys"),
        ('{"gpus": 8', "not valid YAML"),
        ("[" * 3000, "nest"),
        (f"name: &a {'n' * 1000}\ncommand: [{'*a, ' * 50}]", "aliases make it too large"),
        (b"\xff\xff", "not valid text"),
        ("[]", "send one job"),
        ("- gpus: 1", "send one job"),
        ("", "send one job"),
    ],
    ids=range(16),
)
def test_a_bad_job_is_told_what_is_wrong(common, body, words):
    reply = common.call("POST", "/v1/jobs", common.token(), body)
    assert reply.status == 400 and words in reply.json["message"]


def test_each_mistake_in_yaml_has_its_key_and_line(common):
    reply = common.call("POST", "/v1/jobs", common.token(), "gpus: many\nduration: 1 h\nlatency: strct\n")
    assert [(one["path"], one["line"]) for one in reply.json["errors"]] == [("gpus", 1), ("latency", 3)]


def test_no_mangled_job_makes_the_daemon_fail(common):
    chance, token = random.Random(8), common.token()
    keys = list(openapi.description()["components"]["schemas"]["JobRequest"]["properties"])
    values = [
        None,
        True,
        0,
        10**9,
        1e300,
        "",
        "é\n",
        "scans",
        "9999-12-31T23:59:59Z",
        [],
        [None],
        ["tiles"],
        {},
        {"": []},
    ]
    for _ in range(150):
        job = JOB | {key: chance.choice(values) for key in chance.sample(keys, chance.randint(1, 2))}
        assert common.call("POST", "/v1/jobs", token, job).status in (201, 400, 403, 422), job


def test_a_job_that_no_pool_may_take_is_refused_with_reasons(common):
    reply = common.call("POST", "/v1/jobs", common.token("students"), JOB | {"datasets": ["scans"]})
    assert (reply.status, reply.json["code"]) == (422, "refused")
    assert set(reply.json["rejected"]) == set(common.rig.service.table.fabric.pools)


def test_a_body_may_be_just_as_large_as_the_limit(common):
    token, body = common.token(), json.dumps(JOB).ljust(4096)
    assert common.call("POST", "/v1/jobs", token, body).status == 201
    assert common.refusal("POST", "/v1/jobs", token, body + " ") == (413, "too_large")
    chunked = f"{4097:x}\r\n{body} \r\n0\r\n\r\n"
    assert common.refusal("POST", "/v1/jobs", token, chunked, {"Transfer-Encoding": "chunked"}) == (413, "too_large")


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("GET", "/v1/job", 404),
        ("GET", "/v1/jobs/%ff", 404),
        ("PATCH", "/v1/jobs", 405),
        ("GET", "/v1/jobs?state=runing", 400),
        ("GET", "/v1/jobs?status=running", 400),
        ("GET", "/v1/jobs?limit=0", 400),
        ("GET", "/v1/jobs?tenant=%00", 400),
        ("GET", f"/v1/jobs?before={'9' * 30}", 400),
        ("PUT", "/v1/drains/pool/train/h100", 400),
        ("DELETE", "/v1/drains/pool/train/h10", 404),
        ("POST", "/v1/alerts", 400),
        ("POST", "/v1/alerts?drain=link", 400),
    ],
)
def test_a_wrong_request_gets_a_refusal_in_json(common, method, path, expected):
    assert common.call(method, path, common.token(role="operator")).status == expected


def test_one_callers_rate_does_not_hold_up_another(tmp_path):
    with Served(Rig(tmp_path), rate_limit=1, rate_burst=2) as api:
        api.api.access._limiter._clock = api.rig.clock
        token = api.token()
        replies = [api.call("GET", "/v1/whoami", token) for _ in range(3)]
        assert [one.status for one in replies] == [200, 200, 429] and replies[2].headers["Retry-After"] == "1"
        assert api.refusal("GET", "/v1/whoami", api.token()) == (429, "rate_limited")
        assert api.call("GET", "/v1/whoami", api.token(person="another")).status == 200
        api.rig.now += 1
        assert api.call("GET", "/v1/whoami", token).status == 200


def test_the_limiter_admits_the_burst_and_the_rate_and_no_more():
    chance, now, admitted = random.Random(1), 0.0, 0
    limiter = Limiter(10, 5, lambda: now)
    for _ in range(2000):
        try:
            limiter.take("ada")
            admitted += 1
        except Denied:
            assert admitted > 5 + 10 * now - 1.001
        assert admitted <= 5 + 10 * now + 1e-6
        now += chance.random() / 50


def test_without_its_database_it_says_to_try_again(common, monkeypatch, caplog):
    def away():
        raise Unavailable("connection to db.internal failed")

    token = common.token()
    monkeypatch.setattr(common.rig.database, "read", away)
    for reply in (common.call("POST", "/v1/jobs", token, JOB), common.call("GET", "/readyz")):
        assert (reply.status, reply.headers["Retry-After"]) == (503, "2") and "db.internal" not in reply.text
    assert common.call("GET", "/healthz").status == 200
    assert [record.levelno for record in caplog.records].count(logging.ERROR) == 2


def test_an_auditors_export_verifies_and_a_log_that_was_edited_gives_none(api, tmp_path):
    auditor, user = api.token(None, role="auditor"), api.token()
    api.submit(user)
    api.rig.run()
    api.rig.run(7200)
    assert api.refusal("GET", "/v1/audit/export", user) == (403, "forbidden")
    (tmp_path / "log").write_text(api.call("GET", "/v1/audit/export", auditor).text)
    (tmp_path / "key").write_text(api.call("GET", "/v1/audit/key", auditor).json["key"])
    verified = cli("audit", "verify", tmp_path / "log", "--key", tmp_path / "key", "--format", "json")
    assert (verified.status, verified.json["receipts"]) == (0, 1)
    with api.rig.database.write() as tx:
        tx.run("DELETE FROM audit WHERE kind = 'placed'")
    assert api.refusal("GET", "/v1/audit/export", auditor) == (500, "log_broken")


def alerts(api, token, kind, *given):
    body = {"version": "4", "alerts": [{"status": status, "labels": labels} for status, labels in given]}
    found = api.call("POST", f"/v1/alerts?drain={kind}", token, body).json
    return [(one["name"], one["reason"]) for one in found["drains"]], found["ignored"]


def test_a_drain_by_alerts_lasts_until_the_last_resolves(api):
    token = api.token(None, role="operator")
    one, two = ({"alertname": "Hot", "cluster": "train", "pool": "h100", "node": node} for node in "ab")
    drained = [("train/h100", "Hot is firing")]
    assert alerts(api, token, "pool", ("firing", one), ("firing", {"alertname": "Other"})) == (
        drained,
        [{"alert": "Other", "why": "it has no label `pool`"}],
    )
    id = api.submit(api.token(), gpu="h100")
    api.rig.run()
    assert api.rig.job(id)["state"] == "waiting"
    assert alerts(api, token, "pool", ("resolved", one), ("firing", two))[0] == drained
    assert alerts(api, token, "pool", ("resolved", one))[0] == drained
    assert alerts(api, token, "pool", ("resolved", two))[0] == []
    api.rig.run(1)
    assert api.rig.job(id)["state"] == "running"
    assert (len(api.rig.audit("drained")), len(api.rig.audit("undrained"))) == (1, 1)


@pytest.mark.parametrize("person_first", [True, False])
def test_an_alert_never_ends_a_persons_drain(api, person_first):
    token, down = api.token(None, role="operator"), {"alertname": "LinkDown", "link": "rtm-oul", "site": "rtm"}
    steps = [
        lambda: api.call("PUT", "/v1/drains/link/rtm-oul", token, {"reason": "splicing"}),
        lambda: alerts(api, token, "link", ("firing", down)),
    ]
    for step in steps if person_first else reversed(steps):
        step()
    assert alerts(api, token, "link", ("resolved", down))[0] == [("rtm-oul", "splicing")]


def test_metrics_pass_promtool_and_show_a_tenant_only_to_those_who_may_see_it(api):
    need("promtool")
    operator = api.token(None, role="operator")
    api.submit(api.token())
    api.call("PUT", "/v1/drains/site/mtl", operator, {"reason": "power"})
    api.rig.run()
    whole, own, public = (api.call("GET", "/metrics", token).text for token in (operator, api.token("clinic"), None))
    subprocess.run(["promtool", "check", "metrics"], input=whole, text=True, check=True)
    assert 'fabricgen_daemon_jobs{tenant="imaging",state="running"} 1\n' in whole
    assert 'fabricgen_daemon_requests_total{route="POST /v1/jobs",code="201"} 1\n' in public
    assert 'tenant="clinic"' in own and "imaging" not in own
    assert "tenant" not in public and "pool" not in public
    assert api.refusal("GET", "/metrics", "fgt_wrong") == (401, "unauthenticated")
