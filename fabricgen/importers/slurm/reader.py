"""Slurm's files as lines of settings that know where they stand."""

import glob
import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from fabricgen.diagnostics import Diagnostic, Rule, Span, quoted
from fabricgen.importers.documents import Saved, load, refusal
from fabricgen.importers.rules import BAD_CLUSTER, BAD_INCLUDE, LEFT_BEHIND, UNREADABLE
from fabricgen.spec import hostlist
from fabricgen.spec.limits import MAX_NODES
from fabricgen.spec.tree import Unreadable
from fabricgen.spec.units import Invalid
from fabricgen.targets.slurm import syntax

_INCLUDE = re.compile(r'(?i)\s*include\s+"?([^\s"=][^\s"]*+)"?\s*')
_SECRET = re.compile(r"(?i)pass|secret|token|://[^/\s]*@")
_DEEPEST = 32
_LONGEST_LINE = 2**20
_MOST_LINES = 5_000_000
_MOST_ERRORS = 1_000
OTHER_FORMATS = {"gres.conf", "topology.conf", "cgroup.conf", "slurmdbd.conf", "plugstack.conf"}


@dataclass(frozen=True)
class Setting:
    key: str
    value: str
    span: Span

    def says(self, rule: Rule, message: str, help: str) -> Diagnostic:
        return rule.at((), message, help, span=self.span)


Line = dict[str, Setting]
"""By `syntax.canonical` key, in the line's order."""


class Findings(list[Diagnostic]):
    """What there is to report, and the readers of values that add to it."""

    _named = _errors = 0

    def append(self, found: Diagnostic) -> None:
        """Raises `Unreadable` with the first error, once there are too many for this to be a file of Slurm's."""
        super().append(found)
        self._errors += found.severity == "error"
        if self._errors > _MOST_ERRORS:
            first = next(one for one in self if one.severity == "error")
            self.clear()
            raise Unreadable(replace(first, message=f"{first.message}; over {_MOST_ERRORS:,} more mistakes follow"))

    def tally(self, hosts: int, setting: Setting) -> None:
        """Raises `Unreadable` once the lists of all lines together are too long."""
        self._named += hosts
        if self._named > MAX_NODES:
            message = f"with this, the host lists name over {MAX_NODES:,} hosts in all"
            raise Unreadable(setting.says(BAD_CLUSTER, message, "look for a digit too many"))

    def hosts(self, setting: Setting) -> list[str]:
        try:
            names = hostlist.as_written(setting.value) if setting.value.strip(", ") else []
        except Invalid as error:
            self.append(setting.says(UNREADABLE, error.message, error.help))
            return []
        self.tally(len(names), setting)
        return names

    def number(self, setting: Setting | None) -> int | None:
        """None for 0 too, which Slurm replaces with its default."""
        if setting is None:
            return None
        if match := re.fullmatch("([0-9]{1,12})([kK]?)", setting.value):
            return int(match[1]) * (1024 if match[2] else 1) or None
        self.append(setting.says(UNREADABLE, f"{quoted(setting.key)} is not a whole number", "write digits alone"))
        return None


def text_of(path: Path, found: Findings) -> Saved:
    try:
        return _within_limits(load(path))
    except Unreadable as error:
        found.append(replace(error.diagnostic, rule=UNREADABLE))
        return Saved(str(path), "")


def _within_limits(saved: Saved) -> Saved:
    if not saved.is_json:
        if saved.text.count("\n") > _MOST_LINES:
            raise refusal(saved.span(), f"the file has over {_MOST_LINES:,} lines", "is it the right file?")
        if long := re.search(f"(?m)^.{{{_LONGEST_LINE + 1}}}", saved.text):
            raise refusal(saved.span(long.start()), "this line is longer than 1 MiB", "is it the right file?")
    return saved


