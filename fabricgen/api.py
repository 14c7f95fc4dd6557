"""fabricgen from Python. `validate`, `generate`, `plan` and `place` return what their commands print as JSON.

Nothing here prints or exits. Dates are judged at `now`, which needs a time zone and is the clock by default.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from fabricgen import compiler
from fabricgen.diagnostics import CannotRun, Diagnostic
from fabricgen.output import folder
from fabricgen.placement import answers, parts
from fabricgen.placement.engine import Engine
from fabricgen.plan import bases, gates, review
from fabricgen.spec.load import load_jobs
from fabricgen.spec.source import Source
from fabricgen.targets.kubernetes.sizes import Oversized

__all__ = ["CannotRun", "InvalidInput", "Spec", "generate", "load", "place", "plan", "validate"]

_Path = str | PathLike[str]


class InvalidInput(ValueError):
    """A spec or a job has errors. `diagnostics` has every finding, as `validate` gives them."""

    def __init__(self, diagnostics: list[dict[str, Any]]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        errors = (found for found in self.diagnostics if found["severity"] == "error")
        return "\n".join("{file}:{line}: {code}: {message}".format_map(found) for found in errors)


class Spec:
    """A spec without errors, as it was when `load` read it. Give it in place of a path, and it is not read again."""

    def __init__(self, path: _Path) -> None:
        self._path, self._source = Path(path), Source.of_spec(Path(path))
        report = compiler.check(self._source, datetime.now(UTC))
        if not report.compiled:
            raise _invalid(report.diagnostics)
        self._compiled = report.compiled

    @property
    def name(self) -> str:
        return self._compiled.fabric.name


def load(path: _Path) -> Spec:
    """Reads and checks a spec file, or a folder of them."""
    return Spec(path)


def validate(spec: Spec | _Path, *, now: datetime | None = None, strict: bool = False) -> dict[str, Any]:
    """A spec with errors raises nothing here: `valid` is false. With `strict`, a warning makes it false too."""
    return _plain(compiler.check(_source(spec), _at(now)).as_json(strict))


def generate(
    spec: Spec | _Path, out: _Path, *, check: bool = False, force: bool = False, now: datetime | None = None
) -> dict[str, Any]:
    """Writes all of the output or none. None is written with `check`, or if there are `conflicts` and no `force`."""
    source = _source(spec)
    report = compiler.check(source, _at(now))
    if not report.compiled:
        raise _invalid(report.diagnostics)
    try:
        files = compiler.build(report.compiled)
    except Oversized as error:
        raise _invalid(source.locate([error.diagnostic])) from None
    changes = folder.compare(Path(out), files) if check else folder.update(Path(out), files, force)
    return changes.as_json(len(files), check, force) | {"diagnostics": _findings(report.diagnostics)}


def plan(
    spec: Spec | _Path,
    base: Spec | _Path | None = None,
    *,
    fail_on: Sequence[str] = (),
    approve: Sequence[str] = (),
    now: datetime | None = None,
) -> dict[str, Any]:
    """Without `base` it is a first plan. `passed` is false if a gate of `fail_on` is tripped and not approved."""
    label = base._path if isinstance(base, Spec) else base
    old = bases.NOTHING if base is None else bases.Base(str(label), _source(base))
    wanted, approvals = ([some] if isinstance(some, str) else some for some in (fail_on, approve))
    try:
        return _plain(review.Review.of(_source(spec), old, _at(now), gates.Gates.parse(wanted), approvals).as_json())
    except review.NoPlan as error:
        raise _invalid(error.diagnostics) from None


def place(
    spec: Spec | _Path, jobs: _Path | Mapping[str, Any] | Sequence[Mapping[str, Any]], *, now: datetime | None = None
) -> dict[str, Any]:
    """`jobs` is a job file, a job with the keys of one, or a list of jobs. Each is judged on an idle fabric."""
    compiled, moment = (spec if isinstance(spec, Spec) else load(spec))._compiled, _at(now)
    if isinstance(jobs, str | PathLike):
        read, mistakes = load_jobs(Path(jobs))
    else:
        text = json.dumps(jobs, indent=1, ensure_ascii=False, default=_as_data)
        read, mistakes = load_jobs(Path("<jobs>"), text)
    if mistakes:
        raise _invalid(mistakes)
    engine = Engine(compiled.fabric, compiled.policy)
    decided = [parts.decide(engine, job, moment) for job in read]
    return _plain(answers.as_json(decided, compiled.fabric.currency, compiled.policy))


def _source(spec: Spec | _Path) -> Source:
    return spec._source if isinstance(spec, Spec) else Source.of_spec(Path(spec))


def _at(now: datetime | None) -> datetime:
    if now and now.utcoffset() is None:
        raise ValueError("`now` needs a time zone, such as datetime.UTC")
    return now.astimezone(UTC) if now else datetime.now(UTC)


def _as_data(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _plain(result: dict[str, Any]) -> dict[str, Any]:
    """With lists for tuples, and nothing shared with what fabricgen keeps."""
    return dict(json.loads(json.dumps(result)))


def _findings(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [_plain(found.as_json()) for found in diagnostics]


def _invalid(diagnostics: Iterable[Diagnostic]) -> InvalidInput:
    return InvalidInput(_findings(diagnostics))
