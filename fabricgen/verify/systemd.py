"""A unit under `systemd-analyze verify`."""

import re
import sys
import tempfile
from pathlib import Path

from fabricgen.verify.base import Result, attempt


def unit(folder: Path, path: str, name: str) -> Result:
    """As the service `name`. systemd wants a program that may not fail to be there, so it is shown one that is."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, text = Path(scratch) / f"{name}.service", (folder / path).read_text("utf-8", "replace")
        copy.write_text(
            re.sub(r"(?m)^(Exec\w+=)(?!-)\S+", lambda found: f'{found[1]}"{sys.executable}"', text), "utf-8"
        )
        return attempt("systemd-analyze", path, ["systemd-analyze", "verify", "--recursive-errors=no", copy])
