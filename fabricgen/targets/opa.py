"""The OPA bundle: the fixed rules of `policies/rego/` over the compiled table."""

import hashlib
import io
import json
import struct
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from fabricgen.assets import POLICIES, read_tree
from fabricgen.model.fabric import Fabric
from fabricgen.policy.advice import JOB_FIXES
from fabricgen.policy.decide import REASONS
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.signing import Signer, signatures

ROOTS = ["fabricgen/placement", "fabricgen/table"]
TABLE_FORMAT = 1
_CUSTOM = "fabricgen/custom"


@dataclass(frozen=True)
class Extras:
    """What the bundle takes from outside the spec."""

    rego: Mapping[str, str] = field(default_factory=dict)
    sign: Signer | None = None


def _plain(value: Any) -> Any:
    """A set or a rule."""
    return sorted(value) if isinstance(value, frozenset) else {name: getattr(value, name) for name in value.__slots__}


def _table(policy: Policy) -> str:
    """One entry a line, so that a change to the policy reads well in a diff."""

    compact = json.JSONEncoder(default=_plain).encode

    def entries(rules: Mapping[str, Any]) -> str:
        lines = [f"    {compact(name)}: {compact(rule)}" for name, rule in rules.items()]
        return "{\n" + ",\n".join(lines) + "\n  }" if lines else "{}"

    fixes = {reason: JOB_FIXES[reason] for reason in REASONS}
    parts = [f'  "format": {TABLE_FORMAT}', f'  "fixes": {compact(fixes)}']
    parts += [f'  "{name}": {compact(getattr(policy, name))}' for name in ("required_tags", "gpu_classes")]
    parts += [
        f'  "{name}": {entries(getattr(policy, name))}' for name in ("export_classes", "tenants", "pools", "datasets")
    ]
    return "{\n" + ",\n".join(parts) + "\n}\n"


def bundle(fabric: Fabric, policy: Policy, extras: Extras | None = None) -> Files:
    extras = extras or Extras()
    rules = read_tree(POLICIES / "rego" / ROOTS[0])
    sources = {f"{ROOTS[0]}/{name}": text for name, text in rules.items() if not name.endswith("_test.rego")}
    sources[f"{ROOTS[1]}/data.json"] = _table(policy)
    # Without rules of the user's own, their root is left free for a bundle of theirs.
    sources |= {f"{_CUSTOM}/{name}": text for name, text in extras.rego.items()}
    roots = [*ROOTS, _CUSTOM] if extras.rego else ROOTS
    revision = hashlib.sha256(json.dumps(sources, sort_keys=True).encode()).hexdigest()
    manifest = {"revision": revision, "roots": roots, "rego_version": 1, "metadata": {"fabric": fabric.name}}
    sources[".manifest"] = json.dumps(manifest, indent=2) + "\n"
    signed = sources | ({".signatures.json": signatures(sources, extras.sign)} if extras.sign else {})
    return {"opa/bundle.tar.gz": _gzip(_tar(signed)), **{f"opa/src/{name}": text for name, text in sources.items()}}


def _tar(sources: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name in sorted(sources):
            entry, content = tarfile.TarInfo(name), sources[name].encode()
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def _gzip(content: bytes) -> bytes:
    """In stored blocks. Builds of zlib compress differently, and the bytes must be the same on every machine."""
    blocks = [content[start : start + 0xFFFF] for start in range(0, len(content), 0xFFFF)]
    body = b"".join(
        struct.pack("<?HH", index == len(blocks), len(block), len(block) ^ 0xFFFF) + block
        for index, block in enumerate(blocks, start=1)
    )
    return b"\x1f\x8b\x08\0\0\0\0\0\0\xff" + body + struct.pack("<II", zlib.crc32(content), len(content))


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    yield Step(
        "Serve the policy",
        "`opa/bundle.tar.gz` answers `data.fabricgen.placement.decision` for the input "
        '`{"job": JOB, "pool": "CLUSTER/POOL"}`. `opa/src/` holds the same files, for review. '
        "A signed bundle also needs `--verification-key PUBLIC.pem`.",
        ("opa run --server --addr 127.0.0.1:8181 --bundle opa/bundle.tar.gz",),
    )


TARGET = Target(emit=bundle, steps=_steps, rests_on=lambda fabric, policy: (fabric.name, policy))
