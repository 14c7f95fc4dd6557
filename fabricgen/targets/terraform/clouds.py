"""Every cloud, by the name that a site's `provider` gives. One is imported only for a fabric that has a site there."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from fabricgen.model.fabric import Fabric, Site
from fabricgen.spec.models.sites import CLOUDS
from fabricgen.targets.terraform.hcl import Block
from fabricgen.targets.terraform.links.supplied import LinkRules, Links
from fabricgen.targets.terraform.stack import Builder


@dataclass(frozen=True)
class Cloud:
    provider: str
    """The Terraform provider's name."""
    version: str
    configure: Callable[[Site], Sequence[Mapping[str, Any] | Block]]
    """The body of the provider's block."""
    backend: Callable[[Fabric, Site, str], tuple[str, Mapping[str, Any]] | None]
    """The kind and settings of the backend that the site's bootstrap stack makes, for the stack of this name."""
    builder: Builder
    links: Links
    link_rules: LinkRules


@cache
def cloud_of(provider: str) -> Cloud:
    found: Cloud = import_module(f"fabricgen.targets.terraform.{provider}").CLOUD
    return found


def clouds_of(fabric: Fabric) -> list[Cloud]:
    used = {site.provider for site in fabric.sites.values()}
    return [cloud_of(provider) for provider in CLOUDS if provider in used]
