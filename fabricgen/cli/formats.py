"""One result in several formats: that of `--format` on standard output, and those of `--write` in files."""

import io
import json
from argparse import Namespace
from collections.abc import Callable, Collection, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from fabricgen.cli.console import write_utf8
from fabricgen.diagnostics import Diagnostic
from fabricgen.output.atomic import replace_files
from fabricgen.reports import annotations


@dataclass(frozen=True)
class Result:
    print_text: Callable[[], None]
    data: Callable[[], Any]
    markdown: Callable[[], str]
    diagnostics: Callable[[], Sequence[Diagnostic]]
    failing: Collection[str] = ("error",)
    old: Collection[int] | None = None
    """In a plan, the ids of the diagnostics that the base has too."""


def _document(result: Result, kind: str, command: str) -> str:
    match kind:
        case "json":
            return json.dumps(result.data(), indent=2) + "\n"
        case "markdown":
            return result.markdown()
        case "sarif":
            return annotations.sarif(result.diagnostics(), result.old)
        case "junit":
            return annotations.junit(f"fabricgen {command}", result.diagnostics(), result.failing)
        case "github":
            return annotations.github([found for found in result.diagnostics() if id(found) not in (result.old or ())])
    with redirect_stdout(io.StringIO()) as text:
        result.print_text()
    return text.getvalue()


def emit(args: Namespace, result: Result) -> None:
    replace_files({path: _document(result, kind, args.command).encode(errors="replace") for kind, path in args.write})
    if args.format == "text":
        result.print_text()
    else:
        write_utf8(_document(result, args.format, args.command))
