"""What AWS would refuse only at apply."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.copies import Copies
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.aws.checks import (
    addresses,
    buckets,
    clusters,
    names,
    overrides,
    pools,
    quotas,
    security,
    sites,
    tags,
)


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    for family in (sites, security, tags, addresses, names, clusters, pools, overrides):
        yield from family.check(fabric)
    if scope.sites(fabric, "aws"):
        copies = Copies.of(fabric, policy)
        yield from buckets.check(fabric, copies)
        yield from quotas.check(fabric, policy, copies)
