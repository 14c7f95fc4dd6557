"""The placement daemon."""

import posixpath
import re
from typing import Annotated, Any, ClassVar

from fabricgen.diagnostics import quoted
from fabricgen.spec.models.base import Map, Model, key
from fabricgen.spec.scalars import Flag, Positive, Scalar, Seconds, Text, image_name
from fabricgen.spec.units import Invalid

LOCAL = "local"
HOST = re.compile(
    r"(?:(?P<user>\w[\w.-]*)@)?(?:(?P<name>\w[\w.-]*)|\[(?P<v6>[0-9a-fA-F:]+)\])(?::(?P<port>[1-9][0-9]{0,4}))?",
    re.ASCII,
)
_IMAGE = Scalar("an image", image_name("registry.example.com/fabricgen:1"), {"type": "string"})


def _host(text: str) -> str:
    found = HOST.fullmatch(text.strip())
    if not found or int(found["port"] or 22) > 65535:
        raise Invalid(f"{quoted(text)} is not a host for ssh", "write it as in `stager@10.20.0.5:22`, or `local`")
    return found[0]


def _folder(text: str) -> str:
    folder = posixpath.normpath("/" + text.lstrip("/"))
    if not text.startswith("/") or folder == "/" or not text.isprintable():
        raise Invalid(f"{quoted(text)} is not the absolute path of a folder", "write it as in `/scratch/staged`")
    return folder


def _https(text: str) -> str:
    if not re.fullmatch(r"https://[^\s/@]+(/\S*)?", text):
        raise Invalid("this is not an HTTPS URL without a password", "write it as in `https://id.example.com/keys`")
    return text


class Oidc(Model):
    """The identity provider whose tokens the daemon accepts."""

    stand_ins: ClassVar[dict[str, Any]] = {"issuer": "?", "audience": "?", "jwks": "https://unknown.invalid"}

    issuer: Text = key("What a token's `iss` must be.")
    audience: Text = key("What its `aud` must hold.")
    jwks: Annotated[str, Scalar("a URL", _https, {"type": "string"})] = key("The URL of the issuer's public keys.")
    user_claim: Text = key("The claim that names the person.", "sub")
    groups_claim: Text = key("The claim that lists their groups.", "groups")


class Staging(Model):
    """How the daemon moves datasets to, from and through one site."""

    stand_ins: ClassVar[dict[str, Any]] = {"host": "unknown"}

    host: Annotated[str, Scalar("a host for ssh", _host, {"type": "string"})] = key(
        "A machine at the site that has rclone, as `[USER@]HOST[:PORT]` for ssh; `local` if the daemon runs on it."
    )
    folder: Annotated[str, Scalar("a path", _folder, {"type": "string"})] | None = key(
        "Where staged copies lie, as that machine and the site's jobs see it. Without it, the site only sends.", None
    )


class Daemon(Model):
    """Settings of `fabricgen serve`."""

    half_life: Seconds = key("How fast past use stops counting against a tenant's share.", 7 * 86400.0)
    starvation: Seconds = key("The wait after which a job goes before every priority.", 86400.0)
    failover: Seconds = key("How long after a replica dies another takes over its scheduling.", 10.0)
    recovery: Seconds = key("How long an unfit node's reports must be good before it is given work again.", 120.0)
    max_waiting: Positive = key("The most jobs that one tenant may have waiting.", 100_000)
    replicas: Positive = key("On Kubernetes. One keeps its state in SQLite on a volume; more share PostgreSQL.", 1)
    image: Annotated[str, _IMAGE] | None = key(
        "Where you push what `daemon/Containerfile` builds. By default `localhost/fabricgen:VERSION`.", None
    )
    oidc: Oidc | None = key("Accept an identity provider's tokens.", None)
    client_certificates: Flag = key("Accept client certificates from the authority in `clients.crt`.", False)
    operator_group: Text | None = key("The group, in a token or a certificate, whose members are operators.", None)
    auditor_group: Text | None = key("The group whose members are auditors.", None)
    staging_timeout: Seconds = key(
        "The longest that a dataset may take over one link. The next try resumes it.", 86400.0
    )
    staging: Map[Staging] = key("By site. No dataset is staged to, from or through a site that is not here.", {})
