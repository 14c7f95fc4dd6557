"""A report in Prometheus's text format, and a server for it. What is unknown has no series."""

import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from operator import attrgetter
from socketserver import TCPServer
from typing import Any

from fabricgen.agent.health import faults
from fabricgen.agent.report import Gpu, Report
from fabricgen.diagnostics import CannotRun

PREFIX = "fabricgen_agent_"

_OF_GPU = {
    "gpu_memory_bytes": ("memory_bytes", "Its memory."),
    "gpu_memory_used_bytes": ("memory_used_bytes", "Memory in use."),
    "gpu_utilization_ratio": ("utilization", "Share of time that it worked."),
    "gpu_power_watts": ("power.draw_watts", "Power drawn."),
    "gpu_power_cap_watts": ("power.cap_watts", "The cap in force."),
    "gpu_temperature_celsius": ("temperature.gpu_celsius", "Of the chip."),
    "gpu_memory_temperature_celsius": ("temperature.memory_celsius", "Of its memory."),
    "gpu_corrected_errors_total": ("ecc.corrected", "Memory errors corrected since the driver was loaded."),
    "gpu_uncorrected_errors_total": ("ecc.uncorrected", "Memory errors not corrected since the driver was loaded."),
    "gpu_retired_pages": ("repairs.retired_pages", "Pages of memory taken out of use."),
    "gpu_remapped_rows": ("repairs.remapped_rows", "Rows of memory replaced."),
    "gpu_pcie_generation": ("pcie.generation", "It falls while the GPU is idle."),
    "gpu_pcie_lanes": ("pcie.width", "Lanes in use."),
    "gpu_pcie_max_lanes": ("pcie.max_width", "Lanes that it could use."),
    "gpu_pcie_replays_total": ("pcie.replays", "Packets sent again."),
    "gpu_nvlinks": ("nvlink.links", "Links that it has."),
    "gpu_nvlinks_active": ("nvlink.active", "Links that are up."),
    "gpu_nvlink_errors_total": ("nvlink.errors", "Errors on NVLink or XGMI."),
}
HELP = {
    "info": "The source of the report, and the driver.",
    "report_timestamp_seconds": "When the GPUs were last read.",
    "delivery_timestamp_seconds": "When the daemon last took a report; 0 until it has.",
    "fault": "A reason why the node, or one GPU, is unfit for jobs.",
    "problems": "Things that could not be read, by kind.",
    "gpu_info": "What the GPU is.",
    "gpu_throttled": "A reason why its clocks are held down.",
    "gpu_mig_instances": "MIG instances, by profile.",
    "link_rtt_seconds": "The median round trip of the last probes.",
    "link_loss_ratio": "The share of the last probes that got no answer.",
} | {name: help for name, (_, help) in _OF_GPU.items()}

Sample = tuple[str, Mapping[str, object], float | None]


def _of_gpu(gpu: Gpu) -> Iterator[Sample]:
    own: dict[str, object] = {"gpu": gpu.index}
    yield "gpu_info", own | {"uuid": gpu.uuid, "model": gpu.model, "vbios": gpu.firmware.get("vbios")}, 1
    yield from ((name, own, attrgetter(path)(gpu)) for name, (path, _) in _OF_GPU.items())
    yield from (("gpu_throttled", own | {"reason": reason}, 1) for reason in gpu.throttling or ())
    yield from (("gpu_mig_instances", own | {"profile": name}, n) for name, n in (gpu.mig.layout or {}).items())


def _samples(report: Report, delivered: float | None) -> Iterator[Sample]:
    yield "info", {"source": report.source, "driver": report.driver, "runtime": report.runtime}, 1
    yield "report_timestamp_seconds", {}, report.time.timestamp() if report.time else None
    yield "delivery_timestamp_seconds", {}, delivered
    yield from (("fault", {"gpu": one.gpu, "reason": one.reason}, 1) for one in faults(report))
    yield from (("problems", {"kind": kind}, n) for kind, n in Counter(one.kind for one in report.problems).items())
    for gpu in report.gpus:
        yield from _of_gpu(gpu)
    for link, probe in report.links.items():
        yield "link_rtt_seconds", {"link": link}, None if probe.rtt_ms is None else probe.rtt_ms / 1000
        yield "link_loss_ratio", {"link": link}, probe.loss


def _escaped(value: object) -> str:
    return str(value).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def text(report: Report, delivered: float | None = None) -> str:
    series: dict[str, dict[str, float]] = {}
    for name, labels, value in _samples(report, delivered):
        if value is not None:
            pairs = ",".join(f'{key}="{_escaped(one)}"' for key, one in labels.items() if one is not None)
            series.setdefault(name, {})[f"{{{pairs}}}" if pairs else ""] = value
    lines = []
    for name, values in series.items():
        kind = "counter" if name.endswith("_total") else "gauge"
        lines += [f"# HELP {PREFIX}{name} {HELP[name]}", f"# TYPE {PREFIX}{name} {kind}"]
        lines += [f"{PREFIX}{name}{labels} {value!r}" for labels, value in values.items()]
    return "".join(f"{line}\n" for line in lines)


class _Server(ThreadingHTTPServer):
    def server_bind(self) -> None:
        """Without the base class's look-up of its own name, which stalls where DNS does."""
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A scraper that hangs up is no news."""


@contextmanager
def serving(host: str, port: int, answer: Callable[[str], tuple[int, str]]) -> Iterator[int]:
    """Yields the port. `answer` gives the status and the text for a path."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = answer(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    class Server(_Server):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host, port), Handler)
    except (OSError, UnicodeError) as error:
        raise CannotRun(f"cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}") from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
