"""A spec's files in memory: read, patched, checked, and written back all at once."""

import codecs
import os
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from fabricgen import compiler
from fabricgen.diagnostics import CannotRun, Diagnostic, SpecPath, dotted, quoted
from fabricgen.importers.merging import layout
from fabricgen.importers.merging.edits import Editor
from fabricgen.importers.merging.patches import Patch, applied, between, changes, plain, pruned
from fabricgen.importers.rules import CANNOT_MERGE
from fabricgen.importers.writer import Block
from fabricgen.model.fabric import Fabric
from fabricgen.output import atomic
from fabricgen.spec.source import Source, is_spec_file
from fabricgen.spec.tree import Unreadable

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_PASSES = 5
"""An edit under an anchor changes its aliases too, and the next pass gives each of those its own value back."""


@dataclass(frozen=True)
class Draft:
    files: Mapping[str, bytes]
    spare: str
    """The file for what belongs in no other."""
    folder: Path | None = None

    @classmethod
    def read(cls, path: Path, spare: str) -> "Draft":
        """A spec that is not there yet is empty, and a folder if its name has no suffix. In a folder, `spare` is the
        name of a file that may be added."""
        try:
            if not path.is_dir() and (path.exists() or path.suffix):
                return cls({str(path): path.read_bytes() if path.exists() else b""}, str(path))
            files = {str(one): one.read_bytes() for one in sorted(path.glob("*")) if is_spec_file(one.name)}
        except OSError as error:
            raise CannotRun(f"cannot read {error.filename}: {error.strerror}") from None
        named = (name for name in files if Path(name).stem.lower() == spare.lower())
        own = next(named, str(path / f"{spare}.yaml"))
        return cls(files or {own: b""}, own, path)

    @cached_property
    def source(self) -> Source:
        return Source.of_contents(dict(sorted(self.files.items())))

    @cached_property
    def tree(self) -> dict[str, Any]:
        return dict(plain(self.source.root))

    @cached_property
    def _report(self) -> compiler.Report:
        return compiler.check(self.source, datetime.now(UTC))

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self._report.diagnostics if found.severity == "error"]

    @property
    def fabric(self) -> Fabric | None:
        """Whatever its errors; None if it cannot be read."""
        return self._report.draft.fabric if self.tree and self._report.draft else None

    def text(self, name: str) -> str:
        mark, encoding = _encoding(self.files.get(name, b""))
        return self.files.get(name, b"").removeprefix(mark).decode(encoding)

    def patched(self, patch: Patch) -> "Draft":
        """Raises `Unreadable` unless the edited text reads back as just this change."""
        left = pruned(patch, self.tree)
        draft, wanted = self, applied(left, self.tree)
        for _ in range(_PASSES):
            if not left:
                return draft
            edited = draft._edited(left, wanted)
            if not edited.source.whole or edited.source.found:
                break
            draft, left = edited, between(edited.tree, wanted)
        path = next(changes(draft.tree, wanted), ((),))[0]
        message = f"{quoted(dotted(path))} cannot be changed without changing more"
        help = "it comes from an anchor, or holds one; write it out in full here, and import again"
        raise Unreadable(CANNOT_MERGE.at(path, message, help, span=self.source.span(path)))

    def _edited(self, patch: Patch, wanted: Mapping[str, Any]) -> "Draft":
        documents = {name: layout.documents(self.text(name)) for name in self.files}
        parts: dict[tuple[str, int], Patch] = {}
        for path, value in _entries(patch):
            part = parts.setdefault(self._home(path, documents), Block())
            for key in path[:-1]:
                part = part.setdefault(str(key), Block())
            part[str(path[-1])] = value
        editors = {name: Editor(self.text(name)) for name, _ in parts}
        for (name, index), part in parts.items():
            editors[name].document(documents[name][index] if index >= 0 else None, part, wanted)
        files = dict(self.files)
        for name, editor in editors.items():
            mark, encoding = _encoding(files.get(name, b""))
            files[name] = mark + editor.result().encode(encoding)
        return replace(self, files=files)

    def _home(self, path: SpecPath, documents: Mapping[str, list[layout.Document]]) -> tuple[str, int]:
        """The document that has the entry; or else its section, in a file that is named for that, or the spare."""
        best, rank = (self.spare, len(documents.get(self.spare, ())) - 1), 0
        for name, some in documents.items():
            for index, document in enumerate(some):
                depth = _depth(document.root, path)
                meant = name == self.spare or Path(name).stem.replace("-", "_") == path[0]
                if depth > rank and (depth == len(path) or meant):
                    best, rank = (name, index), depth
        return best

    def write_over(self, before: "Draft") -> list[str]:
        """Gives the files that changed. Each keeps its permissions, and a link stays one."""
        changed = {name: raw for name, raw in self.files.items() if raw != before.files.get(name)}
        paths = {Path(os.path.realpath(name)): raw for name, raw in changed.items()}
        try:
            modes = {path: stat.S_IMODE(path.stat().st_mode) for path in paths if path.exists()}
            if locked := [path for path in modes if not os.access(path, os.W_OK)]:
                raise CannotRun(f"cannot write {locked[0]}: it is read-only")
            if self.folder:
                self.folder.mkdir(exist_ok=True)
            if len(paths) > 1 and self.folder and {path.parent for path in paths} == {self.folder.resolve()}:
                atomic.publish(self.folder.resolve(), {path.name: raw for path, raw in paths.items()}, ())
                for path, mode in modes.items():
                    path.chmod(mode)
            else:
                atomic.replace_files({Path(name): raw for name, raw in changed.items()})
        except OSError as error:
            raise CannotRun(f"cannot write {self.folder or self.spare}: {error.strerror}") from None
        return sorted(changed)


def _encoding(raw: bytes) -> tuple[bytes, str]:
    return next((pair for pair in _MARKS.items() if raw.startswith(pair[0])), (b"", "utf-8"))


def _entries(patch: Patch, path: SpecPath = ()) -> Iterator[tuple[SpecPath, Any]]:
    """The named entries, each of which lies in one file."""
    for key, value in patch.items():
        if isinstance(value, Mapping) and (not path or (path[0] == "catalog" and len(path) < 3)):
            yield from _entries(dict(value), (*path, key))
        else:
            yield (*path, key), value


def _depth(node: layout.Node, path: SpecPath) -> int:
    entry = node.entries.get(str(path[0])) if path and node.kind == "map" else None
    return 1 + _depth(entry[1], path[1:]) if entry else 0
