"""A cloud site's mover, as pods that hold the `mover` identity."""

from collections.abc import Iterator, Mapping
from hashlib import sha256

from fabricgen.model.clouds import facts_of
from fabricgen.targets.kubernetes.objects import MANAGED
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.replication.stops import Stop
from fabricgen.targets.sites.gateways import prefix

NAMESPACE = "fabricgen-system"
ACCOUNT = "mover"
SECRET = "mover-keys"
IMAGE = "rclone/rclone:1.73.3"

_USER = 1009


def schedule(seconds: float) -> str:
    """A cron line that leaves no longer gap, down to a minute."""
    minutes = int(seconds // 60)
    if minutes < 60:
        return f"*/{max(step for step in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30) if step <= max(minutes, 1))} * * * *"
    if minutes < 24 * 60:
        return f"0 */{max(step for step in (1, 2, 3, 4, 6, 8, 12) if step * 60 <= minutes)} * * *"
    days = minutes // (24 * 60)
    return "0 0 1 * *" if days >= 31 else "0 0 * * 0" if days >= 7 else f"0 0 */{days} * *"


def _object(api: str, kind: str, name: str, **body: object) -> Data:
    metadata = {"name": name, "namespace": NAMESPACE, "labels": MANAGED}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **body}


def _pod(stop: Stop, command: str, files: Mapping[str, str]) -> Data:
    labels = MANAGED | {"app.kubernetes.io/name": "fabricgen-mover", "fabricgen/mover": f"{command}-{stop.name}"}
    labels |= facts_of(stop.site.provider).pods.identity_labels
    variables = {"HOME": "/work", "FABRICGEN_STATE": "/work", "FABRICGEN_KEYS": "/keys", "FABRICGEN_LISTEN": "0.0.0.0"}
    container: Data = {
        "name": "mover",
        "image": IMAGE,
        "command": ["sh", "/mover/mover.sh", command, stop.name],
        "env": [{"name": name, "value": value} for name, value in variables.items()],
        "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}, "limits": {"memory": "4Gi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [{"name": name, "mountPath": f"/{name}"} for name in ("mover", "keys", "work")],
    }
    if command == "serve":
        container["readinessProbe"] = {"tcpSocket": {"port": stop.port}}
    spec = {
        "serviceAccountName": ACCOUNT,
        "restartPolicy": "Always" if command == "serve" else "Never",
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "fsGroup": _USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        # A cluster may have no nodes without a taint but those for its own add-ons.
        "tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}],
        "containers": [container],
        "volumes": [
            {"name": "mover", "configMap": {"name": "mover"}},
            {"name": "keys", "secret": {"secretName": SECRET, "defaultMode": 0o440}},
            {"name": "work", "emptyDir": {}},
        ],
    }
    # A server reads its settings once, so new ones must make a new pod.
    digest = sha256((files["mover.sh"] + files[f"{stop.name}.env"]).encode()).hexdigest()
    return {"metadata": {"labels": labels, "annotations": {"fabricgen/settings": digest}}, "spec": spec}


def _server(stop: Stop, files: Mapping[str, str]) -> Iterator[Data]:
    name = f"serve-{stop.name}"
    selector = {"fabricgen/mover": name}
    pods = {"selector": {"matchLabels": selector}, "template": _pod(stop, "serve", files)}
    yield _object("apps/v1", "Deployment", name, spec=pods)
    spec: Data = {"type": "LoadBalancer", "selector": selector, "ports": [{"name": "sftp", "port": stop.port}]}
    if all(ranges := [prefix(far.site) for far in stop.downstream]):
        spec["loadBalancerSourceRanges"] = list(map(str, ranges))
    service = _object("v1", "Service", name, spec=spec)
    service["metadata"]["annotations"] = dict(facts_of(stop.site.provider).pods.private_balancer)
    yield service


def manifests(stops: list[Stop], files: Mapping[str, str]) -> Iterator[Data]:
    yield {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}
    yield _object("v1", "ServiceAccount", ACCOUNT)
    yield _object("v1", "ConfigMap", "mover", data=dict(files))
    for stop in stops:
        yield from _server(stop, files) if stop.downstream else ()
        if stop.pulls:
            spec = {
                "schedule": schedule(stop.workload.every or 0),
                "timeZone": "Etc/UTC",
                "concurrencyPolicy": "Forbid",
                "jobTemplate": {"spec": {"backoffLimit": 1, "template": _pod(stop, "pull", files)}},
            }
            yield _object("batch/v1", "CronJob", f"pull-{stop.name}", spec=spec)
