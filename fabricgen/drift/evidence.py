"""What is known of the running fabric. None means that nothing was given, which is not the same as an empty list."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from fabricgen.agent.report import Report
from fabricgen.importers.kubernetes.nodes import Node, observe
from fabricgen.importers.kubernetes.objects import Thing
from fabricgen.importers.slurm import accounts, live
from fabricgen.model.fabric import Pool


@dataclass(frozen=True)
class Reported:
    report: Report
    origin: str
    pool: Pool | None = None
    """If the user said so."""

    @property
    def name(self) -> str:
        return self.report.node or self.origin


@dataclass
class Seen:
    """One cluster's own account of itself."""

    slurm_nodes: list[live.Node] | None = None
    dump: accounts.Dump | None = None
    qos: dict[str, accounts.Entry] | None = None
    kubernetes_nodes: dict[str, Node] = field(default_factory=dict)
    objects: dict[tuple[str, str, str], Thing] = field(default_factory=dict)
    """Queues and what they refer to, by kind, namespace and name."""
    whole: set[str] = field(default_factory=set)
    """The kinds of Kubernetes object of which all are here, so that one can be missing."""

    def add_things(self, things: Iterable[Thing]) -> None:
        """Raises `Unreadable`."""
        for thing in things:
            if thing.kind == "Node":
                self.kubernetes_nodes[thing.name] = observe(thing)
            else:
                self.objects[identity(thing)] = thing


def identity(thing: Thing) -> tuple[str, str, str]:
    return thing.kind, str(thing.data["metadata"].get("namespace") or ""), thing.name


@dataclass
class Evidence:
    reports: list[Reported] = field(default_factory=list)
    clusters: defaultdict[str, Seen] = field(default_factory=lambda: defaultdict(Seen))
    skipped: list[str] = field(default_factory=list)
    """Files in a folder that are no evidence."""
