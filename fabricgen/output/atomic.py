"""Changes many files of a folder so that a reader, or a crash, sees all of the change or none of it.

New contents are written to a work folder first, so a full disk touches nothing. Then a hard-linked twin takes the
folder's place in one system call, the real folder is changed out of sight, and the two are exchanged again. The
folder stays the same folder, so Terraform state in it, and shells and programs that are working in it, are safe.

Where folders cannot be exchanged (Windows, some network file systems, a mount point), files are renamed in place
and put back on any error. Only a process killed outright during those renames leaves a mix, which the next run mends.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from fabricgen.diagnostics import CannotRun, Progress, silent
from fabricgen.output.signals import uninterrupted


def _work_folders(folder: Path) -> tuple[Path, Path]:
    """Beside the folder, and inside it for when its parent cannot be written."""
    return folder.parent / f".{folder.name}.fabricgen-work", folder / ".fabricgen-work"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Wait for any other run that writes here, where the file system has locks, and clear up after one that died."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                handle = os.open(folder.parent, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        for work in _work_folders(folder):
            shutil.rmtree(work, ignore_errors=True)
        yield


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that one of these relative paths leads through."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def publish(folder: Path, contents: Mapping[str, bytes], removals: Sequence[str], progress: Progress = silent) -> None:
    """Remove `removals` and write `contents`, in that order. `folder` is `claimed`, and has no link in its path."""
    beside = not folder.exists() or (os.access(folder.parent, os.W_OK) and not os.path.ismount(folder))
    work = _work_folders(folder)[not beside]
    new, old, twin = work / "new", work / "old", work / "twin"
    try:
        new.mkdir(parents=True)
        for parent in sorted(folders_of(contents)):
            os.mkdir(f"{new}/{parent}")  # noqa: PTH102
        for done, (path, content) in enumerate(contents.items()):
            progress("Writing files", done, len(contents))
            _write(f"{new}/{path}", content)
        if not folder.exists():
            new.rename(folder)
            return
        old.mkdir(parents=True)
        twinned = beside and _link_tree(folder, twin)
        with uninterrupted():
            hidden = twinned and _exchange(folder, twin)
            try:
                _move_in(twin if hidden else folder, new, old, list(contents), removals)
            finally:
                if hidden and not _exchange(folder, twin):
                    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _write(path: str, content: bytes) -> None:
    """Making a `Path` for each of thousands of files would take as long as writing them."""
    with open(path, "wb", buffering=2**13) as stream:  # noqa: PTH123
        stream.write(content)


def replace_file(path: Path, text: str) -> None:
    """Write one file, whole or not at all. Raises `CannotRun`."""
    replace_files({path: text.encode()})


def replace_files(contents: Mapping[Path, bytes]) -> None:
    """No file is touched until all are on disk. Each keeps its permissions, and a link stays one.

    A pipe or a device, such as `/dev/stdout`, is written to and not replaced. Raises `CannotRun`.
    """
    ready: list[tuple[Path, Path]] = []
    try:
        for path, content in contents.items():
            if path.exists() and not path.is_file():
                _write(str(path), content)
                continue
            real = Path(os.path.realpath(path))
            if os.path.lexists(real) and not os.access(real, os.W_OK):
                why = "it is read-only" if real.exists() else "its links form a loop"
                raise CannotRun(f"cannot write {path}: {why}")
            with suppress(FileExistsError):
                real.parent.mkdir(parents=True)
            ready.append((work := real.with_name(f".{real.name[:50]}.{os.urandom(4).hex()}.fabricgen-work"), real))
            with work.open("xb") as stream:
                if real.exists():
                    shutil.copymode(real, work)
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
        with uninterrupted():
            for work, path in ready:
                work.replace(path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CannotRun(f"cannot write {path}: {error.strerror}") from None
    finally:
        for work, _ in ready:
            with suppress(OSError):
                work.unlink()


def _move_in(folder: Path, new: Path, old: Path, paths: Sequence[str], removals: Sequence[str]) -> None:
    undo: list[Callable[[], object]] = []
    try:
        for index, path in enumerate([*removals, *paths]):
            here, kept = folder / path, old / str(index)
            if os.path.lexists(here):
                here.replace(kept)
                undo.append(partial(kept.replace, here))
            if index >= len(removals):
                for parent in reversed([parent for parent in here.parents if not parent.exists()]):
                    parent.mkdir()
                    undo.append(parent.rmdir)
                (new / path).replace(here)
                undo.append(here.unlink)
    except BaseException:
        for step in reversed(undo):
            step()
        raise
    for path in removals:
        with suppress(OSError):
            for parent in Path(path).parents[:-1]:
                (folder / parent).rmdir()


def _link_tree(folder: Path, twin: Path) -> bool:
    try:
        shutil.copytree(folder, twin, symlinks=True, copy_function=os.link)
    except OSError:
        return False
    return True


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, with Linux's RENAME_EXCHANGE or macOS's RENAME_SWAP."""
    if sys.platform == "win32":
        return False
    libc, swap, here = ctypes.CDLL(None, use_errno=True), 2, -100
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(here, bytes(one), here, bytes(other), swap) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(bytes(one), bytes(other), swap) == 0
