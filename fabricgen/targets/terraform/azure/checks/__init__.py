"""What Azure would refuse only at apply."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.copies import Copies
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.azure.checks import addresses, clusters, naming, overrides, pools, sites, storage, tags


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    if not scope.sites(fabric, "azure"):
        return
    for family in (sites, addresses, naming, tags, overrides, pools):
        yield from family.check(fabric)
    copies = Copies.of(fabric, policy)
    yield from clusters.check(fabric, copies)
    yield from storage.check(fabric, policy, copies)
