"""A launch as a pod template."""

import json
import math
import re
from collections.abc import Iterator

from fabricgen.daemon.backends import common
from fabricgen.daemon.backends.base import Fence, Launch, Rejected
from fabricgen.daemon.backends.kubernetes.api import Data
from fabricgen.model.fabric import Cluster
from fabricgen.placement.room import per_node
from fabricgen.targets.copies import SERVICE_ACCOUNT
from fabricgen.targets.kubernetes import guard, network
from fabricgen.targets.kubernetes.dispatch import namespace_of
from fabricgen.targets.kubernetes.syntax import LABEL
from fabricgen.targets.nodes import layout, node_selector, node_taints

KEY_LABEL = "fabricgen/key"
CONTAINER = "main"

_REPORT = "/dev/termination-log"


def _plain(text: str) -> str:
    """The kubelet expands `$(NAME)`, and reads `$$` as `$`."""
    return text.replace("$", "$$")


def _annotations(launch: Launch) -> dict[str, str]:
    """A tag whose name no annotation can have is in the manifest alone."""
    job = launch.job
    notes = {"manifest": launch.manifest, "latency": job.latency, "preemptible": str(job.preemptible).lower()}
    notes |= {"datasets": ",".join(job.datasets)} if job.datasets else {}
    notes |= {f"tag.{name}": value for name, value in job.tags.items() if not LABEL.fault(f"tag.{name}")}
    return {f"fabricgen/{name}": value for name, value in notes.items()}


def _devices(launch: Launch) -> dict[str, int]:
    """In a mixed MIG layout, the profile that a node has most of goes first."""
    found, left = {}, launch.units_per_node
    for name, count in sorted(layout(launch.pool).items(), key=lambda item: -item[1]):
        if taken := min(left, count * launch.pool.gpus_per_node):
            found[name], left = taken, left - taken
    return found


def _ports(cluster: Cluster, launch: Launch) -> dict[str, int]:
    """What a job on several nodes asks for, to reach them by RDMA."""
    pool = launch.pool
    if launch.nodes == 1:
        return {}
    share = max((pool.nics.count if pool.nics else 1) * launch.units_per_node // per_node(pool), 1)
    if cluster.fabric and cluster.fabric.transport == "efa" and cluster.managed and pool.nics:
        return {"vpc.amazonaws.com/efa": share}
    kinds = {"infiniband": {network.SHARED_PORTS: 1}, "roce": {f"nvidia.com/{network.FUNCTIONS}": share}}
    return kinds.get(network.transport(cluster) or "", {})


def _volumes(launch: Launch) -> Iterator[tuple[Data, Data]]:
    """Each with its mount. A job fetches from a bucket by itself."""
    yield {"emptyDir": {"medium": "Memory"}}, {"mountPath": "/dev/shm"}
    mounted = set()
    for name, place in json.loads(launch.environment.get("FABRICGEN_DATA", "{}")).items():
        url = re.match(r"(\w+)://([^/]*)(.*)", place)
        scheme, host, path = (url[1].lower(), url[2], url[3]) if url else ("file", "", place)
        mount = {"mountPath": f"/datasets/{name}", "readOnly": True}
        if scheme == "pvc":
            claim = {"claimName": host, "readOnly": True}
            yield {"persistentVolumeClaim": claim}, mount | ({"subPath": path.strip("/")} if path.strip("/") else {})
        elif scheme == "nfs":
            yield {"nfs": {"server": host, "path": path or "/", "readOnly": True}}, mount
        elif scheme == "file" and path.startswith("/") and path not in mounted:
            mounted.add(path)
            yield {"hostPath": {"path": path}}, mount | {"mountPath": path}


def _terms(fence: Fence) -> list[Data]:
    """A field selector takes one value. Any one term will do, and all that is within a term must hold."""

    def named(operator: str, node: str) -> Data:
        return {"key": "metadata.name", "operator": operator, "values": [node]}

    if fence.allowed is None:
        return [{"matchFields": [named("NotIn", node) for node in sorted(fence.excluded)]}] if fence.excluded else []
    # An empty term matches no node.
    return [{"matchFields": [named("In", node)]} for node in sorted(fence.allowed - fence.excluded)] or [{}]


def template(cluster: Cluster, launch: Launch, leader: str, rank_annotation: str) -> Data:
    """`leader` is the first pod's host name, and the annotation is the one in which its controller numbers each."""
    job, pool, notes, ports = launch.job, launch.pool, _annotations(launch), _ports(cluster, launch)
    if not job.image:
        raise Rejected("a job on Kubernetes needs an `image`")
    given = common.environment(launch) | {"FABRICGEN_OUTPUTS": _REPORT, "FABRICGEN_LEADER": leader}
    rank = {"fieldRef": {"fieldPath": f"metadata.annotations['{rank_annotation}']"}}
    volumes = [[one | {"name": f"v{index}"} for one in pair] for index, pair in enumerate(_volumes(launch))]
    container: Data = {
        "name": CONTAINER,
        "image": job.image,
        "env": [
            *({"name": name, "value": _plain(value)} for name, value in given.items()),
            {"name": "FABRICGEN_NODE_RANK", "valueFrom": rank},
        ],
        "resources": {"limits": _devices(launch) | ports, "requests": {} if pool.gpu else {"cpu": 1}},
        "volumeMounts": [mount for _, mount in volumes],
        "terminationMessagePath": _REPORT,
    }
    if job.command:
        container["command"] = list(map(_plain, job.command))
    if ports:
        container["securityContext"] = {"capabilities": {"add": ["IPC_LOCK"]}}
        container["envFrom"] = [{"configMapRef": {"name": "fabricgen-rdma", "optional": True}}]
    if count := ports.get(f"nvidia.com/{network.FUNCTIONS}"):
        notes["k8s.v1.cni.cncf.io/networks"] = ", ".join([namespace_of(cluster, launch.tenant)] * count)
    spec = {
        "restartPolicy": "Never",
        "activeDeadlineSeconds": max(math.ceil(job.duration), 1),
        "automountServiceAccountToken": False,
        "nodeSelector": node_selector(pool),
        "tolerations": [{"key": one.key, "operator": "Exists", "effect": one.effect} for one in node_taints(pool)],
        "containers": [container],
        "volumes": [volume for volume, _ in volumes],
    }
    if terms := _terms(launch.fence):
        spec["affinity"] = {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
        }
    if cluster.at.in_cloud and "quotas" in cluster.manage:
        spec["serviceAccountName"] = SERVICE_ACCOUNT
    if (grace := guard.grace(cluster)) is not None:
        spec["terminationGracePeriodSeconds"] = grace
    return {"metadata": {"labels": {KEY_LABEL: launch.key}, "annotations": notes}, "spec": spec}
