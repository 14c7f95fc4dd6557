"""A DaemonSet for each GPU pool. It asks for no GPU, so it takes none from jobs."""

from hashlib import sha256

from fabricgen.model.fabric import Fabric, Pool
from fabricgen.spec.models.agent import Agent
from fabricgen.targets.agent import deployment
from fabricgen.targets.agent.deployment import LABELS, NAME, NAMESPACE, USER_ID
from fabricgen.targets.kubernetes.objects import thing
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.nodes import node_selector

_POOL = "fabricgen/agent-of"
"""Not the label of a pool's nodes and jobs, so that nothing takes the agent for a job."""


def _needs_root(agent: Agent, pool: Pool) -> bool:
    """These devices belong to groups whose numbers differ from host to host."""
    return deployment.is_amd(pool) or deployment.level(agent, pool) == "tpm"


def privileged(agent: Agent, pool: Pool) -> bool:
    """Nothing else opens a device that the pod has not asked for, or the whole of a GPU that MIG has split."""
    return _needs_root(agent, pool) or pool.mode == "mig"


def _container(fabric: Fabric, agent: Agent, pool: Pool) -> Data:
    env: list[Data] = [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]
    if not deployment.is_amd(pool):
        given = {"NVIDIA_VISIBLE_DEVICES": "all", "NVIDIA_DRIVER_CAPABILITIES": "utility"}
        given |= {"NVIDIA_MIG_MONITOR_DEVICES": "all"} if pool.mode == "mig" else {}
        env += [{"name": name, "value": value} for name, value in given.items()]
    least = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    rights: Data = {"privileged": True} if privileged(agent, pool) else least
    # Kubernetes reads `$(NAME)` and `$$` in arguments.
    flags = [flag.replace("$", "$$") for flag in deployment.flags(fabric, agent, pool)]
    return {
        "name": "agent",
        "image": deployment.image(agent),
        "args": ["agent", "--node=$(NODE)", *flags],
        "env": env,
        "ports": [{"name": "metrics", "containerPort": agent.port}],
        "livenessProbe": {
            "httpGet": {"path": "/healthz", "port": "metrics"},
            "periodSeconds": 60,
            "timeoutSeconds": 10,
            "failureThreshold": 12,
        },
        "resources": {"requests": {"cpu": "20m", "memory": "96Mi"}, "limits": {"memory": "512Mi"}},
        "securityContext": rights | {"readOnlyRootFilesystem": True},
    }


def _volumes(agent: Agent, pool: Pool) -> list[tuple[Data, Data]]:
    """Each with its mount. A Secret would be one for all nodes, and let each speak for any other."""

    def on_host(name: str, path: str, read_only: bool) -> tuple[Data, Data]:
        volume = {"name": name, "hostPath": {"path": path, "type": "DirectoryOrCreate"}}
        return volume, {"name": name, "mountPath": path, "readOnly": read_only}

    found: list[tuple[Data, Data]] = [({"name": "tmp", "emptyDir": {}}, {"name": "tmp", "mountPath": "/tmp"})]
    found += [on_host("tls", deployment.TLS, True)] if agent.server else []
    return found + ([on_host("state", deployment.STATE, False)] if deployment.level(agent, pool) == "key" else [])


def daemon_set(fabric: Fabric, agent: Agent, pool: Pool) -> Data:
    own, volumes = LABELS | {_POOL: pool.name}, _volumes(agent, pool)
    user = 0 if _needs_root(agent, pool) else USER_ID
    rights = {
        "runAsNonRoot": bool(user),
        "runAsUser": user,
        "runAsGroup": USER_ID,
        "seccompProfile": {"type": "RuntimeDefault"},
        "sysctls": [{"name": "net.ipv4.ping_group_range", "value": f"{USER_ID} {USER_ID}"}],
    }
    pod = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "priorityClassName": "system-node-critical",
        **({} if deployment.is_amd(pool) else {"runtimeClassName": "nvidia"}),
        "nodeSelector": node_selector(pool),
        "tolerations": [{"operator": "Exists"}],
        "securityContext": rights,
        "containers": [_container(fabric, agent, pool) | {"volumeMounts": [mount for _, mount in volumes]}],
        "volumes": [volume for volume, _ in volumes],
    }
    spec = {
        "selector": {"matchLabels": own},
        "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "25%"}},
        "template": {"metadata": {"labels": own}, "spec": pod},
    }
    name = f"{NAME}-{sha256(pool.name.encode()).hexdigest()[:8]}"
    return thing("apps/v1", "DaemonSet", name, NAMESPACE, own) | {"spec": spec}


def service() -> Data:
    """By which Prometheus finds the pods."""
    ports = [{"name": "metrics", "port": 80, "targetPort": "metrics"}]
    spec = {"clusterIP": "None", "selector": LABELS, "ports": ports}
    return thing("v1", "Service", NAME, NAMESPACE, LABELS) | {"spec": spec}
