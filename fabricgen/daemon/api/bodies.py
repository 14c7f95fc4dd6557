"""Reads a request's body, as JSON or YAML, by the rules of a job file."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from fabricgen.daemon.callers import Denied
from fabricgen.diagnostics import Diagnostic, dotted, quoted
from fabricgen.spec.models.base import Model, key
from fabricgen.spec.models.tenants import Job
from fabricgen.spec.scalars import Text
from fabricgen.spec.source import Source
from fabricgen.spec.typed import typed

M = TypeVar("M", bound=Model)

_MOST_ERRORS = 20
_MOST_KEYS = 256
_DEEPEST = 8


class Drain(Model):
    reason: Text = key("Why, for the audit log and the dashboard.")


def _plain(value: Any, room: list[int], depth: int = 0) -> Any:
    """`room` counts down as it goes, so that YAML aliases cannot make much of little."""
    room[0] -= len(value) if isinstance(value, str) else 1
    if room[0] < 0 or depth > _DEEPEST:
        raise Denied(400, "invalid", "the body nests too deeply, or its aliases make it too large")
    if isinstance(value, str) and not value.isprintable():
        if "\0" in value or any("\ud800" <= char <= "\udfff" for char in value):
            raise Denied(400, "invalid", "the body holds U+0000, or half of a surrogate pair")
    elif isinstance(value, list):
        return [_plain(one, room, depth + 1) for one in value]
    elif isinstance(value, dict) and value:
        if len(value) > _MOST_KEYS:
            raise Denied(400, "invalid", f"a mapping may hold {_MOST_KEYS} keys")
        kept = {name: one for name, one in value.items() if not name.startswith("x-")}
        return {_plain(name, room): _plain(one, room, depth + 1) for name, one in kept.items()}
    return value


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`null` is as if the key were left out."""
    seen: set[str] = set()
    for name, _ in pairs:
        if name in seen:
            raise Denied(400, "invalid", f"{quoted(name)} is defined twice")
        seen.add(name)
    return {name: value for name, value in pairs if value is not None}


def _invalid(found: Sequence[Diagnostic]) -> Denied:
    errors = [
        {"code": one.code, "path": dotted(one.path), "message": one.message, "help": one.help}
        | {"line": one.span and one.span.line}
        for one in found[:_MOST_ERRORS]
    ]
    where = f"{dotted(found[0].path)}: " if found[0].path else ""
    return Denied(400, "invalid", f"{where}{found[0].message}; {found[0].help}", errors=errors)


def read(model: type[M], body: bytes) -> M:
    """The content type is not asked: `curl -d` gives a wrong one."""
    source = None
    try:
        tree = json.loads(body, object_pairs_hook=_mapping, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        source = Source.of_contents({"body": body})
        tree = source.root if source.whole else None
    if source and (found := [one for one in source.found if not one.message.startswith("a spec ")]):
        raise _invalid(source.locate(found))
    if not isinstance(tree, dict) or not body.strip():
        raise Denied(400, "invalid", f"send one {model.__name__.lower()}, as a JSON object or a YAML mapping")
    result, found = typed(model, _plain(tree, [4 * len(body) + 1024]))
    if found or result is None:
        raise _invalid(source.locate(found) if source else found)
    return result


def job(body: bytes) -> Job:
    return read(Job, body)
