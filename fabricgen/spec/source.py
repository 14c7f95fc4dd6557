"""Reads a file or a folder into one tree, and turns a path in that tree back into a file, line and column."""

import codecs
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fabricgen.diagnostics import CannotRun, Diagnostic, Related, Rule, Span, SpecPath, dotted
from fabricgen.spec.limits import MAX_BYTES, TOO_LARGE
from fabricgen.spec.tree import SYNTAX, Blank, Event, Map, Seq, Unreadable, parse, repeated, span_of

NOT_TEXT = Rule(
    "FG0104",
    "error",
    "The file is not readable text",
    "Files are UTF-8, or UTF-16 with a byte-order mark, and hold no control characters. Another encoding is refused "
    "and not guessed, because a wrong guess would change names without a word.",
)

_BREAK = re.compile("[\n\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_INNER_SECTIONS = re.compile(r"catalog\.(gpus|(regions|instances)(\.\w+)?)|measured\.\w+")


def uncoloured(text: str) -> str:
    """What a tool printed, less the codes that coloured it on a terminal."""
    return _COLOUR.sub("", text) if "\x1b" in text else text


def encoding_of(start: bytes) -> str:
    """By a file's first bytes. Either codec drops the byte-order mark."""
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def read_text(path: Path, printed: bool = False) -> str:
    """A file's text with `\\n` line ends; `uncoloured`, if a tool `printed` it.

    Raises `CannotRun` if it cannot be opened, `Unreadable` if it is not text.
    """
    try:
        with path.open("rb") as stream:
            return decoded(path, stream.read(MAX_BYTES + 1), printed)
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from None


def decoded(path: Path, raw: bytes, printed: bool = False) -> str:
    if len(raw) > MAX_BYTES:
        raise Unreadable(
            TOO_LARGE.at((), f"the file is over {MAX_BYTES >> 20} MiB", "split it up", span=Span(str(path), 1, 1))
        )
    encoding = encoding_of(raw)
    try:
        text = raw.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        raise _not_text(path, before, f"byte 0x{error.object[error.start]:02x} is not valid text") from None
    text = uncoloured(text) if printed else text
    if control := _CONTROL.search(text):
        raise _not_text(path, text[: control.start()], f"found the control character U+{ord(control[0]):04X}")
    return text


def _not_text(path: Path, before: str, message: str) -> Unreadable:
    line = before.rpartition("\n")[2]
    span = Span(str(path), before.count("\n") + 1, len(line) + 1, text=line)
    return Unreadable(NOT_TEXT.at((), message, "save the file as UTF-8 plain text", span=span))


class Source:
    """The tree read from some files. `whole` is false if one of them could not be parsed."""

    def __init__(self, name: str) -> None:
        self.root: Any = Map()
        self.found: list[Diagnostic] = []
        self.whole = True
        self._start = Span(name, 1, 1)
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}

    @classmethod
    def of_spec(cls, path: Path, *more: Path) -> "Source":
        """A file or a folder, with `more` files merged in as a folder's would be."""
        files = _spec_files(path) if path.is_dir() else [path]
        files += [file for file in more if os.path.realpath(file) not in map(os.path.realpath, files)]
        source = cls(str(files[0]))
        for file in files:
            source._add_sections(source._documents(file))
        return source

    @classmethod
    def of_text(cls, text: str, name: str) -> "Source":
        source = cls(name)
        source._add_sections(source._documents(Path(name), text))
        return source

    @classmethod
    def of_contents(cls, files: Mapping[str, bytes]) -> "Source":
        """As a folder of these files, by name."""
        source = cls(next(iter(files)))
        for name, content in files.items():
            source._add_sections(source._documents(Path(name), content))
        return source

    @classmethod
    def of_jobs(cls, path: Path, text: str | None = None) -> "Source":
        """The root is the file's one document, or a list of the jobs in all its documents."""
        source = cls(str(path))
        documents = source._documents(path, text)
        source.root = Seq()
        for document, event in zip(documents, documents.events, strict=True):
            if isinstance(document, Seq):
                source.root += document
                source.root.events += document.events
            elif not isinstance(document, Blank):
                source.root.append(document)
                source.root.events.append(event)
        if len(documents) == 1 and isinstance(documents[0], Map):
            source.root = documents[0]
        return source

    def _documents(self, file: Path, given: str | bytes | None = None) -> Seq:
        try:
            text = read_text(file) if given is None else decoded(file, given) if isinstance(given, bytes) else given
            self._texts[str(file)] = text
            documents, found = parse(text, str(file))
        except Unreadable as error:
            self._give_up(error.diagnostic)
            return Seq()
        self.found += found
        return documents

    def _give_up(self, why: Diagnostic) -> None:
        self.whole = False
        self.found.append(why)

    def _add_sections(self, documents: Seq) -> None:
        for document, event in zip(documents, documents.events, strict=True):
            if isinstance(document, Map):
                self.root = self._merged(self.root, document, ())
            elif not isinstance(document, Blank):
                message = "a spec is a mapping of sections, such as `sites:`"
                self._give_up(SYNTAX.at((), message, "`fabricgen init` writes a starter spec", span=span_of(event)))

    def _merged(self, old: Map, new: Map, path: SpecPath) -> Map:
        """Sections merge and lists add up; a name within a section may stand only once."""
        both = Map()
        both.update(old)
        both.events.update(old.events)
        for key, value in new.items():
            here, before = (*path, key), old.get(key)
            if before is None or (isinstance(before, Blank) and _is_section(here)):
                both[key], both.events[key] = value, new.events[key]
            elif _is_section(here) and isinstance(before, Map) and isinstance(value, Map):
                both[key] = self._merged(before, value, here)
            elif here in (("waivers",), ("required_tags",)) and isinstance(before, Seq) and isinstance(value, Seq):
                both[key] = Seq()
                both[key] += [*before, *value]
                both[key].events += [*before.events, *value.events]
            elif not (_is_section(here) and (isinstance(value, Blank) or value == before)):
                self.found.append(repeated(here, old.events[key][0], new.events[key][0]))
        return both

    def locate(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """Give each its span and put them in file order. A mistake in a shared anchor is reported once."""
        placed: dict[tuple[str, int, int, str, str], Diagnostic] = {}
        for found in diagnostics:
            path, span = self._place(found.path, found.span, found.on_key)
            related = []
            for other in found.related:
                other_path, other_span = self._place(other.path, other.span, False)
                if other.equal and (other_span.file, other_span.line) > (span.file, span.line):
                    path, span, other_path, other_span = other_path, other_span, path, span
                related.append(Related(other_path, other.message, other_span))
            key = (span.file, span.line, span.column, found.code, found.message)
            placed.setdefault(key, replace(found, path=path, span=span, related=tuple(related)))
        return [placed[key] for key in sorted(placed)]

    def span(self, path: SpecPath) -> Span:
        return self._place(path, None, True)[1]

    def _place(self, path: SpecPath, span: Span | None, on_key: bool) -> tuple[SpecPath, Span]:
        if span is None:
            path, event = self._find(path, on_key)
            span = span_of(event) if event else self._start
        if span.file not in self._texts:
            return path, span
        if span.file not in self._lines:
            self._lines[span.file] = _BREAK.split(self._texts[span.file].removesuffix("\n"))
        lines = self._lines[span.file]
        if span.line > len(lines):
            span = Span(span.file, len(lines), len(lines[-1]) + 1)
        return path, replace(span, text=lines[span.line - 1])

    def _find(self, path: SpecPath, on_key: bool) -> tuple[SpecPath, Event]:
        """The event at `path`, or at the nearest key above it, and the path with list items as indexes."""
        node, steps = self.root, list(path)
        key = value = next(iter(node.events.values()))[0] if isinstance(node, Map) and node else None
        for depth, step in enumerate(path):
            if isinstance(node, Map) and isinstance(step, str) and step in node:
                (key, value), node = node.events[step], node[step]
            elif isinstance(node, Seq) and (step in range(len(node)) or step in node):
                steps[depth] = index = step if isinstance(step, int) else node.index(step)
                key = value = node.events[index]
                node = node[index]
            else:
                return tuple(steps), value if isinstance(node, str) else key
        return tuple(steps), value if isinstance(node, str) and not on_key else key


def _is_section(path: SpecPath) -> bool:
    return len(path) == 1 or _INNER_SECTIONS.fullmatch(dotted(path)) is not None


def is_spec_file(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")


def _spec_files(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise CannotRun(f"cannot read {folder}: {error.strerror}") from None
    files = [path for path in entries if is_spec_file(path.name)]
    if not files:
        raise CannotRun(f"{folder} holds no *.yaml or *.yml file")
    return files
