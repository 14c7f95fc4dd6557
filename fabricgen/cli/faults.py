"""How the commands that read records, and not a spec, report what is wrong with them."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from fabricgen.audit.faults import Fault
from fabricgen.cli.console import Refused, print_json, tell
from fabricgen.diagnostics import CannotRun


@contextmanager
def refusing_faults(args: Namespace) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        if args.format == "json":
            print_json({"ok": False, "fault": {"file": fault.file, "line": fault.line, "message": fault.message}})
        else:
            tell(f"fabricgen: {fault}")
        raise Refused from None
    except OSError as error:
        if not error.filename:
            raise
        raise CannotRun(f"{error.filename}: {error.strerror}") from None
