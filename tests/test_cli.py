import os
import shlex
import subprocess
import sys

import pytest

from fabricgen.cli.parser import build_parser
from fabricgen.verify.registry import VERIFIERS
from tests.support import ROOT, cli, generate, need, shared

EXAMPLE = ROOT / "specs/harbour.yaml"
COMMANDS = build_parser()._subparsers._group_actions[0].choices


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(command):
    ran = cli(command, "--help")
    examples = ran.out.split("examples:\n")[1].splitlines()
    assert (ran.status, bool(examples)) == (0, True)
    for example in examples:
        pipeline = example.removeprefix('  eval "$(').removesuffix(')"').split(" > ")[0].split(" | ")
        [words] = [shlex.split(part) for part in pipeline if part.split()[0] == "fabricgen"]
        assert build_parser().parse_args(words[1:]).command == command


def test_help_imports_nothing_heavy():
    code = "import sys, fabricgen.cli.main; print({'pydantic', 'yaml', 'jinja2', 'shtab'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ([], "usage"),
        (["validate", "absent.yaml"], "cannot read absent.yaml"),
        (["validate", "."], "holds no *.yaml"),
        (["validate", EXAMPLE, "--now", "2031-06-30 12:00"], "with a zone"),
        (["place", EXAMPLE, "absent.yaml"], "cannot read absent.yaml"),
        (["generate", EXAMPLE, "--out", EXAMPLE], "is a file"),
        (["verify", "."], "has no manifest.json"),
    ],
)
def test_a_command_that_cannot_run_exits_2_and_says_why(args, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = cli(*args)
    assert (ran.status, ran.out) == (2, "")
    assert says in ran.err


def test_a_closed_pipe_is_quiet():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run(
        [sys.executable, "-m", "fabricgen", "schema"], stdout=write, stderr=subprocess.PIPE, check=False
    )
    os.close(write)
    assert (done.returncode, done.stderr) == (2, b"")


def test_init_writes_a_spec_that_compiles_and_never_replaces_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [cli(*args).status for args in (["init"], ["generate", "fabric.yaml", "--out", "out"])] == [0, 0]
    (tmp_path / "fabric.yaml").write_text("mine")
    assert (cli("init").status, (tmp_path / "fabric.yaml").read_text()) == (1, "mine")
    assert cli("init", "--force").status == cli("init", "new/specs").status == cli("validate", "new/specs").status == 0
    assert cli("init", "-").out == (tmp_path / "fabric.yaml").read_text()


@pytest.mark.parametrize(("name", "nodes", "gpus"), [("pilot", 12, 96), ("meridian", 118, 736), ("adopted", 54, 432)])
def test_inventory_counts_physical_gpus_and_clouds_at_full_size(name, nodes, gpus):
    counted = cli("inventory", shared(f"specs/{name}.yaml"), "--format", "json").json
    assert (counted["nodes"], counted["gpus"]) == (nodes, gpus)
    assert sum(site["gpus"] for site in counted["sites"].values()) == gpus


def test_inventory_as_a_table():
    lines = cli("inventory", EXAMPLE).out.splitlines()
    assert lines[-1].split()[:3] == ["total", "35", "214"]
    assert any("serve/slices" in line and "24 MIG slices" in line for line in lines)


def test_verify_never_passes_a_tool_that_is_missing(tmp_path, monkeypatch):
    folder = generate(EXAMPLE, tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    monkeypatch.delenv("FABRICGEN_UPSTREAM", raising=False)
    ran = cli("verify", folder, "--format", "json")
    assert ran.status == 2
    assert {one["status"] for one in ran.json["results"] if one["tool"] != "fabricgen"} == {"missing"}
    assert {one["target"].split("/")[0] for one in ran.json["results"]} == {
        "manifest.json",
        "terraform",
        "clusters",
        "opa",
        "conftest",
        "sites",
        "replication",
        "monitoring",
        "gitops",
        "daemon",
    }


def test_verify_fails_on_edited_and_broken_output(tmp_path):
    need("opa")
    folder = generate(EXAMPLE, tmp_path)
    assert cli("verify", folder, "--only", "opa").status == 0
    with (folder / "opa/src/fabricgen/placement/placement.rego").open("a") as rego:
        rego.write("broken if undefined_name\n")
    ran = cli("verify", folder, "--only", "opa", "--format", "json")
    assert ran.status == 1
    assert [one["target"] for one in ran.json["results"] if one["status"] == "failed"] == ["manifest.json", "opa/src"]


def test_only_offers_every_verifier():
    (only,) = [action for action in COMMANDS["verify"]._actions if action.dest == "only"]
    assert only.choices == list(VERIFIERS)


@pytest.mark.parametrize(
    ("words", "expected"), [("gen", "generate"), ("generate --ch", "--check"), ("schema j", "job")]
)
def test_bash_completes(words, expected):
    need("bash")
    ask = f"COMP_WORDS=(fabricgen {words}); COMP_CWORD={len(words.split())}; _shtab_fabricgen; echo ${{COMPREPLY[*]}}"
    script = cli("completion", "bash").out + "\n" + ask
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [expected]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_read_their_scripts(shell):
    need(shell)
    done = subprocess.run(
        [shell, "-n"], input=cli("completion", shell).out, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
