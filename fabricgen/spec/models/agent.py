"""The agent that runs on each node."""

import ipaddress
import re
import shlex
from typing import Annotated

from pydantic import AfterValidator

from fabricgen.diagnostics import quoted
from fabricgen.spec.models.base import Map, Model, key
from fabricgen.spec.scalars import Scalar, Seconds, Text, image_name, whole
from fabricgen.spec.units import Invalid

_TARGET = re.compile(
    r"(?:(?P<name>\w[\w-]{0,62}(?:\.[\w-]{1,63})*\.?)|\[(?P<v6>[0-9a-fA-F:.]+)\])(?::(?P<port>[0-9]{1,5}))?", re.ASCII
)


def host_and_port(text: str) -> tuple[str, int | None]:
    """Of `HOST`, `HOST:PORT` or `[IPV6]:PORT`. Raises `Invalid`."""
    found = _TARGET.fullmatch(text) if len(text) < 250 else None
    try:
        if not found or int(found["port"] or 0) > 65535:
            raise ValueError
        if found["v6"] or re.fullmatch("[0-9.]+", found["name"]):
            ipaddress.ip_address(found["v6"] or found["name"])
    except ValueError:
        help = "write it as in `10.20.0.5:22`, `[fd00::5]:22` or `login.example.com`"
        raise Invalid(f"{quoted(text)} is not a host, with or without a port", help) from None
    return found["v6"] or found["name"], int(found["port"]) if found["port"] else None


def _target(text: str) -> str:
    if host_and_port(text.strip())[1] == 0:
        raise Invalid("no host answers on port 0", "give another port, or none to ping")
    return text.strip()


def _server(text: str) -> str:
    found = re.fullmatch(r"https://([^/@]+)(/[\w./~-]*)?", text.strip(), re.ASCII)
    if not found:
        raise Invalid("this is not an HTTPS URL without a password", "write it as in `https://10.20.0.9:8470`")
    _target(found[1])
    return found[0]


def _interval(seconds: float) -> float:
    if not 1 <= seconds <= 120:
        raise Invalid("this is not from 1 s to 2 min", "write it as in `30s`; a node is silent after five minutes")
    return seconds


def _command(text: str) -> str:
    try:
        if text.isprintable() and shlex.split(text):
            return text
    except ValueError:
        pass
    raise Invalid(
        f"{quoted(text)} is not a command", "write one line, as in `/opt/collect --json`, and close its quotes"
    )


class Agent(Model):
    """The agent. It is deployed to the GPU nodes of each cluster that has `monitoring` in `manage`."""

    server: Annotated[str, Scalar("a URL", _server, {"type": "string"})] | None = key(
        "The daemon's URL, as nodes reach it. Without it, the agent only serves metrics.", None
    )
    interval: Annotated[Seconds, AfterValidator(_interval)] = key("The time between two reports.", 30.0)
    port: Annotated[int, whole(1024, 65535)] = key("Where it serves metrics.", 8471)
    image: Annotated[Text, AfterValidator(image_name("registry.example.com/agent:1"))] | None = key(
        "Where you push what `agent/Containerfile` builds. By default `localhost/fabricgen-agent:VERSION`.", None
    )
    probes: Map[Map[Annotated[str, Scalar("a host", _target, {"type": "string"})]]] = key(
        "By link and then by site: a host at that end, which the other end's nodes reach over that link. With a port "
        "it is timed by TCP, and without one by ping.",
        {},
    )
    gpu_collector: Annotated[str, Scalar("a command", _command, {"type": "string"})] | None = key(
        "The command that prints a node's evidence, where attestation has a `gpu_verifier`.", None
    )
