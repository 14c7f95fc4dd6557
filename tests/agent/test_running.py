"""Probes, metrics and delivery, all on loopback."""

import http.client
import json
import queue
import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from fabricgen.agent import loop, probes
from fabricgen.agent.client import CallFailed, Client
from fabricgen.agent.report import Report
from fabricgen.diagnostics import CannotRun
from tests.attestation.swtpm import swtpm
from tests.daemon.authority import Authority
from tests.daemon.nodes import Caller, secured, source
from tests.daemon.process import until
from tests.support import ROOT, cli, need


@pytest.fixture
def daemon(tmp_path):
    """Stands in for the daemon: it notes who sent what, and gives the statuses in `refusals` first."""
    ca = Authority(tmp_path, "ca")
    seen = SimpleNamespace(ca=ca, posts=queue.Queue(), refusals=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = seen.refusals.pop() if seen.refusals else 200
            seen.posts.put((status, self.connection.getpeercert()["subject"][0][0][1], self.path, body))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b'{"message": "not now"}')

        def log_message(self, *given):
            pass

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca.file)
    context.load_cert_chain(*ca.issue("server"))
    context.verify_mode = ssl.CERT_REQUIRED
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        seen.url = f"https://127.0.0.1:{server.server_port}"
        yield seen
        server.shutdown()


def test_it_serves_metrics_and_reports_through_a_refusal_until_stopped(gpus, daemon):
    gpus("dl")
    cert, key = daemon.ca.issue("g1")
    daemon.refusals.append(503)
    flags = ["--server", daemon.url, "--cert", cert, "--key", key, "--ca", daemon.ca.file, "--listen", "127.0.0.1:0"]
    command = [sys.executable, "-m", "fabricgen", "agent", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=ROOT) as agent:
        try:
            port = int(agent.stderr.readline().split()[-1])
            first, second = daemon.posts.get(timeout=60), daemon.posts.get(timeout=60)
            assert (first[0], second[:3]) == (503, (200, "g1", "/v1/reports"))
            assert [gpu.lost for gpu in Report.from_data(second[3]).gpus] == [False, True]

            def scrape():
                connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
                connection.request("GET", "/metrics")
                text = connection.getresponse().read().decode()
                return re.search(r"(?m)^\w+delivery_timestamp_seconds [1-9]", text) and text

            assert 'fabricgen_agent_gpu_power_watts{gpu="0"} 312.5\n' in until(scrape)
        finally:
            agent.terminate()
        log = agent.stderr.read()
    assert agent.returncode == 143
    assert "unfit: GPU 1" in log and "answered 503: not now; trying again" in log


def test_the_real_daemon_places_by_what_the_agent_reads_and_signs(gpus, tmp_path, monkeypatch):
    spec = source("key", gpus_per_node=2, hosts="g1")
    spec["gpu_classes"]["h100"]["model"] = "a100-sxm-80gb"
    with secured(tmp_path, spec) as api:
        node = Caller(api, "g1")

        def once(letters, *flags):
            gpus(letters)
            reach = ["--server", api.url, "--ca", api.authority.file, "--cert", node.files[0], "--key", node.files[1]]
            return cli("agent", "--once", *reach, *flags)

        signed = ["--attest-key", tmp_path / "g1.attest"]
        first = once("dd", *signed)
        assert first.status == 2 and node.key in first.err and "approve" in first.err
        assert node.decide().status == 200
        assert once("dd", *signed).status == 0 and api.excluded() == {}
        assert once("dl").status == 0 and "GPU 1: it has fallen off the bus" in api.excluded()["g1"]
        assert "the certificate is for `hpc/g1`" in once("dd", "--node", "g2").err
        with swtpm() as tcti:
            monkeypatch.setenv("TPM2TOOLS_TCTI", tcti)
            assert "approve" in once("dd", "--attest-tpm").err


def test_a_renewed_certificate_is_used_and_half_a_renewal_is_not(daemon):
    old, new = daemon.ca.issue("old"), daemon.ca.issue("new")
    client, names = Client(daemon.url, *old, daemon.ca.file), []
    for step in range(3):
        if step:
            shutil.copy(new[step - 1], old[step - 1])
        client.post("/v1/reports", {})
        names.append(daemon.posts.get(timeout=30)[1])
    assert names == ["old", "old", "new"]


