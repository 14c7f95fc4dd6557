"""The flags of `attest`."""

from typing import Any


def add(commands: Any) -> None:
    pass
