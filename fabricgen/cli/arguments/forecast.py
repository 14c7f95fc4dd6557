"""The flags of `forecast`."""

from typing import Any


def add(commands: Any) -> None:
    pass
