"""Every scheduler that runs on Kubernetes, by the name that a cluster's `scheduler` gives."""

from fabricgen.model.fabric import Cluster
from fabricgen.targets.kubernetes.schedulers import kueue, volcano
from fabricgen.targets.kubernetes.schedulers.record import KubernetesScheduler

SCHEDULERS = {"kueue": kueue.SCHEDULER, "volcano": volcano.SCHEDULER}


def scheduler_of(cluster: Cluster) -> KubernetesScheduler:
    return SCHEDULERS[cluster.scheduler]
