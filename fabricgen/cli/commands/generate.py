import sys
from argparse import Namespace
from collections.abc import Collection

from fabricgen import compiler
from fabricgen.cli import loading
from fabricgen.cli.console import print_json, print_table, printable, tell
from fabricgen.cli.progress import progress
from fabricgen.cli.report import print_diagnostics
from fabricgen.diagnostics import CannotRun, plural
from fabricgen.importers import rego
from fabricgen.output import folder, manifest
from fabricgen.output.staged import staged
from fabricgen.targets.kubernetes.sizes import Oversized
from fabricgen.targets.opa import Extras
from fabricgen.targets.signing import rsa_signer


def _extras(args: Namespace) -> Extras:
    files, mistakes = rego.read(args.rego) if args.rego else ({}, [])
    if mistakes:
        loading.refuse(args, mistakes)
    try:
        return Extras(files, rsa_signer(args.sign_key.read_bytes(), str(args.sign_key)) if args.sign_key else None)
    except OSError as error:
        raise CannotRun(f"cannot read {args.sign_key}: {error.strerror}") from None


def _check_clusters(args: Namespace, clusters: Collection[str]) -> None:
    """One that only the last output has may be named too, to take it away."""
    for name in args.only or ():
        if name not in clusters and not (
            manifest.read(args.out) and name in manifest.spec(args.out).get("clusters", ())
        ):
            loading.unknown("cluster", name, clusters)


def run(args: Namespace) -> int:
    source = loading.source(args)
    report = loading.check(args, source)
    compiled = loading.compiled(args, report)
    extras, leave = _extras(args), set[str]()
    _check_clusters(args, compiled.fabric.clusters)
    try:
        with progress() as show:
            files = compiler.build(compiled, extras, show)
    except Oversized as error:
        loading.refuse(args, source.locate([error.diagnostic]))
    if args.only:
        files, leave = staged(args.out, files, args.only)
    with progress() as show:
        if args.check:
            changes = folder.compare(args.out, files, leave)
        else:
            changes = folder.update(args.out, files, args.force, leave, show)
    failed = bool(changes) if args.check else bool(changes.conflicts) and not args.force
    if args.format == "json":
        diagnostics = [found.as_json() for found in report.diagnostics]
        print_json(changes.as_json(len(files), args.check, args.force) | {"diagnostics": diagnostics})
        return int(failed)

    out = printable(str(args.out))
    kinds = {"added": changes.added, "changed": changes.changed, "removed": changes.removed}
    if failed and args.check:
        rows = [(kind, path, changes.conflicts.get(path, "")) for kind, paths in kinds.items() for path in paths]
        print_table([(f"would be {kind}", *rest) for kind, *rest in rows])
        print(f"{out} is out of date; run generate without --check")
    elif failed:
        for path, why in changes.conflicts.items():
            tell(f"{args.out / path} {why}")
        tell("Nothing was written. Move the edits into the spec (see `overrides`), or drop them with --force.")
    else:
        print_diagnostics(report.diagnostics, sys.stderr, brief=True)
        counts = ", ".join(f"{len(paths)} {kind}" for kind, paths in kinds.items() if paths)
        outcome = (
            f"{counts}. {printable(str(args.out / 'README.md'))} says how to apply them." if counts else "up to date"
        )
        print(f"{out}: {plural(len(files), 'file')}, {outcome}")
    return int(failed)
