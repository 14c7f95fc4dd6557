"""Facts that many checks and targets need are worked out once for each fabric."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def once(function: F) -> F:
    """Keeps the results of a pure function of immutable objects, which are told apart by identity.

    Callers share a result, and must not change it. It is kept on the first argument, and so goes when that does.
    """

    @wraps(function)
    def remembering(*objects: Any) -> Any:
        key = (function, *map(id, objects))
        try:
            return objects[0].__dict__["_derived"][key][0]
        except KeyError:
            pass
        result = function(*objects)
        # While the objects are held, no other can get one of their ids.
        objects[0].__dict__.setdefault("_derived", {})[key] = result, objects
        return result

    return cast(F, remembering)
