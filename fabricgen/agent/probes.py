"""Times round trips to a host, without root: a TCP handshake if a port is given, else an ICMP echo."""

import errno
import os
import socket
import struct
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

from fabricgen.agent.report import Probe, Problem
from fabricgen.spec.models.agent import host_and_port

TRIES, GAP = 10, 0.05
WAIT = 0.95
"""Linux sends a lost SYN again after a second, which would pass for a slow answer."""
_ENOUGH_SILENCE = 3
_LOSSES = (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EHOSTDOWN, errno.ENETDOWN)
_ECHO = {socket.AF_INET: (socket.IPPROTO_ICMP, 8), socket.AF_INET6: (socket.IPPROTO_ICMPV6, 128)}


def _handshake(family: socket.AddressFamily, address: Any) -> float:
    """A refusal has made the round trip too."""
    with socket.socket(family, socket.SOCK_STREAM) as connection:
        connection.settimeout(WAIT)
        start = time.perf_counter()
        try:
            connection.connect(address)
        except ConnectionRefusedError:
            return time.perf_counter() - start
        return time.perf_counter() - start


def _echo(family: socket.AddressFamily, address: Any) -> float:
    """The kernel fills in the checksum and the identifier, and passes on only the answers to this socket."""
    protocol, request = _ECHO[family]
    with socket.socket(family, socket.SOCK_DGRAM, protocol) as connection:
        connection.settimeout(WAIT)
        connection.connect(address)
        start = time.perf_counter()
        connection.send(struct.pack("!BBHHH", request, 0, 0, 0, 1) + os.urandom(16))
        connection.recv(128)
        return time.perf_counter() - start


def probe(target: str) -> Probe:
    """Raises `OSError` if nothing could be sent, which says nothing of the link."""
    host, port = host_and_port(target)
    family, _, _, _, address = socket.getaddrinfo(host, port or 0, type=socket.SOCK_STREAM)[0]
    times: list[float] = []
    sent = 0
    while sent < (TRIES if times else _ENOUGH_SILENCE):
        time.sleep(GAP if sent else 0)
        sent += 1
        try:
            times.append((_handshake if port else _echo)(family, address))
        except OSError as error:
            if not isinstance(error, TimeoutError) and error.errno not in _LOSSES:
                raise
    rtt_ms = round(median(times) * 1000, 3) if times else None
    return Probe(
        target=target, method="tcp" if port else "icmp", sent=sent, rtt_ms=rtt_ms, loss=(sent - len(times)) / sent
    )


def probe_all(targets: Mapping[str, str]) -> tuple[dict[str, Probe], list[Problem]]:
    """By link."""
    with ThreadPoolExecutor(16) as pool:
        futures = {link: pool.submit(probe, target) for link, target in sorted(targets.items())}
    found, problems = {}, []
    for link, future in futures.items():
        try:
            found[link] = future.result()
        except (OSError, UnicodeError) as error:
            why = getattr(error, "strerror", None) or str(error)
            if isinstance(error, PermissionError) and not host_and_port(targets[link])[1]:
                why += "; give a TCP port, or let this user's group ping with net.ipv4.ping_group_range"
            problems.append(Problem(kind="probe", message=f"{link}: cannot probe {targets[link]}: {why}"))
    return found, problems
