"""What the daemon asks of a cluster.

A job goes out in two steps, so that it can never run twice: `hold` makes it in a state in which it cannot start, the
daemon commits its handle, and only then does `release` let it go. A held job whose handle was never committed is
stopped when it is next seen. Every method blocks, for a bounded time, and may be called again with the same arguments.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

from fabricgen.model.fabric import Pool, Tenant
from fabricgen.network.routes import Route
from fabricgen.spec.models.tenants import Job

Phase = Literal["held", "queued", "running", "succeeded", "failed", "preempted", "cancelled", "missing"]
ENDED: frozenset[Phase] = frozenset({"succeeded", "failed", "preempted", "cancelled", "missing"})


class Unreachable(Exception):
    """No answer, or none that can be trusted: the call may or may not have taken effect."""


class Rejected(Exception):
    """A clear refusal, which asking again will not change."""


@dataclass(frozen=True)
class Fence:
    """Which of a pool's nodes the cluster may choose from."""

    excluded: frozenset[str] = frozenset()
    allowed: frozenset[str] | None = None
    """If given, no other will do, nor one that joins later."""

    def admits(self, node: str) -> bool:
        return node not in self.excluded and (self.allowed is None or node in self.allowed)


@dataclass(frozen=True)
class Launch:
    """One part of one attempt at a job."""

    key: str
    """Unique, and a legal name anywhere: `fg-`, then lower-case letters, digits and `-`, up to 40 in all."""
    job: Job
    """The part's own datasets, outputs and GPUs."""
    pool: Pool
    tenant: Tenant
    person: str
    nodes: int
    units_per_node: int
    environment: Mapping[str, str]
    manifest: str
    """What was decided, signed, as one line of ASCII. It travels with the job, so that the cluster can verify it."""
    fence: Fence = Fence()


@dataclass(frozen=True)
class Observed:
    phase: Phase
    """`preempted` has ended, and the cluster will not start it again. `missing` is known to be unknown there."""
    started: float | None = None
    ended: float | None = None
    nodes: tuple[str, ...] = ()
    exit_code: int | None = None
    image_digest: str | None = None
    outputs: Mapping[str, str] = field(default_factory=dict)
    """Hashes by output, as the job reported them."""
    detail: str = ""


@dataclass(frozen=True)
class PoolState:
    free: tuple[int, ...]
    """The free units of each healthy node that has the pool's GPUs; in a CPU-only pool, 1 if it has room, else 0."""
    unhealthy: int = 0
    """Nodes that are down or drained, or that advertise other GPUs than the spec's."""
    names: tuple[str, ...] = field(default=(), compare=False)
    """Of the healthy nodes, in the order of `free`."""
    down: tuple[str, ...] = field(default=(), compare=False)
    """Of the others."""

    @staticmethod
    def of(free: Mapping[str, int], every: Iterable[str]) -> "PoolState":
        down = tuple(name for name in every if name not in free)
        return PoolState(tuple(free.values()), len(down), tuple(free), down)


@dataclass(frozen=True)
class Survey:
    pools: Mapping[str, PoolState]
    """By `cluster/pool`. One that is left out has no nodes at present."""
    jobs: Mapping[str, Observed]
    """By handle: every job that was asked about, and every held job of this fabric."""


class Backend(Protocol):
    def survey(self, handles: Collection[str]) -> Survey: ...

    def hold(self, launch: Launch) -> str:
        """The handle, which no other job on this cluster will have."""

    def release(self, handle: str) -> None:
        """Does nothing to a job that is not held."""

    def stop(self, handle: str) -> None:
        """Does nothing to a job that has ended or is missing. Later surveys show it `cancelled` or `missing`."""


@dataclass(frozen=True)
class Staged:
    locations: Mapping[str, str]
    """Where the dataset now lies, by site: the route's last, and any relay that kept a copy."""
    bytes_sent: int


class Stager(Protocol):
    """It raises `Unreachable` where trying again may help."""

    def stage(self, dataset: str, route: Route) -> Staged:
        """Brings the copy at the route's end up to date, through the route's sites and no other."""

    def purge(self, dataset: str, site: str, location: str) -> None:
        """Deletes a copy that `stage` made."""
