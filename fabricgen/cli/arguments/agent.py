"""The flags of `agent`."""

import argparse
from typing import Any

from fabricgen.cli.arguments.base import Command


def _seconds(text: str) -> float:
    from fabricgen.spec import units

    try:
        seconds = float(units.DURATION.parse(text))
    except units.Invalid:
        seconds = 0
    if not 0.1 <= seconds <= 3600:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time from 100ms to 1h, such as 30s")
    return seconds


def _name(text: str) -> str:
    if not 0 < len(text) <= 253 or not text.isprintable():
        raise argparse.ArgumentTypeError(f"{text!r} is not a name of 1 to 253 printable characters")
    return text


def _host(text: str) -> tuple[str, int | None]:
    from fabricgen.spec.models.agent import host_and_port
    from fabricgen.spec.units import Invalid

    try:
        return host_and_port(text)
    except Invalid as error:
        raise argparse.ArgumentTypeError(f"{error.message}; {error.help}") from None


def _listen(text: str) -> tuple[str, int]:
    host, port = _host(text)
    if port is None:
        raise argparse.ArgumentTypeError(f"{text!r} has no port; write it as in 0.0.0.0:8471")
    return host, port


def _probe(text: str) -> tuple[str, str]:
    link, _, target = text.rpartition("=")
    if not link or _host(target)[1] == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a link and a host, such as fra-ams=10.20.0.5:22")
    return _name(link), target


def add(commands: Any) -> None:
    agent = Command(
        commands,
        "agent",
        "report this node's GPUs and links",
        "fabricgen agent --format json > node.json",
        "fabricgen agent --from nvidia-smi.xml",
        "fabricgen agent --listen 0.0.0.0:8471 --server https://daemon:8470 --cert tls.crt --key tls.key --ca ca.crt",
        more="It prints one report, or with --listen or --server runs until stopped.\n"
        "What it cannot read is unknown in the report, which says why; the exit status is still 0.",
    ).reports()
    saved = "read the saved output of `nvidia-smi -q -x`, or of amd-smi with --json, whose several files merge"
    agent.path("--from", "FILE", saved, dest="files", action="extend", nargs="+", default=[])
    node = "its name in its scheduler (default: the short host name, or with --server that in its certificate)"
    agent.add("--node", type=_name, metavar="NAME", help=node)
    agent.add("--cluster", type=_name, metavar="NAME", help="its cluster in the spec")
    probe = "time a link to HOST, by TCP with a port and by ping without; may be repeated"
    agent.add("--probe", type=_probe, action="append", default=[], metavar="LINK=HOST[:PORT]", help=probe)
    agent.add("--timeout", type=_seconds, default=30.0, metavar="TIME", help="for each driver call (default: 30s)")
    agent.add("--listen", type=_listen, metavar="HOST:PORT", help="serve /metrics and /healthz, over plain HTTP")
    agent.add("--server", metavar="URL", help="send each report to this daemon")
    agent.path("--cert", "FILE", "the node's certificate, read afresh for each report")
    agent.path("--key", "FILE", "its key (default: in the certificate's file)")
    agent.path("--ca", "FILE", "the authority of the daemon's certificate (default: the system's)")
    agent.path("--attest-key", "FILE", "answer the daemon's challenges with this key, which is made if it is not there")
    agent.add("--attest-tpm", action="store_true", help="answer them with the TPM, through tpm2-tools")
    agent.add("--attest-gpus", metavar="COMMAND", help="add to each answer the evidence that this command prints")
    agent.add("--interval", type=_seconds, default=30.0, metavar="TIME", help="between reports (default: 30s)")
    agent.add("--once", action="store_true", help="with --server: send one report, print it and stop")
