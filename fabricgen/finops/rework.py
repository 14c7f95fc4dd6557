"""What interruptions cost a job that saves checkpoints, and the interval that loses least.

Interruptions come at random, `every` seconds apart on average, and may also hit a checkpoint or a restart. A stretch
of work `t` with its checkpoint `c` then takes `every * exp(restart / every) * (exp((t + c) / every) - 1)` on average.
"""

from math import exp, expm1, inf, log1p


def overhead(interval: float, every: float, write: float, restart: float) -> float:
    """The time spent on checkpoints, restarts and lost work, for each second of work that is kept."""
    try:
        return every * exp(restart / every) * expm1((interval + write) / every) / interval - 1
    except OverflowError:
        return inf


def best_interval(every: float, write: float) -> float:
    """Seconds of work between checkpoints. When interruptions are rare it nears Young's sqrt(2 * write * every)."""
    low, high = 0.0, 1.0
    for _ in range(52):
        middle = (low + high) / 2
        low, high = (middle, high) if -log1p(-middle) - middle < write / every else (low, middle)
    return high * every
