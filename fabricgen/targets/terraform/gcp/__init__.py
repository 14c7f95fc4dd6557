"""Google Cloud."""

from typing import Any

from fabricgen.model.fabric import Site
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.clouds import Cloud
from fabricgen.targets.terraform.gcp import checks, sites, stacks, steps
from fabricgen.targets.terraform.gcp.checks.links import RULES
from fabricgen.targets.terraform.gcp.links import LINKS
from fabricgen.targets.terraform.hcl import Block
from fabricgen.targets.terraform.stack import Builder


def _configure(site: Site) -> list[dict[str, Any] | Block]:
    role = site.access and site.access.role
    return [scope.given({"project": site.account, "region": site.region, "impersonate_service_account": role})]


CLOUD = Cloud(
    "google", "~> 7.33", _configure, sites.backend, Builder(checks.check, stacks.stacks, steps.steps), LINKS, RULES
)
