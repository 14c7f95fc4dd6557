"""Every cloud, by the name that a site's `provider` gives. One is imported only for a fabric that has a site there."""

from importlib import import_module

from fabricgen.model.fabric import Fabric
from fabricgen.spec.models.sites import CLOUDS
from fabricgen.targets.terraform.stack import Cloud


def cloud_of(provider: str) -> Cloud:
    found: Cloud = import_module(f"fabricgen.targets.terraform.{provider}").CLOUD
    return found


def clouds_of(fabric: Fabric) -> list[Cloud]:
    used = {site.provider for site in fabric.sites.values()}
    return [cloud_of(provider) for provider in CLOUDS if provider in used]
