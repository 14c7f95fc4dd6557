"""Other tools' output as people save it, and past the limits."""

import json

import pytest

from fabricgen.importers import measurements
from fabricgen.importers.documents import Saved
from fabricgen.importers.slurm import live
from fabricgen.spec.table import read_table
from fabricgen.spec.tree import Unreadable
from tests.support import cli

CONF = "ClusterName=c\nNodeName=g[1-2] Gres=gpu:a40:4\n"


def imported(folder, text, *more):
    paths = [folder / name for name in ("slurm.conf", "more")[: 1 + len(more)]]
    for path, content in zip(paths, (text, *more), strict=True):
        path.write_text(content, "utf-8")
    return cli("import", "slurm", *paths, "--site", "s", "--country", "DE")


def test_colours_and_any_number_of_blank_lines_change_nothing(tmp_path):
    ran = imported(tmp_path, "\n" * 200_000 + CONF.replace("g[1-2]", "\x1b[1;32mg[1-2]\x1b[0m"))
    assert (ran.status, ran.out) == (0, imported(tmp_path, CONF).out)


def test_a_whole_number_may_have_a_point():
    text = json.dumps({"nodes": [{"name": "g1", "cpus": 64.0, "real_memory": 5e5}]})
    assert [(node.cpus, node.memory) for node in live.read(Saved("file", text))] == [(64, 500_000)]


def test_ping_from_a_web_page(tmp_path):
    text = "\x1b[32m4 packets transmitted, 3 received\x1b[0m\nrtt min/avg/max/mdev\xa0= 1/2/3/0 ms\n"
    (path := tmp_path / "ping").write_text(text, "utf-8")
    assert dict(measurements.read(path).link) == {"rtt": 0.002, "loss": 0.25}


def test_a_row_of_totals_is_no_row(tmp_path):
    (path := tmp_path / "nodes.csv").write_text("sn,gpu\na,2\nb,2\nTotal,4\n")
    with pytest.raises(Unreadable) as caught:
        list(read_table(path, ["gpu"]))
    assert (caught.value.diagnostic.span.line, caught.value.diagnostic.help) == (4, "remove it")


REFUSED = {
    "the file is empty": lambda: "",
    "code fence": lambda: f"```\n{CONF}```\n",
    "longer than 1 MiB": lambda: "a" * 2**21,
    "over 5,000,000 lines": lambda: "a\n" * 5_000_001,
    "over 1,000 more mistakes": lambda: "a\n" * 100_000,
    "nested too deep": lambda: '{"nodes":' * 100_000,
    "over 4,096 GPUs": lambda: "NodeName=h Gres=gpu:a40:999999999",
    "over 200,000 nodes": lambda: "NodeName=h[1-200000]\n" * 1000,
    "hosts in all": lambda: "NodeName=h[1-50000]\n" + "".join(f"PartitionName=p{n} Nodes=ALL\n" for n in range(5000)),
    "over 16,384 characters": lambda: "Cluster - 'c':" + "a='b:" * 10_000,
}


@pytest.mark.parametrize("says", REFUSED)
def test_refused_with_the_cause(says, tmp_path):
    ran = imported(tmp_path, CONF, REFUSED[says]())
    assert (ran.status, ran.out) == (1, "")
    assert says in ran.err
