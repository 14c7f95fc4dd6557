"""A site's data stack: keys, audit records, identities, and a storage account for each dataset."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from math import ceil
from typing import Any

from fabricgen.model.fabric import Fabric, Site
from fabricgen.policy.transit import Transit
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.cloud import Audit, Kms
from fabricgen.targets.copies import Copies, Copy
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.azure import inputs, names, ranges
from fabricgen.targets.terraform.stack import Call, Stack

DAY = 86400
_LAST_SECOND = 253402300799
"""Of the year 9999. An approval may run to the end of that day."""


def rotation_days(site: Site) -> int:
    return int((site.kms or Kms()).rotation // DAY)


def audit_days(site: Site) -> int:
    return ceil((site.audit or defaults(Audit)).retention / DAY)


def prefix(copy: Copy) -> str:
    return copy.address.prefix if copy.address else ""


def by_container(held: Iterable[Copy]) -> dict[str, list[Copy]]:
    found: dict[str, list[Copy]] = {}
    for copy in held:
        found.setdefault(copy.address.container if copy.address else "", []).append(copy)
    return dict(sorted(found.items()))


def places(held: Sequence[Copy]) -> set[str]:
    """The sites that may reach an account. It has one endpoint, so all of its datasets must be allowed there."""
    return set(held[0].places).intersection(*(copy.places for copy in held))


def stack(fabric: Fabric, site: Site, copies: Copies, transit: Transit) -> Stack:
    own = {
        "resource_group_name": names.group(fabric, site, "data"),
        "location": site.region,
        "vault_name": names.global_name(fabric, site, "keys"),
        "audit_account_name": names.global_name(fabric, site, "audit"),
        "operator_cidrs": inputs.operators(site),
        **inputs.network(fabric, site),
        **({"dns_zone_group_id": inputs.DNS_GROUP} if site.existing else {}),
    }
    care = {
        "administrators": inputs.administrators(site),
        "hsm": site.kms and site.kms.hsm,
        "rotation_days": rotation_days(site),
        "audit_days": audit_days(site),
        "audit_locked": site.audit and site.audit.lock == "compliance",
    }
    reached = set() if site.existing else set(transit.reached(site.name))
    held = {
        "tenants": {tenant: names.identity(tenant) for tenant in copies.tenants(site)},
        "accounts": {name: _account(fabric, inside, reached) for name, inside in copies.buckets(site).items()},
    }
    groups = [own, scope.given(care), {"tags": scope.all_tags(fabric, site)}, scope.given(held)]
    return inputs.stack("data", site.name, site, Call("data", "azure-data", groups, guarded=True))


def _account(fabric: Fabric, held: Sequence[Copy], reached: set[str]) -> dict[str, Any]:
    remote = ranges.listing(fabric.sites[name].cidr for name in places(held) & reached)
    containers = {
        name: scope.given({"immutable": all(copy.immutable for copy in inside)})
        | {"datasets": {copy.dataset.name: _dataset(copy) for copy in inside}}
        for name, inside in by_container(held).items()
    }
    return scope.given({"remote_cidrs": remote, "containers": containers})


def _dataset(copy: Copy) -> dict[str, Any]:
    end = None if copy.until is None else datetime.fromtimestamp(min(copy.until, _LAST_SECOND), UTC)
    limits = {"prefix": prefix(copy), "until": end and end.isoformat().replace("+00:00", ".0Z")}
    return {"readers": copy.readers, **scope.given(limits)}
