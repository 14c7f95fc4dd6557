"""Priorities, preemption, ageing and budgets, as far as Kueue and Volcano fall short of them."""

from collections.abc import Iterator, Mapping

from fabricgen.diagnostics import Diagnostic, Rule, listed, quoted
from fabricgen.model.fabric import Cluster, Fabric, Tenant
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.kubernetes import guard, priorities
from fabricgen.targets.kubernetes.objects import settings
from fabricgen.targets.kubernetes.schedulers import scheduler_of
from fabricgen.targets.kubernetes.shares import Shares, every

NO_COUNTERPART = Rule(
    "FG1140",
    "note",
    "Kueue or Volcano has nothing that does this",
    "Neither keeps a record of past use, so neither has budgets or a half-life. Kueue does not age jobs, and Volcano "
    "needs no timeout for a gang. A pod, not its queue, says how long it gets to stop. The message says what holds "
    "instead.",
)
ALL_PREEMPT = Rule(
    "FG1141",
    "warning",
    "A priority will preempt although it does not say so",
    "Kueue turns preemption by priority on for a whole queue, and Volcano for the whole cluster. Once one class has "
    "`preempts`, every job there may stop jobs of a lower value in its own queue. Other tenants are not touched.",
)


def check(fabric: Fabric, shares: Mapping[str, Shares]) -> Iterator[Diagnostic]:
    tenants = {name: {share.tenant.name: share.tenant for share in every(some)} for name, some in shares.items()}
    used = [(fabric.clusters[name], list(some.values())) for name, some in tenants.items() if some]
    yield from _budgets(used)
    yield from _bystanders(fabric, used)
    for cluster, _ in used:
        yield from _stated(cluster)
        yield from _unguarded(fabric, cluster)


def _budgets(used: list[tuple[Cluster, list[Tenant]]]) -> Iterator[Diagnostic]:
    uncounted = [
        (tenant.name, cluster)
        for cluster, tenants in used
        for tenant in tenants
        if any(budget.zone in (None, *cluster.at.zones) for budget in tenant.budgets)
    ]
    if uncounted:
        names = sorted({name for name, _ in uncounted})
        clusters = sorted({cluster.name for _, cluster in uncounted})
        yield NO_COUNTERPART.at(
            ("tenants", names[0], "budgets"),
            f"jobs sent straight to {listed(map(quoted, clusters), 'or', most=4)} are not held to the budgets of "
            f"{listed(map(quoted, names), most=4)}",
            "Kueue and Volcano count no GPU-hours; a `limit` caps what a tenant uses at once",
            needs=uncounted[0][1].needs("scheduler", "manage"),
            on_key=True,
        )


def _bystanders(fabric: Fabric, used: list[tuple[Cluster, list[Tenant]]]) -> Iterator[Diagnostic]:
    """The first class that stands above another, or above or below jobs without one, in a queue that preempts."""
    classes = fabric.priorities
    if not (eager := next((name for name, one in classes.items() if one.preempts), None)):
        return
    for cluster, tenants in (pair for pair in used if pair[0].preemption.enabled):
        for tenant in tenants:
            names = priorities.allowed(fabric, tenant)
            if not names or (
                scheduler_of(cluster).queues.preempts_by_queue and not priorities.preempts(fabric, tenant)
            ):
                continue
            lowest = min(names, key=lambda name: classes[name].value)
            least = min(classes[lowest].value, 0)
            meek = next((name for name in names if not classes[name].preempts and classes[name].value > least), None)
            if meek or least < 0:
                who = f"jobs of {quoted(meek)}" if meek else "jobs without a priority"
                yield ALL_PREEMPT.at(
                    ("priorities", meek or lowest),
                    f"on {quoted(cluster.name)}, {who} will also stop lower ones of their own queue",
                    f"{cluster.scheduler} cannot let {quoted(eager)} alone preempt; "
                    + ("say `preempts: true` here too" if meek else "waive this if that is acceptable"),
                    needs=[("priorities",), *cluster.needs("scheduler", "manage", "scheduling")],
                    on_key=True,
                )
                return


def _stated(cluster: Cluster) -> Iterator[Diagnostic]:
    home, needs = (*cluster.path, "scheduling"), cluster.needs("scheduler", "manage")
    for key, message in scheduler_of(cluster).wording.instead.items():
        if key in cluster.ordering.model_fields_set:
            yield NO_COUNTERPART.at((*home, key), message, "remove the key; it has no effect here", needs=needs)
    if (seconds := guard.grace(cluster)) is not None and seconds != 30:
        yield NO_COUNTERPART.at(
            (*home, "preemption", "grace"),
            "a preempted pod gets its own `terminationGracePeriodSeconds`, which is 30 unless it asks",
            f"have jobs ask for {seconds}; where `policy` is managed, more than {max(seconds, 30)} is refused",
            needs=needs,
        )
    if cluster.preemption.enabled and cluster.preemption.signal != "term":
        yield NOT_EXPRESSED.at(
            (*home, "preemption", "signal"),
            "Kubernetes stops a container with its image's stop signal, which is SIGTERM by default",
            f"build images with `STOPSIGNAL SIG{cluster.preemption.signal.upper()}`, or checkpoint on SIGTERM",
            needs=needs,
        )


def _unguarded(fabric: Fabric, cluster: Cluster) -> Iterator[Diagnostic]:
    needs = cluster.needs("scheduler", "manage")
    if "policy" not in cluster.manage and any(one.tenants for one in fabric.priorities.values()):
        message = f"without `policy`, every tenant of {quoted(cluster.name)} can use every priority"
        yield NOT_EXPRESSED.at((*cluster.path, "manage"), message, "add `policy`", needs=needs, on_key=True)
    part = scheduler_of(cluster).queues.required_by
    if settings(cluster).require_queue and part not in cluster.manage:
        message = f"without `{part}` in `manage`, nothing makes pods use a queue"
        help = f"add `{part}`" + (", or set `manageJobsWithoutQueueName` yourself" if part == "operators" else "")
        yield NOT_EXPRESSED.at((*cluster.path, "kubernetes", "require_queue"), message, help, needs=needs)
