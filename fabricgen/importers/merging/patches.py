"""A patch is a part of a spec, as `writer` takes it. Mappings merge, `GONE` removes, and None says nothing."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from fabricgen.diagnostics import SpecPath
from fabricgen.importers.writer import Bare, Block, Hollow, Kept, Remark
from fabricgen.spec.tree import Quoted

Patch = dict[str, Any]


class _Removal(Enum):
    GONE = "gone"


GONE = _Removal.GONE


def exactly(new: Mapping[str, Any], old: Any) -> Patch:
    """Puts `new` in the place of the mapping `old`, instead of adding to it."""
    return dict.fromkeys(old if isinstance(old, Mapping) else (), GONE) | dict(new)


def plain(value: Any) -> Any:
    """A parsed spec or a patch's value as dicts, lists and text, which compare and can be written again."""
    if isinstance(value, Remark):
        return plain(value.value)
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()} or Hollow()
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, Quoted | Kept):
        return Kept(value)
    return Bare(value if isinstance(value, str) else str(value).lower())


def pruned(patch: Mapping[str, Any], tree: Any) -> Patch:
    """The part of `patch` that `tree` does not already say."""
    old = tree if isinstance(tree, Mapping) else {}
    left: Patch = Block() if isinstance(patch, Block) else {}
    for key, given in patch.items():
        value = given.value if isinstance(given, Remark) else given
        if isinstance(value, Mapping):
            inner = pruned(value, old.get(key))
            if inner and not applied(inner, old.get(key)):
                left[key] = GONE if key in old else inner
            elif inner or (isinstance(given, Remark) and key not in old):
                left[key] = Remark(inner, given.comment) if isinstance(given, Remark) else inner
        elif value is GONE:
            left |= {key: GONE} if key in old else {}
        elif (isinstance(value, Kept) or value not in (None, "", [])) and not _same(plain(value), old.get(key)):
            left[key] = given
    return left


def _same(new: Any, old: Any) -> bool:
    """The order of a list of names means nothing."""
    if isinstance(new, list) and isinstance(old, list):
        return sorted(map(str, new)) == sorted(map(str, old))
    return bool(new == old)


def applied(patch: Mapping[str, Any], tree: Any) -> dict[str, Any]:
    result = dict(tree) if isinstance(tree, Mapping) else {}
    for key, given in patch.items():
        value = given.value if isinstance(given, Remark) else given
        if value is GONE:
            result.pop(key, None)
        else:
            result[key] = applied(value, result.get(key)) if isinstance(value, Mapping) else plain(value)
    return result or Hollow()


def between(old: Mapping[str, Any], new: Mapping[str, Any]) -> Patch:
    """The patch that turns one tree into the other."""
    patch: Patch = {key: GONE for key in old if key not in new}
    for key, value in new.items():
        if isinstance(value, Mapping) and isinstance(old.get(key), Mapping):
            patch |= {key: inner} if (inner := between(old[key], value)) else {}
        elif not _same(value, old.get(key)):
            patch[key] = value
    return patch


def changes(old: Any, new: Any, path: SpecPath = ()) -> Iterator[tuple[SpecPath, Any, Any]]:
    """Each place at which two trees differ, with both values. A new section is told entry by entry."""
    if isinstance(new, Mapping) and (isinstance(old, Mapping) or (old is None and len(path) < 2)):
        for key in {**(old or {}), **new}:
            yield from changes((old or {}).get(key), new.get(key), (*path, key))
    elif not _same(new, old):
        yield path, old, new
