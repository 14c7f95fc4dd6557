"""Reads the files given to `check` as documents that know their positions: Kubernetes manifests, or jobs.

Keys that start with `x-` are left out, as in a spec. No verdict turns on one: a pool's selector cannot hold it either.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fabricgen.diagnostics import CannotRun, Diagnostic, Rule, Span, SpecPath, dotted, quoted
from fabricgen.spec.limits import MAX_BYTES
from fabricgen.spec.source import Source, decoded, read_text
from fabricgen.spec.tree import Blank, Event, Map, Quoted, Seq, Unreadable, parse, span_of

MALFORMED = Rule(
    "FG2301",
    "error",
    "A manifest is malformed",
    "A field that the policy reads is missing or of the wrong type, so the object cannot be judged, and Kubernetes "
    "would not take it either. `check` reads whole objects: render Helm charts and Kustomize patches first.",
)

_STDIN = "<stdin>"
_SUFFIXES = (".yaml", ".yml", ".json")
_NOT_TEXT = re.compile(
    r"[yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo](n|ff)|ON|OFF|[Tt]rue|TRUE|[Ff]alse|FALSE"
    r"|[-+]?(0x[0-9a-fA-F_]+|([0-9][0-9_]*(\.[0-9_]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?)"
)
"""What kubectl's YAML 1.1 reads as a boolean or a number, unless it is in quotes."""


class Document(Source):
    """One object of a file. Paths start at the object."""

    def __init__(self, root: Any, event: Event, texts: dict[str, str], lines: dict[str, list[str]]) -> None:
        super().__init__(event.start_mark.name)
        self.root, self._start, self._texts, self._lines = root, span_of(event), texts, lines

    @property
    def start(self) -> Span:
        return self._start

    @property
    def is_manifest(self) -> bool:
        return _is_manifest(self.root)


def _is_manifest(node: Any) -> bool:
    """No job has a `kind`, so that is a manifest which lacks its `apiVersion`."""
    return isinstance(node, Map) and ("apiVersion" in node or "kind" in node)


def files(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder gives its YAML and JSON files at any depth, less the hidden ones."""
    found: list[Path] = []
    for path in paths:
        if str(path) == "-" or not path.is_dir():
            found.append(path)
            continue
        inside = [one for one in sorted(path.rglob("*")) if one.suffix.lower() in _SUFFIXES and not one.is_dir()]
        inside = [one for one in inside if not any(part.startswith(".") for part in one.relative_to(path).parts)]
        if not inside:
            raise CannotRun(f"{path} holds no *.yaml, *.yml or *.json file")
        found += inside
    return list(dict.fromkeys(found))


def read(path: Path) -> tuple[list[Document], list[Diagnostic]]:
    """A file's documents, with lists opened; or else its mistakes of syntax."""
    name, source = _STDIN if str(path) == "-" else str(path), Source(str(path))
    try:
        source._texts[name] = text = _standard_input() if str(path) == "-" else read_text(path)
        documents, found = parse(text, name)
    except Unreadable as error:
        return [], source.locate([error.diagnostic])
    if found:
        return [], source.locate(found)
    return [Document(*entry, source._texts, source._lines) for entry in _entries(documents)], []


def _standard_input() -> str:
    if sys.stdin is None:
        raise CannotRun("standard input is closed")
    return decoded(Path(_STDIN), sys.stdin.buffer.read(MAX_BYTES + 1))


def _entries(nodes: Seq) -> Iterator[tuple[Any, Event]]:
    for node, event in zip(nodes, nodes.events, strict=True):
        if isinstance(node, Seq):
            yield from _entries(node)
        elif _is_manifest(node) and str(node.get("kind")).endswith("List") and isinstance(node.get("items"), Seq):
            yield from _entries(node["items"])
        elif not isinstance(node, Blank):
            yield node, event


def malformed(path: SpecPath, wrong: str, help: str) -> Unreadable:
    """To raise. `wrong` follows the field's name."""
    return Unreadable(MALFORMED.at(path, f"{quoted(dotted(path[-2:]))} {wrong}", help))


def shaped(node: Any, shape: Any, path: SpecPath) -> Any:
    """The parts of `node` that `shape` names, as plain data. Raises `Unreadable`.

    A shape is `str`, `int`, `object` for any scalar, a list of one shape, or shapes by key, where `*` stands for every
    key. A key without a value is absent, as in Kubernetes.
    """
    if isinstance(shape, dict):
        if not isinstance(node, dict):
            raise malformed(path, "must be a mapping", "write `key: value` lines under it")
        wanted = dict.fromkeys(node, shape["*"]) if "*" in shape else shape
        present = (key for key in wanted if key in node and ("*" in shape or not isinstance(node[key], Blank)))
        return {key: shaped(node[key], wanted[key], (*path, key)) for key in present}
    if isinstance(shape, list):
        if not isinstance(node, list):
            raise malformed(path, "must be a list", "start each item with `- `")
        return [shaped(item, shape[0], (*path, index)) for index, item in enumerate(node)]
    if isinstance(node, Blank) and shape is not int:
        return ""
    if not isinstance(node, str):
        raise malformed(path, "must be a single value", "write it on the key's line; join several names with commas")
    if shape is int:
        if isinstance(node, Quoted) or not re.fullmatch("[1-9][0-9]{0,17}", node):
            raise malformed(path, "must be a whole number above 0", "write it in digits, without quotes or a unit")
        return int(node)
    if shape is str and not isinstance(node, Quoted) and _NOT_TEXT.fullmatch(node):
        raise malformed(path, "must be text, and YAML reads this as a boolean or number", f'write `"{node}"`')
    return str(node)
