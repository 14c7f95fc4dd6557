"""The charts that an EKS cluster needs beside what Terraform builds. Their few values have no file of their own."""

import re

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.writer import Data
from fabricgen.targets.terraform import scope


def _autoscaler(fabric: Fabric, cluster: Cluster) -> Data:
    """Each of its releases is made for one of Kubernetes. Its service account comes from the cluster's stack."""
    values: Data = {
        "autoDiscovery": {"clusterName": scope.cloud_name(fabric, cluster)},
        "awsRegion": cluster.at.region,
        "rbac": {"serviceAccount": {"name": "cluster-autoscaler", "create": False}},
    }
    minor = re.match(r"v?(1\.[0-9]+)", cluster.version or "")
    return values | ({"image": {"tag": f"v{minor[1]}.0"}} if minor else {})


AUTOSCALER = Chart(
    "cluster-autoscaler",
    "cluster-autoscaler",
    "https://kubernetes.github.io/autoscaler",
    "9.59.0",
    "kube-system",
    _autoscaler,
)
EFA = Chart(
    "aws-efa-k8s-device-plugin",
    "aws-efa-k8s-device-plugin",
    "https://aws.github.io/eks-charts",
    "v0.5.30",
    "kube-system",
    lambda fabric, cluster: {"tolerations": [{"operator": "Exists"}]},
)


def addons_of(cluster: Cluster) -> list[Chart]:
    if not (cluster.at.provider == "aws" and cluster.at.built_in and scope.wants_nodes(cluster)):
        return []
    from fabricgen.targets.terraform.aws import eks

    elastic = any(pool.min_nodes < pool.nodes for pool in cluster.pools.values())
    with_efa = any(eks.efa_cards(cluster, pool) for pool in scope.node_groups(cluster))
    return [AUTOSCALER] * elastic + [EFA] * with_efa
