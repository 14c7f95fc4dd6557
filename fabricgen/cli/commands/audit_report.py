import textwrap
import time
from argparse import Namespace

from fabricgen.audit import page, sources
from fabricgen.audit import report as reports
from fabricgen.audit.chain import Chain, seconds
from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.uses import History
from fabricgen.cli.console import paint, print_json, print_table, printable, write_utf8
from fabricgen.diagnostics import CannotRun


def _history(args: Namespace) -> tuple[History, Chain]:
    if bool(args.state) == bool(args.export) or bool(args.export) != bool(args.key):
        raise CannotRun("give either --state, or --export and --key")
    if args.export:
        return sources.from_export(args.export, args.key, History())
    return sources.from_state(args.state, History())


def report(args: Namespace) -> int:
    start, end = (moment and moment.timestamp() for moment in (args.start, args.end))
    if start is not None and end is not None and start > end:
        raise Fault("--from is later than --to")
    history, chain = _history(args)
    now = seconds(chain.sealed) if chain.sealed else time.time()
    found = reports.report(history, args.dataset, start, end, now) | {"log": chain.summary}
    if args.format == "json":
        print_json(found)
    elif args.format == "html":
        write_utf8(page.as_html(found))
    else:
        _print(found)
    return 0


def _print(found: Data) -> None:
    print(paint(printable(f"{found['dataset']}, in {found['fabric']}"), "bold") + f". {page.period(found)}.")
    if found["log"]["simulated"]:
        print(paint("The clusters were simulated: no job of the daemon's really ran.", "warning"))
    print_table(page.figures(found), indent="  ")
    for table in page.tables(found):
        print("\n" + paint(table.title, "bold"))
        print_table(table.rows, table.header if table.rows else (), indent="  ")
        for note in [*([] if table.rows else ["None."]), *table.notes]:
            print(f"  {printable(note)}")
    print("\n" + textwrap.fill(f"{page.LIMITS} {page.evidence(found)}", 110))
