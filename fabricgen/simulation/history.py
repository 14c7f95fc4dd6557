"""What happened in a replay, before it is added up."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from fabricgen.policy.decide import Refusal


class Stint(NamedTuple):
    """A part of a job, running in one pool."""

    job: int
    """Its place among the trace's arrivals."""
    tenant: str
    pool: str
    gpus: int
    start: float
    end: float


@dataclass
class History:
    start: float
    end: float
    started: list[float | None]
    """For each job that was submitted by the end, when it first ran."""
    ended: list[float | None]
    """When it finished, if it did."""
    stints: list[Stint] = field(default_factory=list)
    hops: list[tuple[str, str, str, str, float, float]] = field(default_factory=list)
    """As `Links` keeps them."""
    never: Counter[str] = field(default_factory=Counter)
    """The jobs that could not run, by reason."""
    examples: dict[str, tuple[str, Refusal]] = field(default_factory=dict)
    """The first for each reason, by name."""
    given_up: dict[int, float] = field(default_factory=dict)
    """When each of those, and each that failed, left."""
    counts: Counter[str] = field(default_factory=Counter)
    lost_gpu_seconds: float = 0.0
