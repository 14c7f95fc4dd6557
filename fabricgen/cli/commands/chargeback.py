import sys
from argparse import Namespace
from contextlib import nullcontext
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from fabricgen.audit.faults import Fault
from fabricgen.billing import focus, page
from fabricgen.billing.ledger import Bill, Ledger
from fabricgen.billing.period import HOUR, Period, midnight, millis
from fabricgen.billing.report import Report
from fabricgen.billing.rules import INCOMPLETE
from fabricgen.billing.slurm import Sacct
from fabricgen.cli import loading
from fabricgen.cli.console import paint, print_json, printable, tell, write_utf8
from fabricgen.cli.extras import needing
from fabricgen.cli.faults import refusing_faults
from fabricgen.cli.progress import progress
from fabricgen.cli.sheets import print_sheet
from fabricgen.diagnostics import CannotRun
from fabricgen.model.fabric import Fabric

if TYPE_CHECKING:
    from fabricgen.audit.chain import Chain
    from fabricgen.audit.uses import History

_LONGEST_YEARS = 10


def run(args: Namespace) -> int:
    if not (args.state or args.export or args.sacct):
        raise CannotRun("give the records to bill: --state, --export or --sacct")
    if (args.state and args.export) or bool(args.export) != bool(args.key):
        raise CannotRun("give either --state, or --export and --key")
    zone = args.timezone or ZoneInfo("UTC")
    start, end = _asked(args, zone)
    fabric = loading.network(args)[0].fabric
    with refusing_faults(args):
        report = Report(_bill(args, fabric, start, end, zone), list(dict.fromkeys(args.by or ["tenant"])))
    _show(args.format, report)
    return 0


def _asked(args: Namespace, zone: ZoneInfo) -> tuple[int, int]:
    if [bool(one) for one in (args.start, args.end)] != [not args.month] * 2:
        raise CannotRun("give the period: either --month, or --from and --to")
    if args.month:
        return midnight(args.month, zone), midnight((args.month + timedelta(31)).replace(day=1), zone)

    def moment(given: date, days: int) -> int:
        return millis(given.timestamp()) if isinstance(given, datetime) else midnight(given + timedelta(days), zone)

    start, end = moment(args.start, 0), moment(args.end, 1)
    if start >= end:
        loading.stop("--from is not before --to")
    if end - start > _LONGEST_YEARS * 366 * 24 * HOUR:
        loading.stop(f"the period is longer than {_LONGEST_YEARS} years")
    return start, end


def _history(args: Namespace) -> tuple["History", "Chain"]:
    with needing("daemon"):
        from fabricgen.audit import sources
        from fabricgen.audit.uses import History

    if args.export:
        return sources.from_export(args.export, args.key, History(every=True))
    return sources.from_state(args.state, History(every=True))


def _ledger(args: Namespace, fabric: Fabric, start: int, end: int, zone: ZoneInfo, sealed: str | None) -> Ledger:
    """The period stops where the records must: now, or when the export was sealed."""
    known, why = loading.now(args), "it is now"
    if sealed and datetime.fromisoformat(sealed) < known:
        known, why = datetime.fromisoformat(sealed), "the export was sealed at"
    reach, when = int(known.timestamp()) * 1000, f"{why} {known.astimezone(zone):%Y-%m-%d %H:%M}"
    ledger = Ledger(fabric, Period(start, reach if start < reach < end else end, zone))
    if reach <= start:
        message = f"the period has not begun, as {when}"
        ledger.findings.append(INCOMPLETE.at((), message, "all of it is billed as if it were over"))
    elif reach < end:
        ledger.findings.append(INCOMPLETE.at((), f"the period is not over, as {when}", "it is billed until then"))
    return ledger


def _bill(args: Namespace, fabric: Fabric, start: int, end: int, zone: ZoneInfo) -> Bill:
    history, chain = _history(args) if args.state or args.export else (None, None)
    ledger, log = _ledger(args, fabric, start, end, zone, chain.sealed if chain else None), None
    if history and chain:
        from fabricgen.billing.daemon import Log

        log = Log(ledger, history)
        if chain.simulated:
            ledger.findings.append(
                INCOMPLETE.at((), "the clusters were simulated", "no job of the daemon's really ran")
            )
    sacct = Sacct(ledger, args.sacct_timezone or args.timezone, log.known if log else None)
    with progress() as show:
        for given in args.sacct:
            cluster, sign, rest = str(given).partition("=")
            cluster, path = (cluster, Path(rest)) if sign and not given.exists() else ("", given)
            opened: Any = nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")
            try:
                with opened as file:
                    sacct.read(file, cluster or None, lambda count: show("sacct's rows:", count, 0))
            except Fault as fault:
                raise fault.at(path) from None
    if log:
        log.finish(sacct.yields)
    sacct.finish()
    return ledger.close()


def _show(kind: str, report: Report) -> None:
    if kind == "json":
        print_json(report.as_json())
        return
    if kind == "csv":
        write_utf8("")
        sys.stdout.writelines(focus.as_csv(report.bill))
    elif kind == "html":
        write_utf8(page.as_html(report))
    else:
        print(paint(printable(report.title), "bold") + f". {report.intro}\n")
        for table in (report.table(report.by), report.capacity()):
            print_sheet(table)
        print("".join(f"{printable(note)}\n" for note in report.notes), end="", flush=True)
    for note in report.notes if kind == "csv" else ():
        tell(note)
    for found in report.findings:
        tell(f"warning[{found.code}]: {found.message}; {found.help}")
