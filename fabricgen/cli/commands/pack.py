"""`fabricgen pack`."""

from argparse import Namespace
from itertools import product
from statistics import fmean

from fabricgen.cli import loading
from fabricgen.cli.console import print_json, print_table
from fabricgen.cli.progress import progress
from fabricgen.simulation.alibaba import read_nodes, read_pods
from fabricgen.simulation.packing.experiment import OFFERED, STRATEGIES, allocation, at
from fabricgen.spec.tree import Unreadable


def run(args: Namespace) -> int:
    try:
        nodes, pods = read_nodes(args.nodes), read_pods(args.pods)
    except Unreadable as error:
        loading.refuse(args, [error.diagnostic])
    for path, entries in ((args.nodes, nodes), (args.pods, pods)):
        if not any(entry.gpus for entry in entries):
            loading.stop(f"{path} has no row with a GPU")
    runs: dict[str, list[dict[int, float]]] = {name: [] for name in STRATEGIES}
    with progress() as show:
        for done, (name, number) in enumerate(product(STRATEGIES, range(args.runs))):
            show(f"packing by {name}", done, len(STRATEGIES) * args.runs)
            runs[name].append(allocation(nodes, pods, name, args.seed + number))
    figures = {
        name: {
            "allocated_at_100": fmean(at(one, 100) for one in all_runs),
            "allocated_at_130": fmean(last),
            "least_at_130": min(last),
            "most_at_130": max(last),
        }
        for name, all_runs in runs.items()
        for last in [[at(one, OFFERED) for one in all_runs]]
    }
    if args.format == "json":
        print_json({"nodes": len(nodes), "gpus": sum(node.gpus for node in nodes), "strategies": figures})
    else:
        rows = [(name, *(f"{share:.2%}" for share in shares.values())) for name, shares in figures.items()]
        print_table(rows, ("Strategy", "Handed out at 100% asked", "At 130%", "Worst run", "Best run"))
    return 0
