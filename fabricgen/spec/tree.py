"""Parses YAML into plain containers that remember where each entry stood.

Scalars stay text: the schema types them, so `NO`, `1.10` and `0123` survive. Anchors and merge keys are resolved
here, and keys that start with `x-` are left out.
"""

import io
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

import yaml

from fabricgen.diagnostics import Diagnostic, Related, Rule, Span, SpecPath, quoted
from fabricgen.spec.limits import ALIASED_TEXT, MAX_ALIASED, MAX_DEPTH, MAX_VALUES, TOO_LARGE
from fabricgen.spec.pasted import stray, with_plain_spaces

SYNTAX = Rule(
    "FG0101",
    "error",
    "The file is not valid YAML",
    "Nothing after a syntax error can be read, so the rest of the spec is checked once it is mended. The usual causes "
    "are a tab in the indentation, and a host range or a colon that needs quotes inside `{...}` or `[...]`.",
)
REPEATED_KEY = Rule(
    "FG0102",
    "error",
    "A key is defined twice",
    "YAML parsers let the last definition win without a word, so half of what was reviewed would not be built. This "
    "holds across the files of a folder too. A key may still override one that a merge key (`<<`) brings in.",
)

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_CORE_TAG = "tag:yaml.org,2002:"

Event = Any
"""A parser event: its `start_mark` and `end_mark` give the file and position."""


class Quoted(str):
    """A scalar that was written in quotes, and so is text even where the schema does not say."""

    __slots__ = ()


class Blank(dict[str, Any]):
    """A key without a value. It passes for an empty mapping, and for nothing else."""

    __slots__ = ()


class Map(dict[str, Any]):
    __slots__ = ("events",)

    def __init__(self) -> None:
        self.events: dict[str, tuple[Event, Event]] = {}


class Seq(list[Any]):
    __slots__ = ("events",)

    def __init__(self) -> None:
        self.events: list[Event] = []


