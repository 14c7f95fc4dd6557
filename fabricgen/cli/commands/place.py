from argparse import Namespace

from fabricgen.cli import loading
from fabricgen.cli.console import paint, print_json, print_table, printable
from fabricgen.diagnostics import listed, plural
from fabricgen.placement import answers, parts
from fabricgen.placement.engine import Decision, Engine, Offer
from fabricgen.policy.table import Policy
from fabricgen.spec.load import load_jobs
from fabricgen.spec.units import DURATION, SIZE


def run(args: Namespace) -> int:
    report, (jobs, mistakes) = loading.check(args), load_jobs(args.jobs)
    if mistakes or not report.compiled:
        loading.refuse(args, [*report.diagnostics, *mistakes])
    fabric, now = report.compiled.fabric, loading.now(args)
    engine = Engine(fabric, report.compiled.policy)
    split = [parts.decide(engine, job, now) for job in jobs]
    if args.format == "json":
        print_json(answers.as_json(split, fabric.currency, report.compiled.policy))
    else:
        for index, (part, decision) in enumerate(one for some in split for one in some):
            print(end="\n" if index else "")
            _print(decision, part, fabric.currency, report.compiled.policy)
    return 0 if all(some[0][1].offers for some in split) else 1


def _summary(offer: Offer, currency: str) -> str:
    cost = f"costs {offer.known_cost:,.2f} {currency}" if offer.priced else "cost unknown (no rate)"
    moves = [
        f"moves {one.dataset} ({SIZE.rounded(one.size) if one.size else 'size unknown'}) {' > '.join(one.route.sites)}"
        for one in offer.transfers
    ]
    return "; ".join([*(moves or ["moves no data"]), cost, f"ends in {DURATION.rounded(offer.seconds)}"])


def _print(decision: Decision, part: str, currency: str, policy: Policy) -> None:
    verdict = paint(decision.offers[0].pool, "good") if decision.offers else paint("no pool", "error")
    refused = "" if decision.offers else f" ({plural(len(decision.rejected), 'pool')} tried)"
    name = (decision.job.name or "") + ("" if part == parts.MAIN else f" ({part})")
    print(f"{printable(name)}: {verdict}{refused}")
    rows = [
        (one.pool, "allowed" if rank else "chosen", _summary(one, currency)) for rank, one in enumerate(decision.offers)
    ]
    for pool, refusals in decision.rejected.items():
        rows += [("" if index else pool, *refusal) for index, refusal in enumerate(refusals)]
    print_table(rows, indent="  ")
    for warning in decision.warnings:
        print(f"  {paint('Warning', 'warning')}: {warning}.")
    if nearest := answers.nearest_of(decision):
        print(f"  To run in {nearest[0]}: {'; and '.join(nearest[1])}.")
    for name, output in answers.outputs_of(decision.job, policy).items():
        sites, readers = (
            listed(output[key]) or "none" if output[key] is not None else "any" for key in ("sites", "tenants")
        )
        print(printable(f"  The output {name} is held to sites: {sites}; and to tenants: {readers}."))
