"""The generated DaemonSets and units, before their real consumers."""

import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from fabricgen.cli.parser import build_parser
from fabricgen.verify import agent
from fabricgen.verify.base import Subject
from fabricgen.verify.kubernetes import server
from tests.kubernetes.door import Client, doors
from tests.support import build, check, errors, generate, need

SPEC = Path(__file__).with_name("fleet.yaml")
MANIFESTS = "clusters/lab/kubernetes/91-agent.yaml"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return generate(SPEC, tmp_path_factory.mktemp("out"))


def fleet():
    return yaml.safe_load(SPEC.read_text())


def pods(out):
    sets = [one for one in yaml.safe_load_all((out / MANIFESTS).read_text()) if one["kind"] == "DaemonSet"]
    return {one["metadata"]["labels"]["fabricgen/agent-of"]: one["spec"]["template"] for one in sets}


def unit_flags(out, pool):
    text = (out / f"clusters/hpc/agent/{pool}.service").read_text().replace("\\\n", " ")
    (line,) = (line for line in text.splitlines() if line.startswith("ExecStart="))
    return build_parser().parse_args(shlex.split(line.replace("%%", "%").replace("$$", "$"))[1:])


def test_the_command_takes_the_generated_flags_and_each_site_probes_the_other(out):
    main, sealed = unit_flags(out, "main"), unit_flags(out, "sealed")
    assert (main.cluster, main.probe, main.interval) == ("hpc", [("north", "10.1.0.5:22")], 30)
    assert (main.attest_key.name, main.attest_tpm, main.attest_gpus) == ("attest.key", False, None)
    assert (sealed.attest_key, sealed.attest_tpm) == (None, True)
    assert sealed.attest_gpus == '/opt/collect --tag "50% of $HOME"'
    pod = build_parser().parse_args(pods(out)["main"]["spec"]["containers"][0]["args"])
    assert (pod.cluster, pod.probe, pod.attest_key) == ("lab", [("north", "10.2.0.5")], None)


def test_pods_take_no_gpu_and_only_the_rights_that_their_pool_needs(out):
    rights = {}
    for name, pod in pods(out).items():
        (container,) = pod["spec"]["containers"]
        assert container["resources"]["requests"].keys() | container["resources"]["limits"].keys() == {"cpu", "memory"}
        rights[name] = "privileged" in container["securityContext"], pod["spec"]["securityContext"]["runAsNonRoot"]
    assert rights == {"main": (False, True), "split": (True, True), "amd": (True, False)}


def test_nothing_is_made_without_the_key_or_for_a_cluster_that_is_not_watched():
    spec = fleet()
    spec["clusters"]["lab"]["manage"] = ["policy"]
    assert {path.split("/")[1] for path in build(spec) if "agent" in path} == {"hpc"}
    del spec["agent"]
    assert [path for path in build(spec) if "agent" in path] == []


def test_prometheus_finds_the_agents(out):
    jobs = yaml.safe_load((out / "monitoring/clusters/hpc/prometheus.yaml").read_text())["scrape_configs"]
    (job,) = (one for one in jobs if one["job_name"] == "fabricgen-agents-hpc")
    hosts = sorted(host for group in job["static_configs"] for host in group["targets"])
    assert hosts == [f"{host}:8471" for host in ("g1", "g2", "m1", "s1")]
    objects = yaml.safe_load_all((out / "monitoring/clusters/lab/objects.yaml").read_text())
    (monitor,) = (one["spec"] for one in objects if one["metadata"]["name"] == "fabricgen-agents")
    *_, service = yaml.safe_load_all((out / MANIFESTS).read_text())
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["namespaceSelector"] == {"matchNames": [service["metadata"]["namespace"]]}
    assert service["spec"]["selector"].items() <= pods(out)["main"]["metadata"]["labels"].items()


def test_systemd_takes_the_units(out):
    need("systemd-analyze")
    files = tuple(str(path.relative_to(out)) for path in out.rglob("*.service"))
    assert [(one.status, one.detail) for one in agent.verify(Subject(out, files, None))] == [("passed", "")] * 3


def test_a_real_api_server_admits_the_pods_under_the_generated_policy(out):
    need(*server.PROGRAMS)
    with server.running() as running:
        client = Client(running)
        client.install(doors(SPEC)["lab"][1])
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}}
        assert client.call("POST", "/apis/node.k8s.io/v1/runtimeclasses", runtime | {"handler": "nvidia"}).status == 201
        running.must("kubectl", "apply", "--validate=strict", "-f", out / MANIFESTS)
        for template in pods(out).values():
            pod = {"apiVersion": "v1", "kind": "Pod", **template, "metadata": template["metadata"] | {"name": "agent"}}
            assert client.create(pod, "kube-system").status == 201
        assert "tenant" in client.create(pod, "strangers").reasons
        client.connection.close()


def test_the_readmes_command_makes_a_certificate_for_the_node(out, tmp_path):
    need("openssl")
    command = (out / "README.md").read_text().partition("openssl req -x509 -CA")[2].partition("```")[0]
    authority = "openssl req -x509 -newkey ed25519 -noenc -subj /CN=nodes -keyout clients.key -out clients.crt"
    verify = "openssl verify -purpose sslclient -CAfile clients.crt tls.crt; openssl x509 -in tls.crt -noout -subject"
    script = f"CLUSTER=hpc NODE=g1; {authority}; openssl req -x509 -CA{command}{verify} -nameopt RFC2253"
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["tls.crt: OK", "subject=CN=g1,O=fabricgen:agents:hpc"], done.stderr


def test_a_sound_spec_draws_no_word_on_the_agent():
    assert [one.message for one in check(SPEC).diagnostics if one.rule.code.startswith("FG17")] == []


@pytest.mark.parametrize(
    "setting",
    [
        {"server": "http://daemon:8470"},
        {"server": "https://me:secret@daemon"},
        {"interval": "10 min"},
        {"image": "a b"},
        {"gpu_collector": "collect 'open"},
        {"probes": {"north": {"fra": "10.1.0.500"}}},
        {"probes": {"north": {"fra": "host:0"}}},
        {"probes": {"south": {"fra": "host"}}},
    ],
    ids=str,
)
def test_a_bad_setting_is_one_error(setting):
    spec = fleet()
    spec["agent"] |= setting
    assert [one.path[:2] for one in errors(spec)] == [("agent", *setting)]
