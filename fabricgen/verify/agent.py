"""The agent's units before systemd. Its DaemonSets are tried with each cluster's other manifests."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from fabricgen.targets.agent.deployment import NAME
from fabricgen.verify.base import Result, Subject
from fabricgen.verify.systemd import unit


def verify(subject: Subject) -> Iterator[Result]:
    for path in subject.files:
        if PurePosixPath(path).match("clusters/*/agent/*.service"):
            yield unit(subject.folder, path, NAME)
