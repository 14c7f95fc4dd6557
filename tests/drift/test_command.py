"""The command: whose a file is, bad input, waivers, formats and the daemon."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.daemon import nodes
from tests.drift.support import drift, found, gaps, kube_node, listing, pool, report, slurm_node, spec, write_spec
from tests.support import cli, shared


def two_clusters():
    source = spec()
    source["clusters"]["lab"] = {"site": "fra", "scheduler": "slurm", "pools": {"main": pool(hosts="l[1-2]")}}
    return source


def test_files_are_placed_by_their_hosts_their_folder_or_a_flag(tmp_path):
    source, folder = two_clusters(), tmp_path / "saved" / "lab"
    assert drift(tmp_path, source, slurm_node("l1")).json["diagnostics"][0]["nodes"] == ["l2"]
    (refusal,) = drift(tmp_path, source, slurm_node("x")).json["diagnostics"]
    assert (refusal["code"], refusal["message"]) == ("FG2623", "this could be from `hpc` or `lab`")
    by_flag = found(drift(tmp_path, source, slurm_node("x"), flags=("--format=json", "--cluster=lab")).json)
    assert by_flag == [("FG2601", "clusters.lab.pools.main.hosts"), ("FG2602", "clusters.lab.pools")]

    folder.mkdir(parents=True)
    (folder / "nodes.txt").write_text(slurm_node("x").replace("\n", "\r\n"), "utf-16")
    (folder / "photo.png").write_bytes(b"\x89PNG\0")
    result = cli("drift", tmp_path / "spec.yaml", folder.parent, "--format=json").json
    assert found(result) == by_flag and "photo.png" in gaps(result)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("", "the file is empty"),
        ("hello", "this is no evidence"),
        (json.dumps(report())[:-40], "cut short"),
        (report(version=2), "version `2`"),
        (report(node=None, cluster=None), "could be from `hpc/main` or `lab/main`"),
        (listing(kube_node("g1")), "which no cluster of the spec runs"),
        ("<nvidia_smi_log><gpu>", "XML"),
    ],
)
def test_bad_evidence_is_refused_by_name(tmp_path, given, said):
    ran = drift(tmp_path, two_clusters(), given, flags=())
    assert (ran.status, ran.out) == (1, "")
    assert said in ran.err and "evidence0" in ran.err


def test_nothing_compared_is_never_success(tmp_path):
    assert drift(tmp_path, spec()).status == 2
    assert cli("drift", tmp_path / "spec.yaml", tmp_path / "absent").status == 2
    ran = drift(tmp_path, spec(), {"reports": []}, flags=())
    assert ran.status == 2 and "was compared with nothing" in ran.out


def test_a_waiver_sets_drift_aside(tmp_path):
    waivers = [{"code": "FG2603", "path": "clusters.hpc.pools.main", "reason": "a GPU is on order"}]
    ran = drift(tmp_path, spec() | {"waivers": waivers}, report(count=7))
    assert (ran.status, ran.json["diagnostics"]) == (0, [])
    assert [(one["reason"], one["nodes"]) for one in ran.json["waived"]] == [("a GPU is on order", ["g1"])]
    command = [sys.executable, "-m", "fabricgen", "validate", tmp_path / "spec.yaml"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "FG072" not in done.stdout


def test_every_format_has_the_finding_and_what_was_not_compared(tmp_path):
    kinds = ("markdown", "sarif", "junit", "github")
    flags = [f"--write={kind}={tmp_path / kind}" for kind in kinds]
    ran = drift(tmp_path, spec(), report(count=7, each={"model": "<b>\x1b[2J"}), flags=flags)
    for text in (ran.out, *((tmp_path / kind).read_text("utf-8") for kind in kinds)):
        assert "FG2603" in text and "no report from" in text and "\x1b" not in text
    assert len(list(ElementTree.parse(tmp_path / "junit").iter("failure"))) == 1


def test_the_daemons_reports_a_refused_token_and_a_daemon_that_is_away(tmp_path):
    (folder := tmp_path / "daemon").mkdir()
    with nodes.secured(folder, nodes.source()) as api:
        assert nodes.Caller(api, "g2").report(gpus=7).status == 200
        command = ("drift", write_spec(tmp_path, nodes.source()), "--format=json", "--daemon", api.url)
        command += ("--ca", api.authority.file, "--token")
        result = cli(*command, api.operator).json
        assert (found(result), result["stale"]) == ([("FG2603", "h100.gpus_per_node")], [])
        assert "no report from `g[1,3]`" in gaps(result)
        refused = cli(*command, api.token())
    for ran in (refused, cli(*command, api.operator)):
        assert (ran.status, found(ran.json)) == (2, [("FG2622", "")])


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("k80-x4", "k80", []),
        ("k80-x4", "t4", [("FG2604", "main.gpu")]),
        ("a100-mig", "a100-sxm-80gb", [("FG2608", "main.sharing")]),
    ],
)
def test_real_nvidia_smi_output(tmp_path, name, model, expected):
    source = spec({"main": pool(gpus_per_node=4)}) | {"gpu_classes": {"h100": {"model": model}}}
    saved = shared(f"real/clusters/nvidia-smi/{name}.xml")
    assert found(cli("drift", write_spec(tmp_path, source), saved, "--node=g1", "--format=json").json) == expected


def test_amd_smi_files_in_a_hosts_folder_are_one_report(tmp_path):
    (folder := tmp_path / "g1").mkdir()
    static = {"asic": {"market_name": "AMD Instinct MI300X"}, "vram": {"size": {"value": 196592, "unit": "MB"}}}
    metric = {"ecc": {"total_correctable_count": 0, "total_uncorrectable_count": 3}}
    for name, part in (("static", static), ("metric", metric)):
        (folder / f"{name}.json").write_text(json.dumps([{"gpu": 0} | part]))
    path = write_spec(tmp_path, spec({"main": pool(gpu="mi300x", gpus_per_node=1)}))
    result = cli("drift", path, folder, "--format=json").json
    assert found(result) == [("FG2610", "main")] and "model" not in gaps(result)
