"""The clusters that a spec names, each by its `endpoint`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fabricgen.audit.signing import KEY_FILE, Signer
from fabricgen.checks import endpoints
from fabricgen.daemon.backends.base import Backend, Unreachable
from fabricgen.daemon.backends.common import Owner
from fabricgen.daemon.backends.kubernetes.backend import Kubernetes
from fabricgen.daemon.backends.kubernetes.credentials import Credentials
from fabricgen.daemon.backends.slurm import people
from fabricgen.daemon.backends.slurm.backend import Slurm
from fabricgen.daemon.backends.slurm.shell import Shell
from fabricgen.daemon.leader import World
from fabricgen.daemon.staging import Rclone
from fabricgen.daemon.table import Table
from fabricgen.model.fabric import Cluster

_POLL = 3.0


@dataclass(frozen=True)
class _Unnamed:
    cluster: str

    def _refuse(self, *given: Any) -> Any:
        raise Unreachable(f"the spec has no `clusters.{self.cluster}.endpoint`; add it, or serve with `--simulate`")

    survey = hold = release = stop = _refuse


def connect(table: Table, state_folder: Path) -> World:
    """Opens no connection: a cluster that is down, or whose credentials are absent, keeps no other from use."""
    # Ed25519 signs alike each time, and this signature is shown to nobody.
    owner = Owner(Signer(state_folder / KEY_FILE).sign("owner", {"fabric": table.fabric.name}).encode())
    backends = {name: _backend(table, one, owner, state_folder) for name, one in table.fabric.clusters.items()}
    return World(backends, Rclone(table, state_folder), _POLL)


def _backend(table: Table, cluster: Cluster, owner: Owner, state_folder: Path) -> Backend:
    if not (endpoint := endpoints.parse(cluster.endpoint or "")):
        return _Unnamed(cluster.name)
    if cluster.on_kubernetes:
        return Kubernetes(table.fabric, cluster, owner, Credentials(endpoint, cluster.credentials))
    return Slurm(table, cluster, owner, Shell.at(endpoint, cluster.credentials), state_folder / people.FILE)
