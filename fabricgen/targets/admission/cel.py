"""A cluster's table as CEL literals, followed by the fixed CEL that reads them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any

from fabricgen.assets import POLICIES
from fabricgen.policy.slices import FOREVER, NEVER, NO_POOL
from fabricgen.targets.admission.pods import DEVICE, ZERO
from fabricgen.targets.admission.table import PodTable
from fabricgen.targets.templating import read_yaml

LONGEST_EXPRESSION = 100_000
"""In characters. The API server's parser takes no more."""

_PART = 60_000
_ESCAPED = re.compile(r"['\\]|[^ -~]")


class _Record(dict[str, Any]):
    """A map whose values differ in type."""


def variables(table: PodTable) -> dict[str, str]:
    """Expressions by name, each after those that it reads."""
    policy = table["policy"]
    exports = sorted({pool["export_class"] for pool in policy["pools"].values()} - {""})
    mounts = _mounts(table)
    paths = [key for key in mounts if key.startswith("/")]
    found = {
        "forever": _literal(FOREVER),
        "device": _literal(f"^(?:{DEVICE})$"),
        "zero": _literal(f"^(?:{ZERO})$"),
        "words": _lines("[]", map(_literal, table["words"])),
    }
    # Under `dyn`, the fixed CEL has the same types whether a list or table is empty or not.
    lists = {
        "requiredTags": policy["required_tags"],
        "exports": policy["exports"],
        "poolExports": exports,
        "pathLengths": sorted(set(map(len, paths))),
    }
    found |= {name: f"dyn({_literal(items)})" for name, items in lists.items()}
    pools = [_Record(name=name, **pool, **table["nodes"][name]) for name, pool in policy["pools"].items()]
    parts = _parts("pools", "[]", map(_literal, [*pools, _Record(name="", **NO_POOL)]))
    found |= parts | {"pools": " + ".join(f"variables.{part}" for part in parts)}
    above = {path[: slash.end()] for path in paths for slash in re.finditer("/(?=.)", path, re.DOTALL)}
    tables = _look_ups(table)
    tables.update(mounts=mounts, above=dict.fromkeys(sorted(above), True))
    for name, entries in tables.items():
        parts = _parts(name, "{}", (f"{_string(key)}: {_literal(value)}" for key, value in entries.items()))
        found |= parts | {name: f"[{', '.join(f'dyn(variables.{part})' for part in parts)}]"}
    return found | _logic()


def _look_ups(table: PodTable) -> dict[str, Mapping[str, Any]]:
    """One map for each fact, without the entries that say what their absence would."""
    tenants, datasets = table["policy"]["tenants"].items(), table["policy"]["datasets"].items()
    return {
        "namespaces": table["policy"]["identities"],
        "tenantsHere": {name: True for name, one in tenants if one["here"]},
        "tenantExports": {name: one["exports"] for name, one in tenants if one["exports"]},
        "readers": {name: one["tenants"] for name, one in datasets if one["limited"]},
        "allowedUntil": {name: one["allowed_until"] for name, one in datasets if one["allowed_until"] > NEVER},
        "reachableUntil": {
            name: one["reachable_until"] for name, one in datasets if one["reachable_until"] < one["allowed_until"]
        },
        "elsewhere": {name: one["elsewhere"] for name, one in datasets if one["elsewhere"]},
    }


def _mounts(table: PodTable) -> dict[str, list[str]]:
    """The datasets at each path, `claim:NAME` and `bucket:NAME`."""
    found: dict[str, list[str]] = {}
    for mount in table["mounts"]:
        key = mount["value"] if mount["kind"] == "path" else f"{mount['kind']}:{mount['value']}"
        found.setdefault(key, []).append(mount["dataset"])
    return found


def _parts(name: str, brackets: str, entries: Iterable[str]) -> dict[str, str]:
    return {f"{name}{index}": _lines(brackets, some) for index, some in enumerate(_batches(entries))}


def _batches(entries: Iterable[str]) -> Iterator[list[str]]:
    """At least one, so that a table always has a part."""
    batch: list[str] = []
    size = 0
    for entry in entries:
        if batch and size + len(entry) > _PART:
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += len(entry) + 2
    yield batch


def _lines(brackets: str, entries: Iterable[str]) -> str:
    """An entry a line, for a readable diff."""
    body = ",\n".join(entries)
    return f"{brackets[0]}\n{body}\n{brackets[1]}\n" if body else brackets


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return _string(value)
    match value:
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case dict():
            form = "{}: dyn({})" if isinstance(value, _Record) else "{}: {}"
            return "{" + ", ".join(form.format(_literal(key), _literal(one)) for key, one in value.items()) + "}"
    return f"[{', '.join(map(_literal, value))}]"


@lru_cache(2**14)
def _string(text: str) -> str:
    return f"'{_ESCAPED.sub(_escape, text)}'"


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    return f"\\{found[0]}" if found[0] in "'\\" else f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


@cache
def _logic() -> dict[str, str]:
    return dict(read_yaml(POLICIES / "cel/door.yaml"))
