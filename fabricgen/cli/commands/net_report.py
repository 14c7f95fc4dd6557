import sys
from argparse import Namespace

from fabricgen.cli import loading
from fabricgen.cli.console import paint, print_json, print_table, printable, tell, write_utf8
from fabricgen.cli.report import print_diagnostics
from fabricgen.cli.without import named_failures
from fabricgen.diagnostics import has_errors
from fabricgen.output.atomic import replace_files
from fabricgen.reports import network_tables, pictures
from fabricgen.reports.network import Data, network_report


def run(args: Namespace) -> int:
    compiled, findings = loading.network(args)
    report = network_report(compiled.fabric, compiled.policy, named_failures(compiled.fabric, args.without or []))
    report["diagnostics"] = [found.as_json() for found in findings]
    if args.out:
        replace_files({args.out / name: render(report).encode() for name, render in pictures.FORMATS.values()})
        tell(f"Wrote {args.out / 'report.html'}, and the diagram beside it as SVG, Mermaid and DOT.")
    if args.format == "json":
        print_json(report)
    elif args.format == "text":
        _print(report)
        print_diagnostics(findings, sys.stdout, brief=True)
    else:
        write_utf8(pictures.FORMATS[args.format][1](report))
    return int(has_errors(findings) or not all(workload["fits"] for workload in report["workloads"].values()))


def _print(report: Data) -> None:
    for name, workload in report["workloads"].items():
        verdict = paint(network_tables.verdict(workload), "good" if workload["fits"] else "error")
        print(f"{paint(printable(name), 'bold')} ({workload['kind']}) {verdict}: {printable(workload['summary'])}")
        parts = [(exchange["purpose"], exchange["working"]) for exchange in workload["exchanges"]]
        priced = [
            one["text"] + (" (price unknown)" if one["monthly_cost"] is None else "") for one in workload["remedies"]
        ]
        parts += [("in its pools", workload["within_pools"]), ("remedies", priced)]
        print_table(
            [("" if at else title, line) for title, lines in parts for at, line in enumerate(lines)], indent="  "
        )
        print()
    for table in network_tables.tables(report):
        print(paint(table.title, "bold"))
        print_table(table.rows, [title.upper() for title in table.header] if table.rows else (), indent="  ")
        print("".join(f"  {printable(note)}\n" for note in table.notes))
