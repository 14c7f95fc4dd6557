"""The README's step for one cluster: label and taint its nodes, and install the charts."""

from collections.abc import Iterator, Mapping
from shlex import join, quote

from fabricgen.model import drivers
from fabricgen.model.clouds import nodes_at
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.targets.base import Step
from fabricgen.targets.kubernetes import amd_drivers, network
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.charts import charts_of, client_side, optional_charts
from fabricgen.targets.kubernetes.nvidia_drivers import TRACK_LABEL, has_tracks
from fabricgen.targets.nodes import MIG_LABEL, PARTITION_LABEL, POOL_LABEL, node_selector, node_taints, sharing_labels

_HOSTS_A_COMMAND = 64

_PORTS = {
    "infiniband": f"A pod gets the node's InfiniBand ports by asking for `{network.SHARED_PORTS}: 1`.",
    "roce": "The network operator turns on SR-IOV on every NVIDIA Ethernet port, which drains and may reboot each "
    "node. A pod gets a port with the annotation `k8s.v1.cni.cncf.io/networks: NAMESPACE`, its namespace's name, and "
    f"by asking for `nvidia.com/{network.FUNCTIONS}: 1`.",
}


def step(cluster: Cluster, *, built: bool) -> Step:
    """`built` says that Terraform makes its nodes."""
    charts, context = charts_of(cluster), cluster.name
    names = {chart.name for chart in charts}
    text = [f"The commands use the kubectl context `{context}`."]
    commands = []
    if built:
        text.append("Terraform has labelled and tainted the nodes.")
    elif unlabelled := [(pool, labels) for pool in cluster.pools.values() if (labels := _to_add(cluster, pool))]:
        text.append("The first commands label each pool's nodes; a node that joins later needs the same labels.")
        commands += [command for pool, labels in unlabelled for command in _label(context, pool, labels)]
        if not all(pool.selector or pool.hosts for pool, _ in unlabelled):
            text.append("The spec does not name every pool's nodes: put their names in place of `NODES`.")
        if any(MIG_LABEL in labels for _, labels in unlabelled):
            text.append("A new MIG layout stops the GPU pods of its node, so drain a busy node first.")
        if any(PARTITION_LABEL in labels for _, labels in unlabelled):
            text.append("AMD's operator splits a node's GPUs only while the taint `amd-dcm=up:NoExecute` empties it.")
    if tracks := [line for pool in cluster.pools.values() if has_tracks(cluster, pool) for line in _tracks(pool)]:
        text.append(
            f"The label `{TRACK_LABEL}` picks a node's driver. The operator changes one node at a time, and ends the "
            "GPU pods there."
            + " Put the canary nodes' names in place of `CANARIES`."
            * any("CANARIES" in one for one in tracks)
        )
        commands += tracks
    if not built and "nodes" in cluster.manage and (taints := list(_taints(cluster))):
        text.append(
            "The taints keep pods without GPUs off GPU nodes: a node that joins later needs its own, and a daemon of "
            "yours that runs there must tolerate it."
        )
        commands += taints
    if "gpu-operator" in names and cluster.at.in_cloud and not built:
        text.append(nodes_at(cluster.at).nvidia_advice)
    if any(amd_drivers.installs(cluster, pool) for pool in cluster.pools.values()):
        text.append("To build drivers, AMD's operator needs cert-manager in the cluster.")
    elif "amd-gpu-operator" in names:
        text.append("AMD's operator needs the `amdgpu` driver on the nodes.")
    if any(client_side(cluster, chart) for chart in charts):
        text.append("With MIG beside MPS, the GPU operator needs `--server-side=false`; leave that out under Helm 3.")
    commands += [_install(cluster, chart) for chart in charts]
    if transport := network.transport(cluster):
        text.append(_PORTS[transport])
        commands += _network(cluster)
    return Step(f"Set up the Kubernetes cluster `{cluster.name}`", " ".join(text), tuple(commands))


def optional_step(clusters: list[Cluster]) -> Step:
    return Step(
        "Optional: install Gatekeeper",
        "Only for a cluster whose policy you want Gatekeeper to enforce as well. Under `enforcement: enforce`, no "
        "pod starts outside the exempt namespaces while it is down.",
        tuple(_install(cluster, chart) for cluster in clusters for chart in optional_charts(cluster)),
    )


def _network(cluster: Cluster) -> Iterator[str]:
    kubectl = f"kubectl --context {cluster.name}"
    for path in network.manifests(cluster):
        if path.startswith("addresses/"):
            yield f"{kubectl} wait --for=create --timeout=5m crd/ippools.nv-ipam.nvidia.com"
        yield f"{kubectl} apply -f clusters/{cluster.name}/{path}"


def _tracks(pool: Pool) -> Iterator[str]:
    """A node that has a track keeps it, so that running these again changes no canary's driver."""
    label = f"kubectl --context {pool.cluster} label nodes"
    if hosts := drivers.canary_hosts(pool, pool.hosts or ("",)):
        yield f"{label} --overwrite {join(host.lower() or 'CANARIES' for host in hosts)} {TRACK_LABEL}=canary"
    unmarked = ",".join([*_pairs(node_selector(pool)), f"!{TRACK_LABEL}"])
    yield f"{label} --selector {quote(unmarked)} {TRACK_LABEL}=stable"


def _to_add(cluster: Cluster, pool: Pool) -> dict[str, str]:
    """The labels that the pool's nodes lack and need. Those for sharing would mislead a site's own operator."""
    labels = {POOL_LABEL: pool.name} if "nodes" in cluster.manage or not pool.selector else {}
    labels |= sharing_labels(pool) if "operators" in cluster.manage else {}
    return {key: value for key, value in labels.items() if key not in pool.selector}


def _taints(cluster: Cluster) -> Iterator[str]:
    """These follow the labels, and find the nodes by them."""
    for pool in cluster.pools.values():
        for key, value, effect in node_taints(pool):
            nodes = ",".join(_pairs(node_selector(pool)))
            yield f"kubectl --context {cluster.name} taint nodes --overwrite --selector {nodes} {key}={value}:{effect}"


def _label(context: str, pool: Pool, labels: Mapping[str, str]) -> Iterator[str]:
    if pool.selector:
        chosen = [f"--selector {','.join(_pairs(pool.selector))}"]
    else:
        starts = range(0, len(pool.hosts), _HOSTS_A_COMMAND)
        chosen = [" ".join(pool.hosts[start : start + _HOSTS_A_COMMAND]).lower() for start in starts] or ["NODES"]
    for nodes in chosen:
        yield f"kubectl --context {context} label nodes --overwrite {nodes} {' '.join(_pairs(labels))}"


def _pairs(labels: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in labels.items()]


def _install(cluster: Cluster, chart: Chart) -> str:
    source = f"{chart.upstream_name} --repo {chart.repository}"
    if chart.repository.startswith("oci://"):
        source = f"{chart.repository}/{chart.upstream_name}"
    return (
        f"helm --kube-context {cluster.name} upgrade --install {chart.name} {source} --version {chart.version} \\\n"
        f"  --namespace {chart.namespace} --create-namespace --wait --values {chart.path(cluster)}"
    ) + (" --server-side=false" if client_side(cluster, chart) else "")
