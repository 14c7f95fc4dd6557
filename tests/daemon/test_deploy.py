"""`daemon/`, before `serve`, systemd and a real API server."""

import json
import re
import shlex
import ssl
import subprocess
import sys

import pytest
import yaml

from fabricgen.daemon import table
from fabricgen.daemon.api import settings
from fabricgen.model.snapshot import snapshot
from fabricgen.targets import daemon
from fabricgen.targets.daemon import config
from fabricgen.targets.daemon.kubernetes import CONFIG_MAP_BYTES
from fabricgen.verify import daemon as verifier
from fabricgen.verify import systemd
from fabricgen.verify.kubernetes.server import PROGRAMS, running
from tests.daemon.process import Daemon, until
from tests.daemon.support import HARBOUR, write_table
from tests.support import cli, compiled, need, shared

ODD = 'a "b" $(c) %h \\ {{ d }}: #é'
EVERYTHING = {
    "replicas": 3,
    "image": "registry.example.com:5000/fabricgen:1",
    "oidc": {"issuer": "https://id.example.com", "audience": ODD, "jwks": "https://id.example.com/keys"},
    "client_certificates": True,
    "operator_group": "012345",
    "auditor_group": ODD,
    "staging": {"fra": {"host": "local", "folder": f"/scratch/{ODD}"}},
}


def spec(settings=None, **cluster):
    pools = {"cpu": {"nodes": 2}}
    return {
        "fabricgen": 1,
        "name": "test",
        "sites": {"fra": {"country": "DE"}},
        "clusters": {"lab": {"site": "fra", "scheduler": "slurm", "manage": ["monitoring"], "pools": pools} | cluster},
    } | ({"daemon": settings} if settings else {})


def steps(given):
    made = compiled(given)
    return list(daemon.TARGET.steps(made.fabric, made.policy))


def test_the_table_holds_the_whole_spec_with_a_line_for_each_entry(tmp_path):
    text = table.read(write_table(HARBOUR, tmp_path)).decode()
    assert json.loads(text) == {"format": daemon.FORMAT, "spec": snapshot(compiled(HARBOUR).fabric)}
    assert re.search(r'(?m)^"students":\{.*\}$', text)


def test_serve_reads_both_files_and_a_trial_needs_no_certificate(tmp_path):
    folder = write_table(spec(EVERYTHING), tmp_path)
    trial = settings.load(folder, None, {})
    assert (trial.listen, trial.tls_cert, trial.oidc_jwks) == (("127.0.0.1", 8470), None, None)
    deployed = settings.load(folder, folder / config.PRODUCTION, {})
    assert (deployed.oidc_audience, deployed.operator_group, deployed.auditor_group) == (ODD, "012345", ODD)
    assert (deployed.state, deployed.client_ca) == (config.STATE, f"{config.TLS}/clients.crt")


def test_the_readme_s_token_command_works(tmp_path):
    words = shlex.split(steps(spec())[0].commands[0].replace("~", str(tmp_path)))
    ran = cli(*words[1:])
    assert (ran.status, len(ran.out.split())) == (0, 1)


def test_the_readme_says_what_a_pod_would_lack():
    text = steps(spec(EVERYTHING, endpoint="ssh://login", credentials="file:/root/key"))[-1].text
    assert ("lie elsewhere" in text, "names `local`" in text) == (True, True)
    assert "**" not in steps(spec(endpoint="ssh://login", credentials=f"file:{config.CREDENTIALS}/key"))[-1].text


def test_it_passes_its_probes_over_tls_and_follows_a_volume_that_is_swapped_as_the_kubelet_does(tmp_path):
    need("openssl")
    old, new = write_table(spec(), tmp_path / "old"), write_table(spec() | {"currency": "NOK"}, tmp_path / "new")
    (mount := tmp_path / "mount").mkdir()
    (mount / "..data").symlink_to(old)
    for name in yaml.safe_load((old / "kustomization.yaml").read_text())["configMapGenerator"][0]["files"]:
        (mount / name).symlink_to(f"..data/{name}")
    cert, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=daemon -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    *_, deployment = yaml.safe_load_all((old / "kubernetes.yaml").read_text())
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    flags = [word.replace(config.FOLDER, str(mount)) for word in container["args"][2:]]
    flags += ["--tls-cert", cert, "--tls-key", key]
    with Daemon(mount, tmp_path / "state", *flags, tls=ssl.create_default_context(cafile=cert)) as served:
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert served.call("GET", container[probe]["httpGet"]["path"]).status == 200
        token = served.token(None, role="operator")
        (mount / "..new").symlink_to(new)
        (mount / "..new").replace(mount / "..data")
        until(lambda: served.call("GET", "/v1/overview", token).json["currency"] == "NOK")