class Reader:
    """Reads slurm.conf and the files beside it, with their includes in place."""

    def __init__(self, folder: Path | None, found: Findings, given: Mapping[str, Saved]) -> None:
        """`given` takes the place of the files of those names in `folder`."""
        self.folder, self._found, self._given = folder or Path(), found, given
        self._has_folder, self._cluster = folder is not None, ""
        self.done: set[Path] = set()

    def lines(self, saved: Saved, within: tuple[Path, ...] = ()) -> Iterator[Line]:
        self.done.add(path := Path(saved.name).resolve())
        for text, starts in _joined(saved.text, saved.name):
            if match := _INCLUDE.fullmatch(text):
                include = Setting("Include", match[1], _span(starts, *match.span(1)))
                yield from self._included(include, (*within, path))
            elif line := self._pairs(text, starts):
                self._cluster = line["clustername"].value.lower() if "clustername" in line else self._cluster
                yield line

    def beside(self, name: str) -> list[Line]:
        if name in self._given:
            return list(self.lines(self._given[name]))
        there = self._has_folder and (self.folder / name).is_file()
        return list(self.lines(text_of(self.folder / name, self._found))) if there else []

    def _pairs(self, text: str, starts: list[tuple[int, Span]]) -> Line:
        line, at = {}, 0
        while pair := syntax.PAIR.match(text, at):
            span = _span(starts, pair.start(1), pair.end())
            line[syntax.canonical(pair[1])], at = Setting(pair[1], syntax.value_of(pair), span), pair.end()
            if pair[1].lower().endswith("pass"):
                # What follows may be more of the password.
                return line
        if rest := re.compile(r"\S+").search(text, at):
            help = "put a value with spaces in double quotes; end a line with `\\` to go on in the next"
            self._found.append(UNREADABLE.at((), "expected `Key=value`", help, span=_span(starts, *rest.span())))
        return line

    def _included(self, include: Setting, within: tuple[Path, ...]) -> Iterator[Line]:
        name = include.value.replace("%c", self._cluster)
        files = self._find(name, within[-1])
        if not files and "*" in name:
            message, help = f"no file matches {quoted(name)}", "copy the files beside slurm.conf, if there are any"
            self._found.append(include.says(LEFT_BEHIND, message, help))
        elif not files:
            help = "copy it beside slurm.conf" + (
                "; `%c` needs `ClusterName` above it" if "%c" in include.value else ""
            )
            self._found.append(include.says(BAD_INCLUDE, f"cannot find the included file {quoted(name)}", help))
        for file in files:
            if file.resolve() in within or len(within) > _DEEPEST:
                if "*" not in name:
                    message = f"{quoted(name)} is already being read, so the includes would never end"
                    self._found.append(include.says(BAD_INCLUDE, message, "remove this line"))
            elif file.resolve() not in self.done or len(within) == 1:
                yield from self.lines(text_of(file, self._found), within)

    def _find(self, name: str, including: Path) -> list[Path]:
        """A copy of a site's files comes before this machine's own: `/etc/slurm/a/b` is `a/b` or `b` beside it."""
        path = Path(name)
        parts = [part for part in path.parts if part != path.anchor]
        tails = [self.folder.joinpath(*parts[start:]) for start in range(len(parts))]
        if "*" in name and len(tails) > 1:
            # Any `*.conf` would match the folder's other files.
            tails = tails[:-1] if path.name.startswith("*") and path.parent.name != "slurm" else tails
        for place in [*tails, path] if path.is_absolute() else [*tails[:1], including.parent / path, *tails[1:]]:
            pattern = "*".join(map(glob.escape, str(place).split("*")))
            if files := sorted(filter(os.path.isfile, glob.glob(pattern))):  # noqa: PTH207
                return [Path(one) for one in files if "*" not in name or Path(one).name not in OTHER_FORMATS]
        return []


def _joined(text: str, file: str) -> Iterator[tuple[str, list[tuple[int, Span]]]]:
    """Each line with those that continue it, and the offset at which each part starts."""
    whole, starts = "", list[tuple[int, Span]]()
    for number, raw in enumerate([*re.split("\r\n|\r|\n", text), ""], start=1):
        if not starts and raw.lstrip()[:1] in ("", "#"):
            continue
        part = syntax.uncommented(raw).rstrip()
        starts.append((len(whole), Span(file, number, 1, text=part.replace("\t", " "))))
        if (len(part) - len(part.rstrip("\\"))) % 2:
            whole += part[:-1]
            continue
        if whole := whole + part:
            hidden = _SECRET.search(whole)
            yield whole, [(at, replace(span, text="")) for at, span in starts] if hidden else starts
        whole, starts = "", []


def _span(starts: list[tuple[int, Span]], start: int, end: int) -> Span:
    offset, span = starts[bisect_right(starts, start, key=lambda one: one[0]) - 1]
    return replace(span, column=start - offset + 1, width=end - start)
