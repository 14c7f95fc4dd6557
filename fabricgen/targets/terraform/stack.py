"""A root of Terraform as data, and the families of roots."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Fabric, Site
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Step

Kind = Literal["bootstrap", "network", "data", "cluster", "hub", "link", "replication"]
ORDER: tuple[Kind, ...] = get_args(Kind)
"""The order to apply stacks in. One finds what an earlier one built by name or tag, never through its state."""


@dataclass(frozen=True)
class Call:
    """One use of a fixed module. The root has an output of the same label, with all of the module's outputs."""

    label: str
    module: str
    inputs: Sequence[Mapping[str, Any]]
    """In groups, which are written with an empty line between them."""
    at: Site | None = None
    """The site whose provider it uses, if not the stack's own."""
    also: Mapping[str, Site] = field(default_factory=dict)
    """The sites behind the module's `configuration_aliases`, by alias."""
    guarded: bool = False
    """Whether the module has the output `guarded`: the ids, under fixed keys, of what holds data or keys."""


@dataclass(frozen=True)
class Variable:
    """What the spec cannot or must not hold, and Terraform asks for."""

    name: str
    description: str
    sensitive: bool = False


@dataclass(frozen=True)
class Stack:
    kind: Kind
    subject: str
    """The name of its site, cluster or link."""
    site: Site
    """The cloud site whose region keeps its state."""
    calls: Sequence[Call]
    variables: Sequence[Variable] = ()
    moved: Mapping[str, str] = field(default_factory=dict)
    """New addresses, by old."""

    @property
    def name(self) -> str:
        """It starts with the kind, so no two can clash."""
        return f"{self.kind}-{self.subject}"

    @property
    def folder(self) -> str:
        return f"terraform/stacks/{self.name}"

    @property
    def protected(self) -> bool:
        return self.site.protect and any(call.guarded for call in self.calls)


@dataclass(frozen=True)
class Builder:
    """One family of stacks. `check` also runs on fabrics with errors, as a target's does."""

    check: Callable[[Fabric, Policy], Iterable[Diagnostic]]
    stacks: Callable[[Fabric, Policy], Iterable[Stack]]
    steps: Callable[[Fabric, Policy], Iterable[Step]]
    """What to do once every stack is applied."""
    preparations: Callable[[Fabric, Policy], Iterable[Step]] = lambda fabric, policy: ()
    """What to do before the first."""
