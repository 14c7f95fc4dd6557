"""Bases, gates, exit status and formats."""

import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from fabricgen.reports.comment import Item, Section, markdown
from tests.plan.support import GONE, commit, edited, git, loaded, run_plan, write
from tests.support import ROOT, cli, need, shared

WEIGHT = {"tenants.clinic.weight": 3}
RANGE = {"sites.aws-dub.cidr": "10.51.0.0/16"}
MORE = {"clusters.burst.pools.spot.nodes": 20}
WIDER = {"datasets.scans.tenants": ["imaging", "clinic", "students"]}
HOSTILE = "``` </details> <img src=x> @everyone [a](http://b) {0} %0A\n::error::x ##[error]y \x1b[31m \u202e |"
NASTY = {("datasets", HOSTILE): {"classification": "public", "at": {"rtm": HOSTILE}}, **RANGE}


@pytest.fixture
def run(tmp_path):
    return lambda edits, *flags: run_plan(tmp_path, loaded(), edited(loaded(), edits), *flags)


@pytest.mark.parametrize(
    ("edits", "flags", "status"),
    [
        (RANGE, [], 0),
        (RANGE, ["--fail-on", "destructive"], 1),
        (RANGE, ["--fail-on", "disruptive"], 1),
        (RANGE, ["--fail-on", "access-opened,cost>0"], 0),
        (RANGE, ["--fail-on", "destructive", "--approve", "sites.aws-dub.cidr"], 0),
        (RANGE, ["--fail-on", "destructive", "--approve", "sites.aws-dub"], 1),
        (RANGE | WIDER, ["--fail-on", "destructive,access-opened", "--approve", "sites.aws-dub.cidr"], 1),
        (WIDER, ["--fail-on", "access-opened", "--approve", "datasets.scans.tenants"], 0),
        (WEIGHT, ["--fail-on", "destructive, disruptive, access-opened, access-closed, new-warning, cost>0"], 0),
        ({"datasets.scans.tenants": ["imaging"]}, ["--fail-on", "access-closed"], 1),
        ({"datasets.tiles.approval.expires": "2030-01-09"}, ["--fail-on", "new-warning"], 1),
        (MORE, ["--fail-on", "cost>13139"], 1),
        (MORE, ["--fail-on", "cost>13140"], 0),
        (MORE, ["--fail-on", "cost>0", "--approve", "cost"], 0),
        (MORE | {"gpu_classes.l4.rate": GONE}, ["--fail-on", "cost>1000000"], 1),
        ({"currency": "USD"}, ["--fail-on", "cost>1000000"], 1),
        ({}, ["--fail-on", "destructve"], 2),
        ({}, ["--fail-on", "cost"], 2),
        ({"sites.rtm.country": "XX"}, [], 1),
        ({}, ["--detailed-exitcode"], 0),
        (WEIGHT, ["--detailed-exitcode"], 2),
        (RANGE, ["--detailed-exitcode", "--fail-on", "destructive"], 1),
        (WEIGHT, ["--detailed-exitcode", "--fail-on", "nonsense"], 1),
        (WEIGHT, ["--detailed-exitcode", "--nonsense"], 1),
    ],
)
def test_exit_status(run, edits, flags, status):
    assert run(edits, *flags).status == status


def test_a_sealed_approval_lapses_when_the_change_or_what_it_leads_to_is_altered(run, tmp_path):
    gate, approvals = ["--fail-on", "access-opened"], tmp_path / "approvals"
    edits = {"datasets.scans.tenants": GONE}
    (stop,) = run(edits, *gate, "--format", "json").json["gates"]
    approvals.write_text(f"# Seen by security\n{stop['token']}\n", "utf-16", newline="\r\n")
    assert run(edits | WEIGHT, *gate, "--approvals", approvals).status == 0
    ran = run(edits | {"tenants.guests": {}}, *gate, "--approvals", approvals, "--approve", "tenants.guests")
    assert ran.status == 1
    assert "matches nothing" in ran.err


