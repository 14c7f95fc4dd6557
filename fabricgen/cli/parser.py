"""Gathers the commands."""

import argparse
from importlib import import_module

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


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fabricgen",
        description="Check one YAML spec of a GPU fabric, and compile it for the systems that run it.",
        epilog=_OVERVIEW,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"fabricgen {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for group in _GROUPS:
        import_module(f"fabricgen.cli.arguments.{group}").add(commands)
    return parser
