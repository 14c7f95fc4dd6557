"""What shared code asks about Kueue."""

from collections.abc import Iterator

from fabricgen.model.fabric import Cluster
from fabricgen.targets.kubernetes import kueue, wiring
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.objects import right
from fabricgen.targets.kubernetes.schedulers.record import Config, Jobs, KubernetesScheduler, Queues, Wording
from fabricgen.targets.kubernetes.shares import Shares

_NODES_A_COMMAND = 64


def _labelling(cluster: Cluster, shares: Shares) -> Iterator[str]:
    for nodes, labels in wiring.node_labels(cluster) if wiring.wired_pools(cluster) else ():
        for start in range(0, len(nodes), _NODES_A_COMMAND):
            yield " ".join([*nodes[start : start + _NODES_A_COMMAND], *map("=".join, labels.items())])


SCHEDULER = KubernetesScheduler(
    Chart(
        "kueue",
        "kueue",
        "oci://registry.k8s.io/kueue/charts",
        "0.19.2",
        "kueue-system",
        lambda _, one: kueue.values(one),
    ),
    Config(("managerConfig", "controllerManagerConfigYaml"), weights="fairSharing", weights_called="`fairSharing`"),
    Queues(
        kueue.manifests,
        named=lambda share: share.local_queue,
        shape="POOL",
        cluster_wide=False,
        required_by="operators",
        preempts_by_queue=True,
        labelling=_labelling,
    ),
    Wording(
        usage="A job counts against quotas only with the label `kueue.x-k8s.io/queue-name: POOL`.",
        projects=(),
        unwired="Kueue places their jobs without the wiring",
        instead={
            "half_life": "Kueue shares by what tenants use now, and forgets past use at once",
            "starvation": "Kueue does not age jobs: on whole GPUs, those of one priority start strictly in order",
        },
    ),
    Jobs(
        "batch",
        reading=(),
        writing=(right("kueue.x-k8s.io", ["localqueues"], "list"),),
        restarted=True,
        need_service=True,
    ),
    check_clusters=lambda clusters, shares: (),
    check_pool=lambda pool, shares: (),
)
