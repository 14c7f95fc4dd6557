"""The stacks that hold a site's state and data, and the one that replicates out of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from math import ceil
from typing import Any

from fabricgen.model.fabric import Fabric, Site
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.cloud import Audit
from fabricgen.targets.copies import Copies, Copy, Replica, unique_name
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.aws import access, common, names
from fabricgen.targets.terraform.hcl import Expression
from fabricgen.targets.terraform.stack import Call, Stack

_LAST_SECOND = 253402300799
_PARTITIONS = {"cn-": "China", "us-gov-": "GovCloud", "eusc-": "the European Sovereign Cloud"}


def partition(site: Site) -> str:
    found = (name for prefix, name in _PARTITIONS.items() if (site.region or "").startswith(prefix))
    return next(found, "the commercial partition")


def native(copies: Copies) -> list[Replica]:
    """The replicas that are left to S3."""
    return [one for one in copies.replicas if one.source.site.provider == "aws" and one.native]


def replicated(copies: Copies) -> list[Replica]:
    """Those of them that S3 can make."""
    return [
        one
        for one in native(copies)
        if partition(one.source.site) == partition(one.target.site)
        and all(end.address and names.is_bucket(end.address.bucket) for end in (one.source, one.target))
    ]


def bootstrap(fabric: Fabric, site: Site) -> Stack:
    inputs = {
        "bucket": names.state_bucket(fabric, site),
        **common.keys(fabric, site),
        "force_destroy": not site.protect,
    }
    groups = [scope.given(inputs), {"tags": scope.all_tags(fabric, site)}]
    return Stack("bootstrap", site.name, site, [Call("state", "aws-bootstrap", groups, guarded=True)])


def data(fabric: Fabric, copies: Copies, site: Site, linked: Collection[str], incoming: Sequence[Replica]) -> Stack:
    audit, buckets = site.audit or defaults(Audit), _buckets(fabric, copies, site, linked, incoming)
    days = ceil(audit.retention / common.DAY)
    inputs = {
        **common.keys(fabric, site),
        **common.boundary(site),
        "role_path": names.role_path(fabric, site),
        "state_bucket": scope.wants_bootstrap(fabric) and names.state_bucket(fabric, site),
        "force_destroy": not site.protect,
        **(common.vpc(fabric, site) if buckets else {}),
    }
    groups = [
        scope.given(inputs),
        {"audit": {"bucket": names.audit_bucket(fabric, site), "mode": audit.lock.upper(), "days": days}},
        {"tags": scope.all_tags(fabric, site)},
        scope.given({"identities": access.roles(fabric, copies, site)}),
        scope.given({"buckets": buckets}),
    ]
    return Stack("data", site.name, site, [Call("data", "aws-data", groups, guarded=True)])


def _buckets(
    fabric: Fabric, copies: Copies, site: Site, linked: Collection[str], incoming: Sequence[Replica]
) -> dict[str, Any]:
    sources: defaultdict[str, dict[str, Site]] = defaultdict(dict)
    for replica in incoming:
        sources[replica.target.dataset.name][replica.source.site.name] = replica.source.site
    held: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    moved = access.moved(fabric, site)
    for copy, bucket, prefix in access.stored(copies, site):
        if copy.built:
            origins = [one for _, one in sorted(sources[copy.dataset.name].items())]
            readers = access.readers(copies, copy) + ([names.MOVER] if copy.dataset.name in moved else [])
            held[bucket][names.plain(copy.dataset.name)] = _copy(fabric, copy, prefix, readers, linked, origins)
    return {
        bucket: {"copies": some} | ({"tags": {f"{scope.TAG_PREFIX}dataset": min(some)}} if len(some) == 1 else {})
        for bucket, some in sorted(held.items())
    }


def _copy(
    fabric: Fabric, copy: Copy, prefix: str, readers: list[str], linked: Collection[str], origins: Sequence[Site]
) -> dict[str, Any]:
    until = copy.until and datetime.fromtimestamp(min(copy.until, _LAST_SECOND), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    origin = (scope.given({"account": one.account, "role_path": names.role_path(fabric, one)}) for one in origins)
    return scope.given(
        {
            "objects": names.objects(prefix),
            "readers": readers,
            "linked_cidrs": common.cidrs(fabric, (place for place in copy.places if place in linked)),
            "until": until,
            "immutable": copy.immutable,
            "replicated_from": list(origin),
        }
    )


def replication(fabric: Fabric, replicas: Sequence[Replica]) -> Iterator[Stack]:
    """One stack for each site that is copied from, since a bucket has a single replication configuration."""
    outgoing: defaultdict[str, list[Replica]] = defaultdict(list)
    for replica in replicas:
        outgoing[replica.source.site.name].append(replica)
    for name, some in outgoing.items():
        site, targets = fabric.sites[name], {one.target.site.name: one.target.site for one in some}
        calls = [
            Call(_label(target), "aws-replica-target", [{"stem": names.stem(fabric, target)}], at=target)
            for _, target in sorted(targets.items())
        ]
        inputs = {"stem": names.stem(fabric, site), "role_path": names.role_path(fabric, site), **common.boundary(site)}
        groups = [scope.given(inputs), {"tags": scope.all_tags(fabric, site)}, {"buckets": _rules(some)}]
        yield Stack("replication", name, site, [*calls, Call("replication", "aws-replication", groups)])


def _label(target: Site) -> str:
    return f"to_{target.name.replace('.', '_dot_')}"


def _rules(replicas: Sequence[Replica]) -> dict[str, dict[str, Any]]:
    rules: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for replica in replicas:
        target = replica.target
        if (origin := replica.source.address) and target.address:
            rules[origin.bucket][unique_name("rule", target.dataset.name, "to", target.site.name, most=128)] = {
                "prefix": origin.prefix,
                "objects": names.objects(origin.prefix),
                "bucket": target.address.bucket,
                "immutable": target.immutable,
                "target": Expression(f"module.{_label(target.site)}"),
            }
    return {bucket: dict(sorted(some.items())) for bucket, some in sorted(rules.items())}
