"""`manifest.json`: the generated files with their hashes, and the resolved spec that they came from."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fabricgen.diagnostics import CannotRun

NAME = "manifest.json"
FORMAT = 1


class Damaged(CannotRun):
    """The folder has a `manifest.json` that fabricgen did not write as it stands."""


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def stays_inside(path: str) -> bool:
    """Whether a path is relative and cannot leave its folder, on any system."""
    return {"", ".", ".."}.isdisjoint(path.split("/")) and not any(map(path.__contains__, "\\:\0"))


def hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: digest(content) for path, content in files.items()}


def dump(listed: Mapping[str, str], spec: Mapping[str, Any]) -> bytes:
    return (json.dumps({"format": FORMAT, "files": listed, "spec": spec}, indent=2, sort_keys=True) + "\n").encode()


def read(folder: Path) -> dict[str, str] | None:
    """The hash of each file that the folder's manifest lists; None if it has no manifest."""
    manifest = _load(folder)
    return None if manifest is None else dict(manifest["files"])


def spec(folder: Path) -> dict[str, Any]:
    found = (_load(folder) or {}).get("spec")
    if not isinstance(found, dict):
        raise Damaged(f"{folder / NAME} holds no spec")
    return found


def _load(folder: Path) -> dict[str, Any] | None:
    path = folder / NAME
    try:
        manifest = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except NotADirectoryError:
        raise CannotRun(f"{folder} is a file, or lies under one, and a folder is needed there") from None
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise Damaged(f"{path} is not valid JSON: {error}") from None
    version, files = (manifest.get("format"), manifest.get("files")) if isinstance(manifest, dict) else (None, None)
    if isinstance(version, int) and version > FORMAT:
        raise CannotRun(f"{path} has format {version}, from a later release; upgrade fabricgen")
    if version != FORMAT or not isinstance(files, dict):
        raise Damaged(f"{path} is not a manifest of fabricgen's")
    if outside := [name for name in files if not stays_inside(name)]:
        raise Damaged(f"{path} lists {outside[0]!r}, which is not a path within the folder")
    return dict(manifest)
