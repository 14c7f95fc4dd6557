"""`daemon/fabric.json`: the spec that the daemon places by."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from fabricgen import compiler
from fabricgen.audit.signing import canonical
from fabricgen.diagnostics import CannotRun, dotted
from fabricgen.drift.pools import Pools
from fabricgen.model.fabric import Fabric
from fabricgen.model.snapshot import as_text
from fabricgen.policy.table import Policy
from fabricgen.spec.models.daemon import Daemon
from fabricgen.spec.source import Source
from fabricgen.targets.daemon import FORMAT, TABLE


@dataclass(frozen=True)
class Table:
    fabric: Fabric
    policy: Policy
    spec: dict[str, Any]
    digest: str

    @property
    def settings(self) -> Daemon:
        return self.fabric.daemon or Daemon()

    @cached_property
    def hosts(self) -> Pools:
        return Pools(self.fabric)


def read(folder: Path) -> bytes:
    try:
        return (folder / TABLE).read_bytes()
    except OSError as error:
        hint = "give the folder `daemon` of what `fabricgen generate` wrote"
        raise CannotRun(f"cannot read {folder / TABLE}: {error.strerror}; {hint}") from None


def parse(content: bytes) -> Table:
    try:
        data = json.loads(content)
        version, spec = data["format"], dict(data["spec"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise CannotRun(f"{TABLE} is not as `fabricgen generate` writes it") from None
    if version != FORMAT:
        raise CannotRun(f"{TABLE} has format {version}, and this release reads {FORMAT}; upgrade fabricgen")
    report = compiler.check(Source.of_text(as_text(spec), TABLE), datetime.now(UTC))
    if not report.compiled:
        first = next(found for found in report.diagnostics if found.severity == "error")
        raise CannotRun(f"{TABLE} has an error at {dotted(first.path)}: {first.message}")
    digest = "sha256:" + hashlib.sha256(canonical(spec).encode()).hexdigest()
    return Table(report.compiled.fabric, report.compiled.policy, spec, digest)
