"""Has another core do some of the work of a large fabric, in a fork of this process."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from fabricgen.output.signals import uninterrupted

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
    with os.fdopen(reading, "rb") as answer, ExitStack() as stack:
        # The fork never leaves this block, so no signal can send it into its parent's code.
        with uninterrupted(), suppress(OSError), os.fdopen(writing, "wb") as stream:
            if (child := os.fork()) == 0:
                try:
                    answer.close()
                    pickle.dump(work(), stream)
                    stream.flush()
                finally:
                    os._exit(0)
            stack.callback(os.waitpid, child, 0)
            stack.callback(os.kill, child, signal.SIGKILL)

        def result() -> T:
            with suppress(EOFError, pickle.UnpicklingError):
                found: T = pickle.load(answer)
                return found
            return work()

        yield result
