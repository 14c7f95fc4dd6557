"""Alerts, dashboards and runbooks. The rules are fixed; each cluster and gateway adds the spec's figures."""

from collections.abc import Iterator, Mapping

from fabricgen.assets import TEMPLATES
from fabricgen.diagnostics import listed, quoted
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.network.lines import lines_of
from fabricgen.policy.table import Policy
from fabricgen.spec.models.monitoring import Monitoring
from fabricgen.targets.agent import deployment
from fabricgen.targets.base import HEADER, Files, Step, Target
from fabricgen.targets.kubernetes.exporters import dcgm_csv
from fabricgen.targets.kubernetes.objects import SERVER_SIDE, thing
from fabricgen.targets.kubernetes.writer import Data, dump
from fabricgen.targets.monitoring import checks, dashboards, facts, rules, scrapes, watched

_RULES_AN_OBJECT = 1000
"""The operator keeps each PrometheusRule in a ConfigMap, of which it fills only half a MiB."""


def _groups(name: str, found: list[Data]) -> list[Data]:
    """The interval is stated, because a series that is not renewed within five minutes is gone."""
    return [
        {"name": f"{name}-{index}", "interval": "1m", "rules": found[start : start + _RULES_AN_OBJECT]}
        for index, start in enumerate(range(0, len(found), _RULES_AN_OBJECT))
    ]


def _rule_object(name: str, group: Data, labels: Mapping[str, str]) -> Data:
    return thing(scrapes.API, "PrometheusRule", name, labels=dict(labels)) | {"spec": {"groups": [group]}}


def _common(settings: Monitoring, clusters: list[Cluster]) -> Files:
    groups = {topic: rules.group(topic, settings.runbooks) for topic in rules.TOPICS}
    boards = {topic: dashboards.dashboard(topic) for topic in rules.TOPICS}
    files: Files = {
        "runbooks.md": rules.runbooks(),
        "fabricgen_steps.py": f"# {HEADER}\n" + (TEMPLATES / "monitoring/fabricgen_steps.py").read_text("utf-8"),
        "dcgm-counters.csv": dcgm_csv(),
        **{f"rules/{topic}.yaml": dump({"groups": [group]}) for topic, group in groups.items()},
        **{f"dashboards/{topic}.json": text for topic, text in boards.items()},
    }
    if any(cluster.on_kubernetes for cluster in clusters):
        board_map = thing(
            "v1", "ConfigMap", "fabricgen-dashboards", labels={"grafana_dashboard": "1", **settings.labels}
        )
        files["objects.yaml"] = dump(
            *(_rule_object(group["name"], group, settings.labels) for group in groups.values()),
            board_map | {"data": {f"fabricgen-{topic}.json": text for topic, text in boards.items()}},
        )
    return files


def _cluster(fabric: Fabric, policy: Policy, cluster: Cluster, settings: Monitoring) -> dict[str, str]:
    groups = _groups(f"fabricgen-cluster-{cluster.name}", facts.of_cluster(fabric, policy, cluster))
    files = {"facts.yaml": dump({"groups": groups})}
    if not cluster.on_kubernetes:
        return files | {"prometheus.yaml": dump(scrapes.slurm(fabric, cluster))}
    objects = [_rule_object(f"fabricgen-facts-{index}", group, settings.labels) for index, group in enumerate(groups)]
    objects += scrapes.service_monitors(
        cluster,
        settings.labels,
        scheduler=facts.has_tenant_figures(cluster),
        agents=bool(deployment.pools(fabric, cluster)),
    )
    return files | {"objects.yaml": dump(*objects)}


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    own = _cluster(fabric, policy, cluster, fabric.monitoring or Monitoring()) if "monitoring" in cluster.manage else {}
    return {f"monitoring/clusters/{cluster.name}/{path}": text for path, text in own.items()}


def _emit(fabric: Fabric, policy: Policy) -> Files:
    if not (clusters := watched.clusters(fabric)):
        return {}
    settings, lines = fabric.monitoring or Monitoring(), lines_of(fabric)
    files = _common(settings, clusters)
    for site, ends in watched.gateways(fabric, policy).items():
        found = [fact for end in ends for fact in facts.of_link(end, lines[end.link.name])]
        files |= {
            f"sites/{site}/facts.yaml": dump({"groups": _groups(f"fabricgen-site-{site}", found)}),
            f"sites/{site}/prometheus.yaml": dump(
                scrapes.gateway(site, settings.gateways.get(site, "localhost"), ends)
            ),
            f"sites/{site}/blackbox.yaml": dump(scrapes.BLACKBOX),
        }
    return {f"monitoring/{path}": content for path, content in files.items()}


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    clusters = watched.clusters(fabric)
    if names := [cluster.name for cluster in clusters if cluster.on_kubernetes]:
        yield Step(
            "Watch the Kubernetes clusters",
            "Each needs the Prometheus operator and node_exporter, as kube-prometheus-stack installs them. In place of "
            "`monitoring`, name a namespace whose rules and ServiceMonitors your Prometheus selects.",
            tuple(
                f"kubectl --context {name} --namespace monitoring apply {' '.join(SERVER_SIDE)} \\\n"
                f"  -f monitoring/objects.yaml -f monitoring/clusters/{name}/objects.yaml"
                for name in names
            ),
        )
    merge = "Add your Alertmanager to a copy of it, or merge it into a configuration of your own."
    if names := [cluster.name for cluster in clusters if not cluster.on_kubernetes]:
        yield Step(
            "Watch the Slurm clusters",
            "Run node_exporter on every host, and on GPU nodes dcgm-exporter with `-f monitoring/dcgm-counters.csv` or "
            "AMD's device metrics exporter. On the controller, run the cluster's `metrics.sh` each minute, into "
            f"node_exporter's textfile folder. Each cluster's `prometheus.yaml` scrapes them all. {merge} Import "
            "`monitoring/dashboards/` into Grafana.",
            tuple(f"promtool check config monitoring/clusters/{name}/prometheus.yaml" for name in names),
        )
    if gateways := watched.gateways(fabric, policy):
        text = (
            "On each gateway, run node_exporter, and blackbox_exporter with the site's `blackbox.yaml` and the right "
            f"to ping. The site's `prometheus.yaml` scrapes both. {merge}"
        )
        if rest := sorted(fabric.links.keys() - {end.link.name for ends in gateways.values() for end in ends}):
            text += f" No generated gateway watches {listed(map(quoted, rest), 'or')}."
        commands = tuple(f"promtool check config monitoring/sites/{site}/prometheus.yaml" for site in gateways)
        yield Step("Watch the links", text, commands)


TARGET = Target(checks.check, _emit, _steps, _of_cluster)
