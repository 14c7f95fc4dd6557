"""What every model of the spec is built from: a frozen base class, and containers with one canonical order."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, NoReturn, TypeVar, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from fabricgen.spec.scalars import Text
from fabricgen.spec.tree import Blank, Quoted
from fabricgen.spec.units import Invalid

T = TypeVar("T")


class FrozenDict(dict[str, T]):
    """A dict that cannot change."""

    __slots__ = ()

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a resolved fabric cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def frozen(items: Mapping[str, T]) -> Mapping[str, T]:
    """The same entries, in key order and read-only."""
    return FrozenDict(sorted(items.items()))


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    stand_ins: ClassVar[dict[str, Any]] = {}
    """Values for required keys that are missing or wrong, so that the rest of the entry can still be checked."""


M = TypeVar("M", bound=Model)


@cache
def _defaults(model: type[Model]) -> Model:
    return model.model_construct()


def defaults(model: type[M]) -> M:
    """The entry in which no key is given."""
    return cast(M, _defaults(model))


def key(description: str, default: Any = ...) -> Any:
    """A key of the spec. Its description is the editor's hover text and its row in the reference."""
    if isinstance(default, dict):
        return Field(default_factory=FrozenDict, description=description)
    return Field(default, description=description)


def former_name() -> Any:
    return key("Its former name, so that `plan` sees a rename and not a removal.", None)


def _as_set(items: tuple[str, ...]) -> tuple[str, ...]:
    return items if len(items) < 2 else tuple(sorted(set(items)))


def _not_empty(items: tuple[str, ...]) -> tuple[str, ...]:
    if not items:
        raise Invalid("an empty list could mean none or any", "name at least one, or remove the key")
    return _as_set(items)


def _raw(value: Any) -> Any:
    """Raw settings have no schema, so only what reads back the same is typed: `1.10` and `0123` stay text."""
    if isinstance(value, Blank):
        return None
    if isinstance(value, dict):
        return frozen({name: _raw(inner) for name, inner in value.items()})
    if isinstance(value, list):
        return tuple(_raw(inner) for inner in value)
    if not isinstance(value, str) or isinstance(value, Quoted):
        return str(value) if isinstance(value, str) else value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch("0|-?[1-9][0-9]{0,17}", value):
        return int(value)
    return float(value) if re.fullmatch(r"-?[0-9]+\.[0-9]+", value) and repr(float(value)) == value else value


Map = Annotated[Mapping[str, T], AfterValidator(frozen)]
Set = Annotated[tuple[T, ...], AfterValidator(_as_set)]
Some = Annotated[tuple[T, ...], AfterValidator(_not_empty), Field(json_schema_extra={"minItems": 1})]
Choice = Annotated[T, BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)]
Names = Set[Text]
SomeNames = Some[Text]
Raw = Annotated[Any, AfterValidator(_raw), PlainSerializer(lambda value: value)]
