"""Specs as people write them: flow style for short entries, comments, and quotes wherever a YAML reader could slip."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_WIDEST = 120
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_./+-]*|[0-9]+( [A-Za-z]+|%)|[0-9]g\.[0-9a-z.+-]+")
_PLAIN_IN_BLOCK = re.compile(r"[A-Za-z][A-Za-z0-9_.,\[\]-]*")
_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class Block(dict[str, Any]):
    """A mapping with one key a line. Any other is written in flow style if it fits."""


class Kept(str):
    """Text that is written even if it is empty."""

    __slots__ = ()


class Hollow(dict[str, Any]):
    """A mapping that is written although it is empty."""


class Bare(str):
    """A scalar that stood without quotes, and so may be a number or a flag."""

    __slots__ = ()


@dataclass(frozen=True)
class Remark:
    """A value with a comment. It is written even if it is empty."""

    value: Any
    comment: str


def dump(spec: Block) -> str:
    """Keys whose value is None or empty are left out."""
    sections = ["\n".join(block_lines({key: value}, "")) + "\n" for key, value in _kept(spec).items()]
    return "".join(("\n" if section.count("\n") > 1 else "") + section for section in sections)


def _kept(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in mapping.items()
        if isinstance(value, Kept | Hollow)
        or (_kept(value) if isinstance(value, Mapping) else value not in (None, "", []))
    }


def block_lines(mapping: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in _kept(mapping).items():
        value, comment = (value.value, value.comment) if isinstance(value, Remark) else (value, "")
        comment = comment and "# " + "".join(char if char.isprintable() else " " for char in comment)
        head = f"{indent}{_scalar(key)}:"
        bare = isinstance(value, str) and _PLAIN_IN_BLOCK.fullmatch(value) and value.lower() not in _KEYWORDS
        line = f"{head} {value if bare else flow(value)}"
        nested = isinstance(value, Block) or (isinstance(value, Mapping) and len(line) > _WIDEST)
        if comment and (nested or len(line) + len(comment) + 2 > _WIDEST):
            yield indent + comment
            comment = ""
        if nested:
            yield head
            yield from block_lines(value, indent + "  ")
        else:
            yield f"{line}  {comment}".rstrip()


def flow(value: Any) -> str:
    if isinstance(value, Remark):
        return flow(value.value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_scalar(key)}: {flow(inner)}" for key, inner in _kept(value).items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    return _scalar(value) if isinstance(value, str) else str(value).lower()


def _scalar(text: str) -> str:
    """The schema reads a bare `20` as text where text is due."""
    if isinstance(text, Bare) and re.fullmatch("[A-Za-z0-9._-]+", text):
        return text
    if (_PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS) or re.fullmatch("0|[1-9][0-9]{0,14}", text):
        return text
    return (
        '"'
        + "".join(char if " " <= char <= "~" and char not in '"\\' else f"\\U{ord(char):08x}" for char in text)
        + '"'
    )
