"""One of the two fabrics of a plan."""

from dataclasses import dataclass
from functools import cached_property

from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.copies import Copies, Copy


@dataclass(frozen=True)
class Side:
    fabric: Fabric
    policy: Policy

    @cached_property
    def buckets(self) -> list[Copy]:
        """The copies whose buckets Terraform makes."""
        found = Copies.of(self.fabric, self.policy)
        return [copy for site in self.fabric.sites.values() if site.built_in for copy in found.at(site) if copy.built]

    @cached_property
    def copies(self) -> dict[tuple[str, str], Copy]:
        """By dataset and site: those that `at` lists, and those that replication makes."""
        found = Copies.of(self.fabric, self.policy)
        return {(copy.dataset.name, name): copy for name, site in self.fabric.sites.items() for copy in found.at(site)}
