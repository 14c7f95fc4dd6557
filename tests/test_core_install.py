"""What works, and what says which extra it needs, where none is installed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.billing import support as billing
from tests.drift.support import report, slurm_node, spec, write_spec
from tests.support import ROOT, need

SCRIPT = """
import contextlib, io, json, sys
sys.modules.update(dict.fromkeys("aiohttp cdktf constructs cryptography jwt multidict psycopg pynvml".split()))
from fabricgen.cli.main import main
for line in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        status = main(line.split())
    print(json.dumps([status, out.getvalue()]))
"""
WORKS = {
    "drift spec.yaml report.json --now 2030-01-01T00:00:00Z": "no drift",
    "drift spec.yaml --live": "no drift",
    "cost priced.yaml": "EUR",
    "forecast priced.yaml --format html": "</html>",
    f"chargeback priced.yaml --month 2031-03 --sacct sacct.txt {billing.LATER}": "2.37",
    "agent --from report.json": "8 GPUs",
    "explain FG0101": "FG0101",
}
NEEDS = {
    "serve daemon --state state": "daemon",
    "token list --state state": "daemon",
    "audit key --state state": "daemon",
    "audit report --state state --dataset scans": "daemon",
    "audit ingest sacct.txt --state state --cluster hpc": "daemon",
    "chargeback priced.yaml --month 2031-03 --state state": "daemon",
    "agent": "agent",
    "agent --from report.json --once --server https://127.0.0.1:1 --cert absent --attest-key key": "agent",
    "generate spec.yaml --out out --sign-key sacct.txt": "sign",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """Each command's status and output. A traceback ends the one process that runs them all."""
    need("sh", "env", "timeout", "cat")
    folder = tmp_path_factory.mktemp("core")
    write_spec(folder, spec())
    (folder / "priced.yaml").write_text(json.dumps(billing.SPEC))
    (folder / "sacct.txt").write_text(billing.sacct({}))
    (folder / "report.json").write_text(json.dumps(report()))
    (folder / "nodes").write_text("".join(slurm_node(f"g{number}") for number in range(1, 5)))
    (tools := folder / "bin").mkdir()
    (tools / "scontrol").write_text(f'#!/bin/sh\n[ "$2" = config ] && echo "ClusterName = hpc" || cat "{folder}/nodes"')
    (tools / "scontrol").chmod(0o755)
    for name in ("sh", "env", "timeout", "cat"):
        (tools / name).symlink_to(shutil.which(name))
    command, env = [sys.executable, "-c", SCRIPT, *WORKS, *NEEDS], os.environ | {"PYTHONPATH": ROOT, "PATH": tools}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return dict(zip([*WORKS, *NEEDS], map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("command", WORKS)
def test_it_works_without_an_extra(ran, command):
    status, said = ran[command]
    assert status == 0 and WORKS[command] in said, said


@pytest.mark.parametrize("command", NEEDS)
def test_it_says_which_extra_it_needs(ran, command):
    status, said = ran[command]
    assert status == 2 and "extra" in said and f"`{NEEDS[command]}`" in said, said
