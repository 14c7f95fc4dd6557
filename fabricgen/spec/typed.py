"""Types a parsed tree with a model: reports every bad key and value, and still returns the rest."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, closest, listed, quoted, suggest
from fabricgen.spec.limits import MAX_MISTAKES, TOO_LARGE
from fabricgen.spec.models.base import Model
from fabricgen.spec.scalars import describe
from fabricgen.spec.tree import Blank
from fabricgen.spec.units import Invalid

UNKNOWN_KEY = Rule(
    "FG0201",
    "error",
    "A key is not part of the format",
    "A misspelt key would otherwise be ignored, and its setting lost. Keys that start with `x-` are left alone: use "
    "them for your own notes and to hold anchors.",
)
MISSING_KEY = Rule(
    "FG0202",
    "error",
    "A required key is missing",
    "The key has no default that would be safe to assume. Some keys are required only beside another: a cloud site "
    "needs `region`, a pool with `gpu` needs `gpus_per_node`, and every pool needs `nodes` or `hosts`.",
)
BAD_VALUE = Rule(
    "FG0203",
    "error",
    "A value is not of the kind that its key takes",
    "Values are typed by their key. Quantities need a unit (`400 Gbps`, `80 GB`, `22 ms`), and one that could be read "
    "two ways, such as `400 gb`, is refused. An empty `zones`, `tenants`, `countries` or `gpu` list is refused "
    "because it could mean none or any.",
)

M = TypeVar("M", bound=Model)


def typed(model: type[M], tree: Any) -> tuple[M | None, list[Diagnostic]]:
    """`tree` as a `model`, and what is wrong with it.

    Each bad value is left out or replaced by a stand-in, and its diagnostic spoils that path. The result is None only
    if the model itself lacks a required key that has no stand-in, or there are too many mistakes to go on.
    """
    result, errors = _attempt(model, tree)
    if not errors:
        return result, []
    if len(errors) > MAX_MISTAKES:
        message = f"{len(errors):,} keys and values are wrong, and only the first are shown"
        return None, [TOO_LARGE.at((), message, "mend those, and run it again"), *_explain(model, tree, errors[:100])]
    found = _explain(model, tree, errors)
    tree, dropped = _plain(tree), []
    while errors and all(error["loc"] for error in errors):
        # From the back, so that taking an item out of a list does not move the next one to mend.
        for error in reversed(errors):
            path = _mend(model, tree, error["loc"], error["type"] == "missing")
            if path is None:
                return None, found
            dropped.append(path)
        result, errors = _attempt(model, tree)
    found[-1] = replace(found[-1], spoils=(*found[-1].spoils, *dropped))
    return result, found


def _attempt(model: type[M], tree: Any) -> tuple[M | None, list[ErrorDetails]]:
    try:
        return model.model_validate(tree), []
    except ValidationError as failure:
        return None, failure.errors(include_url=False)


def _explain(model: type[Model], tree: Any, errors: Sequence[ErrorDetails]) -> list[Diagnostic]:
    found = [_unknown_key(model, tree, error["loc"]) for error in errors if error["type"] == "extra_forbidden"]
    misspelt = {path for one in found for path in one.spoils}
    for error in errors:
        path = error["loc"]
        if error["type"] == "missing":
            if path not in misspelt:
                found.append(missing(path, _fields(model, path[:-1])[path[-1]].description))
        elif error["type"] != "extra_forbidden":
            found.append(BAD_VALUE.at(path, *_bad_value(model, error), spoils=[path]))
    return found


def missing(path: SpecPath, why: str, needs: Sequence[SpecPath] = ()) -> Diagnostic:
    owner = quoted(path[-2]) if len(path) > 1 and isinstance(path[-2], str) else "this entry"
    message = f"{owner} has no `{path[-1]}`" if len(path) > 1 else f"`{path[-1]}` is missing"
    return MISSING_KEY.at(path, message, f"add `{path[-1]}`. {why}", needs=needs, spoils=[path])


def _unknown_key(model: type[Model], tree: Any, path: SpecPath) -> Diagnostic:
    parent, name, value = path[:-1], str(path[-1]), _at(tree, path)
    keys, given = _fields(model, parent), _at(tree, parent)
    absent = [field for field in keys if field not in given]
    outer = _owner(model, parent) if parent else ()
    meant: SpecPath | None = None
    if near := closest(name, absent):
        help, meant = f"did you mean `{near}`?", (*parent, near)
    elif parent and name in _fields(model, outer):
        help, meant = f"`{name}` belongs further out; indent it less", (*outer, name)
    elif isinstance(value, Blank):
        help = "inside `{...}` a comma ends the value: put text with commas in quotes, and a space after each colon"
    elif parent[:-1] != outer and isinstance(value, dict) and value.keys() <= keys.keys():
        help, meant = f"if it is another entry beside {quoted(parent[-1])}, indent it less", (*parent[:-1], name)
    else:
        help = f"the keys here are {listed(map(quoted, keys), most=20)}; a key that starts with `x-` is ignored"
    return UNKNOWN_KEY.at(path, f"unknown key {quoted(name)}", help, spoils=[meant] if meant else [], on_key=True)


def _bad_value(model: type[Model], error: ErrorDetails) -> tuple[str, str]:
    context, value = error.get("ctx", {}), error["input"]
    if isinstance(cause := context.get("error"), Invalid):
        return cause.message, cause.help
    if error["type"] == "literal_error":
        options = re.findall("'([^']*)'", context["expected"])
        word = value if isinstance(value, str) else ""
        return f"expected {listed(map(quoted, options), 'or')}, found {describe(value)}", suggest(word, options)
    if error["type"] == "tuple_type":
        help = f"write it in brackets: `[{value}]`" if isinstance(value, str) else "write `[one, other]`"
        return f"expected a list, found {describe(value)}", help
    keys = listed(map(quoted, _fields(model, error["loc"])), most=5)
    help = f"write `key: value` pairs; the keys are {keys}" if keys else "write `name: value` pairs, without dashes"
    return f"expected a mapping, found {describe(value)}", help


def _type_at(model: type[Model], path: SpecPath) -> Any:
    kind: Any = model
    for step in path:
        if _is_model(kind):
            kind = kind.model_fields[step].annotation if step in kind.model_fields else None
        else:
            kind = get_args(kind)[get_origin(kind) is Mapping] if get_args(kind) else None
        while get_origin(kind) in (Annotated, Union, UnionType):
            kind = get_args(kind)[0]
    return kind


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Model)


def _fields(model: type[Model], path: SpecPath) -> Mapping[Any, Any]:
    kind = _type_at(model, path)
    return kind.model_fields if _is_model(kind) else {}


def _owner(model: type[Model], path: SpecPath) -> SpecPath:
    """The nearest entry above `path` that has keys of its own."""
    return next(path[:length] for length in reversed(range(len(path))) if _fields(model, path[:length]))


def _at(tree: Any, path: SpecPath) -> Any:
    for step in path:
        try:
            tree = tree[step]
        except (LookupError, TypeError):
            return None
    return tree


def _plain(tree: Any) -> Any:
    """A copy to mend, in which aliases no longer share anything."""
    if isinstance(tree, dict):
        return type(tree)() if not tree else {name: _plain(value) for name, value in tree.items()}
    return [_plain(value) for value in tree] if isinstance(tree, list) else tree


def _mend(model: type[Model], tree: Any, path: SpecPath, absent: bool) -> SpecPath | None:
    """Take one step towards a valid tree, and return the path that can no longer be trusted."""
    if not path:
        return None
    holder, step = _at(tree, path[:-1]), path[-1]
    if absent:
        stand_ins = _type_at(model, path[:-1]).stand_ins
        if step not in stand_ins:
            return _mend(model, tree, path[:-1], False)
        if holder is not None:
            holder[step] = stand_ins[step]
    elif isinstance(holder, dict) and step in holder:
        del holder[step]
    elif isinstance(holder, list) and isinstance(step, int) and step < len(holder):
        # An entry that is taken out would move the later ones away from their paths.
        if _is_model(_type_at(model, path)):
            return _mend(model, tree, path[:-1], False)
        del holder[step]
    elif isinstance(holder, str | int | float):
        # One value that stands for a list of one.
        return _mend(model, tree, path[:-1], False)
    return path
