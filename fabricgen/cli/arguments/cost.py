"""The flags of `cost`."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    Command(
        commands,
        "cost",
        "show each pool's rate, and estimate a month by site, pool and tenant",
        "fabricgen cost fabric.yaml",
        "fabricgen cost fabric.yaml --format csv > estimate.csv",
        more="A price that the spec does not give is unknown, and the totals that lack it say so.",
    ).reads_spec("csv")
