import time
from argparse import Namespace
from contextlib import closing
from datetime import UTC

from fabricgen.audit.faults import Fault
from fabricgen.audit.ingest import intake
from fabricgen.audit.ingest.sacct import SlurmRun
from fabricgen.audit.store import Store
from fabricgen.cli.commands.audit_log import content
from fabricgen.cli.console import paint, print_json, print_table, tell
from fabricgen.diagnostics import plural

_COUNTS = {
    "added": "added",
    "updated": "updated",
    "known": "in the log already",
    "daemon": "the daemon's own",
    "not_started": "not started",
    "exempt": "exempt",
}


def ingest(args: Namespace) -> int:
    runs = []
    for path in args.files:
        try:
            runs += intake.read(content(path), args.timezone or UTC)
        except Fault as fault:
            raise fault.at(path) from None
    with closing(Store(args.state)) as store:
        outcome = intake.Intake(store, args.cluster).add(runs, time.time(), not args.dry_run)
    if runs and all(isinstance(run, SlurmRun) and not run.comment for run in runs):
        tell("fabricgen: no job has a comment; Slurm keeps them only with AccountingStoreFlags=job_comment")
    if assumed := outcome.counts["assumed"]:
        tell(f"fabricgen: {plural(assumed, 'job')} ran when no spec in the log had this cluster; the nearest was used")
    if args.format == "json":
        counts = {name: outcome.counts[name] for name in (*_COUNTS, "assumed")}
        print_json({"ok": not outcome.flagged, "dry_run": args.dry_run, **counts, "flagged": outcome.flagged})
    else:
        rows = [
            (job["job"], job["name"], job["identity"], one["reason"], one["subject"], one["detail"])
            for job in outcome.flagged
            for one in job["violations"]
        ]
        print_table(rows, ("Job", "Name", "Sent as", "Reason", "Of", "Why") if rows else ())
        counted = [f"{outcome.counts[name]:,} {words}" for name, words in _COUNTS.items() if outcome.counts[name]]
        verdict = paint(f"{len(outcome.flagged):,} broke policy", "error" if outcome.flagged else "good")
        print(f"{plural(len(runs), 'job')}: {', '.join([*counted, verdict])}" + " (nothing was written)" * args.dry_run)
    return 1 if outcome.flagged else 0
