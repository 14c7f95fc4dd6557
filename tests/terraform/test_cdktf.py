"""The construct, synthesised by real cdktf and read by real Terraform."""

import json
import os
import subprocess
import sys

import pytest

from fabricgen.targets.terraform.hcl import template
from tests.support import need
from tests.terraform.support import need_provider, roots, spec

ODD = 'a "${b}" %{c} $${d} \\ é'
APP = """
from cdktf import App, TerraformOutput
from fabricgen.cdktf import Fabric

app = App(outdir="cdktf.out")
fabric = Fabric(app, "gpus", spec="fabric.yaml")
name = "cluster-burst"
TerraformOutput(fabric.stacks[name], "mine", value=fabric.modules[name]["cluster"].get_string("name"))
app.synth()
"""


def synthesise(folder, given):
    pytest.importorskip("jsii", reason="needs the cdktf extra")
    need("node")
    (folder / "fabric.yaml").write_text(json.dumps(given))
    env = os.environ | {"JSII_RUNTIME_PACKAGE_CACHE": "disabled"}
    return subprocess.run([sys.executable, "-c", APP], cwd=folder, env=env, capture_output=True, text=True)


def terraform(folder, *arguments):
    done = subprocess.run(["terraform", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_it_synthesises_the_same_stacks_and_they_validate(tmp_path):
    need_provider()
    given = spec(pools={"cheap": {"nodes": 2, "renamed_from": "cpu"}})
    given["terraform"] = {"backend": {"s3": {"bucket": "state", "key": "{stack}", "region": "{region}"}}}
    done = synthesise(tmp_path, given)
    assert done.returncode == 0, done.stderr
    stacks = tmp_path / "cdktf.out/stacks"
    assert {path.name for path in stacks.iterdir()} == roots(given).keys()
    made = json.loads((stacks / "cluster-burst/cdk.tf.json").read_text())
    assert made["terraform"]["backend"] == {"s3": {"bucket": "state", "key": "cluster-burst", "region": "eu-north-1"}}
    assert made["module"]["cluster"]["pools"]["cheap"]["max_size"] == 2
    terraform(stacks / "cluster-burst", "init", "-backend=false")
    assert "The configuration is valid" in terraform(stacks / "cluster-burst", "validate")


def test_errors_in_the_spec_name_their_line(tmp_path):
    done = synthesise(tmp_path, spec(site={"country": "DE"}))
    assert "InvalidInput: fabric.yaml:1: FG0601: eu-north-1 is in SE" in done.stderr


def test_text_stays_text_in_json(tmp_path):
    need("terraform")
    (tmp_path / "main.tf.json").write_text(json.dumps({"output": {"all": {"value": {template(ODD): template(ODD)}}}}))
    terraform(tmp_path, "apply", "-auto-approve")
    assert json.loads(terraform(tmp_path, "output", "-json", "all")) == {ODD: ODD}
