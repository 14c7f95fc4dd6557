"""Azure."""

from typing import Any

from fabricgen.model.fabric import Site
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.azure import checks, sites, stacks, steps
from fabricgen.targets.terraform.azure.checks.links import RULES
from fabricgen.targets.terraform.azure.links import LINKS
from fabricgen.targets.terraform.clouds import Cloud
from fabricgen.targets.terraform.hcl import Block
from fabricgen.targets.terraform.stack import Builder


def _configure(site: Site) -> list[dict[str, Any] | Block]:
    """Storage is managed through Resource Manager alone, since its own endpoints are behind firewalls."""
    features = Block("features", (), [Block("storage", (), [{"data_plane_available": False}])])
    return [scope.given({"subscription_id": site.account, "storage_use_azuread": True}), features]


CLOUD = Cloud(
    "azurerm",
    "~> 4.74",
    _configure,
    sites.backend,
    Builder(checks.check, stacks.stacks, steps.steps, steps.preparations),
    LINKS,
    RULES,
)
