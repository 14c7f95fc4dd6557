"""A bill as CSV in the columns of FOCUS 1.2, the FinOps Foundation's format for cost and usage."""

import csv
import io
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal

from fabricgen.billing.charges import Charge
from fabricgen.billing.ledger import Bill
from fabricgen.reports.spreadsheet import cell

Row = dict[str, str | Decimal | None]

_SERVICES = {
    "compute": ("Compute", "Compute", "Other (Compute)", "Pool"),
    "energy": ("Energy", "Compute", "Other (Compute)", "Pool"),
    "egress": ("Egress", "Networking", "Network Connectivity", "Link"),
    "storage": ("Storage", "Storage", "Other (Storage)", "Dataset"),
}
_WORDS = {"compute": "Use of", "energy": "Energy for", "egress": "Data sent over", "storage": "A copy of"}
_WORDS |= {"idle": "Idle capacity of", "tiers": "Taken back from the factor for isolation in"}
COLUMNS = (
    *("BilledCost", "BillingAccountId", "BillingAccountName", "BillingCurrency", "BillingPeriodEnd"),
    *("BillingPeriodStart", "ChargeCategory", "ChargeClass", "ChargeDescription", "ChargeFrequency", "ChargePeriodEnd"),
    *("ChargePeriodStart", "ConsumedQuantity", "ConsumedUnit", "ContractedCost", "EffectiveCost", "InvoiceIssuerName"),
    *("ListCost", "PricingQuantity", "PricingUnit", "ProviderName", "PublisherName", "RegionId", "RegionName"),
    *("ResourceId", "ResourceName", "ResourceType", "ServiceCategory", "ServiceName", "ServiceSubcategory"),
    *("SubAccountId", "SubAccountName", "Tags", "x_Account", "x_Allocation", "x_GpuClass", "x_Price", "x_Project"),
)
_IN_JSON = re.compile(r";(?=[\" ]*[=+\-@])")


def _utc(moment: int) -> str:
    return f"{datetime.fromtimestamp(moment // 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _row(charge: Charge) -> Row:
    """FOCUS has no way to say that a cost is unknown. Nothing is billed for it, and `x_Price` says why."""
    who, what, _, quantity, cost = charge
    service, category, subcategory, kind = _SERVICES[what.item]
    used, words = what.kind != "tiers", _WORDS[what.item if what.kind == "use" else what.kind]
    tags = _IN_JSON.sub(r"\\u003b", json.dumps(dict(who.tags))) if who.tags else None
    return {
        **dict.fromkeys(("BilledCost", "ContractedCost", "EffectiveCost", "ListCost"), (cost or 0) + Decimal("0.00")),
        "ChargeCategory": "Usage" if used else "Adjustment",
        "ChargeClass": None,
        "ChargeDescription": f"{words} {what.resource}" + " (price unknown, not billed)" * (cost is None),
        "ChargeFrequency": "Recurring" if what.kind == "idle" else "Usage-Based",
        **dict.fromkeys(("ConsumedQuantity", "PricingQuantity"), quantity if used else None),
        **dict.fromkeys(("ConsumedUnit", "PricingUnit"), what.unit if used else None),
        **dict.fromkeys(("RegionId", "RegionName"), what.site),
        "ResourceId": f"{kind.lower()}/{what.resource}" + f"/{what.site}" * (what.item == "storage"),
        "ResourceName": what.resource,
        "ResourceType": kind,
        "ServiceCategory": category,
        "ServiceName": service,
        "ServiceSubcategory": subcategory,
        **dict.fromkeys(("SubAccountId", "SubAccountName"), who.tenant),
        "Tags": tags,
        "x_Account": who.account,
        "x_Allocation": "Idle" if what.kind != "use" else "Tenant" if who.tenant else "Unattributed",
        "x_GpuClass": what.gpu_class,
        "x_Price": "Unknown" if cost is None else "Known",
        "x_Project": who.project,
    }


def as_csv(bill: Bill) -> Iterator[str]:
    """A line at a time, by day."""
    period, text = bill.period, io.StringIO()
    writer, cuts = csv.writer(text), [_utc(cut) for cut in period.cuts]
    ours = ("BillingAccountId", "BillingAccountName", "InvoiceIssuerName", "ProviderName", "PublisherName")
    common: Row = dict.fromkeys(ours, bill.fabric.name)
    common |= {
        "BillingCurrency": bill.fabric.currency,
        "BillingPeriodStart": _utc(period.start),
        "BillingPeriodEnd": cuts[-1],
    }
    yield ",".join(COLUMNS) + "\r\n"
    for charge in sorted(bill.charges, key=lambda one: (one.slot, one.what.resource, one.what.item, repr(one.owner))):
        row = common | _row(charge) | {"ChargePeriodStart": cuts[charge.slot], "ChargePeriodEnd": cuts[charge.slot + 1]}
        text.seek(text.truncate(0))
        writer.writerow([cell(row[name]) for name in COLUMNS])
        yield text.getvalue()
