import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import cache

from fabricgen import compiler
from fabricgen.cli import formats, loading
from fabricgen.cli.console import paint, printable, tell
from fabricgen.cli.progress import progress
from fabricgen.cli.report import print_diagnostics, tally
from fabricgen.diagnostics import CannotRun, Diagnostic, plural, quoted
from fabricgen.plan import bases, data, findings, gates, planner, sections
from fabricgen.reports.comment import Section, finding_items, markdown
from fabricgen.spec.source import Source
from fabricgen.targets.kubernetes.sizes import Oversized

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
        lines = args.approvals.read_text("utf-8", "replace").splitlines() if args.approvals else []
    except OSError as error:
        raise CannotRun(f"cannot read {args.approvals}: {error.strerror}") from None
    return [*args.approve, *(line.strip() for line in lines if line.strip() and not line.startswith("#"))]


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


def _verdict(plan: planner.Plan, stops: Sequence[gates.Stop]) -> str:
    waiting = sum(not stop.approved for stop in stops)
    errors = [found for found in (*plan.new_findings, *plan.old_findings) if found.severity == "error"]
    reasons = [f"the spec has {tally(errors)}"] if errors else []
    reasons += [f"{plural(waiting, 'change')} must be approved"] if waiting else []
    return f"Fails: {' and '.join(reasons)}." if reasons else ""


def _sections(plan: planner.Plan, stops: Sequence[gates.Stop]) -> list[Section]:
    found = sections.sections(plan, stops)
    at = next((index for index, one in enumerate(found, 1) if one.title == "Monthly cost"), len(found))
    return [*found[:at], *(plan.cost.budget.sections() if plan.cost.budget else ()), *found[at:]]


def _findings(plan: planner.Plan, stops: Sequence[gates.Stop]) -> list[Diagnostic]:
    return [*findings.findings(plan, stops), *(plan.cost.budget.findings() if plan.cost.budget else ())]


def run(args: Namespace) -> int:
    wanted, approvals, now = gates.Gates.parse(args.fail_on), _approvals(args), loading.now(args)
    source, base = loading.source(args), _base(args)
    with progress() as show:
        after = compiler.check(source, now, progress=show)
        before = compiler.check(base.source, now, progress=show) if base.source and after.sound else None
    if not after.sound:
        return _no_plan(args, "spec", after.diagnostics)
    if before and not before.draft:
        return _no_plan(args, "base", before.diagnostics)

    try:
        with progress() as show:
            plan = planner.plan(base, before, after, now, show)
    except Oversized as error:
        return _no_plan(args, "spec", source.locate([error.diagnostic]))
    stops = gates.stops(plan, wanted, approvals)
    for approval in approvals:
        if not any(stop.answers(approval) for stop in stops):
            tell(f"fabricgen: the approval {quoted(approval)} matches nothing that trips a gate")
    headline, verdict = sections.headline(plan), _verdict(plan, stops)
    parts, budget = cache(lambda: _sections(plan, stops)), plan.cost.budget
    against = f"{'A first plan' if plan.first else 'Plan'}, against {printable(base.label)}."
    result = formats.Result(
        lambda: _print(parts(), "\n".join(filter(None, [against, headline, verdict and paint(verdict, "error")]))),
        lambda: {"passed": not verdict, **data.as_json(plan, stops, source), "budget": budget and budget.as_json()},
        lambda: markdown(_TITLE, f"**{verdict}** {headline}" if verdict else headline, parts()),
        cache(lambda: [*after.diagnostics, *source.locate(_findings(plan, stops))]),
        old={id(found) for found in plan.old_findings if found.severity != "error"},
    )
    formats.emit(args, result)
    if verdict:
        return 1
    return 2 if args.detailed_exitcode and plan.differs else 0
