from argparse import Namespace
from importlib import import_module

from fabricgen.cli.extras import needing
from fabricgen.cli.faults import refusing_faults

_MODULES = {"ingest": "audit_ingest", "report": "audit_report"}


def run(args: Namespace) -> int:
    with needing("daemon"):
        module = import_module(f"fabricgen.cli.commands.{_MODULES.get(args.action, 'audit_log')}")
    with refusing_faults(args):
        return int(getattr(module, args.action)(args))
