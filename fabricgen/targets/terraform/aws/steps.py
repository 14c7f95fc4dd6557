"""What to do once the AWS stacks are applied."""

import json
from collections.abc import Iterator
from shlex import join

from fabricgen.diagnostics import listed, quoted
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Step
from fabricgen.targets.copies import SERVICE_ACCOUNT, Copies
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.aws import data, eks

_CNI = {"enableNetworkPolicy": "true", "env": {"MINIMUM_IP_TARGET": "10", "WARM_IP_TARGET": "2"}}


def steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    clusters = scope.clusters(fabric, "aws")
    if clusters:
        yield Step(
            "Connect to the EKS clusters",
            "The API endpoint is private: run this and the later steps from inside the VPC, or list your range in "
            "`api_private_cidrs` or `api_public_cidrs` under the cluster's `overrides.terraform`. The role that "
            "applied the stack is an administrator, and `admin_role_arns` adds others.",
            tuple(_connecting(fabric, cluster) for cluster in clusters),
        )
        yield Step(
            "Give service accounts their AWS roles",
            f"A pod that runs as `{SERVICE_ACCOUNT}` in a tenant's namespace then gets that tenant's credentials.",
            tuple(_binding(cluster) for cluster in clusters),
        )
    if plain := [one for one in clusters if not scope.overrides(one).get("managed_addons")]:
        yield Step(
            "Set up the VPC CNI",
            "As EKS installs it, it **enforces no NetworkPolicy**, and each node holds a whole spare interface of "
            "addresses. With `managed_addons: true` under a cluster's `overrides.terraform`, its stack does this.",
            tuple(_cni(fabric, cluster) for cluster in plain),
        )
    if elastic := [one for one in clusters if any(pool.min_nodes < pool.nodes for pool in one.pools.values())]:
        yield Step(
            "Install the Cluster Autoscaler",
            "A pool starts at `min_nodes`, and nothing makes it grow until the autoscaler runs. The stacks hold its "
            "IAM role and the tags that it needs to scale from zero. Add `--set image.tag=v1.NN.0` if the chart's "
            "default is not of the cluster's Kubernetes version.",
            (
                "helm repo add autoscaler https://kubernetes.github.io/autoscaler",
                *(_autoscaler(fabric, cluster) for cluster in elastic),
            ),
        )
    if with_efa := [one for one in clusters if any(eks.efa_cards(one, pool) for pool in scope.node_groups(one))]:
        yield Step(
            "Install the EFA device plugin",
            "It offers each node's EFA devices to pods as `vpc.amazonaws.com/efa`.",
            (
                "helm repo add eks https://aws.github.io/eks-charts",
                *(_helm(one, "eks/aws-efa-k8s-device-plugin", "tolerations[0].operator=Exists") for one in with_efa),
            ),
        )
    yield from _data(fabric, Copies.of(fabric, policy))


def _data(fabric: Fabric, copies: Copies) -> Iterator[Step]:
    if adopted := [site.name for site in scope.sites(fabric, "aws") if site.existing and copies.buckets(site)]:
        yield Step(
            "Give the existing VPCs an S3 endpoint",
            f"Datasets are read only through an endpoint of their site's VPC, and no stack makes one for "
            f"{listed(map(quoted, adopted))}. Tenants' pods need interface endpoints for S3 and STS, with private DNS.",
        )
    if data.replicated(copies):
        yield Step(
            "Fill the S3 replicas",
            "S3 copies only what is written after a `replication` stack is applied. For objects that were there "
            "before, run S3 Batch Replication once.",
        )


def _binding(cluster: Cluster) -> str:
    """Applied on the server, so that labels which other manifests give the namespaces stay."""
    return (
        f"terraform -chdir=terraform/stacks/cluster-{cluster.name} output -json cluster | jq .service_accounts | "
        f"kubectl --context {cluster.name} apply --server-side --field-manager fabricgen-terraform -f -"
    )


def _cni(fabric: Fabric, cluster: Cluster) -> str:
    where = ["--region", cluster.at.region or "", "--cluster-name", scope.cloud_name(fabric, cluster)]
    what = ["--addon-name", "vpc-cni", "--resolve-conflicts", "OVERWRITE", "--configuration-values", json.dumps(_CNI)]
    return join(["aws", "eks", "create-addon", *where, *what])


def _connecting(fabric: Fabric, cluster: Cluster) -> str:
    name = scope.cloud_name(fabric, cluster)
    return f"aws eks update-kubeconfig --region {cluster.at.region} --name {name} --alias {cluster.name}"


def _autoscaler(fabric: Fabric, cluster: Cluster) -> str:
    command = _helm(
        cluster,
        "autoscaler/cluster-autoscaler",
        f"autoDiscovery.clusterName={scope.cloud_name(fabric, cluster)}",
        f"awsRegion={cluster.at.region}",
        "rbac.serviceAccount.name=cluster-autoscaler",
    )
    return f"{command} --set rbac.serviceAccount.create=false"


def _helm(cluster: Cluster, chart: str, *values: str) -> str:
    where = ["--kube-context", cluster.name, "--namespace", "kube-system"]
    return join(["helm", "upgrade", "--install", chart.split("/")[1], chart, *where, "--set-string", ",".join(values)])
