"""Why a job that was placed may no longer start: time has passed, and the spec may be another."""

from fabricgen.daemon.records import Record, Sent
from fabricgen.daemon.table import Table
from fabricgen.database import Transaction
from fabricgen.policy.decide import refusals
from fabricgen.spec.models.tenants import Job


def drains(tx: Transaction) -> frozenset[tuple[str, str]]:
    return frozenset((kind, name) for kind, name in tx.rows("SELECT kind, name FROM drains"))


def _waiting(record: Record) -> list[Sent]:
    return [part for part in record.parts if not part.started and not part.over]


def _of_policy(table: Table, part: Sent, now: float) -> str | None:
    job, pool = Job.model_validate(part.job), table.fabric.pools.get(part.pool)
    if pool is None or pool.site.name != part.site:
        return f"the spec no longer has {part.pool} at {part.site}"
    return next((one.detail for one in refusals(table.policy, job, part.pool, now + job.duration)), None)


def before_release(tx: Transaction, table: Table, record: Record, now: float) -> str | None:
    drained = frozenset() if record.released else drains(tx)
    for part in _waiting(record):
        if why := _of_policy(table, part, now):
            return why
        if drained & {("pool", part.pool), ("cluster", part.cluster), ("site", part.site)}:
            return f"{part.pool} is drained"
    return None


def after_release(table: Table, record: Record, now: float) -> str | None:
    """Why a job that its clusters have not wholly started must be taken back."""
    for part in _waiting(record) if record.released else ():
        if why := _of_policy(table, part, now):
            return why
        patience = table.fabric.clusters[part.cluster].ordering.gang_timeout
        if len(record.parts) > 1 and now - (record.released or now) > patience:
            return f"its part in {part.pool} did not start with the others"
    return None
