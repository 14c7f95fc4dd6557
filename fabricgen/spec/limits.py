"""Bounds on input, far above real use. Each is judged before the work that it guards."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, quoted
from fabricgen.spec import hostlist
from fabricgen.spec.units import Invalid

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 5_000_000
MAX_ALIASED = 2_000_000
ALIASED_TEXT = 32
"""The characters behind an alias that count as one more value."""
MAX_NODES = 2_000_000
MAX_LINEAGE = 1_000
MAX_MISTAKES = 10_000

TOO_LARGE = Rule(
    "FG0103",
    "error",
    "The input is past a size limit",
    f"A file may hold {MAX_BYTES >> 20} MiB and {MAX_VALUES:,} values, and nest {MAX_DEPTH} levels deep. Its aliases "
    f"may stand for {MAX_ALIASED:,} values in all, where {ALIASED_TEXT} characters count as one more. A host list may "
    f"name {hostlist.MAX_HOSTS:,} hosts, and a spec's pools and switches {MAX_NODES:,} in all. A dataset may be "
    f"{MAX_LINEAGE:,} steps from its origin. Past {MAX_MISTAKES:,} bad keys and values, only the first are reported. "
    "The limits lie far above real use, and keep a broken file from exhausting time or memory.",
)


def _nodes(tree: Any, path: SpecPath) -> Iterator[tuple[SpecPath, int]]:
    """One that is wrong in itself counts for nothing, and gets its own error."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if isinstance(value, dict):
            yield from _nodes(value, (*path, key))
        elif isinstance(value, str) and (key == "hosts" or (key == "nodes" and "hosts" not in tree)):
            with suppress(Invalid, ValueError):
                count = hostlist.count(value) if key == "hosts" else int(value)
                yield (*path, key), count if 0 <= count <= hostlist.MAX_HOSTS else 0


def too_many_nodes(tree: Mapping[str, Any]) -> Diagnostic | None:
    total = 0
    for path, count in _nodes(tree.get("clusters"), ("clusters",)):
        if (total := total + count) > MAX_NODES:
            return TOO_LARGE.at(path, f"with these, the spec has over {MAX_NODES:,} nodes", "look for a digit too many")
    return None


def too_long_a_lineage(parents: Mapping[str, tuple[str, ...]]) -> Diagnostic | None:
    """A loop is another rule's to report."""
    if len(parents) <= MAX_LINEAGE:
        return None
    order, steps = TopologicalSorter(parents), 0
    with suppress(CycleError):
        order.prepare()
    while ready := order.get_ready():
        if steps > MAX_LINEAGE:
            message = f"{quoted(min(ready))} is more than {MAX_LINEAGE:,} steps from its origin"
            return TOO_LARGE.at(("datasets", min(ready), "derived_from"), message, "derive it from an earlier one")
        order.done(*ready)
        steps += 1
    return None
