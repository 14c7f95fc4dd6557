"""Jobs with the times at which they are submitted, and the reader of JSON Lines."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import TypeAdapter

from fabricgen.diagnostics import CannotRun, Diagnostic, Rule, Span, closest, quoted
from fabricgen.spec import units
from fabricgen.spec.dates import instant
from fabricgen.spec.limits import MAX_BYTES
from fabricgen.spec.models.tenants import Job
from fabricgen.spec.scalars import describe
from fabricgen.spec.source import encoding_of
from fabricgen.spec.typed import BAD_VALUE, missing, typed
from fabricgen.spec.units import Invalid

BAD_TRACE = Rule(
    "FG2801",
    "error",
    "A trace cannot be read",
    "`simulate --trace` takes JSON Lines with one job on each line, the output of `sacct`, or the pod list of "
    "Alibaba's 2023 GPU trace. It tells them apart by their first line. A trace must hold at least one job.",
)

Counting = Callable[[int, int], None]
"""Takes how much is done, and how much there is."""

_EPOCH_FROM = 10**9
"""No trace is 31 years long, so this many seconds are a Unix time."""
_LATEST = 10**11
_MOST_MISTAKES = 20
_KNOWN = 200_000
"""The most values of one key that are remembered as valid."""
_DEFAULTS = vars(Job.model_construct(gpus=0, duration=0.0))
_NONE_SET: set[str] = set()
_set = object.__setattr__


class Arrival(NamedTuple):
    submit: float
    run_time: float | None
    """How long it really takes, if not its whole `duration`."""
    given: dict[str, Any]
    """The job's keys, validated. A million of these take a third of the memory of a million jobs."""

    def job(self) -> Job:
        """As `Job.model_construct` would make it, in a tenth of the time."""
        job = Job.__new__(Job)
        _set(job, "__dict__", _DEFAULTS | self.given)
        _set(job, "__pydantic_fields_set__", _NONE_SET)
        _set(job, "__pydantic_extra__", None)
        _set(job, "__pydantic_private__", None)
        return job


