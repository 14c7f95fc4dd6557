from argparse import Namespace
from collections import Counter
from dataclasses import replace
from datetime import UTC
from functools import partial

from fabricgen import compiler
from fabricgen.cli import loading
from fabricgen.cli.console import print_json, printable, write_utf8
from fabricgen.cli.progress import Progress, progress
from fabricgen.cli.sheets import print_sheet
from fabricgen.cli.without import named_failures
from fabricgen.diagnostics import listed
from fabricgen.simulation import page, sheets
from fabricgen.simulation.demand import make_demand
from fabricgen.simulation.records import read_trace
from fabricgen.simulation.replay import Replay, Scenario
from fabricgen.simulation.summary import summarise
from fabricgen.simulation.trace import BadTrace, Trace

_ROWS = 20
_LOAD = 0.8
_MOST_JOBS = 10**7


def _scenarios(args: Namespace) -> list[Scenario]:
    def of(given: Namespace) -> Scenario:
        compiled: compiler.Compiled = loading.network(given)[0]
        return Scenario(given.spec.resolve().name, compiled.fabric, compiled.policy)

    own = of(args)
    found = [own, *(of(Namespace(**vars(args) | {"spec": path})) for path in args.against)]
    names = Counter(one.name for one in found)
    found = [
        replace(one, name=str(path)) if names[one.name] > 1 else one
        for one, path in zip(found, [args.spec, *args.against], strict=True)
    ]
    found += [replace(own, name=name, strategy=name) for name in dict.fromkeys(args.against_strategy)]
    if failures := args.without and named_failures(own.fabric, args.without):
        lost = {("link", link) for one in failures for link in one.links}
        lost |= {("site", site) for one in failures for site in one.sites}
        found.append(replace(own, name=f"without {listed(args.without)}", lost=lost))
    return found


def _trace(args: Namespace, scenario: Scenario, show: Progress) -> Trace:
    """Without --now, times from the start count from midnight, so that a day's runs agree."""
    start = args.now.timestamp() if args.now else loading.now(args).timestamp() // 86400 * 86400
    if args.trace:
        zone, reading = args.sacct_timezone or UTC, partial(show, "reading the trace")
        return read_trace(args.trace, scenario.fabric, start, bool(args.now), zone, args.seed, reading)
    making = partial(show, "making jobs")
    return make_demand(scenario.fabric, scenario.policy, args.jobs, args.load or _LOAD, args.seed, start, making)


def run(args: Namespace) -> int:
    if args.trace and args.load:
        loading.stop("--load goes with --jobs; a trace brings its own")
    if (args.jobs or 0) > _MOST_JOBS:
        loading.stop(f"--jobs may be at most {_MOST_JOBS:,}")
    scenarios, histories = _scenarios(args), []
    try:
        with progress() as show:
            trace = _trace(args, scenarios[0], show)
            for one in scenarios if trace.arrivals else ():
                histories.append(Replay(one, trace, args.seed).run(args.stop_after, partial(show, one.name)))
    except BadTrace as error:
        loading.refuse(args, error.found)
    if not histories:
        loading.stop("no tenant of the spec may use a pool with GPUs, so there are no jobs to make")
    pairs = list(zip(scenarios, histories, strict=True))
    runs = [{"seed": args.seed} | summarise(one, trace, history) for one, history in pairs]
    if args.format == "json":
        print_json({"version": 1} | runs[0] | {"against": runs[1:]})
    elif args.format == "html":
        longest = max(history.end - history.start for history in histories)
        lines = [page.timeline(one.fabric, trace, history, longest) for one, history in pairs]
        write_utf8(page.page(scenarios[0].fabric.name, runs, lines))
    else:
        for table in sheets.tables(runs, _ROWS):
            print_sheet(table)
        for warning in sheets.warnings(runs):
            print(printable(warning))
    return 0
