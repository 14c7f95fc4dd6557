"""The resolved spec as JSON: itself a valid spec, which means the same under a later catalog."""

import json
import re
from collections.abc import Mapping
from typing import Any

from fabricgen.model.catalog import Catalog
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric
from fabricgen.spec.models.base import Model


def _dump(model: Model, *leave_out: str) -> dict[str, Any]:
    return model.model_dump(mode="json", exclude_defaults=True, exclude=set(leave_out))


def as_written(fabric: Fabric) -> dict[str, Any]:
    return _dump(fabric.written)


@once
def snapshot(fabric: Fabric) -> dict[str, Any]:
    """The spec in canonical form, with each pool's instance type and every catalog entry that it rests on."""
    spec, catalog = _dump(fabric.written, "catalog"), Catalog(fabric.catalog)
    used: dict[str, Any] = {}
    for gpu in fabric.gpu_classes.values():
        if gpu.model:
            spec["gpu_classes"][gpu.name]["model"] = gpu.model
            used.setdefault("gpus", {})[gpu.model] = _dump(catalog.gpus[gpu.model], "aliases", "sources")
    for site in fabric.sites.values():
        if site.in_cloud and site.region:
            region = _dump(catalog.regions(site.provider)[site.region], "sources")
            used.setdefault("regions", {}).setdefault(site.provider, {})[site.region] = region
    for pool in fabric.pools.values():
        if pool.instance:
            spec["clusters"][pool.cluster]["pools"][pool.name]["instance_type"] = pool.instance_type
            instance = _dump(pool.instance, "source", "nics_source") | {"arch": pool.instance.arch}
            if pool.gpu_class and pool.gpu_class.model:
                instance["gpu"] = pool.gpu_class.model
            used.setdefault("instances", {}).setdefault(pool.site.provider, {})[pool.instance_type] = instance
    return spec | ({"catalog": used} if used else {})


def as_text(spec: Mapping[str, Any]) -> str:
    """JSON that reads the same as YAML, which has no surrogate pairs and takes some characters for line breaks."""
    text = json.dumps(spec, indent=1, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda char: f"\\u{ord(char[0]):04x}", text)
