"""A Helm chart at a pinned version."""

from collections.abc import Callable
from dataclasses import dataclass

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.targets.kubernetes.overrides import merged, overrides
from fabricgen.targets.kubernetes.writer import Data


@dataclass(frozen=True)
class Chart:
    name: str
    """Of the values file, the release, and the entry in `overrides.helm`."""
    upstream_name: str
    repository: str
    version: str
    namespace: str
    generate: Callable[[Fabric, Cluster], Data]

    def path(self, cluster: Cluster) -> str:
        return f"clusters/{cluster.name}/helm/{self.name}.yaml"

    def values(self, fabric: Fabric, cluster: Cluster) -> Data:
        return merged(self.generate(fabric, cluster), overrides(cluster).get(self.name, {}))
