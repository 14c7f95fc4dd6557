"""The auditor's page."""

import re
import subprocess

import pytest

from fabricgen.daemon.callers import Denied
from tests.audit.clusters import START, pod, row, sacct
from tests.audit.support import as_lines, exported, ingest, rehashed, respec
from tests.support import cli, need

MORE_DATA = """\
datasets:
  local: {classification: restricted, at: [rtm], pinned: true, zones: [eu], size: 1 GB}
  north: {classification: restricted, at: [oul], pinned: true, zones: [eu], size: 1 GB}
  updates:
    classification: confidential
    derived_from: [local, north]
    transform: aggregation
    zones: [eu]
    approval: {by: board, expires: 2040-01-01}
  scans:
"""


def report(rig, dataset, *flags):
    return cli("audit", "report", "--state", rig.state, "--dataset", dataset, "--format", "json", *flags).json


def picked(rows, *keys):
    return [tuple(one[key] for key in keys) for one in rows]


def test_it_follows_derived_data_over_borders(rig):
    with pytest.raises(Denied):
        rig.submit("students", datasets=["scans"])
    ingest(rig, "rented", pod("leak", datasets="scans"))
    found = report(rig, "scans")
    assert picked(found["origin"], "dataset", "countries") == [("scans", {"oul": "FI", "rtm": "NL"})]
    assert picked(found["derived"], "dataset", "transform") == [("tiles", "de-identification")]
    assert picked(found["approvals"], "by", "ref", "expired") == [("data-protection", "DPIA-31", False)]
    places = [("CA", "scans", 1), ("CA", "tiles", 0), ("FI", "scans", 0)]
    assert picked(found["places"], "country", "dataset", "direct") == places
    assert picked(found["crossings"], "what", "datasets", "borders") == [("copy", ["tiles"], [["NL", "CA"]])]
    assert picked(found["violations"], "name", "reason") == [("imaging/leak", "residency")]
    assert picked(found["unexplained"], "dataset", "site") == [("scans", "mtl")]
    assert picked(found["refusals"], "person") == [("someone@students",)]

    tiles = report(rig, "tiles")
    assert picked(tiles["origin"], "dataset") == [("tiles",), ("scans",)]
    assert (picked(tiles["uses"], "name"), tiles["violations"]) == ([("abroad",)], [])
    assert "did you mean `scans`" in report(rig, "scnas")["fault"]["message"]


def test_the_period_takes_in_what_overlaps_it(rig):
    day = 86400
    late = {"comment": "project=x datasets=scans", "Start": START + 2 * day - 601}
    ingest(rig, "train", sacct(row(7, JobName="late", End=START + 3 * day, **late)))

    def names(*flags):
        return {use["name"] for use in report(rig, "scans", *flags)["uses"]}

    assert names("--to", "2030-01-01") == {"abroad", "tri\u00e4ge"}
    assert names("--from", "2030-01-02", "--to", "2030-01-02") == {"late"}
    assert names("--from", "2030-01-03T12:00:00Z", "--to", "2030-01-03") == {"late"}
    assert names("--from", "2030-01-05") == names("--to", "2029-12-31") == set()
    assert report(rig, "scans", "--from", "2030-01-02")["crossings"] == []
    assert not report(rig, "scans", "--from", "2031-01-01", "--to", "2030-01-01")["ok"]


def test_updates_gradients_and_outputs_are_derived_data(rig):
    respec(rig, ("datasets:\n  scans:\n", MORE_DATA))
    rig.submit(gpus=1, datasets=["local", "north"], federated={"updates": "updates", "aggregator": "rtm"})
    rig.submit(gpus=96, workload="foundation", outputs=["model"])
    rig.run()
    assert {use["ended"] for use in report(rig, "north")["uses"]} == {None}
    rig.run(3600)
    north = report(rig, "north")
    assert picked(north["crossings"], "what", "sites") == [("updates", ["oul", "rtm"])]
    assert ("oul", "north", "read") in picked(north["places"], "site", "dataset", "how")
    assert ("rtm", "updates", "written") in picked(north["places"], "site", "dataset", "how")
    scans = report(rig, "scans")
    assert [set(one["countries"]) for one in scans["crossings"] if one["what"] == "gradients"] == [{"CA", "FI"}]
    assert scans["outputs"] == [{"dataset": "model", "from": ["tiles"]}]


def test_a_new_spec_hides_nothing(rig):
    rig.submit(name="long", gpu="b200", datasets=["tiles"])
    rig.run()
    rig.run(60)
    renamed = ("  scans:\n", "  images:\n    renamed_from: scans\n")
    respec(rig, ("2035-03-31", "2029-01-01"), renamed, ("[scans]", "[images]"))
    rig.run(3600)
    found = report(rig, "images")
    assert found["family"] == ["images", "scans", "tiles"]
    assert picked(found["approvals"], "expires") == [("2035-03-31",), ("2029-01-01",)]
    assert picked(found["violations"], "name", "reason") == [("long", "residency")]
    assert picked(found["purges"], "dataset", "site") == [("tiles", "mtl")]
    assert len(found["uses"]) == 3


def test_an_export_gives_the_same_report_only_if_it_verifies(rig):
    path, key = exported(rig)
    flags = ("audit", "report", "--export", path, "--key", key, "--dataset", "scans")
    assert cli(*flags, "--format", "json").json | {"log": 0} == report(rig, "scans") | {"log": 0}
    assert "rtm (NL) > mtl (CA)" in cli(*flags).out
    lines = path.read_bytes().splitlines(keepends=True)
    hollow = [one | {"data": {}} if one["kind"] == "submitted" else one for one in rig.audit()]
    for forged in (lines[:-1], as_lines(rehashed(hollow)) + lines[-1:]):
        path.write_bytes(b"".join(forged))
        assert (cli(*flags).status, cli(*flags).out) == (1, "")
    assert cli(*flags[:4], *flags[6:]).status == 2


def test_the_page_stands_alone_and_keeps_text_as_text(rig, monkeypatch):
    need("chromium")
    for bus in ("SESSION", "SYSTEM"):
        monkeypatch.setenv(f"DBUS_{bus}_BUS_ADDRESS", "disabled:")
    ingest(rig, "train", sacct(row(comment="datasets=scans", JobName="<img src=x>\x1b[2J")))
    flags = ("audit", "report", "--state", rig.state, "--dataset", "scans")
    assert "\x1b" not in cli(*flags).out
    (page := rig.folder / "page.html").write_text(cli(*flags, "--format", "html").out)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={rig.folder / 'profile'}", *offline]
    dom = subprocess.run([*browser, "--dump-dom", page], capture_output=True, text=True, check=True).stdout
    assert "&lt;img src=x&gt;" in dom
    assert not re.search("<(img|script|link|a) ", dom)
    assert len(re.findall("<table", dom)) == 7
