"""Has another core do some of the work of a large fabric, in a fork of this process."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")

_MOST = 4
_FEWEST_CLUSTERS = 25


def workers(clusters: int) -> int:
    """How many forks are worth their cost. None are where a fork is unsafe: off Linux, or beside other threads."""
    if sys.platform != "linux" or threading.active_count() > 1 or clusters < _FEWEST_CLUSTERS:
        return 0
    cores = len(os.sched_getaffinity(0))
    return min(cores, _MOST) if cores > 1 else 0


@contextmanager
def aside(work: Callable[[], T], fork: bool) -> Iterator[Callable[[], T]]:
    """Gives a function that waits for the result of `work`, which is pure.

    If the fork fails in any way, that function does the work itself, so an error is raised where it can be reported.
    """
    if not fork:
        yield work
        return
    reading, writing = os.pipe()
    child = None
    with suppress(OSError):
        child = os.fork()
    if child == 0:
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as stream:
                pickle.dump(work(), stream)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as answer:

        def result() -> T:
            with suppress(EOFError, pickle.UnpicklingError):
                found: T = pickle.load(answer)
                return found
            return work()

        try:
            yield result
        finally:
            if child:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