def test_a_first_plan_adds_everything(tmp_path):
    for flags in ([], ["--out", tmp_path / "none"]):
        ran = cli("plan", ROOT / "specs/harbour.yaml", *flags, "--fail-on", "destructive", "--format", "json")
        assert (ran.status, ran.json["base"]["first"]) == (0, True)
        assert {(one["action"], one["impact"]) for one in ran.json["changes"]} == {("added", "safe")}
        assert "opa/bundle.tar.gz" in ran.json["files"]["added"]
        assert all(one["causes"] for one in ran.json["access"]["opened"])


def test_a_base_with_errors_is_compared_as_far_as_it_goes(tmp_path):
    ran = run_plan(tmp_path, edited(loaded(), {"sites.aws-dub.region": "eu-west-2"}), loaded(), "--format", "json")
    assert (ran.status, ran.json["base"]["errors"], ran.json["files"]) == (0, 1, None)
    assert [(one["path"], one["impact"]) for one in ran.json["changes"]] == [("sites.aws-dub.region", "destructive")]
    (tmp_path / "old.yaml").write_text("sites: [")
    ran = cli("plan", tmp_path / "new.yaml", "--base", tmp_path / "old.yaml")
    assert ran.status == 1
    assert "the base has 1 error" in ran.out


@pytest.fixture
def repository(tmp_path):
    """A folder spec with two commits; the last changes a weight."""
    need("git")
    folder = tmp_path / "origin/infra/fabric"
    folder.mkdir(parents=True)
    git(tmp_path / "origin", "init", "-qb", "main")
    for spec in (loaded(), edited(loaded(), WEIGHT)):
        write(folder / "tenants ü.yml", {"tenants": spec.pop("tenants")})
        write(folder / "rest.yaml", spec)
        (folder / "notes.txt").write_text("not: [yaml")
        commit(folder)
    return folder


def paths(*arguments):
    return [change["path"] for change in cli("plan", *arguments, "--format", "json").json["changes"]]


def test_a_git_ref_as_the_base(repository, monkeypatch):
    assert paths(repository, "--base-ref", "HEAD~1") == list(WEIGHT)
    assert paths(repository, "--base-ref", "main") == []
    (repository / "tenants ü.yml").rename(repository / "teams.yaml")
    monkeypatch.chdir(repository)
    assert paths(".", "--base-ref", "HEAD~1") == list(WEIGHT)
    moved = write(repository.parent / "moved.yaml", loaded())
    assert cli("plan", moved, "--base-ref", "HEAD", "--format", "json").json["base"]["first"]
    assert paths(moved, "--base-ref", "HEAD", "--base", repository) == list(WEIGHT)


def test_a_shallow_clone_works_and_says_how_to_fetch_what_it_lacks(repository, tmp_path):
    git(tmp_path / "origin", "branch", "release", "HEAD~1")
    git(tmp_path, "clone", "-q", "--depth=1", (tmp_path / "origin").as_uri(), "clone")
    spec = tmp_path / "clone/infra/fabric"
    assert paths(spec, "--base-ref", "HEAD") == []
    ran = cli("plan", spec, "--base-ref", "origin/release")
    assert (ran.status, ran.out) == (2, "")
    assert "shallow" in ran.err
    git(spec, *re.search("`git (fetch .*?)`", ran.err)[1].split())
    assert paths(spec, "--base-ref", "FETCH_HEAD") == list(WEIGHT)
    assert cli("plan", spec, "--base-ref=--output=x").status == 2


def test_a_staged_rollout_writes_one_cluster_and_plan_shows_the_rest(tmp_path):
    spec, out = write(tmp_path / "spec.yaml", loaded()), tmp_path / "out"
    cli("generate", spec, "--out", out)
    write(spec, edited(loaded(), WEIGHT))
    written = cli("generate", spec, "--out", out, "--only", "serve", "--format", "json").json["changed"]
    assert {path.split("/")[1] for path in written if "/" in path} == {"serve"}
    assert cli("generate", spec, "--out", out, "--only", "serve", "--check").status == 0
    assert cli("generate", spec, "--out", out, "--check").status == 1
    plan = cli("plan", spec, "--out", out, "--format", "json").json
    assert [change["path"] for change in plan["changes"]] == list(WEIGHT)
    assert plan["files"]["changed"]
    assert not set(plan["files"]["changed"]) & set(written)
    assert cli("generate", spec, "--out", out).status == 0
    assert cli("plan", spec, "--out", out, "--detailed-exitcode").status == 0
    ran = cli("generate", spec, "--out", out, "--only", "serv")
    assert ran.status == 1
    assert "did you mean `serve`" in ran.err


