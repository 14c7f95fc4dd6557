import sys
from argparse import Namespace
from collections.abc import Sequence

from fabricgen.cli import formats, loading
from fabricgen.cli.console import paint, printable, tell
from fabricgen.cli.progress import progress
from fabricgen.cli.report import print_diagnostics, tally
from fabricgen.diagnostics import CannotRun, Diagnostic, quoted
from fabricgen.plan import bases, gates, sections
from fabricgen.plan.review import NoPlan, Review
from fabricgen.reports.comment import Section, finding_items, markdown
from fabricgen.spec.source import Source, read_text
from fabricgen.spec.tree import Unreadable

_TITLE = "fabricgen plan"
_STYLES = {"+": "good", "-": "error", "!": "warning"}


def _base(args: Namespace) -> bases.Base:
    more = list(filter(None, [args.baseline]))
    if args.base_ref is not None:
        return bases.of_ref(args.base_ref, args.base or args.spec, more)
    if args.base:
        return bases.Base(str(args.base), Source.of_spec(args.base, *more))
    return bases.of_output(args.out) if args.out else bases.NOTHING


def _approvals(args: Namespace) -> list[str]:
    try:
        lines = read_text(args.approvals).split("\n") if args.approvals else []
    except Unreadable as error:
        raise CannotRun(f"cannot read {args.approvals}: {error.diagnostic.message}") from None
    return [*args.approve, *(line for line in map(str.strip, lines) if line and not line.startswith("#"))]


def _print(some: Sequence[Section], last: str) -> None:
    for section in some:
        if section.background:
            print(f"{section.title}: {len(section.items):,}. `fabricgen validate` shows them.", end="\n\n")
            continue
        print(paint(section.title, "bold"))
        for item in section.items:
            first, *rest = item.lines()
            print(paint(first, _STYLES[item.mark]) if item.mark in _STYLES else first, *rest, sep="\n")
        print()
    print(last)


def _no_plan(args: Namespace, whose: str, diagnostics: Sequence[Diagnostic]) -> int:
    errors = [found for found in diagnostics if found.severity == "error"]
    headline = f"No plan: the {whose} has {tally(errors)}."

    def print_text() -> None:
        print_diagnostics(errors, sys.stdout)
        print(headline)

    result = formats.Result(
        print_text,
        lambda: {"passed": False, "diagnostics": [found.as_json() for found in diagnostics]},
        lambda: markdown(_TITLE, headline, [Section("Errors", finding_items(errors))]),
        lambda: diagnostics,
    )
    formats.emit(args, result)
    return 1


def run(args: Namespace) -> int:
    wanted, approvals = gates.Gates.parse(args.fail_on), _approvals(args)
    source, base = loading.source(args), _base(args)
    try:
        with progress() as show:
            review = Review.of(source, base, loading.now(args), wanted, approvals, show)
    except NoPlan as error:
        return _no_plan(args, error.whose, error.diagnostics)
    for approval in approvals:
        if not any(stop.answers(approval) for stop in review.stops):
            tell(f"fabricgen: the approval {quoted(approval)} matches nothing that trips a gate")
    plan, verdict = review.plan, review.verdict
    headline = sections.headline(plan)
    against = f"{'A first plan' if plan.first else 'Plan'}, against {printable(base.label)}."
    last = "\n".join(filter(None, [against, headline, verdict and paint(verdict, "error")]))
    result = formats.Result(
        lambda: _print(review.sections, last),
        review.as_json,
        lambda: markdown(_TITLE, f"**{verdict}** {headline}" if verdict else headline, review.sections),
        lambda: review.findings,
        old={id(found) for found in plan.old_findings if found.severity != "error"},
    )
    formats.emit(args, result)
    if verdict:
        return 1
    return 2 if args.detailed_exitcode and plan.differs else 0
