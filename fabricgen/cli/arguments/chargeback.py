"""The flags of `chargeback`."""

import argparse
import re
from datetime import date, datetime
from typing import Any

from fabricgen.cli.arguments.base import Command, instant, zone

_DIMENSIONS = ("tenant", "project", "tag", "class", "site")


def _day(text: str) -> date | None:
    try:
        day = date.fromisoformat(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None
    except ValueError:
        return None
    return day if day and 1971 <= day.year < 9998 else None


def _month(text: str) -> date:
    if not (day := _day(f"{text}-01")):
        raise argparse.ArgumentTypeError(f"{text!r} is not a month, such as 2031-03")
    return day


def _bound(text: str) -> date | datetime:
    try:
        return _day(text) or instant(text).replace(microsecond=0)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is neither a day nor a time with its offset, such as 2031-03-01 or 2031-03-01T06:00:00Z"
        ) from None


def _dimensions(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if wrong := [name for name in names if name not in _DIMENSIONS and not re.fullmatch("tag:.+", name)]:
        raise argparse.ArgumentTypeError(f"{wrong[0]!r} is not one of {', '.join(_DIMENSIONS)} and tag:NAME")
    return names


def add(commands: Any) -> None:
    command = Command(
        commands,
        "chargeback",
        "bill a period to tenants, from the daemon's records or from sacct",
        "fabricgen chargeback fabric.yaml --month 2031-03 --state state",
        "fabricgen chargeback fabric.yaml --month 2031-03 --sacct march.txt --by tenant,project",
        "fabricgen chargeback fabric.yaml --from 2031-03-01 --to 2031-03-15 --state state --format csv > focus.csv",
        more="CSV is in the columns of FOCUS 1.2. A job that is in several of the records is billed once.",
    ).reads_spec("csv", "html")
    command.add("--month", type=_month, metavar="YYYY-MM", help="the month to bill")
    first = "in place of --month: the first day, or an RFC 3339 time"
    command.add("--from", dest="start", type=_bound, metavar="TIME", help=first)
    last = "the last day, which is included; or the RFC 3339 time at which the period ends"
    command.add("--to", dest="end", type=_bound, metavar="TIME", help=last)
    command.add("--timezone", type=zone, metavar="ZONE", help="the zone of days and months (default: UTC)")
    by = f"{', '.join(_DIMENSIONS)} or tag:NAME, or several with commas (default: tenant)"
    command.add("--by", type=_dimensions, action="extend", metavar="WHAT", help=by)
    command.path("--state", "DIR", "the folder of `serve --state`", "directory")
    command.path("--export", "FILE", "in place of --state: an audit export or a folder of segments, which is verified")
    command.path("--key", "KEYFILE", "with --export: the public key, as `audit key` prints it")
    sacct = "the output of `sacct --parsable2` or `--json`; - for standard input; may be repeated"
    command.path("--sacct", "[CLUSTER=]FILE", sacct, action="append", default=[])
    local = "the zone that sacct ran in (default: --timezone if given, else the site's)"
    command.add("--sacct-timezone", type=zone, metavar="ZONE", help=local)
