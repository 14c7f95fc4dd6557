"""What is known of a job that ran, and what its cluster's door says to it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fabricgen.policy.slices import FOREVER


@dataclass(frozen=True, kw_only=True)
class Run:
    group: str
    """Names it for good within its cluster. A Kubernetes Job and its pods share one."""
    member: str = ""
    """A pod's uid."""
    name: str
    ids: tuple[str, ...]
    """What the cluster gave it and its owners: a job id, or uids."""
    claims: tuple[str, ...]
    """Its own name and others under which the daemon may have sent it."""
    person: str | None = None
    identity: str
    """Its namespace, or its account in lower case."""
    nodes: tuple[str, ...] = ()
    started: float | None
    """None if it never has."""
    ended: float | None
    state: str

    def end(self, limit: float | None) -> int:
        """As at the door, no approval counts without a time limit. One that overran its limit ended when it did."""
        return FOREVER if limit is None else int(min(max((self.started or 0) + limit, self.ended or 0), FOREVER))


@dataclass(frozen=True)
class Finding:
    tenant: str | None
    pools: list[str]
    """Those that it ran in, or could have if its nodes do not tell."""
    datasets: list[str]
    tags: dict[str, str]
    faults: set[tuple[str, str]]
    """Each reason, with the dataset, export class or tag at fault."""
    exempt: bool = False


def keys_in(names: Iterable[str]) -> list[tuple[str, str]]:
    """The names that are of the daemon's form, each with the id of the job that it would be a part of."""
    found = (re.match(r"fg-([0-9a-z]+)-[0-9]+-[0-9]+", name) for name in names)
    return list(dict.fromkeys((match[0], match[1]) for match in found if match))


def plausible(value: float | None) -> float | None:
    """Raises `ValueError` for what is no date. Slurm writes 0 for a time that has not come."""
    if value and not 0 < value < 250e9:
        raise ValueError(f"{value} is not a time")
    return value or None
