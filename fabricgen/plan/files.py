"""Which generated files change, and the commands of the output's README that apply those."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from fabricgen.output import manifest
from fabricgen.output.atomic import folders_of
from fabricgen.targets.base import Step
from fabricgen.targets.terraform.stack import ORDER

_STACKS = "terraform/stacks"
_BY_PLACE = {"clusters", "gitops", "monitoring", "sites"}
"""The folders of which a plan may have built nothing."""
_ABOUT_THE_FOLDER = {manifest.NAME, "README.md"}


@dataclass(frozen=True)
class Outputs:
    added: list[str]
    changed: list[str]
    removed: list[str]
    before: list[str]
    """Commands to run while the old output is still there."""
    commands: list[str]

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def outputs(old: Mapping[str, str], new: Mapping[str, str], steps: Sequence[Step]) -> Outputs:
    """From the hashes of both outputs, or of all in which they may differ, and the steps of the new one."""
    added, removed = (sorted(one.keys() - other.keys() - _ABOUT_THE_FOLDER) for one, other in ((new, old), (old, new)))
    changed = sorted(path for path in (old.keys() & new.keys()) - _ABOUT_THE_FOLDER if old[path] != new[path])
    everything, touched = _with_folders(new), _with_folders([*added, *changed, *removed])
    if any(path.startswith("terraform/modules/") for path in changed):
        touched |= {path for path in everything if path.startswith(_STACKS)}
    tops = _BY_PLACE | {path for path in everything if "/" not in path}
    named = {command: _named(command, tops) for step in steps for command in step.commands}
    touched |= _patterns([*added, *changed]) | _scripts_reading([*added, *changed], set[str]().union(*named.values()))
    stacks = {path for path in _with_folders(removed) - everything if str(PurePosixPath(path).parent) == _STACKS}
    last_first = sorted(stacks, key=lambda path: (-_rank(path), path))
    commands = [command for step in steps for command in _applying(step, touched, named)]
    return Outputs(added, changed, removed, [f"terraform -chdir={path} destroy" for path in last_first], commands)


def _rank(stack: str) -> int:
    kind = PurePosixPath(stack).name.partition("-")[0]
    return next((index for index, one in enumerate(ORDER) if one == kind), 0)


def _with_folders(paths: Iterable[str]) -> set[str]:
    found = set(paths)
    return found | folders_of(found)


def _named(command: str, tops: set[str]) -> set[str]:
    """The generated files and folders that it names. A pattern stands for its folder's files with that ending."""
    words = {word.rstrip("/.") for word in re.split(r"""[\s='"<]+""", command) if "/" in word}
    ours = (word for word in words if word.partition("/")[0] in tops)
    return {f"{(one := PurePosixPath(word)).parent}/*{one.suffix}" if "*" in word else word for word in ours}


def _patterns(paths: Iterable[str]) -> set[str]:
    return {f"{posixpath.dirname(path)}/*{ending}" for path in paths for ending in ("", posixpath.splitext(path)[1])}


def _scripts_reading(paths: Iterable[str], named: set[str]) -> set[str]:
    """A file that no command names is applied by a script beside or above it."""
    unnamed = _with_folders(path for path in paths if named.isdisjoint({*_with_folders([path]), *_patterns([path])}))
    return {path for path in named if path.endswith(".sh") and path.rpartition("/")[0] in unnamed}


def _applying(step: Step, touched: set[str], names: Mapping[str, set[str]]) -> Iterator[str]:
    """A command that names no generated file, such as a restart, is for the cluster or site that was last named."""
    applied: set[tuple[str, ...]] = set()
    homes: set[tuple[str, ...]] = set()
    for command in step.commands:
        if named := names[command]:
            homes = {tuple(path.split("/")[: 3 if path.startswith(_STACKS) else 2]) for path in named}
            applied |= homes if named & touched else set()
        if named & touched if named else homes & applied:
            yield command
