"""What a cluster's command printed, as it was saved."""

import json
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from fabricgen.audit.faults import Data, Fault
from fabricgen.diagnostics import quoted

T = TypeVar("T")

MALFORMED = (KeyError, TypeError, AttributeError, IndexError, ValueError, OverflowError, RecursionError)


def document(text: str) -> Data:
    """`text` starts with a brace."""
    try:
        data: Data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Fault("this is not JSON, or it is cut off", line=getattr(error, "lineno", None)) from None
    if data.get("errors"):
        raise Fault(f"sacct reported an error, so jobs may be missing: {quoted(data['errors'])}")
    return data


def each(items: Any, section: str, reader: Callable[[Data], T]) -> Iterator[T]:
    if not isinstance(items, list):
        raise Fault("this is the JSON of neither sacct nor kubectl")
    for index, item in enumerate(items):
        try:
            yield reader(item)
        except MALFORMED as error:
            why = f"it has no {error}" if isinstance(error, KeyError) else error
            raise Fault(f"{section}[{index}] cannot be read: {why}") from None
