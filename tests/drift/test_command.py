"""The command: whose a file is, bad input, waivers, formats and the daemon."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest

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
        ("<nvidia_smi_log><gpu>", "FG2701"),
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


def test_every_format_has_the_finding_and_what_was_not_compared(tmp_path):
    kinds = ("markdown", "sarif", "junit", "github")
    flags = [f"--write={kind}={tmp_path / kind}" for kind in kinds]
    ran = drift(tmp_path, spec(), report(count=7, each={"model": "<b>\x1b[2J"}), flags=flags)
    for text in (ran.out, *((tmp_path / kind).read_text("utf-8") for kind in kinds)):
        assert "FG2603" in text and "no report from" in text and "\x1b" not in text
    assert len(list(ElementTree.parse(tmp_path / "junit").iter("failure"))) == 1


def test_the_daemons_reports_and_a_daemon_that_is_away(tmp_path):
    class Daemon(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if (self.path, self.headers["Authorization"]) == ("/v1/reports", "Bearer t") else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"reports": [report(count=7)]}).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Daemon) as server:
        flags = ("--format=json", f"--daemon=http://127.0.0.1:{server.server_port}", "--token=t")
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert found(drift(tmp_path, spec(), flags=flags).json) == [("FG2603", "main.gpus_per_node")]
        server.socket.close()
        ran = drift(tmp_path, spec(), report(count=9), flags=flags)
    assert (ran.status, [code for code, _ in found(ran.json)]) == (2, ["FG2603", "FG2622"])


@pytest.mark.parametrize(
    ("name", "model", "more", "expected"),
    [
        ("k80-x4", "k80", {}, []),
        ("k80-x4", "t4", {}, [("FG2604", "main.gpu")]),
        ("a100-mig", "a100-sxm-80gb", {}, [("FG2608", "main.sharing")]),
    ],
)
def test_real_nvidia_smi_output(tmp_path, name, model, more, expected):
    source = spec({"main": pool(gpus_per_node=4, **more)}) | {"gpu_classes": {"h100": {"model": model}}}
    saved = shared(f"real/clusters/nvidia-smi/{name}.xml")
    assert found(cli("drift", write_spec(tmp_path, source), saved, "--node=g1", "--format=json").json) == expected
