"""Reads the node again and again, and passes each report on. A daemon that is away holds up no reading."""

import random
import threading
import time
from collections.abc import Callable

from fabricgen.agent import metrics
from fabricgen.agent.health import faults
from fabricgen.agent.report import Report
from fabricgen.diagnostics import CannotRun

LONGEST_PAUSE = 60.0


def pause_after(failures: int, asked: float = 0) -> float:
    """It doubles, and is spread out, so that a fleet does not come back all at once."""
    return max(min(asked, 5 * LONGEST_PAUSE), min(2.0 ** min(failures, 10), LONGEST_PAUSE) * random.uniform(0.5, 1))


class Agent:
    """`send` raises `CannotRun`. `log` hears of changes only."""

    def __init__(
        self, read: Callable[[], Report], send: Callable[[Report], None] | None, log: Callable[[str], None]
    ) -> None:
        self._read, self._send, self._log = read, send, log
        self._latest: Report | None = None
        self._delivered = 0.0 if send else None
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

    def run(self, interval: float) -> None:
        """Until `stopping` is set, or a signal raises."""
        if self._send:
            threading.Thread(target=self._deliver, args=[self._send], daemon=True).start()
        said = None
        try:
            while not self.stopping.is_set():
                start = time.monotonic()
                self._latest = self._read()
                self._fresh.set()
                if (now := "; ".join(map(str, faults(self._latest)))) != said:
                    self._log(f"unfit: {now}" if now else "the GPUs are fit")
                said = now
                self.stopping.wait(max(start + interval - time.monotonic(), interval / 10))
        finally:
            self.stopping.set()
            self._fresh.set()

    def _deliver(self, send: Callable[[Report], None]) -> None:
        """Only the newest report is ever sent: an old one would mislead."""
        failures, said = 0, None
        while self._fresh.wait() and not self.stopping.is_set():
            self._fresh.clear()
            assert self._latest
            try:
                send(self._latest)
            except Exception as error:  # This thread must outlive any fault, or the node would fall silent.
                failures += 1
                now = f"{error if isinstance(error, CannotRun) else repr(error)}; trying again"
                pause = pause_after(failures, getattr(error, "retry_after", 0))
            else:
                failures, now, pause, self._delivered = 0, "the daemon takes the reports", 0, time.time()
            if now != said:
                self._log(now)
            said = now
            if failures:
                self.stopping.wait(pause)
                self._fresh.set()
