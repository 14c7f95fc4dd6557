"""The flags of `pack`."""

from typing import Any

from fabricgen.cli.arguments.base import Command, count


def add(commands: Any) -> None:
    pack = Command(
        commands,
        "pack",
        "compare ways to pick nodes, by how much GPU each hands out",
        "fabricgen pack nodes.csv pods.csv",
        "fabricgen pack nodes.csv pods.csv --runs 10 --format json",
        more="The files are as in Alibaba's 2023 GPU trace. Pods arrive until they ask for 130% of the GPUs.",
    ).reports()
    pack.path("nodes", "NODES", "CSV with the columns sn, cpu_milli, memory_mib and gpu")
    pack.path("pods", "PODS", "CSV with the columns name, cpu_milli, memory_mib, num_gpu and gpu_milli")
    pack.add("--runs", type=count, default=3, metavar="N", help="orders of arrival to try (default: 3)")
    pack.add("--seed", type=int, default=42, metavar="N", help="that of the first run (default: 42)")
