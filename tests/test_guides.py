"""Follows each guide in an empty folder, block by block.

A `yaml` block that starts with `# NAME.yaml` is saved, a `diff` is applied, and a `console` block is run and must
print what it shows, with `...` for any text. A command fails only if its comment says `exits 1`. An `sh` block needs a
real cloud or cluster: only its fabricgen commands' flags are checked. `FABRICGEN_BIN` names another install's folder.
"""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from fabricgen.cli.parser import build_parser
from tests.support import ROOT, need

GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
ADDRESS = "127.0.0.1:8470"


@contextmanager
def shell(folder):
    path = f"{os.environ.get('FABRICGEN_BIN', Path(sys.executable).parent)}{os.pathsep}{os.environ['PATH']}"
    git = {f"GIT_{who}_{what}": "guide@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    env = {name: value for name, value in os.environ.items() if not name.startswith("FABRICGEN_")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    env |= git | {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull}
    with subprocess.Popen(["bash"], cwd=folder, env=env, encoding="utf-8", start_new_session=True, **pipes) as bash:

        def run(command):
            print(f"{{ {command}\n}} </dev/null; printf '\\n\\0%s\\n' $?", file=bash.stdin, flush=True)
            printed = ""
            for line in bash.stdout:
                if line.startswith("\0"):
                    return int(line[1:]), printed
                printed += line
            pytest.fail(f"the shell ended at {command}: {printed}")

        try:
            yield run
        finally:
            os.killpg(bash.pid, signal.SIGKILL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(port):
    for _ in range(600):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("the daemon did not start")


def patch(folder, block):
    first, *lines = block.splitlines(keepends=True)
    file = folder / first.removeprefix("--- ").strip()
    for hunk in "".join(lines).split("@@\n"):
        old, new = ("".join(line[1:] or "\n" for line in hunk.splitlines(True) if line[0] != sign) for sign in "+-")
        assert file.read_text().count(old) == 1, hunk
        file.write_text(file.read_text().replace(old, new))


def converse(run, block, port):
    for turn in re.split(r"(?m)^\$ ", block)[1:]:
        command, shown = re.match(r"(?s)((?:\\\n|[^\n])*)\n(.*)", turn).groups()
        status, printed = run(command)
        assert status == ("exits 1" in command), f"{command}\n{printed}"
        pattern = ".*?".join(r"\s+".join(map(re.escape, part.split())) for part in shown.split("..."))
        assert re.search(pattern, printed, re.DOTALL), f"{command}\n{printed}"
        if command.partition(" #")[0].rstrip().endswith("&"):
            wait_for(port)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_does_what_it_says(guide, tmp_path):
    need("bash", "git")
    port = free_port()
    text = guide.read_text("utf-8").replace(ADDRESS, f"127.0.0.1:{port}")
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text)
    assert "console" in dict(blocks)
    if "samples/" in text:
        shutil.copytree(guide.with_name("samples"), tmp_path / "samples")
    with shell(tmp_path) as run:
        for kind, block in blocks:
            if kind == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", block)):
                (tmp_path / name[1]).write_text(block, "utf-8")
            elif kind == "diff":
                patch(tmp_path, block)
            elif kind == "console":
                converse(run, block, port)
            elif kind == "sh":
                for command in re.findall(r"(?m)^fabricgen ([^#|>\n]*)", block.replace("\\\n", "")):
                    build_parser().parse_args(shlex.split(command))
