"""Gathers the commands."""

import argparse
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, cast

from fabricgen import __version__

_GROUPS = (
    "spec",
    "plan",
    "output",
    "policy",
    "net",
    "importing",
    "drift",
    "agent",
    "attest",
    "cost",
    "forecast",
    "chargeback",
    "simulate",
    "pack",
    "daemon",
    "audit",
    "reference",
)
_OVERVIEW = """\
examples:
  fabricgen init fabric.yaml                      start from a commented spec
  fabricgen validate fabric.yaml                  find its mistakes
  fabricgen plan fabric.yaml --base-ref main      see what a change does
  fabricgen generate fabric.yaml --out generated  compile it
  fabricgen place fabric.yaml job.yaml            see where a job would run

exit status:
  0 fine; 1 the input is wrong or a check failed; 2 the command could not run
"""


class _Unbuilt:
    """Stands in for the parser of a command that will not run, and forgets its flags."""

    def __getattr__(self, name: str) -> "Callable[..., _Unbuilt]":
        return lambda *args, **keywords: self


def build_parser(argv: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """Given `argv`, it has only what it takes to parse those: building every command would double the start-up."""
    chosen = next((word for word in argv or () if not word.startswith("-")), None)
    first = chosen if argv and argv[0] == chosen else None

    def of_command(prog: str, **settings: Any) -> Any:
        wanted = argv is None or prog.split()[-1] == chosen
        return argparse.ArgumentParser(prog, **settings) if wanted else _Unbuilt()

    parser = argparse.ArgumentParser(
        prog="fabricgen",
        description="Check one YAML spec of a GPU fabric, and compile it for the systems that run it.",
        epilog=_OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"fabricgen {__version__}")
    commands = parser.add_subparsers(
        dest="command", title="commands", metavar="COMMAND", parser_class=cast(Any, of_command)
    )
    for group in _GROUPS:
        import_module(f"fabricgen.cli.arguments.{group}").add(commands)
        if first in commands.choices:
            break
    return parser
