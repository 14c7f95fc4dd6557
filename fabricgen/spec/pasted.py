"""Mends or explains what comes along when YAML is copied from a web page, a chat or a word processor."""

import re

_ODD_SPACE = "[\xa0\u2000-\u200a\u202f\u205f\u3000]"
_QUOTED = r"""(?<![^\s\[{,:])(?:"(?:\\.|[^"\\\n])*+"|'(?:''|[^'\n])*+')"""
_OUTSIDE_QUOTES = re.compile(f"({_QUOTED})|{_ODD_SPACE}")


def with_plain_spaces(text: str) -> str:
    """Outside quotes, a no-break space is a space. Every character keeps its place."""
    if text.isascii() or not re.search(_ODD_SPACE, text):
        return text
    return _OUTSIDE_QUOTES.sub(lambda found: found[1] or " ", text)


def stray(line: str, column: int) -> tuple[str, str] | None:
    """The cause and the fix, if a syntax error here is one of the usual kinds."""
    here = line[column : column + 1]
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return "a tab in the indentation", "indent with spaces; YAML allows no tab there"
    if line.lstrip().startswith("```"):
        return "a Markdown code fence", "remove the lines of backticks around the YAML"
    if line.startswith("<<<<<<< "):
        return "a merge conflict", "settle it, and remove git's markers"
    if here and here in "@`%":
        return f"a value that starts with {here}", "put it in quotes"
    return None
