"""The keys in which two resolved fabrics differ. Order, layout, units and spelt-out defaults are gone by then."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, get_args

from fabricgen.diagnostics import SpecPath, dotted
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.spec.models.base import Model, defaults
from fabricgen.targets.terraform.scope import group_name

Action = Literal["added", "removed", "changed", "renamed"]

NOT_COMPARED = {"catalog", "renamed_from"}
"""The catalog counts through the figures that it gives to classes, sites and pools; a former name, on a pool."""
_UNORDERED = {"hosts", "egress", "budgets", "waivers"}
_SIZING = ("gpu", "gpus_per_node", "cpus", "memory", "instance_type")
_FIGURES = ("vendor", "memory", "power", "compute_capability", "consumer", "nvlink", "pcie", "mig")
_FOLLOWS: dict[str, dict[str, tuple[str, ...]]] = {
    "Pool": {"nodes": ("hosts",), "min_nodes": ("nodes", "hosts")}
    | dict.fromkeys(("instance_type", "cpus", "memory", "nics"), _SIZING),
    "GpuClass": dict.fromkeys(_FIGURES, ("model",)),
    "Site": {"location": ("provider", "region")},
}
"""Keys that get their default from others. One that nobody wrote is no edit of its own if those are."""


@dataclass(frozen=True)
class Edit:
    path: SpecPath
    action: Action
    field: tuple[str, str]
    """The spec's model and key that it falls under."""
    before: Any = None
    after: Any = None
    """As a spec would have them."""

    @property
    def name(self) -> str:
        return dotted(self.path)


@cache
def declared(model: type[Model]) -> type[Model]:
    """The spec's own class behind a resolved one."""
    return next(one for one in model.__mro__ if one.__module__.startswith("fabricgen.spec."))


def inner_model(annotation: Any) -> type[Model] | None:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return next(filter(None, map(inner_model, get_args(annotation))), None)


@cache
def _inner_models(kind: type[Model]) -> dict[str, type[Model] | None]:
    return {key: inner_model(field.annotation) for key, field in kind.model_fields.items()}


def edits(old: Fabric, new: Fabric) -> list[Edit]:
    return list(_model(old, new, ()))


def _model(old: Model, new: Model, path: SpecPath) -> Iterator[Edit]:
    kind = declared(type(new))
    found = {
        key: list(_field(kind, key, old, new, (*path, key)))
        for key in kind.model_fields
        if key not in NOT_COMPARED and getattr(old, key) != getattr(new, key)
    }
    if (
        isinstance(old, Pool)
        and isinstance(new, Pool)
        and not found.get("instance_type")
        and machine(old) != machine(new)
    ):
        found["instance_type"] = [
            Edit((*path, "instance_type"), "changed", ("Pool", "instance_type"), *map(machine, (old, new)))
        ]
    if isinstance(old, Pool) and isinstance(new, Pool) and group_name(old) != group_name(new):
        former = Edit((*path, "renamed_from"), "changed", ("Pool", "renamed_from"))
        found["renamed_from"] = [_filled(former, old.renamed_from, new.renamed_from)]
    follows, written = _FOLLOWS.get(kind.__name__, {}), old.model_fields_set | new.model_fields_set
    standing = {key for key in found if key in written or key not in follows}
    for key in follows:
        if key in found and not standing.intersection(follows[key]):
            standing.add(key)
    for key in found:
        yield from found[key] if key in standing else ()


def machine(pool: Pool) -> str | None:
    """What a correction to the catalog can change under one instance type's name."""
    one = pool.instance
    return f"{pool.instance_type} ({one.arch}, {one.transport or 'tcp'})" if one else None


def _field(kind: type[Model], key: str, old: Model, new: Model, path: SpecPath) -> Iterator[Edit]:
    before, after = getattr(old, key), getattr(new, key)
    inner, edit = inner_model(kind.model_fields[key].annotation), Edit(path, "changed", (kind.__name__, key))
    if inner and not isinstance(before, tuple | Mapping):
        if not any(field.is_required() for field in inner.model_fields.values()):
            before, after = before or inner(), after or inner()
        if before is not None and after is not None:
            yield from _model(before, after, path)
            return
    if isinstance(before, Mapping) and inner:
        for name in sorted(before.keys() | after.keys()):
            one, other = before.get(name), after.get(name)
            if key == "quotas":
                one, other = one or inner(), other or inner()
            if isinstance(one, Model) and isinstance(other, Model):
                if vars(one) == vars(other):
                    continue
                yield from _model(one, other, (*path, name))
            elif one != other:
                yield _filled(replace(edit, path=(*path, name)), _written(one), _written(other))
        return
    was, now = (_written_key(kind, key, value) for value in (before, after))
    if isinstance(before, Mapping):
        yield from _raw(edit, was, now)
    elif key not in _UNORDERED or sorted(map(repr, before)) != sorted(map(repr, after)):
        yield _filled(edit, *(None if value in (None, []) else value for value in (was, now)))


def _raw(edit: Edit, before: Any, after: Any) -> Iterator[Edit]:
    """Mappings without a schema are compared down to their leaves."""
    if not isinstance(before, Mapping | None) or not isinstance(after, Mapping | None) or not (before or after):
        yield from [_filled(edit, before, after)] if before != after else []
        return
    before, after = before or {}, after or {}
    for name in sorted(before.keys() | after.keys()):
        yield from _raw(replace(edit, path=(*edit.path, name)), before.get(name), after.get(name))


def _filled(edit: Edit, before: Any, after: Any) -> Edit:
    action: Action = "added" if before is None else "removed" if after is None else "changed"
    return replace(edit, action=action, before=before, after=after)


def _written_key(kind: type[Model], key: str, value: Any) -> Any:
    holder = defaults(kind).model_copy(update={key: value})
    return holder.model_dump(mode="json", include={key}, exclude_none=True).get(key)


def _written(value: Any) -> Any:
    """An entry, with the keys that were written."""
    if isinstance(value, Model):
        kind = declared(type(value))
        found = {}
        for key, nested in _inner_models(kind).items():
            if key in value.model_fields_set:
                inner = getattr(value, key)
                found[key] = _written(inner) if nested else _written_key(kind, key, inner)
        return found
    if isinstance(value, Mapping):
        return {name: _written(inner) for name, inner in value.items()}
    return value and [_written(inner) for inner in value]
