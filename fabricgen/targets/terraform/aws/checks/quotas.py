"""Policies, roles and firewall rules that outgrow what AWS allows."""

from collections import Counter
from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Rule, quoted
from fabricgen.model.fabric import Fabric, Site
from fabricgen.policy.table import Policy
from fabricgen.policy.transit import Transit
from fabricgen.targets.copies import Copies
from fabricgen.targets.terraform import scope
from fabricgen.targets.terraform.aws import access, common, names

TOO_LARGE = Rule(
    "FG1023",
    "warning",
    "A site outgrows a limit of IAM, S3 or EC2",
    "A role's policy holds 10,240 characters and a bucket's 20,480, and neither can be raised. By default a trust "
    "policy holds 2,048, an account 1,000 roles, and a security group 60 rules each way; once AWS has raised such a "
    "quota, waive this warning. Sizes are estimates, since a policy is put together when its stack is planned.",
)

_MOST_RULES = 60
_MOST_ROLES = 1000
_ARN = len('"arn:aws:s3:::",')


def check(fabric: Fabric, policy: Policy, copies: Copies) -> Iterator[Diagnostic]:
    clusters = Counter(cluster.site for cluster in scope.clusters(fabric, "aws"))
    roles: Counter[str | None] = Counter()
    for site in scope.sites(fabric, "aws"):
        identities = access.identities(fabric, copies, site)
        faults = [*_roles(identities, clusters[site.name] > 0), *_buckets(fabric, copies, site)]
        before = roles[site.account]
        roles[site.account] += len(identities) * (1 + clusters[site.name]) + 3 * clusters[site.name] + 1
        if before <= _MOST_ROLES < roles[site.account]:
            faults.append((f"the account passes {_MOST_ROLES:,} IAM roles", "ask AWS to raise the quota"))
        if clusters[site.name] and len(fabric.sites) + len(site.egress) + 2 > _MOST_RULES:
            # The group itself and the VPC's range have a rule each.
            linked = Transit.of(fabric, policy).reached(site.name)
            rules = len(common.cidrs(fabric, linked)) + max(len(site.egress), 1) + 2
            if rules > _MOST_RULES:
                fault = f"the nodes' security group has {rules} rules, and EC2 allows {_MOST_RULES}"
                faults.append((fault, "ask AWS to raise the quota"))
        for message, help in faults[:1]:
            yield TOO_LARGE.at(("sites", site.name), f"at {quoted(site.name)}, {message}", help, on_key=True)


def _roles(identities: dict[str, access.Identity], with_eks: bool) -> Iterator[tuple[str, str]]:
    for identity in identities.values():
        who = quoted(identity.tenant) if identity.tenant else "the mover"
        buckets = {objects.split("/")[0] for objects in identity.reads}
        if (size := 750 + sum(len(one) + _ARN for one in (*buckets, *identity.reads))) > 10240:
            message = f"the policy of {who} has about {size:,} characters, and IAM takes 10,240"
            yield message, "let datasets share buckets, under short prefixes"
        subjects = (f'"system:serviceaccount:{namespace}:{name}",' for namespace, name in identity.service_accounts)
        if with_eks and 450 + sum(map(len, subjects)) > 2048:
            yield f"{who} has more namespaces than a role's trust policy holds", "ask AWS to raise the quota"


def _buckets(fabric: Fabric, copies: Copies, site: Site) -> Iterator[tuple[str, str]]:
    role = len(f'"arn:aws:iam::123456789012:role{names.role_path(fabric, site)}/*",')
    for bucket, held in copies.buckets(site).items():
        size = 1000 + sum(3 * (_ARN + len(bucket) + len(one.address.prefix) + 2) for one in held if one.address)
        for readers in {tuple(access.readers(copies, one)) for one in held}:
            size += 200 + sum(role + len(one) for one in (*readers, names.MOVER, "replication"))
        size += sum(300 + 18 * len(places) for places in {one.places for one in held})
        if size > 20480:
            message = f"the policy of the bucket {quoted(bucket)} has about {size:,} characters, and S3 takes 20,480"
            yield message, "spread its datasets over more buckets, or give them fewer `tenants`"
