"""Links that no cloud builds, numbers that a cloud refuses, and routes that a cloud cannot hold to policy."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.terraform.links.checks import attachments, numbers, routes, services
from fabricgen.targets.terraform.links.layout import Layout


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    layout = Layout.of(fabric, policy)
    for family in (services, numbers, attachments, routes):
        yield from family.check(layout)
