"""What the commands' flags share."""

import argparse
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path


def as_path(text: str) -> "Path":
    """`--help` starts sooner without pathlib."""
    from pathlib import Path

    return Path(text)


def instant(text: str) -> datetime:
    from fabricgen.spec import dates, units

    try:
        return dates.instant(text)
    except units.Invalid as error:
        raise argparse.ArgumentTypeError(f"{error.message}; {error.help}") from None


def zone(text: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time zone, such as Europe/Helsinki") from None


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


_REVIEW_FORMATS = ("markdown", "sarif", "junit", "github")


def _destination(text: str) -> tuple[str, "Path"]:
    kind, _, path = text.partition("=")
    if kind not in ("text", "json", *_REVIEW_FORMATS) or not path:
        raise argparse.ArgumentTypeError(f"{text!r} is not a format and a file, such as sarif=plan.sarif")
    return kind, as_path(path)


class Command:
    def __init__(self, commands: Any, name: str, summary: str, *examples: str, more: str = "") -> None:
        self.parser: argparse.ArgumentParser = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.\n{more}".strip(),
            epilog="examples:\n" + "".join(f"  {example}\n" for example in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.add = self.parser.add_argument

    def path(self, name: str, metavar: str, help: str, kind: str = "file", **more: Any) -> "Command":
        self.add(name, metavar=metavar, type=as_path, help=help, **more).__dict__["completes"] = kind
        return self

    def reports(self, *more: str) -> "Command":
        formats = ["text", "json", *more]
        self.add("--format", choices=formats, default="text", help="how to print the result (default: text)")
        return self

    def reads_spec(self, *formats: str, baseline: bool = False, flag: bool = False) -> "Command":
        what = "a spec file, or a folder of *.yaml files"
        if flag:
            self.path("--spec", "SPEC", f"{what} (default: fabric.yaml)", default="fabric.yaml")
        else:
            self.path("spec", "SPEC", what)
        self.add("--now", type=instant, metavar="TIME", help="judge dates as of this RFC 3339 time")
        self.path("--baseline", "FILE", "the measurements that `net calibrate` keeps", required=baseline)
        return self.reports(*formats)

    def reviews_spec(self) -> "Command":
        self.reads_spec(*_REVIEW_FORMATS)
        what = "also write the result to a file, in any format; may be repeated"
        self.add("--write", action="append", default=[], type=_destination, metavar="FORMAT=FILE", help=what)
        return self
