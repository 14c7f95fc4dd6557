"""What `sacctmgr dump` writes: the tree of accounts, their shares and limits, and in newer releases the QOS."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from fabricgen.diagnostics import Span, quoted
from fabricgen.importers.documents import Saved, refusal, whole
from fabricgen.targets.slurm import gres

_LINE = re.compile(r"""(?i)\s*(cluster|parent|account|user|qos)\s+-\s++(?:'([^']*)'|"([^"]*)"|([^:'"]+))(?::(.*))?""")
_END = r"\s*+(?::(?=[A-Za-z]++[+-]?=)|:?$)"
_OPTION = re.compile(rf"""([A-Za-z]+)[+-]?=(?:'(.*?)'|"(.*?)"|(.*?)(?<!\s)){_END}""")
_LONGEST_LINE = 2**14
_SPELLINGS = {"share": "fairshare", "shares": "fairshare", "qoslevel": "qos", "maxtrespa": "maxtresperaccount"}
_SPELLINGS["descr"] = "description"
_AS_PARENT = ("parent", str(2**31 - 1))
_HOW = "save it with `sacctmgr dump CLUSTER file=accounts.cfg`"


@dataclass(frozen=True)
class Entry:
    """An account, a user's association with one, or a QOS."""

    name: str
    parent: str
    """The account above; for a user, the account. Empty for `root` and for a QOS."""
    options: Mapping[str, str]
    """By key in lower case, such as `fairshare` and `grptres`."""
    span: Span = field(compare=False)

    @property
    def shares(self) -> int | None:
        """None where it has its parent's."""
        given = self.options.get("fairshare", "1")
        return None if given.lower() in _AS_PARENT else 1 if (number := whole(given)) is None else number

    @property
    def qos(self) -> tuple[str, ...]:
        """Those that its own line lists or adds."""
        names = self.options.get("qos", "").lower().split(",")
        return tuple(name.lstrip("+") for name in names if name and not name.startswith("-"))

    def tres(self, key: str = "grptres") -> dict[str, int]:
        """A limit by TRES, such as `{"gres/gpu:a100": 8}`. One that is lifted with -1 is left out."""
        pairs = (item.partition("=") for item in self.options.get(key, "").lower().split(","))
        return {name.strip(): count for name, _, text in pairs if (count := gres.number(text.strip())) is not None}


@dataclass
class Dump:
    cluster: str = ""
    accounts: dict[str, Entry] = field(default_factory=dict)
    """By name in lower case, parents first. `root` holds the options of the `Cluster` line."""
    users: list[Entry] = field(default_factory=list)
    qos: dict[str, Entry] = field(default_factory=dict)


def is_dump(saved: Saved) -> bool:
    return re.search(r"(?im)^[^\S\n]*(cluster|parent|account|qos)\s+-\s", saved.text) is not None


def read(saved: Saved) -> Dump:
    """Raises `Unreadable`."""
    dump, parent = Dump(), "root"
    for number, text in enumerate(saved.text.split("\n"), start=1):
        if not text.strip() or text.lstrip().startswith("#"):
            continue
        span = Span(saved.name, number, 1, len(text))
        if len(text) > _LONGEST_LINE:
            raise refusal(span, f"this line has over {_LONGEST_LINE:,} characters", _HOW)
        if not (match := _LINE.fullmatch(text.rstrip())) or not (name := "".join(filter(None, match.groups()[1:4]))):
            raise refusal(span, "expected a line such as `Account - 'name':Fairshare=1`", _HOW)
        kind, name, options = match[1].lower(), name.strip().lower(), _options(match[5] or "", span)
        if kind == "cluster":
            if dump.cluster:
                raise refusal(span, f"a second cluster, {quoted(name)}, starts here", "import each on its own")
            dump.cluster, dump.accounts["root"] = name, Entry("root", "", options, span)
        elif kind == "parent":
            if name != "root" and name not in dump.accounts:
                raise refusal(span, f"no line above defines the account {quoted(name)}", _HOW)
            parent = name
        elif kind == "account":
            if name in dump.accounts:
                raise refusal(span, f"the account {quoted(name)} is defined twice", _HOW)
            dump.accounts[name] = Entry(name, parent, options, span)
        elif kind == "user":
            dump.users.append(Entry(name, parent, options, span))
        else:
            dump.qos[name] = Entry(name, "", options, span)
    if not dump.cluster:
        raise refusal(saved.span(), "there is no `Cluster - 'name'` line", _HOW)
    return dump


def _options(text: str, span: Span) -> dict[str, str]:
    """A colon ends an option only before the next key: `gres/gpu:a100=8` and `1-00:00:00` are written bare."""
    options, at = dict[str, str](), 0
    while at < len(text):
        if not (match := _OPTION.match(text, at)):
            raise refusal(span, f"expected `Key=value` at {quoted(text[at:])}", _HOW)
        key, value, at = match[1].lower(), match[2] or match[3] or match[4] or "", match.end()
        # The type in `gres/gpu:tesla=8` looks like the next key.
        while match[4] and re.search(r"(?i)(^|,)gres/[^=,]+$", value) and (match := _OPTION.match(text, at)):
            value, at = f"{value}:{match[0].rstrip(': ')}", match.end()
        options[_SPELLINGS.get(key, key)] = value
        if "tres" in key and not re.fullmatch(r"([^=,]+=-?[0-9.]+[A-Za-z]?(,|$))*", value):
            raise refusal(span, f"{quoted(value)} is not a list such as `cpu=64,gres/gpu=8`", _HOW)
    if not re.fullmatch("(?i)-?[0-9]+|parent", options.get("fairshare", "1")):
        raise refusal(span, f"the share {quoted(options['fairshare'])} is not a whole number", _HOW)
    return options


def is_qos_table(saved: Saved) -> bool:
    return re.match(r"(?i)\s*Name\|", saved.text) is not None


def read_qos(saved: Saved) -> dict[str, Entry]:
    """`sacctmgr --parsable2 show qos`, for releases whose dump has no QOS. Raises `Unreadable`."""
    (_, heads), *rows = [(n, line.split("|")) for n, line in enumerate(saved.text.split("\n"), start=1) if line.strip()]
    keys = [_SPELLINGS.get(key, key) for key in (head.strip().lower() for head in heads)]
    found = {}
    for number, cells in rows:
        span = Span(saved.name, number, 1)
        if len(cells) != len(keys):
            raise refusal(
                span, f"this row has {len(cells)} cells, not {len(keys)}", "save `sacctmgr -P show qos` again"
            )
        options = {key: cell for key, cell in zip(keys[1:], cells[1:], strict=True) if cell}
        found[cells[0].lower()] = Entry(cells[0].lower(), "", options, span)
    return found
