"""What `fabricgen serve` runs from, and what deploys it."""

import json
from collections.abc import Iterator

from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric
from fabricgen.model.snapshot import snapshot
from fabricgen.policy.table import Policy
from fabricgen.spec.models.daemon import LOCAL, Daemon
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.daemon import checks, config, kubernetes
from fabricgen.targets.daemon.steps import steps
from fabricgen.targets.kubernetes.writer import dump
from fabricgen.targets.templating import renderer

TABLE = "fabric.json"
FORMAT = 1


def _unit_word(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


_render = renderer("daemon", {"word": _unit_word})


def _lines(value: object, depth: int) -> str:
    """JSON with a line for each site, dataset and so on: small enough for a ConfigMap, and still fit for a diff."""
    if not (depth and value and isinstance(value, dict)):
        return json.dumps(value, sort_keys=True, separators=(",", ":"))
    return "{\n" + ",\n".join(f"{json.dumps(key)}:{_lines(value[key], depth - 1)}" for key in sorted(value)) + "\n}"


@once
def _table(fabric: Fabric) -> str:
    return _lines({"format": FORMAT, "spec": snapshot(fabric)}, 3) + "\n"


def _emit(fabric: Fabric, policy: Policy) -> Files:
    daemon = fabric.daemon or Daemon()
    folders = [one.folder for one in daemon.staging.values() if one.host == LOCAL and one.folder]
    sudo = any(cluster.endpoint == LOCAL for cluster in fabric.clusters.values())
    files = {
        TABLE: _table(fabric),
        "config.yaml": dump(config.anywhere(daemon)),
        config.PRODUCTION: dump(config.production(daemon)),
        f"{config.NAME}.service": _render("daemon.service.j2", config=config, folders=folders, sudo=sudo),
        "Containerfile": _render("Containerfile.j2", config=config),
        kubernetes.MANIFESTS: dump(*kubernetes.manifests(daemon)),
        "kustomization.yaml": dump(kubernetes.kustomization([TABLE, config.PRODUCTION])),
    }
    return {f"daemon/{name}": text for name, text in files.items()}


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    return steps(fabric, fabric.daemon or Daemon(), len(_table(fabric)))


TARGET = Target(checks.check, _emit, _steps)
