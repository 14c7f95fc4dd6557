"""For conftest: fixed rules, each cluster's table for manifests, and the cloud regions for Terraform plans."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.policy.slices import FOREVER
from fabricgen.policy.table import Policy
from fabricgen.targets.admission import rego
from fabricgen.targets.admission.table import guarded, is_guarded, pod_table
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.copies import Copies

_PACKAGES = ("main", "fabricgen/manifests", "fabricgen/plans", rego.LIBRARY)
_RULES = "conftest/policy"
_REGIONS = "conftest/regions.json"
_compact = json.JSONEncoder(sort_keys=True).encode


def pool_queues(cluster: Cluster) -> list[str]:
    """The Kueue queues that are known to lead to the pool of the same name."""
    return list(cluster.pools) if cluster.scheduler == "kueue" and "quotas" in cluster.manage else []


def _regions(fabric: Fabric, policy: Policy) -> dict[str, Any]:
    """Each cloud site's and bucket's region; for each dataset, the regions that allow it and when they cease to."""
    sites = {site.name: (site.provider, site.region or "") for site in fabric.sites.values() if site.in_cloud}

    @cache
    def places(allowed: frozenset[str]) -> set[tuple[str, str]]:
        return {sites[name] for name in allowed if name in sites}

    datasets: dict[str, dict[str, dict[str, int]]] = {name: {} for name in policy.datasets}
    for name, rule in policy.datasets.items():
        for era in rule.eras:
            for cloud, region in places(era.allowed):
                datasets[name].setdefault(cloud, {})[region] = FOREVER if era.until is None else era.until
    copies, buckets = Copies.of(fabric, policy), dict[str, Any]()
    for copy in (copy for name in sites for copy in copies.at(fabric.sites[name])):
        if copy.address:
            bucket = buckets.setdefault(copy.address.bucket, {"region": copy.site.region, "datasets": []})
            bucket["datasets"].append(copy.dataset.name)
    return {
        "buckets": buckets,
        "sites": {name: {"cloud": cloud, "region": region} for name, (cloud, region) in sites.items()},
        "datasets": datasets,
    }


def _lines(value: Any, depth: int, indent: str = "") -> str:
    """JSON with one entry a line down to `depth`, so that a change reads well in a diff."""
    if not depth or not value or not isinstance(value, dict):
        return _compact(value)
    entries = (f"{indent}  {_compact(key)}: {_lines(value[key], depth - 1, indent + '  ')}" for key in sorted(value))
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"


def _data(cluster: Cluster) -> str:
    return f"clusters/{cluster.name}/conftest/cluster.json"


def _emit(fabric: Fabric, policy: Policy) -> Files:
    files: Files = {f"{_RULES}/{path}": text for name in _PACKAGES for path, text in rego.package(name).items()}
    files[_REGIONS] = _lines({"fabricgen": {"regions": _regions(fabric, policy)}}, 4) + "\n"
    return files


def _of_cluster(fabric: Fabric, policy: Policy, cluster: Cluster) -> Files:
    if not is_guarded(cluster):
        return {}
    about = {
        "enforcement": cluster.enforcement,
        "kueue": cluster.scheduler == "kueue",
        "queues": pool_queues(cluster),
        "table": pod_table(fabric, policy, cluster),
    }
    return {_data(cluster): _lines({"fabricgen": {"cluster": about}}, 5) + "\n"}


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    yield Step(
        "Optional: check pull requests with conftest",
        "A Terraform plan fails if it leaves a resource in a region that the spec forbids; make `plan.json` with "
        "`terraform plan -out plan && terraform show -json plan > plan.json`. Manifests are judged for one cluster, as "
        "`fabricgen check` judges them; put their files or folder in place of `MANIFESTS`.",
        (
            f"conftest test --policy {_RULES} --data {_REGIONS} plan.json",
            *(f"conftest test --policy {_RULES} --data {_data(cluster)} MANIFESTS" for cluster in guarded(fabric)),
        ),
    )


TARGET = Target(emit=_emit, steps=_steps, of_cluster=_of_cluster)
