import sys
from argparse import Namespace

from fabricgen import compiler
from fabricgen.cli import formats, loading
from fabricgen.cli.console import paint, print_table, printable
from fabricgen.cli.progress import progress
from fabricgen.cli.report import print_diagnostics, tally
from fabricgen.diagnostics import CannotRun
from fabricgen.policy.expiry import Ending, endings
from fabricgen.reports.comment import Section, finding_items, markdown
from fabricgen.spec.units import DURATION, Invalid


def _window(text: str) -> float:
    try:
        return float(DURATION.parse(text))
    except Invalid as error:
        raise CannotRun(f"--expiring: {error.message}; write it as in `30d`") from None


def _as_json(ending: Ending) -> dict[str, object]:
    return {
        "dataset": ending.dataset,
        **ending.approval.model_dump(mode="json"),
        "closes": ending.closes,
        "purge": ending.purge,
    }


def _print_endings(some: list[Ending], window: str) -> None:
    rows = [
        (
            str(one.approval.expires),
            one.dataset,
            one.approval.by,
            one.approval.ref or "",
            "; ".join(one.to_purge()) or "nothing",
        )
        for one in some
    ]
    print_table(rows, ("LAST DAY", "DATASET", "APPROVED BY", "REFERENCE", "TO PURGE THEN") if rows else ())
    print("" if rows else f"No approval ends within {printable(window)}.")


def run(args: Namespace) -> int:
    now, window = loading.now(args), [] if args.expiring is None else [_window(args.expiring)]
    with progress() as show:
        report = compiler.check(loading.source(args), now, *window, progress=show)
    ending = endings(report.sound.fabric, report.sound.policy, now, *window) if window and report.sound else []
    severities = ("error", "warning") if args.strict else ("error",)
    failing = [found for found in report.diagnostics if found.severity in severities]
    # Notes say what would be generated, and nothing is while there is an error.
    shown = [found for found in report.diagnostics if report.compiled or found.severity != "note"]
    counts = "; ".join(filter(None, [tally(shown), f"{len(report.waived)} waived" if report.waived else ""]))
    verdict, counts = "fails" if failing else "is valid", counts and f": {counts}"

    def data() -> dict[str, object]:
        return report.as_json(args.strict) | ({"expiring": list(map(_as_json, ending))} if window else {})

    def print_text() -> None:
        print_diagnostics(shown, sys.stdout)
        if window and report.sound:
            _print_endings(ending, args.expiring)
        more = f". `fabricgen explain {failing[0].code}` says more." if failing else ""
        print(f"{printable(str(args.spec))} {paint(verdict, 'error' if failing else 'good')}{counts}{more}")

    def comment() -> str:
        parts = [Section("Findings", finding_items(shown))] if shown else []
        return markdown("fabricgen validate", f"The spec {verdict}{counts}.", parts)

    formats.emit(args, formats.Result(print_text, data, comment, lambda: shown, severities))
    return 1 if failing else 0
