"""The objects in `kubectl get` output, whether one, a list or several documents, and Kubernetes' quantities."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from fabricgen.diagnostics import Diagnostic, Rule, Span, quoted
from fabricgen.importers.documents import Data, Saved, at, documents, list_at, map_at, refusal, text_at
from fabricgen.spec.tree import Map, span_of

_QUANTITY = re.compile(
    r"\+?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?[0-9]{1,2}))?"
)
_SCALES = {f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", start=1)}
_SCALES |= {letter: Fraction(1000) ** power for power, letter in enumerate("num kMGTPE", start=-3)}
_HOW = "save it with `kubectl get nodes -o json` or `-o yaml`"


@dataclass(frozen=True)
class Thing:
    """One object."""

    kind: str
    data: Data
    saved: Saved = field(default=Saved("", ""), repr=False)

    @property
    def name(self) -> str:
        return text_at(self.data, "metadata", "name")

    @property
    def labels(self) -> dict[str, str]:
        return map_at(self.data, "metadata", "labels")

    @property
    def spec(self) -> Any:
        return at(self.data, "spec")

    @property
    def span(self) -> Span:
        """Where its name stands."""
        metadata = self.data.get("metadata")
        if isinstance(metadata, Map) and "name" in metadata:
            return span_of(metadata.events["name"][1])
        match = re.search(rf'"name"\s*:\s*("{re.escape(self.name)}")', self.saved.text)
        return self.saved.span(match.start(1), len(match[1])) if match else self.saved.span()

    def says(self, rule: Rule, message: str, help: str) -> Diagnostic:
        return rule.at((), message, help, span=self.span)

    def amount(self, text: str, what: str) -> Fraction:
        """A quantity such as `500m`, `1k` or `64Gi`. Raises `Unreadable`."""
        if not (match := _QUANTITY.fullmatch(text.strip())):
            message = f"{quoted(what)} of {quoted(self.name)} is {quoted(text)}, which is not a quantity"
            raise refusal(self.span, message, "Kubernetes writes them as `8`, `500m` or `64Gi`")
        return Fraction(match[1]) * _SCALES[match[2] or " "] * Fraction(10) ** int(match[3] or 0)

    def amounts(self, *path: str) -> dict[str, Fraction]:
        return {name: self.amount(text, name) for name, text in map_at(self.data, *path).items()}


def things(saved: Saved) -> list[Thing]:
    """Raises `Unreadable` if the text is anything but Kubernetes objects."""
    if re.match(r"\s*(NAME\s+[A-Z]+\s|Name:\s.*\nRoles:)", saved.text):
        raise refusal(saved.span(), "this is kubectl's output for people, which leaves out what is needed", _HOW)
    found = [one for one in documents(saved) if one != {}]
    if not found:
        raise refusal(saved.span(), "the file is empty", _HOW)
    return [thing for document in found for thing in _within(document, "", saved, 0)]


def _within(value: Any, kind: str, saved: Saved, depth: int) -> Iterator[Thing]:
    """The items of a `NodeList` from the API have no `kind` of their own."""
    kind = text_at(value, "kind") or kind
    listing = isinstance(value, Mapping) and ("items" in value or kind.endswith("List"))
    if depth < 4 and (listing or isinstance(value, list)):
        if text_at(value, "metadata", "continue"):
            raise refusal(saved.span(), "this is one page of a longer list", _HOW)
        for item in list_at(value, "items") if listing else value:
            yield from _within(item, kind.removesuffix("List"), saved, depth + 1)
    elif kind == "Status":
        raise refusal(saved.span(), f"the API server answered {quoted(text_at(value, 'message'))}", _HOW)
    elif text_at(value, "metadata", "name") and (kind or at(value, "status", "capacity")):
        yield Thing(kind or "Node", value, saved)
    else:
        first = next(iter(value.events.values()), None) if isinstance(value, Map) else None
        message = "expected a Kubernetes object, with `kind` and `metadata.name`"
        raise refusal(span_of(first[0]) if first else saved.span(), message, _HOW)
