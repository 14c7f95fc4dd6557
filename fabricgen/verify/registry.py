"""Every verifier, by the name that `--only` takes."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from fabricgen.diagnostics import CannotRun
from fabricgen.output import manifest
from fabricgen.verify import agent, daemon, kubernetes, monitoring, opa, sites, slurm, terraform
from fabricgen.verify.base import Result, Subject
from fabricgen.verify.kubernetes import gitops

VERIFIERS: dict[str, Callable[[Subject], Iterator[Result]]] = {
    "terraform": terraform.verify,
    "tflint": terraform.lint,
    "checkov": terraform.scan,
    "sites": sites.verify,
    "kubernetes": kubernetes.verify,
    "gitops": gitops.verify,
    "slurm": slurm.verify,
    "opa": opa.verify,
    "monitoring": monitoring.verify,
    "daemon": daemon.verify,
    "agent": agent.verify,
}


def verify(folder: Path, only: Collection[str] = (), upstream: Path | None = None) -> Iterator[Result]:
    listed = manifest.read(folder)
    if listed is None:
        raise CannotRun(f"{folder} has no {manifest.NAME}; give the folder that `fabricgen generate --out` wrote")
    present = tuple(sorted(path for path in listed if (folder / path).is_file()))
    faults = [f"{path} is gone" for path in sorted(listed.keys() - present)]
    faults += [
        f"{path} was edited" for path in present if manifest.digest((folder / path).read_bytes()) != listed[path]
    ]
    yield Result("fabricgen", manifest.NAME, "failed" if faults else "passed", "\n".join(faults))
    for name, verifier in VERIFIERS.items():
        if not only or name in only:
            yield from verifier(Subject(folder.resolve(), present, upstream and upstream.resolve()))
