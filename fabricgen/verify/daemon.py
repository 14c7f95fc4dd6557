"""The daemon's unit before systemd, and its manifests on a real API server."""

from collections.abc import Iterator
from pathlib import Path

from fabricgen.targets.daemon.config import NAME
from fabricgen.targets.kubernetes.objects import SERVER_SIDE
from fabricgen.verify.base import Result, Subject, absent
from fabricgen.verify.kubernetes.manifests import TOOL
from fabricgen.verify.kubernetes.server import PROGRAMS, Server, ServerError, running
from fabricgen.verify.systemd import unit

UNIT, KUSTOMIZATION = f"daemon/{NAME}.service", "daemon/kustomization.yaml"


def verify(subject: Subject) -> Iterator[Result]:
    if UNIT in subject.files:
        yield unit(subject.folder, UNIT, NAME)
    if KUSTOMIZATION not in subject.files:
        return
    if detail := absent(*PROGRAMS):
        yield Result(TOOL, KUSTOMIZATION, "missing", detail)
        return
    try:
        with running() as server:
            yield apply(server, subject.folder)
    except ServerError as error:
        yield Result(TOOL, KUSTOMIZATION, "missing", str(error))


def apply(server: Server, folder: Path) -> Result:
    done = server.kubectl("apply", "--validate=strict", *SERVER_SIDE, "--kustomize=daemon", cwd=folder)
    return Result(TOOL, KUSTOMIZATION, "failed" if done.returncode else "passed", done.stderr.strip())
