"""The flags of `chargeback`."""

from typing import Any


def add(commands: Any) -> None:
    pass
