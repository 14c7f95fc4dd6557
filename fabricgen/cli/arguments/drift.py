"""The flags of `drift`."""

from typing import Any


def add(commands: Any) -> None:
    pass
