"""What shared code asks about Volcano."""

from collections import Counter
from collections.abc import Iterator, Mapping

from fabricgen.diagnostics import Diagnostic, listed, quoted
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.kubernetes import volcano
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.objects import right
from fabricgen.targets.kubernetes.schedulers.record import Config, Jobs, KubernetesScheduler, Queues, Wording
from fabricgen.targets.kubernetes.shares import Share, Shares
from fabricgen.targets.nodes import layout, node_labels, node_selector


def _labelling(cluster: Cluster, shares: Shares) -> Iterator[str]:
    for pool in cluster.pools.values():
        if shares[pool.name] and volcano.tied(pool) and volcano.GROUP_LABEL not in node_labels(pool):
            selector = ",".join(map("=".join, node_selector(pool).items()))
            yield f"--selector {selector} {volcano.GROUP_LABEL}={pool.name}"


def _loose_queues(clusters: list[Cluster], shares: Mapping[str, Shares]) -> Iterator[Diagnostic]:
    def alike(cluster: Cluster) -> bool:
        pools = [pool for pool in cluster.pools.values() if not volcano.tied(pool)]
        offered = Counter(name for pool in pools for name in layout(pool) or ["cpu"])
        return any(shares[cluster.name].values()) and max(offered.values(), default=0) > 1

    if loose := [cluster for cluster in clusters if alike(cluster)]:
        names = listed((quoted(cluster.name) for cluster in loose), most=4)
        yield NOT_EXPRESSED.at(
            (*loose[0].path, "pools"),
            f"the Volcano queues of {names} are not tied to their pools' nodes, "
            "so a job can run in one pool and be counted in another",
            f"give each pool a `selector` with `{volcano.GROUP_LABEL}: POOL`, so that new nodes come with that label",
            needs=loose[0].needs("pools", "site"),
            on_key=True,
        )


def _never_grows(pool: Pool, shares: list[Share]) -> Iterator[Diagnostic]:
    if shares and pool.gpu_class and pool.min_nodes == 0 < pool.nodes:
        message = (
            f"Volcano starts no pod that asks for a GPU while no node has one, so {quoted(pool.id)} may never grow"
        )
        yield NOT_EXPRESSED.at((*pool.path, "min_nodes"), message, "keep one node, or use `kueue`")


SCHEDULER = KubernetesScheduler(
    Chart(
        "volcano",
        "volcano",
        "https://volcano-sh.github.io/helm-charts",
        "1.15.1",
        "volcano-system",
        lambda fabric, one: volcano.values(one, fabric),
    ),
    Config(("custom", "scheduler_config_override"), weights="capacity", weights_called="the `capacity` plugin"),
    Queues(
        volcano.manifests,
        named=lambda share: share.queue,
        shape="TENANT-POOL",
        cluster_wide=True,
        required_by="policy",
        preempts_by_queue=False,
        labelling=_labelling,
    ),
    Wording(
        usage="A job names the queue `TENANT-POOL`, selects its pool's nodes and tolerates their taint.",
        projects=("Volcano refuses to raise a project's queue before another is lowered: then apply again.",),
        unwired="jobs that ask for a switch do not get the others",
        instead={
            "half_life": "Volcano shares by what tenants use now, and forgets past use at once",
            "gang_timeout": "Volcano binds all of a gang's pods or none, and does not time their start",
        },
    ),
    Jobs(
        "batch.volcano.sh",
        reading=(right("scheduling.volcano.sh", ["queues"], "get"),),
        writing=(),
        restarted=False,
        need_service=False,
    ),
    check_clusters=_loose_queues,
    check_pool=_never_grows,
)
