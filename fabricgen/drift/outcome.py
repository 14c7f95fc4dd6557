"""What a comparison found, what it covered, and what it could not."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, listed, plural, quoted
from fabricgen.drift import rules
from fabricgen.drift.mismatch import Mismatch, Unknown
from fabricgen.model.fabric import Pool
from fabricgen.spec import hostlist

_MOST_LINES = 8
_LONGEST_LIST = 200


class Remark(NamedTuple):
    """On a cluster, a pool or a link."""

    subject: str
    path: SpecPath
    text: str


def hosts_text(names: Iterable[str]) -> str:
    text = hostlist.compress(distinct := set(names))
    if len(text) <= _LONGEST_LIST:
        return f"`{text}`"
    return f"{plural(len(distinct), 'node')} ({listed(map(quoted, sorted(distinct, key=hostlist.natural)), most=4)})"


@dataclass
class Outcome:
    compared: list[Remark] = field(default_factory=list)
    not_compared: list[Remark] = field(default_factory=list)
    stale: list[Remark] = field(default_factory=list)
    found: list[Diagnostic] = field(default_factory=list)
    nodes: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """All that a finding is about, by its code and message, since the message may cut a long list short."""
    _faults: dict[tuple[Rule, SpecPath, str, str], dict[str, list[str]]] = field(default_factory=dict)
    _unknown: dict[tuple[str, SpecPath, str], list[str]] = field(default_factory=dict)

    def about_nodes(self, found: Diagnostic, names: Iterable[str]) -> None:
        self.found.append(found)
        self.nodes[found.code, found.message] = sorted(set(names), key=hostlist.natural)

    def add(self, pool: Pool, node: str, verdicts: Iterable[Mismatch | Unknown]) -> None:
        for one in verdicts:
            if isinstance(one, Unknown):
                self._unknown.setdefault((pool.id, pool.path, one.what), []).append(node)
            else:
                hosts = self._faults.setdefault((one.rule, one.path, pool.id, one.text), {})
                hosts.setdefault(node, []).extend(filter(None, [one.particulars]))

    def close(self) -> None:
        """Makes one finding of each fault, however many nodes have it."""
        for (rule, path, pool_id, text), hosts in self._faults.items():
            alike: dict[str, list[str]] = {}
            for host in sorted(hosts, key=hostlist.natural):
                for particulars in hosts[host]:
                    alike.setdefault(particulars, []).append(host)
            working = [f"{hosts_text(names)}: {particulars}" for particulars, names in alike.items()]
            if len(working) > _MOST_LINES:
                working[_MOST_LINES - 1 :] = [f"and {len(working) - _MOST_LINES + 1:,} more"]
            message = f"{hosts_text(hosts)} in {quoted(pool_id)}: {text}"
            self.about_nodes(rule.at(path, message, rules.HELP[rule], working=working), hosts)
        for (pool_id, path, what), names in self._unknown.items():
            self.not_compared.append(Remark(pool_id, path, f"{what}, on {hosts_text(names)}"))
        for remarks in (self.compared, self.not_compared, self.stale):
            remarks.sort(key=lambda one: (one.path[:1], one.subject))
        self._faults, self._unknown = {}, {}
