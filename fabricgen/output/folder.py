"""Compares an output folder with what should be in it, and brings it up to date."""

import os
import stat
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fabricgen.diagnostics import CannotRun, Progress, silent
from fabricgen.output import atomic, manifest


@dataclass
class Changes:
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    conflicts: dict[str, str] = field(default_factory=dict)
    """Why each of these would lose someone's work, by path."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)

    def as_json(self, files: int, check: bool, force: bool) -> dict[str, object]:
        written = bool(self) and not check and (force or not self.conflicts)
        return {"written": written, "files": files, **asdict(self)}


def compare(folder: Path, files: Mapping[str, bytes], leave: Collection[str] = ()) -> Changes:
    """Listed paths in `leave` are not looked at."""
    changes = Changes()
    try:
        listed = manifest.read(folder) or {}
    except manifest.Damaged as error:
        listed, changes.conflicts[manifest.NAME] = {}, str(error)
    try:
        paths = sorted({*files, *listed}.difference(leave))
        parents = _present_parents(folder, paths)
        for path in paths:
            if path.rpartition("/")[0] in parents:
                _compare_file(changes, f"{folder}/{path}", path, files.get(path), listed.get(path))
            elif path in files:
                changes.added.append(path)
    except OSError as error:
        raise CannotRun(f"cannot read {error.filename}: {error.strerror}") from None
    return changes


def _present_parents(folder: Path, paths: list[str]) -> set[str]:
    """Those of the paths' folders that are there. The output folder itself is the empty path."""
    if outside := [path for path in paths if not manifest.stays_inside(path)]:
        raise CannotRun(f"{outside[0]!r} is not a path within the output folder")
    present = {""} if folder.exists() else set()
    if present and not folder.is_dir():
        raise CannotRun(f"{folder} is a file, and a folder is needed there; move it away")
    for parent in sorted(atomic.folders_of(paths)):
        if parent.rpartition("/")[0] in present and (mode := _mode(f"{folder}/{parent}")) is not None:
            here = folder / parent
            if stat.S_ISLNK(mode):
                raise CannotRun(f"{here} is a symbolic link, and fabricgen does not write through one; move it away")
            if not stat.S_ISDIR(mode):
                raise CannotRun(f"{here} is a file, and a folder is needed there; move it away")
            present.add(parent)
    return present


def _mode(path: str) -> int | None:
    try:
        return os.lstat(path).st_mode
    except FileNotFoundError:
        return None


def _compare_file(changes: Changes, here: str, path: str, wanted: bytes | None, recorded: str | None) -> None:
    if (mode := _mode(here)) is None:
        changes.added += [] if wanted is None else [path]
        return
    present = None
    if stat.S_ISREG(mode):
        with open(here, "rb", buffering=0) as stream:  # noqa: PTH123
            present = stream.read()
    elif not stat.S_ISLNK(mode):
        raise CannotRun(f"{here} is not a plain file, and one is needed there; move it away")
    if present is not None and present == wanted:
        return
    (changes.removed if wanted is None else changes.changed).append(path)
    if path != manifest.NAME and (present is None or manifest.digest(present) != recorded):
        changes.conflicts[path] = "was edited after it was generated" if recorded else "was not written by fabricgen"


def update(
    folder: Path, files: Mapping[str, bytes], force: bool, leave: Collection[str] = (), progress: Progress = silent
) -> Changes:
    """Write all of the changes or none. None are written if there are conflicts, unless `force`."""
    try:
        real = Path(os.path.realpath(folder))
        real.parent.mkdir(parents=True, exist_ok=True)
        with atomic.claimed(real):
            changes = compare(folder, files, leave)
            if changes and (force or not changes.conflicts):
                paths = sorted([*changes.added, *changes.changed], key=lambda path: path == manifest.NAME)
                atomic.publish(real, {path: files[path] for path in paths}, changes.removed, progress)
    except OSError as error:
        raise CannotRun(f"cannot write {folder}: {error.strerror}; it is as it was") from None
    return changes
