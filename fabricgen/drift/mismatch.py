"""One way in which one node differs from its pool."""

from dataclasses import dataclass

from fabricgen.diagnostics import Rule, SpecPath, listed


@dataclass(frozen=True, slots=True)
class Mismatch:
    """`text` names neither the node nor a GPU, so it is the same for all that share the fault."""

    rule: Rule
    path: SpecPath
    text: str
    gpus: tuple[int, ...] = ()
    """Their indexes; empty if it is the whole node's."""
    detail: str = ""
    """What may differ from node to node."""

    @property
    def particulars(self) -> str:
        which = f"GPU{'s' * (len(self.gpus) > 1)} {listed(self.gpus, most=16)}" if self.gpus else ""
        return ": ".join(filter(None, [which, self.detail]))

    def __str__(self) -> str:
        return f"{self.text} ({self.particulars})" if self.particulars else self.text


@dataclass(frozen=True, slots=True)
class Unknown:
    """Something that the spec gives, and that the evidence on a node does not settle."""

    what: str
