"""Every target, in the order in which their output is applied."""

from fabricgen.targets import (
    agent,
    daemon,
    gitops,
    monitoring,
    opa,
    power,
    rdma,
    replication,
    sites,
    slurm,
    terraform,
)
from fabricgen.targets.admission import builtin, conftest, egress, gatekeeper
from fabricgen.targets.base import Target
from fabricgen.targets.kubernetes import dispatch, queues, software

TARGETS: tuple[Target, ...] = (
    terraform.TARGET,
    sites.TARGET,
    rdma.TARGET,
    power.TARGET,
    software.TARGET,
    queues.TARGET,
    builtin.TARGET,
    egress.TARGET,
    gatekeeper.TARGET,
    dispatch.TARGET,
    slurm.TARGET,
    opa.TARGET,
    conftest.TARGET,
    replication.TARGET,
    monitoring.TARGET,
    gitops.TARGET,
    daemon.TARGET,
    agent.TARGET,
)
