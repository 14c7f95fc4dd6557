"""What each cloud supplies for its ends of links."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from fabricgen.diagnostics import Diagnostic
from fabricgen.model.fabric import Site
from fabricgen.targets.terraform.links.layout import End, Layout
from fabricgen.targets.terraform.links.wiring import Wiring
from fabricgen.targets.terraform.stack import Call


class Links(NamedTuple):
    """`peering` builds both ends, and the others one."""

    hub: Callable[[Wiring, Site], Call | None]
    vpn: Callable[[Wiring, End], Call]
    circuit: Callable[[Wiring, End], Call]
    peering: Callable[[Wiring, End], Call]
    keys: str
    """For the README: where a VPN's keys are."""


class CircuitName(NamedTuple):
    """How `attachment.circuit` is written."""

    pattern: str
    noun: str
    example: str
    in_account: Callable[[str], bool]
    """Whether a name means a circuit of the site's own account, and so another one at another site."""
    whole: str | None
    """What a circuit is called, if a link takes all of it and not one VLAN."""


class LinkRules(NamedTuple):
    """What it would refuse at apply."""

    asn_faults: Callable[[End], Iterable[tuple[Site, str]]]
    """Each site whose BGP number it refuses, and why."""
    range_fault: Callable[[End], str | None]
    """Why it refuses the ranges of a VPN or a circuit, which has as many as it needs."""
    circuit_name: CircuitName
    longest_name: int
    circuit_suffix: str
    """The longest that its module adds to a circuit's name."""
    plain_names: bool
    """Whether names hold only lower-case letters, digits and `-`."""
    check: Callable[[Layout], Iterable[Diagnostic]]
    """Rules that no other cloud has."""
