"""Diagnostics are values. Any stage may make them; only the command line prints them."""

from fabricgen.diagnostics.core import CannotRun, Diagnostic, Related, Rule, Span, SpecPath, dotted, has_errors
from fabricgen.diagnostics.progress import Progress, silent
from fabricgen.diagnostics.wording import closest, listed, plural, printable, quoted, suggest

__all__ = [
    "CannotRun",
    "Diagnostic",
    "Progress",
    "Related",
    "Rule",
    "Span",
    "SpecPath",
    "closest",
    "dotted",
    "has_errors",
    "listed",
    "plural",
    "printable",
    "quoted",
    "silent",
    "suggest",
]