@dataclass
class Trace:
    arrivals: list[Arrival]
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed in reading it."""

    def __post_init__(self) -> None:
        self.arrivals.sort(key=itemgetter(0))


class BadTrace(Exception):
    def __init__(self, *found: Diagnostic) -> None:
        super().__init__(found[0].message)
        self.found = found


def lines_of(path: Path, progress: Counting = lambda done, total: None) -> Iterator[str]:
    """A byte that is not text becomes a lone surrogate."""
    try:
        with path.open("rb") as raw:
            encoding = encoding_of(raw.peek(2))
            size = path.stat().st_size if raw.seekable() else 0
            text = io.TextIOWrapper(raw, encoding, "replace" if encoding == "utf-16" else "surrogateescape")
            for number, line in enumerate(iter(partial(text.readline, MAX_BYTES + 1), ""), start=1):
                if len(line) > MAX_BYTES:
                    message, span = f"this line is over {MAX_BYTES >> 20} MiB", Span(str(path), number, 1)
                    raise BadTrace(BAD_TRACE.at((), message, "write each job on a line of its own", span=span))
                yield line
                if not number % 4096:
                    progress(raw.tell() if size else 0, size)
    except OSError as error:
        raise CannotRun(f"cannot read {path}: {error.strerror}") from None


def _seconds(value: object) -> float:
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            value = float(units.DURATION.parse(str(value)))
    elif isinstance(value, bool) or not isinstance(value, int | float):
        raise Invalid(f"expected a time, found {describe(value)}", "write a number of seconds, or as in `90 min`")
    if not 0 <= value < _LATEST:
        raise Invalid(f"{quoted(value)} is out of range", "write seconds, from 0 up; not milliseconds")
    return float(value)


def _submit(value: object) -> float:
    if isinstance(value, str) and value[4:5] == "-":
        # A time before 2001 would be taken for seconds from the start.
        return -instant(value).timestamp() - 1
    seconds = _seconds(value)
    return seconds if seconds < _EPOCH_FROM else -seconds - 1


@cache
def _checker(key: str) -> Callable[[Any], Any]:
    about = Job.model_fields[key]
    kind: Any = Annotated[about.annotation, *about.metadata] if about.metadata else about.annotation
    return TypeAdapter(kind).validate_python


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(data := dict(pairs)) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Invalid(f"{quoted(twice)} is given twice", "remove one")
    return data


class _Reader:
    """Each value of a key is validated once, by the job's own model. Only a wrong line takes the slow way."""

    def __init__(self) -> None:
        # A fraction is kept as it was typed, as in a spec: the tag `1.10` is not `1.1`.
        self._decode = json.JSONDecoder(object_pairs_hook=_once, parse_float=str).decode
        self._keys: dict[str, tuple[str, dict[Any, Any]]] = {key: (key, {}) for key in Job.model_fields}
        self._run_times: dict[str, float] = {}

    def read(self, line: str) -> Arrival:
        """A submission at a Unix time is negative, and one less. Raises almost anything for a wrong line."""
        if not line.isascii():
            line.encode()
        data, given = self._decode(line), {}
        submit, run_time = _submit(data.pop("submit")), data.pop("run_time", None)
        if (name := data.pop("name", None)) is not None and (type(name) is not str or not name.strip()):
            name = _checker("name")(name)
        for written, value in data.items():
            if (about := self._keys.get(written)) is None and written.startswith("x-"):
                continue
            key, known = about or self._keys[written]
            mark = value if type(value) is str else (repr(value),)
            if (valid := known.get(mark)) is None:
                valid = _checker(key)(value)
                if len(known) < _KNOWN:
                    known[mark] = valid
            given[key] = valid
        if "gpus" not in given or "duration" not in given:
            raise KeyError
        if name:
            given["name"] = name
        if run_time is not None:
            run_time = self._run_times.get(run_time) or self._run_time(run_time)
        return Arrival(submit, run_time, given)

    def _run_time(self, value: Any) -> float:
        seconds = _seconds(value)
        if isinstance(value, str) and len(self._run_times) < _KNOWN:
            self._run_times[value] = seconds
        return seconds

    def mistakes(self, line: str, file: str, number: int) -> list[Diagnostic]:
        text = line.rstrip("\n").encode("utf-8", "replace").decode()

        def wrong(message: str, help: str, column: int = 1) -> list[Diagnostic]:
            return [BAD_TRACE.at((), message, help, span=Span(file, number, column, text=text))]

        if text.strip() == "[":
            return wrong("this is a JSON list", "write each job on a line of its own; `jq -c '.[]'` does")
        try:
            line.encode()
            data = self._decode(line)
        except UnicodeError as error:
            return wrong("this line is not valid text", "save the file as UTF-8", getattr(error, "start", 0) + 1)
        except Invalid as error:
            return wrong(error.message, error.help)
        except (ValueError, RecursionError) as error:
            column = min(getattr(error, "pos", 0), len(text)) + 1
            return wrong("this line is not JSON", "write each job as one object, on a line of its own", column)
        if not isinstance(data, dict):
            return wrong(f"expected a job, found {describe(data)}", "write each job as one object; `jq -c '.[]'` does")
        found = []
        for key, reader in (("submit", _submit), ("run_time", _seconds)):
            try:
                if key in data and (key == "submit" or data[key] is not None):
                    reader(data[key])
            except Invalid as error:
                found.append(BAD_VALUE.at((key,), error.message, error.help))
        rest = {key: value for key, value in data.items() if key not in ("submit", "run_time") and key[:2] != "x-"}
        meant = {key: near for key in rest.keys() - Job.model_fields if (near := closest(key, ("submit", "run_time")))}
        for one in typed(Job, rest)[1]:
            near = meant.get(str(one.path[0])) if one.path else None
            found.append(replace(one, help=f"did you mean `{near}`?") if near else one)
        if "submit" not in data and "submit" not in meant.values():
            found.append(missing(("submit",), "When it is sent: an RFC 3339 time, or the time from the start."))
        return [replace(one, span=_span(one, file, number, text)) for one in found] or wrong(
            "this line is not a job", "write it as in a job file, with `submit`"
        )


def _span(found: Diagnostic, file: str, number: int, text: str) -> Span:
    key = json.dumps(str(found.path[0])) if found.path else ""
    at = text.find(key)
    return Span(file, number, max(at, 0) + 1, len(key) if at >= 0 and key else 1, text)


def read_jobs(lines: Iterator[str], file: str, start: float, fixed: bool) -> Trace:
    """Times from the start count from `start`; unless that is `fixed`, from the earliest date in the file, if any."""
    reader, arrivals, found = _Reader(), [], list[Diagnostic]()
    for number, line in enumerate(lines, start=1):
        try:
            arrivals.append(reader.read(line))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            found += reader.mistakes(line, file, number) if line.strip() else ()
            if len(found) >= _MOST_MISTAKES or line.strip() == "[":
                break
    if found:
        raise BadTrace(*found)
    if not fixed:
        start = min((-one.submit - 1 for one in arrivals if one.submit < 0), default=start)
    for index, (submit, run_time, given) in enumerate(arrivals):
        arrivals[index] = Arrival(-submit - 1 if submit < 0 else start + submit, run_time, given)
    return Trace(arrivals)
