"""A progress line on standard error. It shows only on a terminal, and only once the work has taken a while."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fabricgen.diagnostics import Progress as Progress
from fabricgen.diagnostics import printable

_QUIET_FOR = 0.5
_EVERY = 0.1
_WIDTH = 24


def _line(doing: str, done: int, total: int) -> str:
    if not total:
        return f"{printable(doing)} {done:,}" if done else printable(doing)
    filled = min(done, total) * _WIDTH // total
    return f"[{'#' * filled:.<{_WIDTH}}] {min(done, total) * 100 // total:3}% {printable(doing)}"


@contextmanager
def progress() -> Iterator[Progress]:
    """The line is wiped on the way out, so print results after the block."""
    watched = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    due, shown = time.monotonic() + _QUIET_FOR, False

    def show(doing: str, done: int, total: int) -> None:
        nonlocal due, shown
        if watched and (now := time.monotonic()) >= due:
            due, shown = now + _EVERY, True
            line = _line(doing, done, total)[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
