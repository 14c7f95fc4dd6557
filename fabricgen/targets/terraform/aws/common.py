"""What the stacks of a site have in common."""

from collections.abc import Iterable, Mapping
from ipaddress import IPv4Network
from typing import Any

from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Fabric, Site
from fabricgen.spec.scalars import Network
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.aws import names
from fabricgen.targets.terraform.stack import Call

DAY = 86400
ROTATION_DAYS = range(90, 2561)


def rotation_days(site: Site) -> int | None:
    """The nearest period that KMS takes."""
    return min(max(int(site.kms.rotation // DAY), ROTATION_DAYS[0]), ROTATION_DAYS[-1]) if site.kms else None


def keys(fabric: Fabric, site: Site) -> dict[str, Any]:
    """The inputs of a module that makes keys."""
    kms = {"store": site.kms.store} if site.kms and site.kms.store else {"rotation_days": rotation_days(site)}
    return {"stem": names.stem(fabric, site), "kms": scope.given(kms), **administrators(site)}


def administrators(site: Site) -> dict[str, Any]:
    return {"administrators": site.access and site.access.administrators}


def boundary(site: Site) -> dict[str, Any]:
    return {"permissions_boundary": site.access and site.access.permissions_boundary}


def vpc(fabric: Fabric, site: Site) -> dict[str, Any]:
    return {"vpc_id": site.existing.vpc} if site.existing else {"vpc_tags": scope.site_tags(fabric, site)}


def ipv4(networks: Iterable[Network | None]) -> list[str]:
    return [str(one) for one in sorted({one for one in networks if isinstance(one, IPv4Network)})]


@once
def _ranges(fabric: Fabric) -> dict[str, tuple[int, int, str]]:
    """Each site's, after what it sorts by."""
    blocks = {name: site.cidr for name, site in fabric.sites.items() if isinstance(site.cidr, IPv4Network)}
    return {name: (int(block[0]), block.prefixlen, str(block)) for name, block in blocks.items()}


def cidrs(fabric: Fabric, sites: Iterable[str]) -> list[str]:
    return [text for _, _, text in sorted(set(filter(None, map(_ranges(fabric).get, sites))))]


def egress(fabric: Fabric, site: Site, linked: Iterable[str]) -> dict[str, Any]:
    """Less what lies in the VPC or beyond a link, which has a route already. An empty list closes all."""
    if not site.egress:
        return {}
    routed = [IPv4Network(one) for one in cidrs(fabric, [site.name, *linked])]
    outside = [one for one in ipv4(site.egress) if not any(map(IPv4Network(one).subnet_of, routed))]
    return {"egress_cidrs": outside}


def overridden(
    label: str, module: str, entry: Site | Cluster, inputs: Mapping[str, Any], tags: Mapping[str, str], **more: Any
) -> Call:
    """A call of a module that takes the entry's `overrides.terraform`."""
    overrides = dict(scope.overrides(entry))
    overrides.pop("name", None)
    tags = {**tags, **overrides.pop("tags", {})}
    return Call(label, module, [scope.given(inputs), overrides, {"tags": tags}, more])
