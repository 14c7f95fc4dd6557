"""The commands that describe fabricgen itself."""

import argparse
from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    explain = Command(commands, "explain", "explain a diagnostic code", "fabricgen explain FG0514").reports()
    explain.add("code", nargs="?", metavar="CODE", help="a code; without one, all are listed")

    catalog = Command(
        commands,
        "catalog",
        "list the known GPUs, cloud regions or instance types",
        "fabricgen catalog gpus",
        "fabricgen catalog instances --format json",
        more="The JSON gives the source of each figure.",
    ).reports()
    catalog.add("section", nargs="?", default="gpus", choices=["gpus", "regions", "instances"], help="default: gpus")

    schema = Command(
        commands,
        "schema",
        "print the JSON Schema that gives editors completion and hover text",
        "fabricgen schema > fabric.schema.json",
        "fabricgen schema job > job.schema.json",
    )
    subject = "a whole spec (the default), one file of a folder spec, or a job file"
    schema.add("subject", nargs="?", default="spec", choices=["spec", "part", "job"], help=subject)
    schema.add("--format", choices=["json"], default="json", help=argparse.SUPPRESS)

    completion = Command(
        commands,
        "completion",
        "print a shell completion script",
        'eval "$(fabricgen completion bash)"',
        "fabricgen completion zsh > ~/.zfunc/_fabricgen",
        "fabricgen completion fish > ~/.config/fish/completions/fabricgen.fish",
    )
    completion.add("shell", choices=["bash", "zsh", "fish"], help="the shell")
