"""Links that no cloud builds, numbers that a cloud refuses, and routes that a cloud cannot hold to policy."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.terraform.clouds import clouds_of
from fabricgen.targets.terraform.links.checks import attachments, numbers, routes, services
from fabricgen.targets.terraform.links.layout import Layout


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    layout = Layout.of(fabric, policy)
    own = (cloud.link_rules.check for cloud in clouds_of(fabric))
    for family in (services.check, numbers.check, attachments.check, *own, routes.check):
        yield from family(layout)
