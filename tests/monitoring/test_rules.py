"""The rules under promtool, and the metrics that they and the dashboards read."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from fabricgen.agent import metrics
from fabricgen.targets.kubernetes.exporters import AMD_METRICS
from fabricgen.targets.monitoring.rules import TOPICS, written
from fabricgen.verify import monitoring
from tests.kubernetes.support import SPECS, path_of
from tests.kubernetes.test_real import edit, subject
from tests.monitoring.cases import CASES, HEALTHY
from tests.support import generate, need, shared

SPEC = Path(__file__).with_name("watched.yaml")

# Read from Kueue 0.19.2 (pkg/metrics), Volcano 1.15.1 (pkg/scheduler/metrics, pkg/controllers/metrics), node_exporter
# and blackbox_exporter. Each is emitted without any setting.
OTHERS = {
    "kueue_admission_wait_time_seconds_count",
    "kueue_admission_wait_time_seconds_sum",
    "kueue_admitted_workloads_total",
    "kueue_cluster_queue_status",
    "kueue_local_queue_resource_usage",
    "kueue_pending_workloads",
    "volcano_queue_allocated_scalar_resources",
    "volcano_queue_pod_group_inqueue_count",
    "volcano_queue_pod_group_pending_count",
    "node_infiniband_link_downed_total",
    "node_infiniband_port_errors_received_total",
    "node_infiniband_symbol_error_total",
    "node_network_receive_bytes_total",
    "node_network_receive_errs_total",
    "node_network_transmit_bytes_total",
    "node_network_transmit_errs_total",
    "probe_icmp_duration_seconds",
    "probe_success",
    "up",
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return generate(SPEC, tmp_path_factory.mktemp("out"))


def rule_files(out):
    return sorted([*out.glob("monitoring/rules/*.yaml"), *out.glob("monitoring/*/*/facts.yaml")], reverse=True)


def rules(out):
    groups = [group for path in rule_files(out) for group in yaml.safe_load(path.read_text("utf-8"))["groups"]]
    return [rule for group in groups for rule in group["rules"]]


def panel_queries(out):
    boards = [json.loads(path.read_text("utf-8")) for path in out.glob("monitoring/dashboards/*.json")]
    return [target["expr"] for board in boards for panel in board["panels"] for target in panel["targets"]]


def metrics_in(expression):
    bare = re.sub(r'"[^"]*"', "", expression)
    bare = re.sub(r"\{[^}]*\}|\[[^\]]*\]|\b(by|on|ignoring|group_left) \([^)]*\)", " ", bare)
    return set(re.findall(r"(?<![\w.])[A-Za-z_][\w:]*(?![\w:(])", bare)) - {
        "and",
        "or",
        "unless",
        "avg",
        "count",
        "max",
        "min",
        "sum",
    }


def expect(expression, minute, samples):
    found = [{"labels": labels, "value": value} for labels, value in samples.items()]
    return {"expr": expression, "eval_time": f"{minute}m", "exp_samples": found}


def run_tests(out, files, tests):
    need("promtool")
    names = [group["name"] for path in files for group in yaml.safe_load(path.read_text("utf-8"))["groups"]]
    order = sorted(names, key=lambda name: not name[-1].isdigit())
    groups = [
        {
            "name": name,
            "interval": "1m",
            "input_series": [{"series": one, "values": values} for one, values in series.items()],
            "promql_expr_test": expected,
        }
        for name, series, expected in tests
    ]
    suite = {
        "rule_files": list(map(str, files)),
        "evaluation_interval": "1m",
        "group_eval_order": order,
        "tests": groups,
    }
    (out / "suite.json").write_text(json.dumps(suite), "utf-8")
    done = subprocess.run(
        ["promtool", "test", "rules", out / "suite.json"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("topic", TOPICS)
def test_every_alert_fires_and_clears(out, topic):
    alerts, tests = {rule["alert"] for rule in written(topic) if "alert" in rule}, []
    assert alerts <= {case.alert for case in CASES}
    for case in (one for one in CASES if one.alert in alerts):
        quiet, firing, cleared = case.minutes
        count = f'count by ({", ".join(case.labels)}) (ALERTS{{alertname="{case.alert}", alertstate="firing"}})'
        labels = "{" + ", ".join(f'{key}="{value}"' for key, value in case.labels.items()) + "}"
        expected = [expect(count, quiet, {}), expect(count, firing, {labels: 1}), expect(count, cleared, {})]
        tests.append((case.alert, case.series, expected))
    facts = [] if topic == "gpus" else out.glob("monitoring/*/*/facts.yaml")
    run_tests(out, [*facts, out / f"monitoring/rules/{topic}.yaml"], tests)


def test_a_healthy_fabric_raises_nothing_and_fills_the_dashboards(out):
    tunnel = next(
        rule["labels"]["device"]
        for rule in rules(out)
        if rule.get("labels", {}).keys() >= {"device"} and rule["labels"]["link"] == "cloud"
    )
    series = HEALTHY | {f'node_network_receive_bytes_total{{site="fra", device="{tunnel}"}}': "0+100x240"}
    due = {("hpc", "a"): 26, ("hpc", "b"): 6, ("lab", "a"): 32, ("batch", "a"): 20, ("batch", "b"): 6}
    samples = {f'{{cluster="{cluster}", tenant="{tenant}"}}': count for (cluster, tenant), count in due.items()}
    expected = [
        expect("ALERTS", 30, {}),
        expect("sum by (cluster, tenant) (fabricgen:tenant_gpus:due)", 30, samples),
        expect("sum by (cluster) (fabricgen:tenant_gpus:used)", 30, {f'{{cluster="{one}"}}': 32 for one, _ in due}),
        expect("sum(fabricgen:step_time:seconds)", 30, {"{}": 10}),
    ]
    for query in panel_queries(out):
        trouble = (re.search(r"> 0\)?$", query) and "fabricgen_pool_gpus" not in query) or "throttling" in query
        expected.append(expect(f"group({re.sub('[$][a-z]+', '.*', query)})", 30, {} if trouble else {"{}": 1}))
    run_tests(out, rule_files(out), [("healthy", series, expected)])


def test_every_metric_is_one_that_is_emitted(out):
    every = rules(out)
    used = {name for text in (*(rule["expr"] for rule in every), *panel_queries(out)) for name in metrics_in(text)}
    values = yaml.safe_load((out / "clusters/lab/helm/gpu-operator.yaml").read_text("utf-8"))
    counters = (out / "monitoring/dcgm-counters.csv").read_text("utf-8")
    assert values["dcgmExporter"]["config"]["data"] == counters
    dcgm = {line.split(",")[0] for line in counters.splitlines() if ", label," not in line}
    known = set(re.findall(r"DCGM_\w+", shared("upstream/dcgm-exporter/default-counters.csv").read_text("utf-8")))
    script = (out / "clusters/hpc/slurm/metrics.sh").read_text("utf-8")
    slurm = {f"fabricgen_slurm_{name}" for name in re.findall(r'gauge\("(\w+)"', script)}
    helper = {}
    exec((out / "monitoring/fabricgen_steps.py").read_text("utf-8"), helper)
    steps = set(re.findall(r"(?m)^(\w+)\{", helper["Steps"]("llm").text()))
    recorded = {rule["record"] for rule in every if "record" in rule}
    agent = {metrics.PREFIX + name for name in metrics.HELP}
    assert used - (dcgm & known) - AMD_METRICS.keys() - slurm - steps - agent - recorded == OTHERS
    assert recorded <= used


def test_every_alert_links_to_its_runbook(out):
    sections = dict(
        re.findall(r"(?ms)^## (\w+)\n(.*?)(?=^## |\Z)", (out / "monitoring/runbooks.md").read_text("utf-8"))
    )
    for rule in (one for one in rules(out) if "alert" in one):
        page, anchor = rule["annotations"]["runbook_url"].split("#")
        assert (page.startswith("https://git.example.org/"), anchor) == (True, rule["alert"].lower())
        assert len(sections[rule["alert"]].split()) > 20
        if remedy := rule["labels"].get("remedy"):
            assert remedy in ("drain", "cap", "requeue")
            assert f"Remedy: `{remedy}`" in sections[rule["alert"]]


@pytest.mark.parametrize("name", SPECS)
def test_promtool_accepts_every_example(name, tmp_path):
    need("promtool")
    results = list(monitoring.verify(subject(generate(path_of(name), tmp_path))))
    assert [one for one in results if one.status != "passed"] == []
    assert bool(results) == (tmp_path / "monitoring").exists()


def test_the_verifier_names_a_broken_file(tmp_path):
    need("promtool")
    edit(generate(SPEC, tmp_path) / "monitoring/clusters/lab/facts.yaml", "vector(", "vectr(")
    edit(tmp_path / "monitoring/sites/fra/prometheus.yaml", "metrics_path", "path")
    for result, path in zip(monitoring.verify(subject(tmp_path)), ("lab/facts", "fra/prometheus"), strict=True):
        assert (result.status, path in result.detail) == ("failed", True)
