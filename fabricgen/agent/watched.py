"""Runs a program that may hang in the kernel, where no signal ends it."""

import os
import selectors
import subprocess
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

_MOST_BYTES = 2**25


class Outcome(NamedTuple):
    output: str
    status: int | None
    """None if it fell silent for too long."""
    process: subprocess.Popen[bytes]


class Runner:
    """Remembers what it could not kill, so that no second process is sent after the first."""

    def __init__(self, patience: float) -> None:
        self.patience = patience
        self._stuck: dict[Hashable, subprocess.Popen[bytes]] = {}

    def blame(self, what: Hashable, outcome: Outcome) -> None:
        self._stuck[what] = outcome.process

    def stuck(self) -> set[Hashable]:
        self._stuck = {what: process for what, process in self._stuck.items() if process.poll() is None}
        return set(self._stuck)

    def run(self, command: Sequence[str]) -> Outcome:
        """Both of its streams, until it ends or is silent for `patience` seconds. Raises `OSError`."""
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert process.stdout
        output, status = bytearray(), None
        try:
            with process.stdout, selectors.DefaultSelector() as selector:
                selector.register(process.stdout, selectors.EVENT_READ)
                while len(output) < _MOST_BYTES and selector.select(self.patience):
                    if not (chunk := os.read(process.stdout.fileno(), 2**16)):
                        with suppress(subprocess.TimeoutExpired):
                            status = process.wait(self.patience)
                        break
                    output += chunk
        finally:
            process.kill()
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        return Outcome(output.decode("utf-8", "replace"), status, process)
