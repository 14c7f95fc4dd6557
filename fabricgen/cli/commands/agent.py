"""`fabricgen agent`."""

import socket
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime

from fabricgen.agent import metrics, probes, saved
from fabricgen.agent.client import Client
from fabricgen.agent.health import faults
from fabricgen.agent.live import Machine
from fabricgen.agent.loop import Agent, Uplink
from fabricgen.agent.report import Gpu, Report
from fabricgen.cli import loading
from fabricgen.cli.console import paint, print_json, print_table, printable, tell
from fabricgen.cli.extras import needing
from fabricgen.diagnostics import CannotRun, plural, quoted
from fabricgen.spec.tree import Unreadable

_UNKNOWN = "?"


def run(args: Namespace) -> int:
    _check(args)
    read, uplink = _reader(args), _uplink(args)
    try:
        if args.once or not (args.listen or uplink):
            report = read()
            print_json(report.to_data()) if args.format == "json" else _print(report)
            if uplink:
                with uplink.round():
                    uplink.send(report)
                    if verdict := uplink.attest(report):
                        tell(f"fabricgen: {verdict}")
            return 0
        agent = Agent(read, uplink, lambda text: tell(f"fabricgen: {text}"))
        with ExitStack() as stack:
            if args.listen:
                port = stack.enter_context(metrics.serving(args.listen[0], args.listen[1], agent.answer))
                tell(f"fabricgen: serving /metrics on port {port}")
            agent.run(args.interval)
    except Unreadable as error:
        loading.refuse(args, [error.diagnostic])
    return 0


def _check(args: Namespace) -> None:
    if args.server and not args.cert:
        raise CannotRun("--server needs --cert: the daemon knows a node by its certificate")
    if not args.server and any([args.cert, args.key, args.ca, args.attest_key, args.attest_tpm, args.attest_gpus]):
        raise CannotRun("the flags for certificates and attestation need --server")
    if args.once and args.listen:
        raise CannotRun("--once would stop before --listen could serve anything")
    links = [link for link, _ in args.probe]
    if twice := [link for link in links if links.count(link) > 1]:
        raise CannotRun(f"--probe names the link {quoted(twice[0])} twice")


def _reader(args: Namespace) -> Callable[[], Report]:
    machine = None if args.files else Machine(args.timeout)

    def read() -> Report:
        links, problems = probes.probe_all(dict(args.probe))
        report = machine.read() if machine else saved.read(*args.files)
        # A saved file may be another node's, and of any age. The daemon takes the name from the certificate.
        host = socket.gethostname().partition(".")[0] if machine and not args.server else None
        update = {
            "node": args.node or report.node or host or None,
            "cluster": args.cluster or report.cluster,
            "time": report.time or (_time(args) if machine or args.server or args.listen else None),
            "links": report.links | links,
            "problems": (*report.problems, *problems),
        }
        return report.model_copy(update=update)

    return read


def _time(args: Namespace) -> datetime:
    """A saved file is as old as its last writing, so one that is no longer renewed goes stale."""
    written = [path.stat().st_mtime for path in args.files if path.is_file()]
    return datetime.fromtimestamp(min(written), UTC) if written else datetime.now(UTC)


def _uplink(args: Namespace) -> Uplink | None:
    if not args.server:
        return None
    client = Client(args.server, args.cert, args.key, args.ca)
    uplink = Uplink(lambda report: client.post("/v1/reports", report.to_data()), round=client.round)
    if not (args.attest_key or args.attest_tpm or args.attest_gpus):
        return uplink
    with needing("agent"):
        from fabricgen.agent import attest
    options = attest.Options.of(args.attest_key, args.attest_tpm, args.attest_gpus)
    return uplink._replace(attest=lambda report: attest.answer(client, report, options) if options else None)


def _of(part: float | None, whole: float | None, unit: str = "", scale: float = 1) -> str:
    if part is None and whole is None:
        return _UNKNOWN
    return "/".join(_UNKNOWN if one is None else f"{one / scale:.0f}" for one in (part, whole)) + unit


def _row(gpu: Gpu) -> list[object]:
    heat = gpu.temperature.gpu_celsius
    return [
        gpu.index,
        gpu.model or _UNKNOWN,
        _of(gpu.memory_used_bytes, gpu.memory_bytes, " GiB", 2**30),
        _UNKNOWN if gpu.utilization is None else f"{gpu.utilization:.0%}",
        _of(gpu.power.draw_watts, gpu.power.cap_watts, " W"),
        _UNKNOWN if heat is None else f"{heat:.0f} C",
        _of(gpu.pcie.width, gpu.pcie.max_width),
        _of(gpu.nvlink.active, gpu.nvlink.links),
        "off" if gpu.ecc.enabled is False else _of(gpu.ecc.corrected, gpu.ecc.uncorrected),
    ]


def _remarks(gpu: Gpu) -> list[str]:
    found = [f"partitioned as {gpu.partition}"] if gpu.partition not in (None, "spx") else []
    if gpu.mig.enabled:
        layout = gpu.mig.layout
        shown = ", ".join(f"{count} x {name}" for name, count in (layout or {}).items())
        found.append(f"MIG {shown or ('of an unknown layout' if layout is None else 'with no instance')}")
    return found + ([f"clocks held by {', '.join(gpu.throttling)}"] if gpu.throttling else [])


def _print(report: Report) -> None:
    said = f"{plural(len(report.gpus), 'GPU')}, driver {report.driver or 'unknown'}, source {report.source}"
    print(paint(printable(f"{report.node}: {said}" if report.node else said), "bold"))
    if report.gpus:
        header = ["GPU", "model", "memory", "use", "power/cap", "heat", "PCIe lanes", "NVLinks", "ECC fixed/not"]
        print()
        print_table([_row(gpu) for gpu in report.gpus], header)
    if report.links:
        rows = [
            [
                name,
                one.target or _UNKNOWN,
                "no answer" if one.rtt_ms is None else f"{one.rtt_ms:g} ms",
                _UNKNOWN if one.loss is None else f"{one.loss:.0%}",
            ]
            for name, one in report.links.items()
        ]
        print()
        print_table(rows, ["link", "to", "round trip", "loss"])
    unfit = [str(fault) for fault in faults(report)]
    lines = [f"GPU {gpu.index}: {printable(remark)}" for gpu in report.gpus for remark in _remarks(gpu)]
    for problem in report.problems:
        if (text := ("" if problem.gpu is None else f"GPU {problem.gpu}: ") + problem.message) not in unfit:
            lines.append(f"{paint('note', 'note')}: {text}")
    if lines := lines + [f"{paint('unfit', 'error')}: {text}" for text in unfit]:
        print("", *lines, sep="\n")
