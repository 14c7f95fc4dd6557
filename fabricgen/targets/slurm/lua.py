"""Plain data as a Lua literal that 5.1 to 5.4 read alike."""

import re
from functools import lru_cache

_WIDTH = 120


@lru_cache(2**14)
def _string(text: str) -> str:
    raw = text.encode("utf-8", "surrogatepass")
    return '"' + re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03d" % found[0][0], raw).decode() + '"'


def literal(value: object, indent: str = "") -> str:
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, int):
        return str(value).lower()
    if not value:
        return "{}"
    inner = f"{indent}  "
    if isinstance(value, dict):
        items = [f"[{_string(key)}] = {literal(item, inner)}" for key, item in value.items()]
    else:
        assert isinstance(value, list)
        items = [literal(item, inner) for item in value]
    if len(inner) + sum(map(len, items)) + 2 * len(items) <= _WIDTH:
        return f"{{{', '.join(items)}}}"
    return f"{{\n{inner}" + f",\n{inner}".join(items) + f",\n{indent}}}"
