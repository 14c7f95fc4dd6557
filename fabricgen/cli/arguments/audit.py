"""The flags of `audit`."""

import re
from datetime import datetime, timedelta
from typing import Any

from fabricgen.cli.arguments.base import Command, instant, zone

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_STATE = "the folder of `serve --state`"
_KEY = "the public key, as `audit key` prints it"


def _start(text: str) -> datetime:
    return instant(f"{text}T00:00:00Z" if _DAY.fullmatch(text) else text)


def _end(text: str) -> datetime:
    return _start(text) + timedelta(days=1, milliseconds=-1) * bool(_DAY.fullmatch(text))


def add(commands: Any) -> None:
    audit = Command(
        commands,
        "audit",
        "prove where each job ran",
        "fabricgen audit export --state state --out audit.jsonl",
        "fabricgen audit key --state state > audit.pub",
        "fabricgen audit verify audit.jsonl --key audit.pub",
    )
    actions = audit.parser.add_subparsers(dest="action", title="commands", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *examples: str, more: str = "") -> Command:
        whole = (f"fabricgen audit {name} {example}" for example in examples)
        return Command(actions, name, summary, *whole, more=more)

    def of_state(name: str, summary: str, *examples: str, more: str = "") -> Command:
        made = command(name, summary, *examples, more=more)
        return made.path("--state", "DIR", _STATE, "directory", required=True).reports()

    earlier = "an earlier export, segment, seal or checkpoint that the log must continue; may be repeated"
    export = of_state(
        "export",
        "write the log as JSON Lines, ending in a signed seal",
        "--state state --out audit.jsonl",
        more="The daemon may be running. If the log does not hold, nothing is written and the exit status is 1.",
    ).path("--out", "FILE", "the file to write", required=True)
    export.path("--against", "FILE", earlier, action="append", default=[])

    of_state("key", "print the public key", "--state state > audit.pub")

    verify = command(
        "verify",
        "check an export with the public key alone",
        "audit.jsonl --key audit.pub",
        "audit.jsonl --key audit.pub --against last-month.jsonl --sealed-after 2031-07-01",
        more="The exit status is 1 if a record was edited, removed, reordered or added, or the end is cut off.",
    ).reports()
    verify.path("file", "FILE", "an export, or a folder of the segments that `audit ship` wrote")
    verify.path("--key", "KEYFILE", _KEY, required=True).path("--against", "FILE", earlier, action="append", default=[])
    verify.add("--sealed-after", type=_start, metavar="TIME", help="refuse an export that is older than this")

    receipt = command("receipt", "check one receipt, and show it", "receipt.jws --key audit.pub")
    receipt.path("file", "FILE", "the receipt, bare or as its line of an export; - for standard input")
    receipt.path("--key", "KEYFILE", _KEY, required=True).reports()

    manifest = command(
        "manifest",
        "check the manifest that came with a job, and show it",
        '--key audit.pub --pool train/h100 --name "$SLURM_JOB_NAME"',
        more="The exit status is 1 if the daemon did not sign it, or signed it for something else.",
    )
    manifest.path("file", "FILE", "the manifest; - for standard input (default: $FABRICGEN_MANIFEST)", nargs="?")
    manifest.path("--key", "KEYFILE", _KEY, required=True).reports()
    for name, metavar in (("site", "NAME"), ("pool", "C/P"), ("tenant", "NAME")):
        manifest.add(f"--{name}", metavar=metavar, help=f"it must be for this {name}")
    manifest.add("--name", metavar="NAME", help="it must be for the job that has this name at the cluster")

    ship = of_state(
        "ship",
        "copy what is new in the log to a bucket with object lock, through rclone",
        "--state state --to locked:audit-bucket/fabricgen",
    )
    ship.add("--to", required=True, metavar="REMOTE", help="a folder, as rclone names it")

    ingest = of_state(
        "ingest",
        "add the jobs that went straight to a cluster, and flag those that broke policy",
        "sacct.json --state state --cluster train",
        "pods.json --state state --cluster serve --dry-run",
        more="A job that is in the log is not added again. The exit status is 1 if a job of the input broke policy.",
    )
    what = "the output of `sacct --json`, `sacct --parsable2` or `kubectl get pods,jobs -o json`; - for standard input"
    ingest.path("files", "FILE", what, nargs="+")
    ingest.add("--cluster", required=True, metavar="NAME", help="the cluster of the spec that they ran on")
    ingest.add("--timezone", type=zone, metavar="ZONE", help="the zone of the times in sacct's text (default: UTC)")
    ingest.add("--dry-run", action="store_true", help="judge them, and add nothing")

    report = command(
        "report",
        "give an auditor one page on a dataset: where it came from, was used and went",
        "--state state --dataset scans --from 2031-01-01 --to 2031-03-31",
        "--export audit.jsonl --key audit.pub --dataset scans --format html > scans.html",
    ).reports("html")
    report.add("--dataset", required=True, metavar="NAME", help="the dataset; those derived from it are taken in")
    report.add("--from", dest="start", type=_start, metavar="TIME", help="a day in UTC, or an RFC 3339 time")
    report.add("--to", dest="end", type=_end, metavar="TIME", help="the last day, or an RFC 3339 time")
    report.path("--state", "DIR", _STATE, "directory")
    report.path("--export", "FILE", "in place of --state: an export or a folder of segments, which is verified")
    report.path("--key", "KEYFILE", f"with --export: {_KEY}")
