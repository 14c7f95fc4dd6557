"""A full disk, a closed pipe, a signal or a vast input: a plain message, the right status, and nothing lost."""

import os
import signal
import subprocess
import sys
import time

import pytest

from fabricgen.diagnostics import CannotRun
from fabricgen.output.atomic import replace_file, replace_files
from fabricgen.spec.limits import MAX_BYTES
from tests.support import ROOT, cli, need

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /dev/full and /proc")

FABRICGEN = [sys.executable, "-B", "-m", "fabricgen"]
SAMPLES = ROOT / "docs/guides/samples"
STARTER = ROOT / "templates/starter.yaml"


def shell(script, *args, cwd=None):
    """`"$@"` is the command."""
    need("sh")
    command = ["sh", "-c", script, "-", *FABRICGEN, *map(str, args)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("redirection", "args", "status", "says"),
    [
        (">/dev/full", ["--help"], 2, "fabricgen: cannot write: No space left on device\n"),
        (">/dev/full 2>&1", ["init", "-"], 2, ""),
        (">&-", ["init", "-"], 0, ""),
        ("<&-", ["import", "slurm", "-", "--site", "s", "--country", "DE"], 2, "fabricgen: standard input is closed\n"),
    ],
)
def test_a_stream_that_is_full_or_closed(redirection, args, status, says, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    done = shell(f'exec "$@" {redirection}', *args)
    assert (done.returncode, done.stderr) == (status, says)


@pytest.mark.parametrize(
    "args",
    [
        ["init", "kept.yaml", "--force"],
        ["validate", STARTER, "--write", "sarif=kept.yaml"],
        ["import", "slurm", SAMPLES / "slurm.conf", "--site", "s", "--country", "DE", "--into", "kept.yaml"],
    ],
    ids=lambda args: args[0],
)
def test_a_file_that_cannot_be_written_stays_as_it_was(args, tmp_path):
    (tmp_path / "kept.yaml").write_text(text := "fabricgen: 1\nname: kept\n")
    done = shell('ulimit -f 0; exec "$@"', *args, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (2, "fabricgen: cannot write kept.yaml: File too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_of_several_files_none_changes_if_one_cannot(tmp_path):
    (first := tmp_path / "first").write_text("old")
    with pytest.raises(CannotRun, match="Not a directory"):
        replace_files({first: b"new", first / "second": b"new"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_keeps_its_permissions_and_a_link_or_a_pipe_stays_one(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("p" * 250, "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        replace_file(link, "a")
        replace_file(pipe, "b")
        assert (private.read_text(), reader.read()) == ("a", "b")
    assert (private.stat().st_mode & 0o777, link.is_symlink(), pipe.is_fifo()) == (0o600, True, True)


def test_a_loop_of_links_is_named(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    for args in (
        ["validate", STARTER, "--baseline", loop],
        ["generate", STARTER, "--out", loop],
        ["validate", STARTER, "--write", f"json={loop}"],
    ):
        ran = cli(*args)
        assert (ran.status, ran.err.startswith("fabricgen: cannot "), str(loop) in ran.err) == (2, True, True)


@pytest.mark.parametrize(
    ("name", "status", "says"), [("SIGINT", 130, b"fabricgen: interrupted\n"), ("SIGTERM", 143, b"")]
)
def test_a_signal_while_it_starts(name, status, says, tmp_path):
    """It comes as pydantic is imported; at the latest, as the command waits for its input."""
    with subprocess.Popen(
        [*FABRICGEN, "validate", "/dev/stdin"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and "pydantic_core" not in (ROOT / f"/proc/{process.pid}/maps").read_text():
            time.sleep(0.005)
        process.send_signal(getattr(signal, name))
        assert (process.wait(60), process.stderr.read()) == (status, says)


@pytest.mark.parametrize("name", ["../../out", "/out", "a/b", "..", "a\\\\b"])
def test_a_name_cannot_lead_out_of_the_output_folder(name, tmp_path):
    pools = "{p: {hosts: n1}}"
    for site, cluster in ((name, "c"), ("s", name)):
        (spec := tmp_path / "spec.yaml").write_text(
            f'fabricgen: 1\nname: n\nsites: {{"{site}": {{country: DE}}}}\n'
            f'clusters: {{"{cluster}": {{site: "{site}", scheduler: slurm, pools: {pools}}}}}\n'
        )
        ran = cli("generate", spec, "--out", tmp_path / "deep/down/out")
        assert (ran.status, list(tmp_path.iterdir())) == (1, [spec])
        assert "name" in (ran.out + ran.err).partition("\n")[0]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (lambda: " " * (MAX_BYTES + 1), "this line is over 64 MiB"),
        (lambda: "{" + "".join(f'"k{n}":1,' for n in range(100_000)) + '"k99999":1}', "`k99999` is given twice"),
        (lambda: '[\n{\n"gpus": 1\n}\n]\n', "this is a JSON list"),
    ],
    ids=["long", "wide", "list"],
)
def test_a_trace_is_refused_with_one_cause(text, says, tmp_path):
    (trace := tmp_path / "trace").write_text(text())
    ran = cli("simulate", STARTER, "--trace", trace, "--format", "json")
    trace.unlink()
    assert (ran.status, [one["message"] for one in ran.json["diagnostics"]]) == (1, [says])


def test_a_plan_against_a_file_is_not_taken_for_a_first_plan():
    ran = cli("plan", STARTER, "--out", STARTER)
    assert (ran.status, "a folder is needed" in ran.err) == (2, True)


def test_ids_that_a_spreadsheet_rewrote_do_not_bill_as_nothing(tmp_path):
    (saved := tmp_path / "sacct.csv").write_text(
        "JobIDRaw;Cluster;Account;Start;End;AllocTRES;NodeList\n"
        "1.001;train;imaging;2031-03-02T01:00:00;2031-03-02T02:00:00;gres/gpu=8;oul01\n"
    )
    period = ["--month", "2031-03", "--now", "2031-05-01T00:00:00Z"]
    ran = cli("chargeback", ROOT / "specs/harbour.yaml", *period, "--sacct", saved)
    assert (ran.status, "line 2: every id has a point" in ran.err) == (1, True)
