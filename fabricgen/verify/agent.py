"""The agent's units before systemd. Its DaemonSets are tried with each cluster's other manifests."""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fabricgen.targets.agent.deployment import NAME
from fabricgen.verify.base import Result, Subject, attempt


def verify(subject: Subject) -> Iterator[Result]:
    """systemd wants the program to be there, so it is shown one that is."""
    for path in subject.files:
        if PurePosixPath(path).match("clusters/*/agent/*.service"):
            with tempfile.TemporaryDirectory() as scratch:
                copy, text = Path(scratch) / f"{NAME}.service", (subject.folder / path).read_text("utf-8", "replace")
                copy.write_text(re.sub(r"(?m)^ExecStart=\S+", lambda _: f'ExecStart="{sys.executable}"', text), "utf-8")
                yield attempt("systemd-analyze", path, ["systemd-analyze", "verify", "--recursive-errors=no", copy])
