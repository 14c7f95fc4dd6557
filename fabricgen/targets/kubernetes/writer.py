"""Data to YAML that Go's parsers, YAML 1.1 and YAML 1.2 all read alike.

PyYAML leaves `012345678901`, `1e3` and `y` bare, which Go reads as numbers and a boolean, and its two emitters differ
in how they write long keys and rare characters. Here text is bare only if it cannot be anything else.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from fabricgen.targets.base import HEADER
from fabricgen.targets.kubernetes.sizes import ensure_fits

Data = dict[str, Any]

_WORD = re.compile("[A-Za-z][A-Za-z0-9._/-]*")
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_LINES = re.compile(r"(?=[!-~])(?:(?:[ -~]*[!-~])?\n)+(?<!\n\n)")
_ESCAPED = re.compile(r'["\\]|[^ -~]')
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}
_LONGEST_PLAIN_KEY = 1000


class Embedded(dict[str, Any]):
    """A configuration file that a chart takes as one string. It stays data until written, so overrides can merge."""


_WHOLE = (str, int, float, Embedded)
_ITEM = object()
"""In place of a key, in a list."""


def dump(*documents: Mapping[str, Any]) -> str:
    """Raises `Oversized` for an object that Kubernetes could not store."""
    texts = list(map(_document, documents))
    for document, text in zip(documents, texts, strict=True):
        ensure_fits(document, text)
    return f"# {HEADER}\n" + "---\n".join(texts)


def _document(data: Mapping[str, Any]) -> str:
    lines: list[str] = []
    _block(data, "", "", lines)
    return "".join(lines) or "{}\n"


def _block(data: Any, lead: str, indent: str, lines: list[str]) -> None:
    """Adds a mapping or list. Its first line starts with `lead`, and the others with `indent`."""
    if isinstance(data, (list, tuple)):
        for value in data:
            if isinstance(value, _WHOLE) or not value:
                lines.append(_entry(lead, indent, _ITEM, _hashable(value)))
            else:
                _block(value, lead + "- ", indent + "  ", lines)
            lead = indent
        return
    for key, value in data.items():
        if type(value) is str:
            lines.append(_entry(lead, indent, key, value))
        elif isinstance(value, _WHOLE) or not value:
            lines.append(_entry(lead, indent, key, _hashable(value)))
        else:
            opening, inner = _opening(lead, indent, key)
            lines.append(opening)
            _block(value, inner, inner, lines)
        lead = indent


def _hashable(value: Any) -> str | tuple[str]:
    """Text as it is, and anything else as it is written, in a tuple."""
    if isinstance(value, str):
        return value
    return _document(value) if isinstance(value, Embedded) else (_scalar(value),)


@lru_cache(2**14)
def _entry(lead: str, indent: str, key: Any, value: str | tuple[str]) -> str:
    """Most lines of the output are the same as some other."""
    start = f"{lead}{_key(key, indent)} "
    if isinstance(value, tuple):
        return f"{start}{value[0]}\n"
    if value.endswith("\n") and _LINES.fullmatch(value):
        return f"{start}|\n" + "".join(f"{indent}  {line}\n" if line else "\n" for line in value.splitlines())
    return f"{start}{_scalar(value)}\n"


@lru_cache(2**12)
def _opening(lead: str, indent: str, key: Any) -> tuple[str, str]:
    """The line that opens a mapping or list, and the indentation below it."""
    return f"{lead}{_key(key, indent)}\n", indent + "  "


def _key(key: Any, indent: str) -> str:
    if key is _ITEM:
        return "-"
    name = _scalar(key)
    return f"? {name}\n{indent}:" if len(name) > _LONGEST_PLAIN_KEY else f"{name}:"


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
