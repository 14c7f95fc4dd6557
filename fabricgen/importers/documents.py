"""The saved output of another tool: its text, the JSON or YAML in it, and typed ways into that."""

import codecs
import json
import re
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from fabricgen.diagnostics import CannotRun, Span
from fabricgen.importers.rules import BAD_OUTPUT
from fabricgen.spec.source import encoding_of, uncoloured
from fabricgen.spec.tree import Unreadable, parse

STDIN = "<stdin>"

_LARGEST = 2**30
_AT_ONCE = 2**20
_SPACE = re.compile(r"\s*")

Data = Mapping[str, Any]


@dataclass(frozen=True)
class Saved:
    name: str
    text: str

    @property
    def is_json(self) -> bool:
        return re.match(r'\s*+(\[\s*+)?(\{\s*+("|\}|$)|\]\s*+$)', self.text) is not None

    def span(self, offset: int = 0, width: int = 1) -> Span:
        start = self.text.rfind("\n", 0, offset) + 1
        return Span(self.name, self.text.count("\n", 0, offset) + 1, offset - start + 1, width)


def refusal(span: Span, message: str, help: str) -> Unreadable:
    return Unreadable(BAD_OUTPUT.at((), message, help, span=span))


def load(path: Path) -> Saved:
    """`-` is standard input. Raises `CannotRun` if it cannot be opened, and `Unreadable` if it is not text."""
    name = STDIN if str(path) == "-" else str(path)
    if name == STDIN and sys.stdin is None:
        raise CannotRun("standard input is closed")
    try:
        with nullcontext(sys.stdin.buffer) if name == STDIN else path.open("rb") as stream:
            text = _text(stream) if name == STDIN or path.stat().st_size <= _LARGEST else None
    except OSError as error:
        raise CannotRun(f"cannot read {name}: {error.strerror}") from None
    if text is None:
        raise refusal(Span(name, 1, 1), "this is not a text file of at most 1 GiB", "save the tool's output as it is")
    saved = Saved(name, uncoloured(text.replace("\r\n", "\n").replace("\r", "\n")))
    if saved.text.lstrip().startswith("```"):
        raise refusal(saved.span(), "a Markdown code fence", "remove the lines of backticks around the text")
    return saved


def _text(stream: IO[bytes]) -> str | None:
    """None as soon as it proves too long, or no text."""
    raw, parts, size = stream.read(_AT_ONCE), [], 0
    decoder = codecs.getincrementaldecoder(encoding_of(raw))("replace")
    while raw:
        parts.append(decoder.decode(raw))
        if (size := size + len(raw)) > _LARGEST or "\0" in parts[-1]:
            return None
        raw = stream.read(_AT_ONCE)
    return "".join([*parts, decoder.decode(b"", final=True)])


def documents(saved: Saved) -> list[Any]:
    """Each JSON value or YAML document. In YAML every scalar is text. Raises `Unreadable`."""
    if saved.is_json:
        try:
            return _json_values(saved.text)
        except json.JSONDecodeError as error:
            if not re.search("(?m)^---", saved.text):
                message = f"not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting').lower()}"
                raise refusal(saved.span(error.pos), message, "the file may be cut short; save it again") from None
        except (RecursionError, ValueError):
            raise refusal(saved.span(), "this JSON is nested too deep, or has a vast number", "save it again") from None
    if control := re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", saved.text):
        message = f"found the control character U+{ord(control[0]):04X}"
        raise refusal(saved.span(control.start()), message, "save the output without colours, not from a terminal")
    found, repeated = parse(saved.text, saved.name)
    if repeated and (span := repeated[0].span):
        raise refusal(span, repeated[0].message, "put a line `---` between the outputs of two commands")
    return list(found)


def _json_values(text: str) -> list[Any]:
    values, end, decoder = [], 0, json.JSONDecoder(parse_float=_fraction)
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        values.append(value)
    return values


def _fraction(text: str) -> float:
    """A script that passed the JSON on may have written 64 as 64.0."""
    return int(value) if (value := float(text)).is_integer() and abs(value) < 2**53 else value


def at(data: Any, *path: str) -> Any:
    """What lies at `path`; None if something on the way is missing or is no mapping."""
    for key in path:
        data = data.get(key) if isinstance(data, Mapping) else None
    return None if data == {} else data


def text_at(data: Any, *path: str) -> str:
    value = at(data, *path)
    return str(value).lower() if isinstance(value, bool) else str(value) if isinstance(value, str | int | float) else ""


def map_at(data: Any, *path: str) -> dict[str, str]:
    value = at(data, *path)
    return {key: text_at(value, key) for key in value} if isinstance(value, Mapping) else {}


def list_at(data: Any, *path: str) -> list[Any]:
    value = at(data, *path)
    return value if isinstance(value, list) else []


def whole(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else None
