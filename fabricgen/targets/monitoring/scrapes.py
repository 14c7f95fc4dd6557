"""What Prometheus scrapes: configuration files for Slurm clusters and gateways, ServiceMonitors for Kubernetes."""

from collections.abc import Iterable, Mapping

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.targets.agent import deployment
from fabricgen.targets.kubernetes.objects import thing
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.sites.gateways import End
from fabricgen.targets.slurm import files, nodes

API = "monitoring.coreos.com/v1"

BLACKBOX = {
    "modules": {"fabricgen_icmp": {"prober": "icmp", "timeout": "2s", "icmp": {"preferred_ip_protocol": "ip4"}}}
}

_NODE_PORT, _BLACKBOX_PORT = 9100, 9115
_GPU_PORTS = {"nvidia": 9400, "amd": 5000}
_NODE_LABEL = {"source_labels": ["__address__"], "regex": "(.*):[0-9]+", "target_label": "node"}
_POD_NODE = {"action": "replace", "sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "node"}


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _targets(hosts: Iterable[str], port: int, **labels: str) -> Data:
    return {"targets": [_address(host, port) for host in hosts], "labels": labels}


def _job(name: str, owner: str, targets: list[Data], **more: object) -> Data:
    """Its name is its own, so that several files merge into one. Its label `job` is the same in all of them."""
    labelled = [one | {"labels": one["labels"] | {"job": f"fabricgen-{name}"}} for one in targets]
    return {"job_name": f"fabricgen-{name}-{owner}", **more, "static_configs": labelled}


def _config(jobs: list[Data]) -> Data:
    return {
        "global": {"scrape_interval": "30s"},
        "rule_files": ["../../rules/*.yaml", "facts.yaml"],
        "scrape_configs": [job for job in jobs if job["static_configs"]],
    }


def slurm(fabric: Fabric, cluster: Cluster) -> Data:
    """With `honor_labels`, the `cluster` that metrics.sh writes is not renamed for clashing with the target's."""
    pools = nodes.filled(cluster)
    controllers = [name.partition("(")[0] for name in files.controllers(cluster)]
    hosts = dict.fromkeys([*controllers, *(host for pool in pools for host in nodes.hosts(pool))])
    gpus = [
        _targets(nodes.hosts(pool), _GPU_PORTS[pool.gpu_class.vendor], cluster=cluster.name)
        for pool in pools
        if pool.gpu_class
    ]
    everyone = [_targets(hosts, _NODE_PORT, cluster=cluster.name)]
    agents = [
        _targets(nodes.hosts(pool), fabric.agent.port, cluster=cluster.name)
        for pool in deployment.pools(fabric, cluster)
        if fabric.agent and pool.nodes
    ]
    return _config(
        [
            _job("nodes", cluster.name, everyone, honor_labels=True, relabel_configs=[_NODE_LABEL]),
            _job("gpus", cluster.name, gpus, relabel_configs=[_NODE_LABEL]),
            _job("agents", cluster.name, agents, relabel_configs=[_NODE_LABEL]),
        ]
    )


def gateway(site: str, host: str, ends: list[End]) -> Data:
    """The gateway pings the far end of each tunnel or wire, which only that link can reach."""
    peers = [
        {"targets": [str(session.peer) for session in end.sessions], "labels": {"site": site, "link": end.link.name}}
        for end in ends
    ]
    through = [
        {"source_labels": ["__address__"], "target_label": "__param_target"},
        {"source_labels": ["__address__"], "target_label": "instance"},
        {"target_label": "__address__", "replacement": _address(host, _BLACKBOX_PORT)},
    ]
    probing = {"scrape_interval": "5s", "scrape_timeout": "4s", "metrics_path": "/probe"}
    return _config(
        [
            _job("gateway", site, [_targets([host], _NODE_PORT, site=site)]),
            _job("links", site, peers, **probing, params={"module": ["fabricgen_icmp"]}, relabel_configs=through),
        ]
    )


def service_monitors(cluster: Cluster, labels: Mapping[str, str], *, scheduler: bool, agents: bool) -> list[Data]:
    """The GPU operators make those of their exporters."""
    # Any tenant can make such a service, so it is believed about steps and nothing else.
    only_steps = {"action": "keep", "sourceLabels": ["__name__"], "regex": "fabricgen_(steps|step_seconds)_total"}
    steps = {"port": "steps", "metricRelabelings": [only_steps]}
    wanted: dict[str, tuple[Data, Data]] = {"steps": ({"fabricgen/steps": "true"}, steps)}
    if scheduler and cluster.scheduler == "kueue":
        # Kueue signs its own certificate, and has the label `namespace` for that of a LocalQueue.
        wanted["kueue"] = (
            {"app.kubernetes.io/name": "kueue", "app.kubernetes.io/component": "metrics-service"},
            {
                "port": "https",
                "scheme": "https",
                "bearerTokenFile": "/var/run/secrets/kubernetes.io/serviceaccount/token",
                "tlsConfig": {"insecureSkipVerify": True},
                "honorLabels": True,
            },
        )
    elif scheduler:
        wanted |= {name: ({"app": name}, {"port": "metrics"}) for name in ("volcano-controller", "volcano-scheduler")}
    if agents:
        wanted["agents"] = (deployment.LABELS, {"port": "metrics", "relabelings": [_POD_NODE]})
    found = []
    for name, (selector, endpoint) in wanted.items():
        own = {"cluster": cluster.name, "job": f"fabricgen-{name}"}
        relabelings = [{"action": "replace", "targetLabel": key, "replacement": text} for key, text in own.items()]
        # Prometheus sends its token to Kueue, so no tenant's service may pass for that.
        namespace = deployment.NAMESPACE if name == "agents" else f"{cluster.scheduler}-system"
        where = {"any": True} if name == "steps" else {"matchNames": [namespace]}
        spec = {
            "namespaceSelector": where,
            "selector": {"matchLabels": selector},
            "endpoints": [endpoint | {"relabelings": [*endpoint.get("relabelings", ()), *relabelings]}],
        }
        found.append(thing(API, "ServiceMonitor", f"fabricgen-{name}", labels=dict(labels)) | {"spec": spec})
    return found
