"""What a reader of a bill should know before sending it on."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal

from fabricgen.billing.ledger import Bill
from fabricgen.diagnostics import Diagnostic, Rule, listed, plural, quoted

UNATTRIBUTED = Rule(
    "FG2701",
    "warning",
    "A part of a bill belongs to no tenant",
    "Jobs ran under an account or a namespace that no tenant has, or a dataset lists no `tenants`. The cost is in "
    "every total, under no tenant.",
)
UNPRICED = Rule(
    "FG2702",
    "warning",
    "A part of a bill has no price",
    "The spec lacks a price or a size, or the records do not tell a job's pool. The quantity is shown and the cost is "
    "unknown, so the totals are lower than the truth.",
)
OVERFULL = Rule(
    "FG2703",
    "warning",
    "Jobs held more of a pool than the spec gives it",
    "The pool was larger then than the spec says, or the records hold jobs that the scheduler lost track of. Its idle "
    "capacity is negative on those days.",
)
INCOMPLETE = Rule(
    "FG2704",
    "warning",
    "The records may not tell all of a period",
    "The bill is right for what the records show, and whatever they leave out counts as idle. Bill a period after it "
    "has ended, from records that were taken after that.",
)

_DOUBTS = {
    "stale": (
        "had not ended when last heard of, before the period's end",
        "each is billed until then; get newer records",
    ),
    "uncertain": ("went missing at a cluster", "each is billed until that was noticed; `--sacct` gives the true times"),
    "mismatched": (
        "had an `Elapsed` that is not the time from start to end",
        "check the zone of sacct's times; if they were suspended, add the column `Suspended`",
    ),
    "without_gpus": (
        "held no GPU on nodes that have some, at no charge",
        "if they did hold GPUs, add `gres/gpu` to Slurm's `AccountingStorageTRES`",
    ),
}
_NOISE = Decimal("0.01")


def findings(bill: Bill) -> Iterator[Diagnostic]:
    strangers, orphans, overfull = set[str](), set[str](), set[str]()
    unpriced: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for who, what, _, quantity, _ in bill.charges:
        if what.lacks:
            unpriced[what.item, what.lacks].add(what.resource)
        if what.kind == "idle" and quantity < -_NOISE:
            overfull.add(what.resource)
        elif what.kind == "use" and who.tenant is None:
            if what.item == "storage" and not who.account:
                orphans.add(what.resource)
            else:
                strangers.add(who.account or "")
    yield from bill.findings
    if strangers:
        help = "add each to a tenant's `accounts` or `namespaces`"
        yield UNATTRIBUTED.at(("tenants",), f"jobs ran as {_some(strangers)}, which no tenant has", help)
    if orphans:
        yield UNATTRIBUTED.at(("datasets",), f"no tenant pays for keeping {_some(orphans)}", "give each its `tenants`")
    for (item, lacks), resources in sorted(unpriced.items()):
        yield UNPRICED.at((), f"the cost of {item} for {_some(resources)} is unknown", lacks)
    if overfull:
        help = "bill by the spec of that time, and look at `sacctmgr show runawayjobs`"
        yield OVERFULL.at((), f"on some days jobs held more of {_some(overfull)} than there is", help)
    for name, count in sorted(bill.jobs.items()):
        if count and name in _DOUBTS:
            yield INCOMPLETE.at((), f"{plural(count, 'job')} {_DOUBTS[name][0]}", _DOUBTS[name][1])


def _some(names: set[str]) -> str:
    return listed(map(quoted, sorted(names)), most=5)
