"""Reads the node again and again, and passes each report on. A daemon that is away holds up no reading."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from fabricgen.agent import metrics
from fabricgen.agent.health import faults
from fabricgen.agent.report import Report
from fabricgen.diagnostics import CannotRun, plural

LONGEST_PAUSE = 60.0


def pause_after(failures: int, asked: float = 0) -> float:
    """It doubles, and is spread out, so that a fleet does not come back all at once."""
    return max(min(asked, 5 * LONGEST_PAUSE), min(2.0 ** min(failures, 10), LONGEST_PAUSE) * random.uniform(0.5, 1))


class Uplink(NamedTuple):
    """`send` and `attest` raise `CannotRun`, and are called within one `round`.

    `attest` gives a line for the log if it answered a challenge.
    """

    send: Callable[[Report], object]
    attest: Callable[[Report], str | None] = lambda report: None
    round: Callable[[], AbstractContextManager[None]] = nullcontext


class Agent:
    """`log` hears of changes only."""

    def __init__(self, read: Callable[[], Report], uplink: Uplink | None, log: Callable[[str], None]) -> None:
        self._read, self._uplink, self._log = read, uplink, log
        self._said: dict[str, str] = {}
        self._latest: Report | None = None
        self._delivered = 0.0 if uplink else None
        self._fresh, self.stopping = threading.Event(), threading.Event()

    def answer(self, path: str) -> tuple[int, str]:
        if path not in ("/metrics", "/healthz"):
            return 404, "there are /metrics and /healthz\n"
        if (report := self._latest) is None:
            return 503, "the first report is not ready\n"
        if path == "/metrics":
            return 200, metrics.text(report, self._delivered)
        # A container keeps the libraries that it started with, so after a new driver only a restart helps.
        return (503, "no driver answers\n") if report.source == "none" else (200, "ok\n")

    def _say(self, topic: str, text: str | None) -> None:
        if text and text != self._said.get(topic):
            self._said[topic] = text
            self._log(text)

    def run(self, interval: float) -> None:
        """Until `stopping` is set, or a signal raises."""
        if self._uplink:
            threading.Thread(target=self._deliver, args=[self._uplink], daemon=True).start()
        try:
            while not self.stopping.is_set():
                start = time.monotonic()
                self._latest = report = self._read()
                self._fresh.set()
                unfit = "; ".join(map(str, faults(report)))
                self._say("fitness", f"unfit: {unfit}" if unfit else f"{plural(len(report.gpus), 'GPU')}, and no fault")
                self.stopping.wait(max(start + interval - time.monotonic(), interval / 10))
        finally:
            self.stopping.set()
            self._fresh.set()

    def _deliver(self, uplink: Uplink) -> None:
        """Only the newest report is sent. This thread must outlive any fault, or the node would fall silent."""
        failures = 0
        while self._fresh.wait() and not self.stopping.is_set():
            self._fresh.clear()
            report = self._latest
            assert report
            with uplink.round():
                try:
                    uplink.send(report)
                except Exception as error:
                    failures += 1
                    self._say("delivery", f"{_why(error)}; trying again")
                    self.stopping.wait(pause_after(failures, getattr(error, "retry_after", 0)))
                    self._fresh.set()
                    continue
                failures, self._delivered = 0, time.time()
                self._say("delivery", "the daemon takes the reports")
                try:
                    self._say("attestation", uplink.attest(report))
                except Exception as error:
                    self._say("attestation", _why(error))


def _why(error: Exception) -> str:
    return str(error) if isinstance(error, CannotRun) else repr(error)
