"""NVIDIA's network operator: its values, and the objects that offer a cluster's InfiniBand or RoCE ports to pods.

InfiniBand needs no address, so pods share the ports. RoCE needs an interface in the pod, and SR-IOV is the one way to
give it that without knowing the names of the node's own.
"""

import json
from hashlib import sha256

from fabricgen.model.clouds import nodes_at
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.targets.kubernetes import operators
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.nodes import POOL_LABEL, node_selector

VERSION = "26.4.1"
NAMESPACE = "nvidia-network-operator"

SHARED_PORTS = "rdma/hca"
FUNCTIONS = "mlnxnics"
"""Offered as `nvidia.com/mlnxnics`. Kueue leaves both names out of its quotas."""
IP_POOL = "fabricgen-roce"
RANGE, NODE_ADDRESSES, MOST_NODES = "198.18.0.0/15", 64, 2047
"""The range is kept for benchmarks, so no site has it, and it is never routed."""

_MELLANOX = "15b3"
_MANAGED = {"app.kubernetes.io/managed-by": "fabricgen"}


def transport(cluster: Cluster) -> str | None:
    """`infiniband` or `roce`, if the operator is to run it."""
    kind = cluster.fabric.transport if cluster.fabric else None
    usable = nodes_at(cluster.at).transports
    return kind if kind in usable and cluster.on_kubernetes and "operators" in cluster.manage else None


def values(fabric: Fabric, cluster: Cluster) -> Data:
    """A cluster runs one node feature discovery: a GPU operator's, if it has one."""
    return {
        "nfd": {"enabled": not any(pool.gpu_class for pool in cluster.pools.values()), "deployNodeFeatureRules": True},
        "sriovNetworkOperator": {"enabled": transport(cluster) == "roce"},
    }


def functions_per_port(pool: Pool) -> int:
    return max(1, min(8, NODE_ADDRESSES // (pool.nics.count if pool.nics else 8)))


def connected(cluster: Cluster) -> list[Pool]:
    return [pool for pool in cluster.pools.values() if pool.gpu_class or pool.nics]


def _image(name: str, version: str = f"network-operator-v{VERSION}") -> Data:
    return {"image": name, "repository": "nvcr.io/nvidia/mellanox", "version": version}


def _policy(cluster: Cluster) -> Data:
    spec: Data = {"tolerations": operators.tolerations_of(list(cluster.pools.values()))}
    if cluster.at.in_cloud:
        spec["ofedDriver"] = _image("doca-driver", "doca3.4.1-26.04-1.1.0.0-1")
    if transport(cluster) == "infiniband":
        pods = max([63, *(pool.gpus_per_node * pool.units_per_gpu for pool in cluster.pools.values())])
        selectors = {"vendors": [_MELLANOX], "linkTypes": ["infiniband"]}
        ports = {"resourceName": SHARED_PORTS.removeprefix("rdma/"), "rdmaHcaMax": pods, "selectors": selectors}
        config = json.dumps({"configList": [ports]}, indent=2) + "\n"
        spec["rdmaSharedDevicePlugin"] = _image("k8s-rdma-shared-dev-plugin") | {"config": config}
    else:
        spec["secondaryNetwork"] = {"cniPlugins": _image("plugins"), "multus": _image("multus-cni")}
        spec["nvIpam"] = _image("nvidia-k8s-ipam") | {"enableWebhook": False}
    # The operator ignores a policy of any other name.
    metadata = {"name": "nic-cluster-policy", "labels": _MANAGED}
    return {"apiVersion": "mellanox.com/v1alpha1", "kind": "NicClusterPolicy", "metadata": metadata, "spec": spec}


def sriov_object(kind: str, stem: str, spec: Data, labels: Data) -> Data:
    metadata = {"name": stem, "namespace": NAMESPACE, "labels": _MANAGED | labels}
    return {"apiVersion": "sriovnetwork.openshift.io/v1", "kind": kind, "metadata": metadata, "spec": spec}


def _functions(pool: Pool) -> Data:
    spec = {
        "resourceName": FUNCTIONS,
        "nodeSelector": node_selector(pool),
        "nicSelector": {"vendor": _MELLANOX},
        "linkType": "eth",
        "deviceType": "netdevice",
        "isRdma": True,
        "numVfs": functions_per_port(pool),
    }
    name = f"fabricgen-{sha256(pool.name.encode()).hexdigest()[:8]}"
    return sriov_object("SriovNetworkNodePolicy", name, spec, {POOL_LABEL: pool.name})


def manifests(cluster: Cluster) -> dict[str, list[Data]]:
    """By path within the cluster's folder. The CRD of the addresses exists only once the policy has been applied."""
    if transport(cluster) != "roce":
        return {"kubernetes/02-network.yaml": [_policy(cluster)]} if transport(cluster) else {}
    addresses = {
        "apiVersion": "nv-ipam.nvidia.com/v1alpha1",
        "kind": "IPPool",
        "metadata": {"name": IP_POOL, "namespace": NAMESPACE, "labels": _MANAGED},
        "spec": {"subnet": RANGE, "perNodeBlockSize": NODE_ADDRESSES},
    }
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}
    return {
        "kubernetes/01-operator-namespaces.yaml": [namespace],
        "kubernetes/02-network.yaml": [_policy(cluster), *map(_functions, connected(cluster))],
        "addresses/ip-pool.yaml": [addresses],
    }