def test_a_cluster_generated_alone_has_the_modules_that_it_calls(tmp_path):
    assert cli("generate", ROOT / "specs/harbour.yaml", "--out", tmp_path, "--only", "burst").status == 0
    assert [path.name for path in (tmp_path / "clusters").iterdir()] == ["burst"]
    calls = [
        (tf, found) for tf in tmp_path.rglob("*.tf") for found in re.findall(r'source += "(\..*)"', tf.read_text())
    ]
    assert len(calls) > 1
    assert all((tf.parent / found).is_dir() for tf, found in calls)


def both_commands(run, tmp_path, kind):
    plan = run(NASTY, "--fail-on", "destructive", "--format", kind)
    broken = write(tmp_path / "bad spec.yaml", edited(loaded(), {"sites.rtm.zones": [HOSTILE]}))
    return [plan.out, cli("validate", broken, "--format", kind).out, cli("plan", broken, "--format", kind).out]


def test_sarif_is_valid_and_points_at_the_edit(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    schema = json.loads(shared("upstream/sarif/sarif-schema-2.1.0.json").read_text())
    logs = [json.loads(text) for text in both_commands(run, tmp_path, "sarif")]
    for log in logs:
        jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    (gate,) = [result for result in logs[0]["runs"][0]["results"] if result["level"] == "error"]
    place = gate["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "new.yaml"
    assert "10.51.0.0/16" in (tmp_path / "new.yaml").read_text().split("\n")[place["region"]["startLine"] - 1]
    assert "bad%20spec.yaml" in json.dumps(logs[1])


def test_junit_has_one_failure_for_each_error(run, tmp_path):
    for text in both_commands(run, tmp_path, "junit"):
        root = ElementTree.fromstring(text.encode())
        assert root.get("failures") == "1" == str(len(root.findall(".//failure")))
        assert int(root.get("tests")) == len(root.findall(".//testcase"))


def test_each_annotation_is_one_line(run, tmp_path):
    for text in both_commands(run, tmp_path, "github"):
        lines = text.splitlines()
        assert all(
            re.match(r"::(error|warning|notice) file=[^,:]+,line=\d+,col=\d+,title=[^,:]+::", one) for one in lines
        )
        assert sum(line.startswith("::error") for line in lines) == 1


def outside_code(text):
    return "".join(token.content for token in MarkdownIt().parse(text) if token.type != "fence")


def test_a_user_s_text_stays_in_code_blocks_and_off_the_terminal(run, tmp_path):
    for text in both_commands(run, tmp_path, "markdown"):
        assert "@everyone" in text
        assert not re.search("everyone|img|http", outside_code(text))
    for text in both_commands(run, tmp_path, "text"):
        assert not re.search("\x1b|\u202e|^::", text, re.MULTILINE)


def test_a_comment_fits_at_any_size_and_shows_some_of_every_section():
    for name in ("plain" * 9, "`" * 5000, "\U0001f600" * 5000):
        items = [Item("-", f"{index} {name}", (name,) * 3) for index in range(300)]
        text = markdown("Plan", "Many.", [Section(f"Part {index}", items) for index in range(18)])
        assert len(text.encode()) < 65536
        blocks = [token.content for token in MarkdownIt().parse(text) if token.type == "fence"]
        assert [block.startswith(f"- 0 {name[:10]}") for block in blocks] == [True] * 18
        assert name[:10] not in outside_code(text)


def test_one_run_writes_several_formats(run, tmp_path):
    ran = run(WEIGHT, "--write", f"json={tmp_path}/a/plan.json", "--write", f"text={tmp_path}/plan.txt")
    assert (tmp_path / "plan.txt").read_text() == ran.out
    assert json.loads((tmp_path / "a/plan.json").read_text()) == run(WEIGHT, "--format", "json").json
