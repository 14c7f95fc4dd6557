"""The entry point: runs one command, and turns what can go wrong into a message and an exit status."""

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

_MODULES = {"import": "importing"}
_BRIEF = {"validate", "plan", "generate"}
"""They end before what they leave behind can matter."""
_ENDING = (signal.SIGTERM,) if sys.platform == "win32" else (signal.SIGTERM, signal.SIGHUP)


def _cannot_run(argv: Sequence[str] | None) -> int:
    """Under `--detailed-exitcode`, 2 means that there are changes."""
    return 1 if "--detailed-exitcode" in (sys.argv if argv is None else argv) else 2


def main(argv: Sequence[str] | None = None) -> int:
    from fabricgen.cli.parser import build_parser

    parser = build_parser(sys.argv[1:] if argv is None else argv)
    try:
        args = parser.parse_args(argv)
    except SystemExit as stop:
        raise SystemExit(stop.code and _cannot_run(argv)) from None
    if args.command is None:
        parser.print_help(sys.stderr)
        return 2

    from fabricgen.output.signals import uninterrupted

    # Interrupted, an import may lose the signal or turn it into another error.
    with uninterrupted():
        from fabricgen.cli.console import Refused, tell
        from fabricgen.diagnostics import CannotRun
    try:
        with uninterrupted():
            command = import_module(f"fabricgen.cli.commands.{_MODULES.get(args.command, args.command)}")
        return int(command.run(args))
    except Refused:
        return 1
    except CannotRun as error:
        tell(f"fabricgen: {error}")
        return _cannot_run(argv)


def _prepare() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", encoding="utf-8"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A spec becomes many small objects that live to the end; by default the collector would scan them again and again.
    gc.set_threshold(5_000_000 if _BRIEF.intersection(sys.argv[1:2]) else 200_000, 50, 100)
    # pydantic would read the metadata of every installed package, to find plugins that have no say in a spec.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Ending through an exception lets a command stop its servers and remove its work files.
    for number in _ENDING:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))


def _outcome() -> tuple[int | str | None, str]:
    """The exit status, and what is left to say."""
    try:
        _prepare()
        status: int | str | None
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130, "interrupted"
    except MemoryError:
        return _cannot_run(None), "out of memory"
    except BrokenPipeError:
        return _cannot_run(None), ""
    except OSError as error:
        unnamed = "cannot write" if error.errno in (errno.ENOSPC, errno.EFBIG) else "cannot go on"
        return _cannot_run(None), f"{error.filename or unnamed}: {error.strerror or error}"
    return status, ""


def run() -> None:
    status, last = _outcome()
    # Nothing is left to clear up, so from here a signal ends the process at once.
    for number in (signal.SIGINT, *_ENDING):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    with suppress(OSError):
        if last:
            print(f"fabricgen: {last}", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python flushes it once more as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    # Freeing each of a spec's objects would take a tenth of the run.
    gc.freeze()
    sys.exit(status)