class Unreadable(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


def span_of(event: Event) -> Span:
    start, end = event.start_mark, event.end_mark
    width = end.column - start.column if end.line == start.line else 1
    return Span(start.name, start.line + 1, start.column + 1, max(width, 1))


def repeated(path: SpecPath, first: Event, again: Event) -> Diagnostic:
    before, here = span_of(first), span_of(again)
    where = f"on line {before.line} and on line {here.line}"
    if before.file != here.file:
        where = f"at {before.file}:{before.line} and at {here.file}:{here.line}"
    return REPEATED_KEY.at(
        path,
        f"{quoted(path[-1])} is defined twice, {where}",
        "rename or remove one of them",
        related=[Related(path, "first defined here", before)],
        spoils=[path],
        span=here,
    )


@dataclass(slots=True)
class _Open:
    """A mapping or list whose end has not been read yet."""

    value: Map | Seq
    start: Event
    count_before: int
    height: int = 0
    key: Event = None
    merges: tuple[Map, ...] = ()


class _Builder:
    def __init__(self) -> None:
        self.documents = Seq()
        self.found: list[Diagnostic] = []
        self._stack = [_Open(self.documents, None, 0)]
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._count = 0
        self._aliased = 0

    def read(self, parser: Any) -> None:
        stack, scalar = self._stack, yaml.ScalarEvent
        for event in iter(parser.get_event, None):
            kind = type(event)
            if kind is scalar:
                value, top = event.value, stack[-1]
                if event.style or event.tag or event.anchor or value in _NULLS:
                    self._scalar(event)
                    continue
                self._count += 1
                # Half of all events are plain keys.
                if top.key is None and type(top.value) is Map:
                    top.key = event
                else:
                    self._put(value, event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self._check_tag(event)
                self._check_depth(event, 0)
                stack.append(_Open(Map() if kind is yaml.MappingStartEvent else Seq(), event, self._count))
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                self._close(event)
            elif kind is yaml.AliasEvent:
                self._alias(event)

    def _scalar(self, event: Event) -> None:
        value = event.value
        if event.style or event.tag:
            self._check_tag(event)
            value = Quoted(value)
        elif value in _NULLS:
            value = Blank()
        self._count += 1
        if event.anchor:
            self._anchors[event.anchor] = (value, 1 + len(value) // ALIASED_TEXT, 0)
        self._put(value, event)

    def _close(self, end: Event) -> None:
        done = self._stack.pop()
        if done.merges and isinstance(done.value, Map):
            for merged in done.merges:
                for key in merged:
                    if key not in done.value:
                        done.value[key], done.value.events[key] = merged[key], merged.events[key]
        self._count += 1
        if done.start.anchor:
            text = (end.end_mark.index - done.start.start_mark.index) // ALIASED_TEXT
            self._anchors[done.start.anchor] = (done.value, self._count - done.count_before + text, done.height + 1)
        if done.height >= self._stack[-1].height:
            self._stack[-1].height = done.height + 1
        self._put(done.value, done.start)

    def _alias(self, event: Event) -> None:
        if event.anchor not in self._anchors:
            message = f"no anchor {quoted('&' + event.anchor)} is complete before this alias"
            raise self._stop(SYNTAX, event, message, "define the anchor higher up in the same file")
        value, count, height = self._anchors[event.anchor]
        self._count += count
        self._aliased += count
        if self._aliased > MAX_ALIASED:
            message = f"aliases expand to more than {MAX_ALIASED:,} values"
            raise self._stop(TOO_LARGE, event, message, "do not build anchors from long lists of other anchors")
        self._check_depth(event, height)
        self._stack[-1].height = max(self._stack[-1].height, height)
        event.value = value
        self._put(value, event)

    def _put(self, value: Any, event: Event) -> None:
        top = self._stack[-1]
        into = top.value
        if isinstance(into, Seq):
            into.append(value)
            into.events.append(event)
        elif top.key is None:
            if not isinstance(getattr(event, "value", None), str):
                raise self._stop(SYNTAX, event, "a key must be plain text", "put text that holds `{` or `[` in quotes")
            top.key = event
        else:
            key = top.key.value
            if key == "<<" and not getattr(top.key, "style", None):
                top.merges += tuple(self._merged(value, event))
            elif key in into:
                self.found.append(repeated(self._path(), into.events[key][0], top.key))
            elif not key.startswith("x-"):
                into[key], into.events[key] = value, (top.key, event)
            top.key = None

    def _merged(self, value: Any, event: Event) -> list[Map]:
        maps = value if isinstance(value, Seq) else [value]
        if not all(isinstance(one, Map) for one in maps):
            raise self._stop(SYNTAX, event, "`<<` merges mappings only", "write `<<: *name` or `<<: [*one, *other]`")
        return maps

    def _check_tag(self, event: Event) -> None:
        if event.tag and event.tag != "!" and not event.tag.startswith(_CORE_TAG):
            message = f"the YAML tag {quoted(event.tag)} has no meaning here"
            raise self._stop(SYNTAX, event, message, "quote text that starts with `!`; to split a spec, use a folder")

    def _check_depth(self, event: Event, height: int) -> None:
        if len(self._stack) + height > MAX_DEPTH:
            raise self._stop(TOO_LARGE, event, _TOO_DEEP, "look for an unclosed `[`")

    def _path(self) -> SpecPath:
        inner = self._stack[1:]
        return tuple(len(one.value) if one.key is None else one.key.value for one in inner)

    def _stop(self, rule: Rule, event: Event, message: str, help: str) -> Unreadable:
        return Unreadable(rule.at((), message, help, span=span_of(event)))


def parse(text: str, file: str) -> tuple[Seq, list[Diagnostic]]:
    """The documents of one file, and its repeated keys. Raises `Unreadable`."""
    text, builder = with_plain_spaces(text), _Builder()
    try:
        _check_length(text, file)
        builder.read(_parser(text, file))
    except yaml.MarkedYAMLError as error:
        raise Unreadable(_syntax_error(error, text, file)) from None
    return builder.documents, builder.found


def _parser(text: str, file: str) -> Any:
    stream = io.StringIO(text)
    stream.name = file
    return _LOADER(stream)


def _check_length(text: str, file: str) -> None:
    """Counts the values without keeping them, if the punctuation says that there could be too many."""
    if len(text) > MAX_VALUES and 2 * sum(map(text.count, ",:-?[{")) > MAX_VALUES:
        events = iter(_parser(text, file).get_event, None)
        values = (event for event in events if isinstance(event, yaml.NodeEvent))
        if over := next(islice(values, MAX_VALUES, None), None):
            message = f"the file has more than {MAX_VALUES:,} values"
            raise Unreadable(TOO_LARGE.at((), message, "split it up", span=span_of(over)))


def _syntax_error(error: Any, text: str, file: str) -> Diagnostic:
    mark, opened = error.problem_mark, error.context_mark
    lines = text.split("\n")
    line = lines[mark.line] if mark.line < len(lines) else ""
    here = line[mark.column : mark.column + 1]
    help = "check the indentation of this line and the one above, and that every bracket and quote is closed"
    problem, span = error.problem, Span(file, mark.line + 1, mark.column + 1)
    if "nesting depth" in problem:
        return TOO_LARGE.at((), _TOO_DEEP, "look for an unclosed `[`", span=span)
    if marker := re.search("(?m)^<<<<<<< .*", text):
        line, span, opened = marker[0], Span(file, text.count("\n", 0, marker.start()) + 1, 1), None
    if cause := stray(line, mark.column):
        problem, help = cause
    elif here == "[" and "flow" in (error.context or ""):
        help = 'inside `{...}` or `[...]`, a host range needs quotes: "gpu[01-08]"'
    elif here == ":":
        help = "put text that holds `: ` in quotes, or line this key up with its neighbours"
    related = []
    if opened is not None and opened.line != mark.line:
        related.append(Related((), error.context, Span(file, opened.line + 1, opened.column + 1)))
    return SYNTAX.at((), f"not valid YAML: {problem}", help, related=related, span=span)
