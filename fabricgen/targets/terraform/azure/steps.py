"""What the Azure stacks need, and what to do once the AKS clusters are built."""

from collections.abc import Iterator, Sequence
from shlex import join

from fabricgen.model.fabric import Cluster, Fabric, Site
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Step
from fabricgen.targets.copies import Copies
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.azure import aks, clusters, names


def preparations(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    if not (built := scope.clusters(fabric, "azure")):
        return
    yield Step(
        "Turn on Azure's features for AKS",
        "Do this once for each subscription, before its first `cluster` stack: AKS refuses the nodes without host "
        "encryption, and without the InfiniBand feature it starts them on separate fabrics. Wait until "
        "`az feature show` says `Registered`.",
        tuple(dict.fromkeys(_features(built))),
    )


def steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    if not (built := scope.clusters(fabric, "azure")):
        return
    yield Step(
        "Connect to the AKS clusters",
        "The API endpoint is private: run this and the later steps from the site's network or a linked one. Whoever "
        "first applied the stack is an administrator, as are the site's `access.administrators`.",
        (*(_connecting(fabric, cluster) for cluster in built), "kubelogin convert-kubeconfig --login azurecli"),
    )
    copies = Copies.of(fabric, policy)
    if commands := tuple(command for cluster in built for command in _binding(fabric, cluster, copies)):
        yield Step(
            "Bind the service accounts on AKS",
            "Azure finds a service account's identity by an annotation. A pod gets that identity if it also has the "
            'label `azure.workload.identity/use: "true"`.',
            commands,
        )


def _az(site: Site, *words: str) -> str:
    return join(["az", *words, *(["--subscription", site.account] if site.account else [])])


def _features(built: Sequence[Cluster]) -> Iterator[str]:
    for cluster in built:
        wanted = {"Microsoft.Compute": "EncryptionAtHost"}
        if any(aks.on_infiniband(cluster, pool) for pool in scope.node_groups(cluster)):
            wanted["Microsoft.ContainerService"] = "AKSInfinibandSupport"
        for namespace, name in wanted.items():
            yield _az(cluster.at, "feature", "register", "--namespace", namespace, "--name", name)


def _connecting(fabric: Fabric, cluster: Cluster) -> str:
    where = ["--resource-group", names.group(fabric, cluster, "aks"), "--name", scope.cloud_name(fabric, cluster)]
    public_name = ["--public-fqdn"] if scope.overrides(cluster).get("public_dns_name", True) else []
    return _az(cluster.at, "aks", "get-credentials", *where, "--context", cluster.name, *public_name)


def _binding(fabric: Fabric, cluster: Cluster, copies: Copies) -> Iterator[str]:
    kubectl, group = f"kubectl --context {cluster.name}", names.group(fabric, cluster.at, "data")
    for account, identity in clusters.service_accounts(fabric, cluster.at, copies).items():
        namespace, name = account.split("/")
        found = ["--resource-group", group, "--name", identity, "--query", "clientId", "--output", "tsv"]
        for what in (f"namespace {namespace}", f"serviceaccount {name} --namespace {namespace}"):
            yield f"{kubectl} get {what} || {kubectl} create {what}"
        yield (
            f"{kubectl} annotate --overwrite serviceaccount {name} --namespace {namespace} "
            f'azure.workload.identity/client-id="$({_az(cluster.at, "identity", "show", *found)})"'
        )
