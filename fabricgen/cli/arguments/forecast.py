"""The flags of `forecast`."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    forecast = Command(
        commands,
        "forecast",
        "forecast 12 months of demand: when to order, whether to buy, spares and checkpoints",
        "fabricgen forecast fabric.yaml",
        "fabricgen forecast fabric.yaml --history bills/*.json --format html > forecast.html",
    ).reads_spec("html")
    what = "past use: the JSON or CSV of `chargeback`, or a CSV of month, gpu and gpu_hours"
    forecast.path("--history", "FILE", what, nargs="+", action="extend", default=[])
