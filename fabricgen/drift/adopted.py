"""A cluster's own quotas, which fabricgen does not generate, against the spec's."""

from fabricgen.drift.evidence import Seen
from fabricgen.drift.outcome import Outcome, Remark
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.table import Policy


def compare(fabric: Fabric, policy: Policy, cluster: Cluster, seen: Seen, out: Outcome) -> None:
    out.not_compared.append(Remark(cluster.name, cluster.path, "quotas: fabricgen generates none for it"))
