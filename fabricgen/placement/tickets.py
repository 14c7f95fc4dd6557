"""What goes into the scheduler, and what comes out."""

from dataclasses import dataclass
from decimal import Decimal

from fabricgen.placement.engine import Offer
from fabricgen.placement.ledger import Charge
from fabricgen.placement.live import Booking
from fabricgen.placement.parts import Part
from fabricgen.policy.decide import Refusal
from fabricgen.spec.models.tenants import Job

MOST_ATTEMPTS = 100


@dataclass(slots=True)
class Ticket:
    id: str
    job: Job
    submitted: float
    attempt: int = 1
    site: str | None = None
    """Where its checkpoint lies."""
    avoid: frozenset[str] = frozenset()
    """The pools whose cluster has refused it."""
    not_before: float = 0.0


@dataclass(slots=True)
class Assignment:
    key: str
    part: Part
    offer: Offer
    booking: Booking

    def used(self, share: float) -> Charge:
        """If it ran for this share of its duration. Its data has moved all the same."""
        used = self.booking.charge.times(share)
        for move in self.offer.transfers:
            used.cost += move.route.price_per_gb * (move.size or 0) * Decimal(str(1 - share)) / 10**9
        return used


@dataclass(slots=True)
class Outcome:
    """It starts if it has assignments, and waits if it has none, unless it is `hopeless`."""

    ticket: Ticket
    assignments: tuple[Assignment, ...] = ()
    passed: tuple[tuple[str, Refusal], ...] = ()
    """The best pools that policy allows and that it did not get, and why."""
    hopeless: bool = False