def test_a_server_of_another_authority_gets_nothing(daemon, tmp_path):
    with pytest.raises(CallFailed, match="certificate verify failed"):
        Client(daemon.url, *daemon.ca.issue("g1"), Authority(tmp_path, "other").file).post("/v1/reports", {})
    assert daemon.posts.empty()


def test_a_failed_attestation_is_logged_once_and_holds_up_no_report():
    sent, log = [], []

    def refuse(report):
        if len(sent) == 3:
            agent.stopping.set()
        raise CannotRun("not attested")

    agent = loop.Agent(lambda: Report(source="none"), loop.Uplink(sent.append, refuse), log.append)
    assert agent.answer("/metrics")[0] == 503
    agent.run(0.01)
    assert (len(sent), log.count("not attested")) == (3, 1)
    assert [agent.answer(path)[0] for path in ("/metrics", "/healthz", "/")] == [200, 503, 404]


def test_pauses_grow_to_a_minute_and_heed_the_daemon():
    assert 1 <= loop.pause_after(1) <= 2 <= loop.pause_after(2) <= 4 and 30 <= loop.pause_after(10**6) <= 60
    assert (loop.pause_after(1, 90), loop.pause_after(1, 10**9)) == (90, 300)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--server https://127.0.0.1:1", "needs --cert"),
        ("--server http://127.0.0.1:1 --cert x", "https://HOST:PORT"),
        ("--attest-tpm", "need --server"),
        ("--listen 127.0.0.1", "no port"),
        ("--probe north", "a link and a host"),
        ("--probe a=127.0.0.1:99999", "not a host"),
        ("--probe a=127.0.0.1 --probe a=127.0.0.2", "twice"),
        ("--interval 30", "such as 30s"),
    ],
)
def test_flags_that_make_no_sense(flags, said):
    ran = cli("agent", "--from", "unread", *flags.split())
    assert ran.status == 2 and said in ran.err


def test_a_port_answers_whether_open_or_closed_and_silence_is_loss(monkeypatch):
    monkeypatch.setattr(probes, "GAP", 0)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        targets = {name: f"127.0.0.1:{one.getsockname()[1]}" for name, one in (("a", server), ("b", closed))}
        found, problems = probes.probe_all(targets)
    assert [(one.method, one.sent, one.loss, one.rtt_ms > 0) for one in found.values()] == [("tcp", 10, 0, True)] * 2
    assert problems == []

    # A listener whose queue is full drops further handshakes.
    monkeypatch.setattr(probes, "WAIT", 0.05)
    with socket.create_server(("127.0.0.1", 0), backlog=0) as server:
        partly, silent = (probes.probe(f"127.0.0.1:{server.getsockname()[1]}") for _ in range(2))
    assert 0 < partly.loss < 1 and (silent.sent, silent.loss, silent.rtt_ms) == (3, 1, None)


def test_a_ping_that_is_not_allowed_is_a_problem_and_no_loss():
    need("unshare", "ip")
    code = """if True:
        import json, pathlib
        from fabricgen.agent.probes import probe_all
        before = probe_all({"north": "127.0.0.1"})
        pathlib.Path("/proc/sys/net/ipv4/ping_group_range").write_text("0 0")
        after = probe_all({"north": "127.0.0.1"})[0]["north"]
        print(json.dumps([before[0], before[1][0].message, after.method, after.loss, after.rtt_ms > 0]))
    """
    inside = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if subprocess.run([*inside, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a network namespace")
    done = subprocess.run([*inside, sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    links, message, *after = json.loads(done.stdout)
    assert (links, after) == ({}, ["icmp", 0, True]) and "ping_group_range" in message


def test_a_round_makes_one_handshake_and_outlives_a_closed_connection(tmp_path, monkeypatch):
    made, connect = [], http.client.HTTPSConnection.connect
    with secured(tmp_path, source()) as api:
        client = Client(api.url, *Caller(api, "g1").files, api.authority.file)
        monkeypatch.setattr(http.client.HTTPSConnection, "connect", lambda own: made.append(own) or connect(own))

        def post():
            assert client.post("/v1/reports", {"version": 1, "source": "nvml"})["node"] == "g1"
            return len(made)

        with client.round():
            assert [post(), post(), post()] == [1, 1, 1]
            socket.socket.shutdown(made[0].sock, socket.SHUT_RDWR)
            assert [post(), post()] == [2, 2]
        assert [post(), post()] == [3, 4]
        assert not any(one.sock for one in made)
