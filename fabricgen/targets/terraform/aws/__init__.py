"""AWS."""

from typing import Any

from fabricgen.model.fabric import Fabric, Site
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.aws import checks, names, stacks, steps
from fabricgen.targets.terraform.aws.checks.links import RULES
from fabricgen.targets.terraform.aws.links import LINKS
from fabricgen.targets.terraform.clouds import Cloud
from fabricgen.targets.terraform.hcl import Block
from fabricgen.targets.terraform.stack import Builder


def _configure(site: Site) -> list[dict[str, Any] | Block]:
    """The provider works out the partition from the region."""
    role = [Block("assume_role", (), [{"role_arn": site.access.role}])] if site.access and site.access.role else []
    return [scope.given({"region": site.region, "allowed_account_ids": [site.account] if site.account else []}), *role]


def _backend(fabric: Fabric, site: Site, stack: str) -> tuple[str, dict[str, Any]]:
    """Without `kms_key_id`, `encrypt` would put the state under S3's own key, whatever the bucket's default."""
    settings = {
        "bucket": names.state_bucket(fabric, site),
        "key": f"{stack}.tfstate",
        "region": site.region,
        "encrypt": True,
        "kms_key_id": f"alias/{names.stem(fabric, site)}-state",
        "use_lockfile": True,
        "allowed_account_ids": site.account and [site.account],
        "assume_role": site.access and site.access.role and {"role_arn": site.access.role},
    }
    return "s3", scope.given(settings)


CLOUD = Cloud("aws", "~> 6.46", _configure, _backend, Builder(checks.check, stacks.stacks, steps.steps), LINKS, RULES)
