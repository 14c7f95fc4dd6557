"""Facts that many checks and targets need are worked out once for each fabric."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def once(function: F) -> F:
    """Keeps the results of a pure function of immutable objects, which are told apart by identity.

    Callers share a result, and must not change it. It is kept on the first argument, and so goes when that does.
    """
    name = f"_{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def remembering(*objects: Any) -> Any:
        results, key = objects[0].__dict__.setdefault(name, {}), tuple(map(id, objects))
        if key not in results:
            # While the objects are held, no other can get one of their ids.
            results[key] = function(*objects), objects
        return results[key][0]

    return cast(F, remembering)
