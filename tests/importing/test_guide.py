"""The guide, command by command."""

import re
import shlex
import shutil
import subprocess

from tests.importing.support import SAMPLES
from tests.support import cli, need


def test_the_guide_can_be_followed(tmp_path, monkeypatch):
    need("git")
    shutil.copytree(SAMPLES, tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    blocks = re.findall(r"```console\n(.*?)```", SAMPLES.with_name("adopting.md").read_text("utf-8"), re.S)
    steps = [step.splitlines() for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]]
    assert len(steps) > 10
    for command, *shown in steps:
        program, *args = shlex.split(command)
        if program != "fabricgen":
            subprocess.run([program, *args], check=True)
            continue
        ran = cli(*args)
        assert ran.status == (args[0] == "check"), ran.err
        assert set(shown) <= set((ran.out + ran.err).splitlines()), command
