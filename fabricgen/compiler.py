"""The driver: spec, model, policy, checks, targets."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from fabricgen.checks import data, waivers
from fabricgen.checks.registry import CHECKS
from fabricgen.diagnostics import Diagnostic, Progress, has_errors, silent
from fabricgen.diagnostics.cascade import Findings
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric
from fabricgen.model.resolve import resolve
from fabricgen.model.snapshot import snapshot
from fabricgen.output import manifest
from fabricgen.output.aside import aside, workers
from fabricgen.policy.table import Policy, compile_policy
from fabricgen.spec.load import load_spec
from fabricgen.spec.models.root import Waiver
from fabricgen.spec.source import Source
from fabricgen.targets import opa
from fabricgen.targets.base import Files, Step, Target, own_files, shared_files
from fabricgen.targets.kubernetes.sizes import Oversized
from fabricgen.targets.readme import readme
from fabricgen.targets.registry import TARGETS
from fabricgen.targets.surroundings import surroundings, written_alike


@dataclass(frozen=True)
class Compiled:
    """A fabric, its policy, and what the targets make of them."""

    fabric: Fabric
    policy: Policy
    gaps: tuple[Diagnostic, ...]
    """What the targets said that they leave undone, waived or not."""


@dataclass(frozen=True)
class Report:
    diagnostics: list[Diagnostic]
    waived: list[tuple[Diagnostic, Waiver]]
    sound: Compiled | None
    """None if there is an error, other than a verdict on the network: those leave the fabric fit to report on."""
    draft: Compiled | None = None
    """The fabric whatever its errors, with stand-ins. None if the spec could not be read."""

    @property
    def compiled(self) -> Compiled | None:
        """None if there is any error."""
        return None if has_errors(self.diagnostics) else self.sound

    def as_json(self, strict: bool) -> dict[str, object]:
        failing = ("error", "warning") if strict else ("error",)
        return {
            "valid": not any(found.severity in failing for found in self.diagnostics),
            "diagnostics": [found.as_json() for found in self.diagnostics],
            "waived": [found.as_json() | {"reason": waiver.reason} for found, waiver in self.waived],
        }


def about_network(found: Diagnostic) -> bool:
    return found.code.startswith("FG09")


def check(source: Source, now: datetime, expiring: float = 30 * 86400, *, progress: Progress = silent) -> Report:
    """Run every stage, whatever the earlier ones found, and keep the findings that do not follow from another.

    An approval that ends within `expiring` seconds of `now` draws a warning.
    """
    findings, stages = Findings(), len(CHECKS) + len(TARGETS)
    progress("Checking", 0, stages)
    spec, mistakes = load_spec(source)
    findings.add(mistakes)
    if spec is None:
        return Report(source.locate(findings.kept), [], None)
    fabric, batches = resolve(spec)
    policy = compile_policy(fabric)
    for batch in batches:
        findings.add(batch)
    for done, run in enumerate(CHECKS):
        progress("Checking", done, stages)
        findings.add(run(fabric, policy))
    findings.add([*data.check_expiry(fabric, policy, now, expiring), *waivers.invalid(fabric.waivers)])
    from_targets = []
    for done, target in enumerate(TARGETS, len(CHECKS)):
        progress("Checking", done, stages)
        from_targets += [_with_owner(fabric, found) for found in target.check(fabric, policy)]
    findings.add(from_targets)

    standing, waived, idle = waivers.apply(fabric.waivers, source.locate(findings.kept))
    unsound = has_errors(found for found in standing if not about_network(found))
    draft = Compiled(fabric, policy, tuple(from_targets))
    return Report([*standing, *source.locate(idle)], waived, None if unsound else draft, draft)


def _with_owner(fabric: Fabric, found: Diagnostic) -> Diagnostic:
    """What a target says of an entry also rests on the entry's name, and on which targets it has at all."""
    needs = [(*found.path, "name")]
    match found.path:
        case ("clusters", str(name), *_) if name in fabric.clusters:
            needs += fabric.clusters[name].needs("site", "scheduler", "manage", "managed")
        case ("sites", str(name), *_) if name in fabric.sites:
            needs += fabric.sites[name].needs("provider", "managed")
    return replace(found, needs=(*found.needs, *needs))


@once
def steps(compiled: Compiled) -> list[Step]:
    return [step for target in TARGETS for step in target.steps(compiled.fabric, compiled.policy)]


@dataclass(frozen=True)
class Part:
    """Some of the output."""

    targets: Sequence[Target]
    """Those whose shared files are in it."""
    clusters: Sequence[str]
    """Those whose own files are in it, from every target."""


def whole(compiled: Compiled) -> Part:
    return Part(TARGETS, list(compiled.fabric.clusters))


def differing(one: Compiled, other: Compiled) -> Part:
    """Outside this part, the two have the same files."""
    if written_alike(one.fabric, other.fabric):
        return Part((), ())
    sides = [(side.fabric, side.policy) for side in (one, other)]

    def unlike(name: str) -> bool:
        first, second = (name in f.clusters and surroundings(f, p, f.clusters[name]) for f, p in sides)
        return first != second

    targets = [target for target in TARGETS if target.rests_on(*sides[0]) != target.rests_on(*sides[1])]
    return Part(targets, list(filter(unlike, sorted({*one.fabric.clusters, *other.fabric.clusters}))))


def build_part(compiled: Compiled, part: Part, progress: Progress = silent) -> dict[str, bytes]:
    fabric, policy, files = compiled.fabric, compiled.policy, dict[str, bytes]()
    total = len(part.targets) + len(part.clusters)
    for done, target in enumerate(part.targets):
        progress("Generating", done, total)
        files |= _encoded(shared_files(fabric, policy, target))
    for done, name in enumerate(part.clusters, len(part.targets)):
        progress("Generating", done, total)
        try:
            for target in TARGETS if name in fabric.clusters else ():
                files |= _encoded(own_files(fabric, policy, target, fabric.clusters[name]))
        except Oversized as error:
            error.path = ("clusters", name)
            raise
    return files


def spread(compiled: Compiled, part: Part, progress: Progress = silent) -> dict[str, bytes]:
    """As `build_part`, with a large fabric's clusters shared out among the cores."""
    if not (count := workers(len(part.clusters))):
        return build_part(compiled, part, progress)
    size = -(-len(part.clusters) // count)
    shares = [Part((), part.clusters[start : start + size]) for start in range(0, len(part.clusters), size)]
    with ExitStack() as stack:
        results = [stack.enter_context(aside(partial(build_part, compiled, one), fork=True)) for one in shares]
        files = build_part(compiled, Part(part.targets, ()), progress)
        for done, result in enumerate(results):
            progress("Generating the clusters", done, len(results))
            files |= result()
    return files


def _encoded(files: Files) -> dict[str, bytes]:
    return {path: content.encode() if isinstance(content, str) else content for path, content in files.items()}


def build(compiled: Compiled, extras: opa.Extras | None = None, progress: Progress = silent) -> dict[str, bytes]:
    """Every file of the output, by path."""
    fabric, others = compiled.fabric, [target for target in TARGETS if target is not opa.TARGET]
    files = spread(compiled, Part(others, list(fabric.clusters)), progress)
    files |= _encoded(opa.bundle(fabric, compiled.policy, extras))
    files["README.md"] = readme(fabric, steps(compiled), compiled.gaps).encode()
    return files | {manifest.NAME: manifest.dump(manifest.hashes(files), snapshot(fabric))}
