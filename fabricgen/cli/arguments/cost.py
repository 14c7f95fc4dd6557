"""The flags of `cost`."""

from typing import Any


def add(commands: Any) -> None:
    pass