@pytest.mark.parametrize("given", [spec(), spec(EVERYTHING), spec(endpoint="local")])
def test_systemd_accepts_the_unit(tmp_path, given):
    need("systemd-analyze")
    write_table(given, tmp_path)
    result = systemd.unit(tmp_path, verifier.UNIT, verifier.NAME)
    assert (result.status, result.detail) == ("passed", "")
    unit = (tmp_path / verifier.UNIT).read_text()
    assert ("NoNewPrivileges=yes" in unit) == ("endpoint" not in given["clusters"]["lab"])
    (tmp_path / verifier.UNIT).write_text(unit.replace("ProtectSystem", "ProtectSistem"))
    assert systemd.unit(tmp_path, verifier.UNIT, verifier.NAME).status == "failed"


@pytest.mark.parametrize(("given", "installed"), [("x-1-py3-none-any.whl", "/x-1-py3-none-any.whl"), ("README.md", "")])
def test_the_image_installs_the_wheel_or_folder_that_it_is_given(tmp_path, given, installed):
    text = (write_table(spec(), tmp_path) / "Containerfile").read_text().replace("\\\n", "")
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / given).touch()
    command = re.search("(?m)^RUN (.*pip.*)", text)[1].replace("/source", f"{tmp_path}/source")
    command = command.replace("python -m venv", ":").replace("/opt/fabricgen/bin/pip", "echo")
    said = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=True).stdout
    assert said.split()[-1] == f"{tmp_path}/source{installed}[postgres]"


@pytest.fixture(scope="module")
def server():
    need(*PROGRAMS)
    with running() as started:
        yield started


def applied(server, given, folder):
    """The objects as the server now has them. Pod security would show as a warning in `detail`."""
    write_table(given, folder)
    result = verifier.apply(server, folder)
    assert (result.status, result.detail) == ("passed", "")
    listing = server.must("kubectl", "get", "--kustomize", folder / "daemon", "--output=json")
    return {one["kind"]: one for one in json.loads(listing)["items"]}


def test_a_new_spec_changes_no_pod_and_new_settings_do(server, tmp_path):
    first = applied(server, spec(), tmp_path)
    second = applied(server, spec() | {"currency": "NOK"}, tmp_path)
    assert table.parse(second["ConfigMap"]["data"][daemon.TABLE].encode()).fabric.currency == "NOK"
    assert second["Deployment"]["metadata"]["generation"] == first["Deployment"]["metadata"]["generation"]
    third = applied(server, spec({"auditor_group": "audit"}), tmp_path)
    assert third["Deployment"]["spec"]["template"] != second["Deployment"]["spec"]["template"]


def test_one_replica_or_several_make_restricted_pods_and_either_follows_the_other(server, tmp_path):
    for given, own in [(EVERYTHING, "PodDisruptionBudget"), (None, "PersistentVolumeClaim")] * 2:
        objects = applied(server, spec(given), tmp_path)
        assert set(objects) == {"Namespace", "ConfigMap", "Service", "Deployment", own}
        pod = objects["Deployment"]["spec"]["template"]["spec"]
        made = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "one", "namespace": config.NAME}, "spec": pod}
        server.must("kubectl", "create", "--dry-run=server", "--filename=-", stdin=json.dumps(made))
        assert ("FABRICGEN_DATABASE" in json.dumps(pod)) == bool(given)


def test_a_hundred_sites_fit_in_a_config_map(server, tmp_path):
    making = [sys.executable, shared("tools/make_spec.py"), "100"]
    (tmp_path / "spec.yaml").write_bytes(subprocess.run(making, capture_output=True, check=True).stdout)
    stored = applied(server, tmp_path / "spec.yaml", tmp_path)["ConfigMap"]["data"][daemon.TABLE]
    assert (len(json.loads(stored)["spec"]["sites"]), len(stored) < CONFIG_MAP_BYTES / 2) == (100, True)
