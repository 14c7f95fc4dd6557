"""Finds `templates/`, `policies/` and `action.yml`: inside the package in a wheel, beside it in a checkout."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
POLICIES = _ROOT / "policies"
ACTION = _ROOT / "action.yml"
_LEFT_BEHIND = re.compile(r"(^|/)(\.|__pycache__/)")


def read_tree(folder: Path) -> dict[str, str]:
    """The text of each file under `folder` by relative path, less what tools leave behind."""
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: found[name].read_text("utf-8") for name in sorted(found) if not _LEFT_BEHIND.search(name)}
