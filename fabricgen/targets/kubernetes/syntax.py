"""What Kubernetes takes for a name."""

import re
from functools import cache
from typing import NamedTuple

_compiled = cache(re.compile)


class Syntax(NamedTuple):
    pattern: str
    longest: int
    characters: str

    def fault(self, name: str) -> str:
        """How to mend `name`; empty if it is legal."""
        if len(name) > self.longest:
            return f"shorten it from {len(name)} to {self.longest} characters"
        if _compiled(self.pattern).fullmatch(name):
            return ""
        return f"use {self.characters}, with a letter or digit at each end"


_DNS = "[a-z0-9]([a-z0-9-]*[a-z0-9])?"
NAMESPACE = Syntax(_DNS, 63, "lower-case letters, digits and `-`")
SUBDOMAIN = Syntax(rf"{_DNS}(\.{_DNS})*", 253, "lower-case letters, digits, `-` and `.`")
OBJECT = SUBDOMAIN._replace(longest=63)
"""The name of an object that is also a label's value."""
LABEL = Syntax("[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?", 63, "letters, digits, `-`, `_` and `.`")
