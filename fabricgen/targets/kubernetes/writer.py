"""Data to YAML that Go's parsers, YAML 1.1 and YAML 1.2 all read alike.

PyYAML leaves `012345678901`, `1e3` and `y` bare, which Go reads as numbers and a boolean, and its two emitters differ
in how they write long keys and rare characters. Here text is bare only if it cannot be anything else.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from fabricgen.targets.base import HEADER

Data = dict[str, Any]

_WORD = re.compile("[A-Za-z][A-Za-z0-9._/-]*")
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_LINES = re.compile(r"(?=[!-~])(?:(?:[ -~]*[!-~])?\n)+(?<!\n\n)")
_ESCAPED = re.compile(r'["\\]|[^ -~]')
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}
_LONGEST_PLAIN_KEY = 1000


class Embedded(dict[str, Any]):
    """A configuration file that a chart takes as one string. It stays data until written, so overrides can merge."""


def dump(*documents: Mapping[str, Any]) -> str:
    return f"# {HEADER}\n" + "---\n".join(map(_document, documents))


def _document(data: Mapping[str, Any]) -> str:
    lines: list[str] = []
    _block(data, "", "", lines)
    return "".join(lines) or "{}\n"


def _block(data: Any, lead: str, indent: str, lines: list[str]) -> None:
    """Adds a mapping or list. Its first line starts with `lead`, and the others with `indent`."""
    inner, listing = indent + "  ", isinstance(data, (list, tuple))
    for key, value in enumerate(data) if listing else data.items():
        name = "-" if listing else _key(key, indent)
        if isinstance(value, str):
            lines.append(f"{lead}{name} {_text(value, inner)}\n")
        elif isinstance(value, Embedded):
            lines.append(f"{lead}{name} {_text(_document(value), inner)}\n")
        elif not value or isinstance(value, (int, float)):
            lines.append(f"{lead}{name} {_scalar(value)}\n")
        elif listing:
            _block(value, f"{lead}- ", inner, lines)
        else:
            lines.append(f"{lead}{name}\n")
            _block(value, inner, inner, lines)
        lead = indent


@lru_cache(2**14)
def _key(key: Any, indent: str) -> str:
    name = _scalar(key)
    return f"? {name}\n{indent}:" if len(name) > _LONGEST_PLAIN_KEY else f"{name}:"


@lru_cache(2**14)
def _text(text: str, indent: str) -> str:
    if text.endswith("\n") and _LINES.fullmatch(text):
        return "\n".join(["|", *(line and indent + line for line in text.splitlines())])
    return _scalar(text)


def _scalar(value: Any) -> str:
    match value:
        case bool():
            return "true" if value else "false"
        case int() | float():
            return repr(value)
        case str() if _WORD.fullmatch(value) and value.lower() not in _KEYWORDS:
            return value
        case str():
            return f'"{_ESCAPED.sub(_escape, value)}"'
        case None:
            return "null"
    return "[]" if isinstance(value, (list, tuple)) else "{}"


def _escape(found: re.Match[str]) -> str:
    code = ord(found[0])
    return _SHORT_ESCAPES.get(found[0]) or (f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}")
