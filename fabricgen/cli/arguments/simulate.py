"""The flags of `simulate`."""

import argparse
from typing import Any

from fabricgen.cli.arguments.base import Command, as_path, count, zone


def _quantity(text: str, kind: str, example: str) -> float:
    from fabricgen.spec import units

    try:
        value = float(getattr(units, kind).parse(text))
    except units.Invalid as error:
        raise argparse.ArgumentTypeError(f"{error.message}; {error.help}") from None
    if not 0.001 <= value <= 1e10:
        raise argparse.ArgumentTypeError(f"{text!r} is out of range; write it as in {example}")
    return value


def add(commands: Any) -> None:
    command = Command(
        commands,
        "simulate",
        "replay jobs through the daemon's scheduler, and report use, waits, shares and cost",
        "fabricgen simulate fabric.yaml --trace jobs.jsonl",
        "fabricgen simulate fabric.yaml --jobs 10000 --load 90% --format html > simulation.html",
        "fabricgen simulate fabric.yaml --trace sacct.txt --against with-new-site.yaml --without fra-osl",
        more="--against, --against-strategy and --without each add a scenario beside the spec's own.",
    ).reads_spec("html")
    source = command.parser.add_mutually_exclusive_group(required=True)
    what = "JSON Lines of jobs, each with `submit`; or the output of sacct; or the pod list of Alibaba's GPU trace"
    source.add_argument("--trace", metavar="FILE", type=as_path, help=what).__dict__["completes"] = "file"
    source.add_argument("--jobs", type=count, metavar="N", help="in place of a trace, make up this many jobs")
    command.add(
        "--load",
        type=lambda text: _quantity(text, "SHARE", "80%"),
        metavar="PERCENT",
        help="with --jobs: their demand, against what the fabric can give (default: 80%%)",
    )
    command.add(
        "--seed", type=int, default=0, metavar="N", help="for made-up jobs, failures and spot losses (default: 0)"
    )
    command.add(
        "--stop-after",
        type=lambda text: _quantity(text, "DURATION", "30d"),
        metavar="TIME",
        help="stop this long after the first submission, such as 30d (default: when every job has ended)",
    )
    command.path("--against", "SPEC", "also replay on this spec; may be repeated", action="append", default=[])
    command.add(
        "--against-strategy",
        choices=("first-fit", "cheapest-first"),
        action="append",
        default=[],
        help="also replay with pools taken by name, or by price alone; may be repeated",
    )
    lost = "also replay with this link, conduit or site down throughout; may be repeated"
    command.add("--without", action="append", default=[], metavar="NAME", help=lost)
    command.add("--sacct-timezone", type=zone, metavar="ZONE", help="the zone that sacct ran in (default: UTC)")
