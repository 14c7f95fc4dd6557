"""Where each key and value of a YAML file starts and ends, as written: aliases and merge keys are not followed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import yaml

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


@dataclass
class Node:
    kind: Literal["map", "list", "scalar", "alias"]
    start: int
    end: int
    flow: bool = False
    anchor: str = ""
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    """Of a mapping: keys and values in turn."""

    @property
    def entries(self) -> dict[str, tuple["Node", "Node"]]:
        return {key.text: (key, value) for key, value in zip(self.children[::2], self.children[1::2], strict=True)}

    def leaves(self) -> Iterator["Node"]:
        if self.kind in ("scalar", "alias"):
            yield self
        for child in self.children:
            yield from child.leaves()


@dataclass(frozen=True)
class Document:
    root: Node
    end: int
    """After its last comment."""


def documents(text: str) -> list[Document]:
    """Of text that is known to parse."""
    lines = [0, *(match.end() for match in _BREAK.finditer(text)), len(text)]
    found, stack = [], [Node("list", 0, 0)]
    for event in yaml.parse(text, _LOADER):
        start, end = (min(lines[one.line] + one.column, len(text)) for one in (event.start_mark, event.end_mark) if one)
        if isinstance(event, yaml.CollectionStartEvent):
            kind: Literal["map", "list"] = "map" if isinstance(event, yaml.MappingStartEvent) else "list"
            stack.append(Node(kind, start, end, bool(event.flow_style), event.anchor or ""))
        elif isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            done.end = end if done.flow else done.children[-1].end
            stack[-1].children.append(done)
        elif isinstance(event, yaml.ScalarEvent):
            end = start + len(text[start:end].rstrip())
            stack[-1].children.append(Node("scalar", start, end, anchor=event.anchor or "", text=event.value))
        elif isinstance(event, yaml.AliasEvent):
            stack[-1].children.append(Node("alias", start, end))
        elif isinstance(event, yaml.DocumentEndEvent):
            found.append(Document(stack[0].children.pop(), start))
    return found
