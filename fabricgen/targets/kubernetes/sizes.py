"""What Kubernetes cannot store: any object of more than 1 MiB."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from fabricgen.diagnostics import CannotRun, Diagnostic, Rule, SpecPath, quoted
from fabricgen.model.fabric import Fabric
from fabricgen.model.snapshot import as_written
from fabricgen.policy.table import Policy

LARGE_FOR_DAEMON = Rule(
    "FG1114",
    "warning",
    "The spec is too large for the daemon's ConfigMap",
    "On Kubernetes the daemon reads the spec from a ConfigMap, which holds 1 MiB. Replace the volume `spec` in an "
    "overlay of `daemon/`, or run the daemon on a host; then waive this.",
)
OVERSIZED = Rule(
    "FG2190",
    "error",
    "A generated object is too large for Kubernetes",
    "`generate` and `plan` measure each object as they write it, and stop at one over 1 MiB. It takes a list of tens "
    "of thousands of entries, such as a tenant's `egress` or the hosts under one switch, or a very long override.",
)

MOST_BYTES = 2**20
_FEW_ENTRIES = 4000
"""A spec with no more is not measured: they would each have to take over twice what is usual."""


class Oversized(CannotRun):
    def __init__(self, kind: str, name: str, size: int) -> None:
        limit = f"an object may take {MOST_BYTES // 1024:,}"
        super().__init__(f"the {kind} {quoted(name)} would take {size // 1024:,} KiB, and {limit}")
        self.path: SpecPath = ()
        """The cluster, once that is known."""

    @property
    def diagnostic(self) -> Diagnostic:
        return OVERSIZED.at(self.path, str(self), "shorten the list or the override that it is made from", on_key=True)


def stored_size(made: Mapping[str, Any]) -> int:
    """Its bytes as Go's JSON, which takes six for each of `<>&`."""
    text = json.dumps(made, separators=(",", ":"), default=str, check_circular=False)
    return len(text) + 5 * sum(map(text.count, "<>&"))


def ensure_fits(made: Mapping[str, Any], written: str) -> None:
    """No character of `written`, its YAML, takes more than six bytes when it is stored."""
    if 6 * len(written) > MOST_BYTES and "kind" in made and "metadata" in made:
        size = stored_size(made)
        if size > MOST_BYTES:
            raise Oversized(made["kind"], made["metadata"]["name"], size)


def check_daemon(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    sections = (fabric.sites, fabric.pools, fabric.links, fabric.datasets, fabric.tenants, fabric.workloads)
    if sum(map(len, sections)) > _FEW_ENTRIES and (size := stored_size(as_written(fabric))) > 0.95 * MOST_BYTES:
        message = f"the daemon's copy of the spec takes about {size // 1024:,} KiB, and a ConfigMap holds 1,024"
        help = "on Kubernetes, replace the volume `spec` in an overlay; on a host, waive this"
        yield LARGE_FOR_DAEMON.at(("name",), message, help)
