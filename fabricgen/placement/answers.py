"""What `place` says of each job, as data."""

from collections.abc import Sequence
from typing import Any

from fabricgen.placement.engine import Decision
from fabricgen.policy.advice import JOB_FIXES
from fabricgen.policy.decide import Refusal, inherited
from fabricgen.policy.table import Policy
from fabricgen.spec.models.tenants import Job


def as_json(jobs: Sequence[list[tuple[str, Decision]]], currency: str, policy: Policy) -> dict[str, Any]:
    """Each job comes as its parts, by name."""
    return {"currency": currency, "decisions": [_decision(some[0][1], policy) | _parts(some) for some in jobs]}


def _parts(some: list[tuple[str, Decision]]) -> dict[str, Any]:
    pools = {name: decision.offers[0].pool if decision.offers else None for name, decision in some}
    return {"parts": pools} if len(some) > 1 else {}


def _reasons(refusals: list[Refusal]) -> list[str]:
    return list(dict.fromkeys(refusal.reason for refusal in refusals))


def nearest_of(decision: Decision) -> tuple[str, list[str]] | None:
    """For a job without a pool: the pool with least against it, and what to change."""
    if decision.offers or not decision.rejected:
        return None
    pool = min(decision.rejected, key=lambda name: len(decision.rejected[name]))
    return pool, [JOB_FIXES[reason] for reason in _reasons(decision.rejected[pool])]


def _sorted(limit: frozenset[str] | None) -> list[str] | None:
    return None if limit is None else sorted(limit)


def outputs_of(job: Job, policy: Policy) -> dict[str, dict[str, Any]]:
    limits = {name: inherited(policy, job, name) for name in job.outputs}
    return {
        name: {"derived_from": job.datasets, "sites": _sorted(sites), "tenants": _sorted(readers)}
        for name, (sites, readers) in limits.items()
    }


def _decision(decision: Decision, policy: Policy) -> dict[str, Any]:
    nearest = nearest_of(decision)
    return {
        "job": decision.job.name,
        "pool": decision.offers[0].pool if decision.offers else None,
        "rejected": {pool: _reasons(refusals) for pool, refusals in decision.rejected.items()},
        "details": {pool: [refusal._asdict() for refusal in refusals] for pool, refusals in decision.rejected.items()},
        "warnings": decision.warnings,
        "nearest": nearest and {"pool": nearest[0], "changes": nearest[1]},
        "outputs": outputs_of(decision.job, policy),
        "allowed": [
            {
                "pool": offer.pool,
                "bytes_to_move": offer.bytes_to_move,
                "cost": f"{offer.known_cost:.2f}" if offer.priced else None,
                "finish_seconds": round(offer.seconds, 3),
                "transfers": [
                    {"dataset": one.dataset, "sites": one.route.sites, "links": [link.name for link in one.route.links]}
                    for one in offer.transfers
                ],
            }
            for offer in decision.offers
        ],
    }
