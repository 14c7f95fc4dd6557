"""The Python API gives what the commands give."""

import inspect
import pickle
import re
from datetime import UTC, datetime

import pytest

from fabricgen import api
from tests.support import NOW, ROOT, cli

SPEC, JOBS = ROOT / "specs/harbour.yaml", ROOT / "specs/jobs/harbour.yaml"


def command(*args):
    return cli(*args, "--format", "json", "--now", NOW.isoformat()).json


def edited(folder, old, new):
    (path := folder / "fabric.yaml").write_text(SPEC.read_text().replace(old, new))
    return path


def test_the_public_names_and_arguments_stay():
    assert api.__all__ == ["CannotRun", "InvalidInput", "Spec", "generate", "load", "place", "plan", "validate"]
    assert {name: " ".join(inspect.signature(getattr(api, name)).parameters) for name in api.__all__[3:]} == {
        "generate": "spec out check force now",
        "load": "path",
        "place": "spec jobs now",
        "plan": "spec base fail_on approve now",
        "validate": "spec now strict",
    }


@pytest.mark.parametrize("given", [str, api.load], ids=["path", "loaded"])
def test_each_function_returns_its_command_s_json(given, tmp_path, capsys):
    spec, new = given(SPEC), edited(tmp_path, "spot: true", "spot: false")
    assert api.validate(spec, now=NOW) == command("validate", SPEC)
    assert api.place(spec, JOBS, now=NOW) == command("place", SPEC, JOBS)
    assert api.generate(spec, tmp_path / "a", now=NOW) == command("generate", SPEC, "--out", tmp_path / "b")
    planned = api.plan(given(new), spec, fail_on="destructive", now=NOW)
    assert planned == command("plan", new, "--base", SPEC, "--fail-on", "destructive") and not planned["passed"]
    assert api.plan(new, spec, fail_on=["destructive"], approve=["clusters.burst.pools.spot.spot"])["passed"]
    assert capsys.readouterr() == ("", "")


def test_generate_keeps_an_edit_unless_forced(tmp_path):
    assert not api.generate(SPEC, tmp_path / "out", check=True)["written"] and not (tmp_path / "out").exists()
    api.generate(SPEC, tmp_path / "out")
    (readme := tmp_path / "out/README.md").write_text("mine")
    kept = api.generate(SPEC, tmp_path / "out")
    assert (kept["written"], list(kept["conflicts"]), readme.read_text()) == (False, ["README.md"], "mine")
    assert api.generate(SPEC, tmp_path / "out", force=True)["written"] and readme.read_text() != "mine"


def test_errors_are_raised_with_their_lines(tmp_path):
    broken = edited(tmp_path, "region: eu-west-1", "region: eu-west-2")
    assert not api.validate(broken)["valid"]
    for call in (api.load, api.plan, lambda spec: api.generate(spec, tmp_path / "out")):
        with pytest.raises(api.InvalidInput, match=r"fabric.yaml:40: FG0601") as raised:
            call(broken)
        assert isinstance(raised.value, ValueError)
        assert pickle.loads(pickle.dumps(raised.value)).diagnostics == raised.value.diagnostics
    with pytest.raises(api.InvalidInput, match="`6` has no unit"):
        api.place(SPEC, [{"gpus": 1, "duration": 6}])
    with pytest.raises(api.CannotRun):
        api.load(tmp_path / "absent.yaml")
    with pytest.raises(ValueError, match="time zone"):
        api.validate(SPEC, now=NOW.replace(tzinfo=None))


def test_a_job_may_hold_python_s_own_values():
    job = {"name": "\U0001f52c", "tenant": "clinic", "gpus": 1, "duration": "1 h", "tags": {"project": "x"}}
    job |= {"preemptible": True, "deadline": datetime(2031, 1, 1, tzinfo=UTC), "datasets": ("scans",)}
    [decision] = api.place(SPEC, job, now=NOW)["decisions"]
    assert decision["job"] == "\U0001f52c" and decision["pool"]


def test_the_page_s_example_runs(tmp_path, monkeypatch):
    (tmp_path / "specs").symlink_to(ROOT / "specs")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1], {})
    assert (tmp_path / "out/manifest.json").exists()
