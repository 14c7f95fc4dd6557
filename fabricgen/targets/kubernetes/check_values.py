"""Helm values that need care, and overrides that would go nowhere or undo what the queues rest on."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Related, Rule, quoted, suggest
from fabricgen.model.fabric import Cluster
from fabricgen.targets.base import BAD_OVERRIDE, NOT_EXPRESSED
from fabricgen.targets.kubernetes.charts import CHARTS, charts_of, optional_charts
from fabricgen.targets.kubernetes.operators import mig_strategies, mixes_mig_and_mps, pools_of
from fabricgen.targets.kubernetes.overrides import override, overrides
from fabricgen.targets.kubernetes.schedulers import scheduler_of

MIG_AND_MPS = Rule(
    "FG1106",
    "warning",
    "A cluster has both MIG and MPS pools",
    "MIG slices are offered under the `mixed` strategy, under which MPS does not start. The values therefore leave "
    "`mig.strategy` empty, and each node takes its strategy from its own configuration. NVIDIA's chart then writes "
    "`mig: null`, which the API server takes from a client-side apply but refuses in a server-side one, the default "
    "of Helm 4.",
)


def check(cluster: Cluster) -> Iterator[Diagnostic]:
    generated = {chart.name for chart in (*charts_of(cluster), *optional_charts(cluster))}
    if "gpu-operator" in generated and mixes_mig_and_mps(cluster):
        pools = {pool.mode: pool for pool in pools_of(cluster, "nvidia")}
        yield MIG_AND_MPS.at(
            (*pools["mps"].path, "sharing", "mps"),
            f"with MPS beside MIG, the GPU operator of {quoted(cluster.name)} cannot be installed by server-side apply",
            "install it as the generated README says, or use `time_slice` here",
            related=[Related((*pools["mig"].path, "sharing", "mig"), "MIG is used here")],
            on_key=True,
        )
    for name in overrides(cluster):
        path = (*cluster.path, "overrides", "helm", name)
        if name not in CHARTS:
            message = f"fabricgen writes no values for a chart {quoted(name)}"
            yield BAD_OVERRIDE.at(path, message, suggest(name, CHARTS), on_key=True)
        elif name not in generated:
            why = "has no use for the chart" if generated else "does not list `operators` in `manage`"
            message = f"these values for {quoted(name)} go nowhere: {quoted(cluster.name)} {why}"
            yield NOT_EXPRESSED.at(path, message, "remove them", needs=cluster.needs("pools"), on_key=True)
        elif name == "gpu-operator":
            strategy, working = override(cluster, name, "mig", "strategy"), mig_strategies(cluster)
            if strategy is not None and strategy not in working:
                message = f"the pools of {quoted(cluster.name)} do not work under the MIG strategy {quoted(strategy)}"
                help = "remove it: the queues count MIG slices as `mixed` names them, and MPS fails under `mixed`"
                yield BAD_OVERRIDE.at((*path, "mig", "strategy"), message, help, needs=cluster.needs("pools"))
        elif name == scheduler_of(cluster).chart.name:
            keys, part, _ = scheduler_of(cluster).config
            if isinstance(text := override(cluster, name, *keys), str) and part not in text:
                message = f"this text replaces the whole configuration and lacks `{part}`, so weights have no effect"
                help = "write a mapping instead of text, and it is merged into the generated configuration"
                yield NOT_EXPRESSED.at((*path, *keys), message, help, on_key=True)
