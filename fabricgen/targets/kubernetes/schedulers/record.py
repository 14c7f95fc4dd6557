"""What shared code asks about a scheduler. No field has a default, so a new one must answer each."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.spec.models.clusters import Part
from fabricgen.targets.kubernetes.chart import Chart
from fabricgen.targets.kubernetes.shares import Share, Shares
from fabricgen.targets.kubernetes.writer import Data


class Config(NamedTuple):
    """Its own configuration, which is one text to its chart."""

    keys: tuple[str, ...]
    """Where the values hold it."""
    weights: str
    """The word in it without which weights have no effect."""
    weights_called: str
    """The same, as a message names it."""


class Queues(NamedTuple):
    manifests: Callable[[Fabric, Cluster, Shares], dict[str, list[Data]]]
    """Objects by file. The names sort in the order in which the files are applied."""
    named: Callable[[Share], str]
    """The name that a job gives, and that its pods get as a label."""
    shape: str
    """That name, as a message spells it."""
    cluster_wide: bool
    """Whether any namespace could name any queue, so that the guard must hold each tenant to its own."""
    required_by: Part
    """The part of `manage` that brings `require_queue` about."""
    preempts_by_queue: bool
    """Whether preemption by priority is turned on for each queue, and not for the whole cluster."""
    labelling: Callable[[Cluster, Shares], Iterable[str]]
    """The arguments of each `kubectl label nodes` that only the queues need."""


class Wording(NamedTuple):
    usage: str
    """For the README: how a job joins a queue."""
    projects: tuple[str, ...]
    """For the README: what else to know where tenants have projects."""
    unwired: str
    """What happens if some of a pool's nodes are on no switch."""
    instead: Mapping[str, str]
    """What holds in place of each key of `scheduling` that it has nothing for."""


class Jobs(NamedTuple):
    """Those that the daemon sends."""

    group: str
    """Their API group."""
    reading: tuple[Data, ...]
    """The daemon's further rights in the whole cluster."""
    writing: tuple[Data, ...]
    """And in tenants' namespaces."""
    restarted: bool
    """Whether it would start a preempted one again, so that a policy must refuse that."""
    need_service: bool
    """Whether their pods find each other only through a Service that is generated."""


class KubernetesScheduler(NamedTuple):
    chart: Chart
    config: Config
    queues: Queues
    wording: Wording
    jobs: Jobs
    check_clusters: Callable[[list[Cluster], Mapping[str, Shares]], Iterable[Diagnostic]]
    """Its own rules, over all its clusters whose queues are generated."""
    check_pool: Callable[[Pool, list[Share]], Iterable[Diagnostic]]
