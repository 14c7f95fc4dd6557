"""A patch as the fewest edits to a file's text."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from fabricgen.importers.merging.layout import Document, Node
from fabricgen.importers.merging.patches import GONE, Patch, plain
from fabricgen.importers.writer import Block, Remark, block_lines, dump, flow

_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_REST_OF_LINE = re.compile(r"[^\r\n]*(\r\n|\r|\n)?")


def _value(given: Any) -> Any:
    return given.value if isinstance(given, Remark) else given


class Editor:
    """Gathers edits against one reading of the text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._break = match[0] if (match := re.search("\r\n|\r|\n", text)) else "\n"
        self._edits: list[tuple[int, int, str]] = []

    def result(self) -> str:
        parts, done = [], 0
        for start, end, new in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += [self._text[done:start], new.replace("\n", self._break)]
            done = max(done, end)
        return "".join([*parts, self._text[done:]])

    def document(self, document: Document | None, patch: Patch, wanted: Mapping[str, Any]) -> None:
        """`wanted` is the whole tree as it should become."""
        root = document.root if document and document.root.kind == "map" else None
        if root and root.flow:
            self._mapping(root, patch, wanted, inherits=False)
            return
        own = root.entries if root else {}
        if root:
            self._mapping(root, {key: patch[key] for key in patch if key in own}, wanted, inherits=False)
        if added := Block({key: value for key, value in patch.items() if key not in own and value is not GONE}):
            indent = " " * self._column(root.children[0].start) if root else ""
            lines = dump(added).splitlines()
            self._add_lines(document.end if document else len(self._text), [line and indent + line for line in lines])

    def _mapping(self, node: Node, patch: Patch, wanted: Mapping[str, Any], inherits: bool = True) -> None:
        own, added = node.entries, Block()
        for key, given in patch.items():
            value = _value(given)
            if value is GONE:
                continue
            if key not in own:
                # It overrides all of what a merge key gives, so it has to say all of it.
                whole = inherits and "<<" in own and isinstance(value, Mapping) and plain(value) != wanted[key]
                added[key] = wanted[key] if whole else given
            elif isinstance(value, Mapping) and own[key][1].kind == "map" and own[key][1].children:
                self._mapping(own[key][1], dict(value), wanted[key])
            else:
                self._replace(node, *own[key], wanted[key] if own[key][1].kind == "alias" else value)
        gone = [key for key in own if patch.get(key) is GONE]
        if node.flow:
            self._in_flow(node, gone, added)
            return
        column = self._column(node.children[0].start)
        for first, last in map(own.__getitem__, gone):
            self._cut(self._line_start(first.start), self._line_end(last.end), "", node)
        if added:
            self._add_lines(self._after(node, column), list(block_lines(added, " " * column)))

    def _in_flow(self, node: Node, gone: list[str], added: Block) -> None:
        entries = list(node.entries.values())
        last = max((index for index, (key, _) in enumerate(entries) if key.text not in gone), default=-1)
        for (key, _), (following, _) in pairwise(entries[: last + 1]):
            if key.text in gone:
                self._cut(key.start, following.start, "", node)
        end = entries[-1][1].end if entries else node.end - 1
        if last < len(entries) - 1:
            self._cut(entries[last][1].end if last >= 0 else entries[0][0].start, end, "", node)
        if added:
            self._edits.append((end, end, ", " * (last >= 0) + flow(added)[1:-1]))

    def _replace(self, parent: Node, key: Node, old: Node, new: Any) -> None:
        anchor, column = f" &{old.anchor}" * bool(old.anchor), self._column(key.start)
        if isinstance(new, list) and old.kind == "list" and not old.flow and new:
            self._items(old, new)
        elif isinstance(new, Block) and not parent.flow:
            self._cut(key.end, old.end, f":{anchor}", old)
            self._add_lines(self._line_end(old.end), list(block_lines(new, " " * (column + 2))))
        elif old.start < old.end and (old.flow or old.kind in ("scalar", "alias")):
            self._cut(old.start, old.end, f"{anchor} {self._spelt(new, old, parent)}".lstrip(), old)
        else:
            self._cut(key.end, old.end, f":{anchor} {flow(new)}", old)

    def _spelt(self, new: Any, old: Node, parent: Node) -> str:
        """A host list needs quotes only inside brackets, or where it had them."""
        if parent.flow or not isinstance(new, str) or self._text[old.start] in "'\"":
            return flow(new)
        return next(block_lines({"key": new}, ""), "key: ''").removeprefix("key: ")

    def _items(self, old: Node, new: list[Any]) -> None:
        """A list with one item a line."""
        dash = self._text.rfind("-", 0, old.children[0].start)
        for item in old.children:
            if item.text not in new:
                self._cut(self._line_start(item.start), self._line_end(item.end), "", item)
        fresh = [item for item in new if item not in [one.text for one in old.children]]
        self._add_lines(self._line_end(old.end), [f"{' ' * self._column(dash)}- {flow(item)}" for item in fresh])

    def _cut(self, start: int, end: int, new: str, within: Node) -> None:
        """The comments of what is cut move to the lines above it."""
        comments, at = [], start
        for leaf in [*(one for one in within.leaves() if start <= one.start < end), Node("scalar", end, end)]:
            comments += _COMMENT.findall(self._text, at, leaf.start)
            at = leaf.end
        line = self._line_start(start)
        indent = re.compile(" *").findall(self._text, line, self._line_end(start))[0]
        self._edits.append((line, line, "".join(f"{indent}{comment}\n" for comment in comments)))
        self._edits.append((start, end, new))

    def _add_lines(self, at: int, lines: list[str]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        ended = any(start == at and new.endswith("\n") for start, _, new in self._edits)
        if text:
            self._edits.append((at, at, text if ended or self._column(at) == 0 else f"\n{text}"))

    def _after(self, node: Node, column: int) -> int:
        """The end of a mapping, past the comments that are indented as a part of it."""
        at = self._line_end(node.end)
        while re.compile(f" {{{max(column, 1)},}}#").match(self._text, at):
            at = self._line_end(at)
        return at

    def _line_start(self, at: int) -> int:
        feed = self._text.rfind("\n", 0, at)
        return max(feed, self._text.rfind("\r", feed + 1, at)) + 1

    def _line_end(self, at: int) -> int:
        """After the break."""
        match = _REST_OF_LINE.match(self._text, at)
        return match.end() if match else at

    def _column(self, at: int) -> int:
        return at - self._line_start(at)
