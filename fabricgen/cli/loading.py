"""What every command that reads a spec starts with."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NoReturn

from fabricgen import compiler
from fabricgen.cli.console import Refused, print_json, tell
from fabricgen.cli.progress import progress
from fabricgen.cli.report import print_diagnostics, tally
from fabricgen.diagnostics import Diagnostic, quoted, suggest
from fabricgen.spec.source import Source


def now(args: Namespace) -> datetime:
    return args.now or datetime.now(UTC)


def source(args: Namespace) -> Source:
    return Source.of_spec(args.spec, *filter(None, [args.baseline]))


def check(args: Namespace, given: Source | None = None) -> compiler.Report:
    with progress() as show:
        return compiler.check(given or source(args), now(args), progress=show)


def network(args: Namespace, given: Source | None = None) -> tuple[compiler.Compiled, list[Diagnostic]]:
    """The fabric, even if its network falls short, and the findings on that."""
    report = check(args, given)
    return report.sound or refuse(args, report.diagnostics), list(filter(compiler.about_network, report.diagnostics))


def compiled(args: Namespace, report: compiler.Report | None = None) -> compiler.Compiled:
    report = report or check(args)
    return report.compiled or refuse(args, report.diagnostics)


def stop(why: str) -> NoReturn:
    """For a flag that is well formed, but does not suit the spec."""
    tell(f"fabricgen: {why}")
    raise Refused


def unknown(noun: str, name: str, known: Iterable[str]) -> NoReturn:
    stop(f"the spec has no {noun} {quoted(name)}; {suggest(name, known, 'add it')}")


def refuse(args: Namespace, diagnostics: Sequence[Diagnostic]) -> NoReturn:
    if args.format == "json":
        print_json({"diagnostics": [found.as_json() for found in diagnostics]})
    else:
        errors = [found for found in diagnostics if found.severity == "error"]
        print_diagnostics(errors, sys.stderr)
        tell(f"{args.command} stopped: {tally(errors)}")
    raise Refused
