"""The entry point: runs one command, and turns what can go wrong into a message and an exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from fabricgen.cli.parser import build_parser

_MODULES = {"import": "importing"}
_BRIEF = {"validate", "plan", "generate"}
"""They end before what they leave behind can matter."""


def _cannot_run(argv: Sequence[str] | None) -> int:
    """Under `--detailed-exitcode`, 2 means that there are changes."""
    return 1 if "--detailed-exitcode" in (sys.argv if argv is None else argv) else 2


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser(sys.argv[1:] if argv is None else argv)
    try:
        args = parser.parse_args(argv)
    except SystemExit as stop:
        raise SystemExit(stop.code and _cannot_run(argv)) from None
    if args.command is None:
        parser.print_help(sys.stderr)
        return 2

    from fabricgen.cli.console import Refused, tell
    from fabricgen.diagnostics import CannotRun

    try:
        return int(import_module(f"fabricgen.cli.commands.{_MODULES.get(args.command, args.command)}").run(args))
    except Refused:
        return 1
    except CannotRun as error:
        tell(f"fabricgen: {error}")
        return _cannot_run(argv)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A spec becomes many small objects that live to the end; by default the collector would scan them again and again.
    gc.set_threshold(5_000_000 if _BRIEF.intersection(sys.argv[1:2]) else 200_000, 50, 100)
    # pydantic would read the metadata of every installed package, to find plugins that have no say in a spec.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Ending through an exception lets a command stop its servers and remove its work files.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        status = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("fabricgen: interrupted", file=sys.stderr)
        status = 130
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"fabricgen: {error.filename or 'cannot go on'}: {error.strerror or error}", file=sys.stderr)
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _cannot_run(None)
    # Freeing each of those objects would take a tenth of the run.
    gc.freeze()
    sys.exit(status)
