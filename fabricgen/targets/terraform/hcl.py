"""Writes HCL from data, laid out as `terraform fmt` would."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ESCAPED = re.compile(r'["\\]|[^ -~]')
_KEYWORDS = {"for", "null", "true", "false"}
_LONGEST_LIST = 80


@dataclass(frozen=True)
class Expression:
    """HCL that is written as it is. Never made from a user's text."""

    code: str


@dataclass(frozen=True)
class Block:
    kind: str
    labels: tuple[str, ...]
    parts: Sequence["Mapping[str, Any] | Block"]
    """Groups of attributes and nested blocks, with an empty line between them."""


def document(comment: str, blocks: Sequence[Block]) -> str:
    return "\n".join([f"# {comment}", "", *_parts(blocks, "")]) + "\n"


@lru_cache(2**14)
def string(text: str) -> str:
    """A literal in which nothing is a template. It is ASCII, so that a column is one character wide."""
    escaped = _ESCAPED.sub(lambda found: _ESCAPES.get(found[0]) or _code_point(found[0]), text)
    if "{" not in escaped:
        return f'"{escaped}"'
    # Doubling the sign is the usual escape, but HCL misreads it after another of the same sign.
    escaped = re.sub(r"([$%])\1+(?=\{)", lambda run: _code_point(run[1]) * len(run[0]), escaped)
    return '"' + re.sub(r"([$%])\{", r"\1\1{", escaped) + '"'


def template(text: str) -> str:
    """Text for Terraform's JSON syntax, in which every string is a template."""
    return "${" + string(text) + "}" if re.search(r"[$%]\{", text) else text


def _code_point(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def _parts(parts: Sequence[Mapping[str, Any] | Block], indent: str) -> Iterator[str]:
    for index, part in enumerate(filter(None, parts)):
        if index:
            yield ""
        if isinstance(part, Block):
            opening = indent + " ".join([part.kind, *map(string, part.labels), "{"])
            inside = list(_parts(part.parts, indent + "  "))
            yield from [opening, *inside, indent + "}"] if inside else [opening + "}"]
        else:
            yield _attributes(part, indent)


def _attributes(values: Mapping[str, Any], indent: str) -> str:
    """The `=` signs line up in each run of attributes that take one line."""
    written = [(_key(name), _value(value, indent)) for name, value in values.items()]
    lines = []
    for tall, group in groupby(written, key=lambda entry: "\n" in entry[1]):
        run = list(group)
        width = 0 if tall else max([len(key) for key, _ in run])
        lines += [f"{indent}{key.ljust(width)} = {value}" for key, value in run]
    return "\n".join(lines)


@lru_cache(2**14)
def _key(name: str | Expression) -> str:
    if isinstance(name, Expression):
        return name.code
    return name if re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) and name not in _KEYWORDS else string(name)


def _value(value: Any, indent: str) -> str:
    """`indent` is that of the line on which it starts."""
    if isinstance(value, str):
        return string(value)
    if isinstance(value, Expression):
        return value.code
    if value is None or isinstance(value, (int, float)):
        return "null" if value is None else repr(value).lower()
    inner = indent + "  "
    if isinstance(value, Mapping):
        return f"{{\n{_attributes(value, inner)}\n{indent}}}" if value else "{}"
    items = [_value(item, inner) for item in value]
    line = f"[{', '.join(items)}]"
    if len(line) <= _LONGEST_LIST and "\n" not in line:
        return line
    return f"[\n{inner}" + f",\n{inner}".join(items) + f",\n{indent}]"
