"""Reads the output of nccl-tests (and rccl-tests), iperf3 and ping."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, get_args

from fabricgen.diagnostics import Rule, Span, quoted
from fabricgen.spec.models.measured import MeasuredRun, Op
from fabricgen.spec.source import read_text
from fabricgen.spec.tree import Unreadable

UNREADABLE = Rule(
    "FG2901",
    "error",
    "A measurement cannot be read",
    "`net calibrate` reads the table that nccl-tests prints, with its list of ranks; the text or JSON of a finished "
    "iperf3 TCP test; and the summary that ping prints last.",
)

_NUMBER = r"[0-9]{1,18}(?:\.[0-9]{1,18})?(?:e[+-]?[0-9]{1,2})?"
# A launcher may put a tag such as `0: ` or `[1,0]<stdout>:` before each line.
_RANK = re.compile(r"#\s+Rank\s+(\d+)\s.*?\bon\s+(\S+)\s+device")
_ROW = re.compile(
    rf"(?<![\w.])(\d{{1,18}})\s+\d+\s+[a-z]\w+\s+(?:([a-z]+)\s+)?(?:-?\d+\s+)?({_NUMBER})\s+({_NUMBER})\s+({_NUMBER})\s+(N/A|{_NUMBER})\s+{_NUMBER}\s+{_NUMBER}\s+{_NUMBER}\s"
)
_IPERF = re.compile(rf"\[\s*(SUM|\d+)\](?:\[(\w\w)-\w\])?.*?\s({_NUMBER}) ([KMGT]?)(bits|Bytes)/sec.*receiver")
_PING_TIME = re.compile(rf"min/avg/max\S{{0,20}} = {_NUMBER}/({_NUMBER})/|Average = ({_NUMBER}) ?ms")
_PING_COUNT = re.compile(
    r"(?<!\d)(\d{1,18}) packets transmitted, (\d{1,18})(?: packets)? received|Sent = (\d{1,18}), Received = (\d{1,18})"
)


@dataclass(frozen=True)
class Reading:
    """Runs on a pool, or figures of a link by their key in `MeasuredLink`."""

    runs: tuple[MeasuredRun, ...] = ()
    link: tuple[tuple[str, float], ...] = ()


def _refuse(path: Path, message: str, help: str, line: int = 1, text: str = "") -> Unreadable:
    return Unreadable(UNREADABLE.at((), message, help, span=Span(str(path), line, 1, max(len(text), 1), text)))


def read(path: Path, op: Op | None = None) -> Reading:
    """Raises `Unreadable`. `op` names the collective of a file that does not."""
    text = read_text(path, printed=True).replace("\xa0", " ")
    lines = [line[:1000] for line in text.split("\n")]
    if text.lstrip().startswith("{"):
        return _iperf_json(path, text)
    if "busbw" in text:
        return _nccl(path, lines, op)
    if summaries := [match for line in lines if "receiver" in line and (match := _IPERF.search(line))]:
        return _iperf_text(path, text, summaries)
    if counts := _PING_COUNT.findall(text):
        sent, received = (int(count) for count in counts[-1] if count)
        if not (times := _PING_TIME.findall(text)) or not received or not sent:
            raise _refuse(path, "ping got no answer", "measure a link that is up")
        # Windows prints whole milliseconds, and 0 for less than one.
        rtt = (float("".join(times[-1])) or 0.5) / 1000
        return Reading(link=(("rtt", rtt), ("loss", max(sent - received, 0) / sent)))
    raise _refuse(
        path, "this is not the finished output of nccl-tests, iperf3 or ping", "save all that it prints", 1, lines[0]
    )


def _throughput(path: Path, bits: float) -> Reading:
    if not 1 <= bits < 1e18:
        raise _refuse(path, "iperf3 received nothing", "measure a link that is up")
    return Reading(link=(("throughput", bits),))


def _iperf_json(path: Path, text: str) -> Reading:
    try:
        result: Any = json.loads(text)
        if "error" in result:
            raise _refuse(path, f"iperf3 failed: {result['error']}", "run it again")
        if (protocol := result["start"]["test_start"]["protocol"]) == "UDP":
            raise _refuse(path, "this is a UDP test, which sends at the rate that it is told", "run it without -u")
        if protocol != "TCP":
            raise _refuse(path, f"this tests {quoted(protocol)}, and not TCP", "run it over TCP")
        return _throughput(path, float(result["end"]["sum_received"]["bits_per_second"]))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise _refuse(path, "this is not the JSON of a finished iperf3 test", "save all of `iperf3 --json`") from None


def _iperf_text(path: Path, text: str, summaries: list[re.Match[str]]) -> Reading:
    if "Datagrams" in text:
        raise _refuse(path, "this is a UDP test, which sends at the rate that it is told", "run it without -u")
    totals = [match for match in summaries if match[1] == "SUM"] or summaries
    # The last of each direction; a test in both at once counts as its slower one.
    by_direction = {match[2]: match for match in totals}
    rates = []
    for match in by_direction.values():
        power = " KMGT".index(match[4] or " ")
        rates.append(float(match[3]) * (1000**power if match[5] == "bits" else 8 * 1024**power))
    return _throughput(path, min(rates))


def _nccl(path: Path, lines: list[str], op: Op | None) -> Reading:
    """A file may hold several runs. Each starts with its list of ranks."""
    runs: list[MeasuredRun] = []
    hosts: dict[str, str] = {}
    rows: list[re.Match[str]] = []
    named = upcoming = None
    for number, line in enumerate(lines, start=1):
        rank = _RANK.search(line)
        if rows and (rank or "Collective test starting" in line):
            runs += _runs(path, rows, hosts, named or op)
            hosts, rows, named = {}, [], None
        if "Collective test starting" in line:
            upcoming = _op_in(line)
            if upcoming is None:
                raise _refuse(
                    path, "the model does not cover this collective", f"use {', '.join(get_args(Op))}", number, line
                )
        elif rank:
            hosts[rank[1]], named = rank[2], upcoming
        elif "#" not in line and (row := _ROW.search(line + " ")):
            if row[6] != "N/A" and float(row[6]) >= 1:
                raise _refuse(
                    path, "the run got wrong results", "mend the fault that it found, and run it again", number, line
                )
            rows.append(row)
    runs += _runs(path, rows, hosts, named or op) if rows else []
    if not runs:
        raise _refuse(path, "the table of results has no rows", "save all that nccl-tests prints")
    return Reading(runs=tuple(runs))


def _op_in(text: str) -> Op | None:
    letters = re.sub("[^a-z]", "", text.lower())
    found: list[Op] = [op for op in get_args(Op) if op.replace("_", "") in letters]
    return found[0] if len(found) == 1 else None


def _runs(path: Path, rows: list[re.Match[str]], hosts: dict[str, str], op: Op | None) -> list[MeasuredRun]:
    ranks, nodes = len(hosts), len(set(hosts.values()))
    if ranks < 2 or ranks % nodes:
        message = "the list of ranks is missing, has one GPU, or is uneven between nodes"
        raise _refuse(path, message, "save all that nccl-tests prints, from a run with as many GPUs on each node")
    # Bus bandwidth is algorithm bandwidth times a factor that tells all_reduce from the rest.
    factors = [float(row[5]) / float(row[4]) for row in rows if float(row[4]) >= 1]
    doubled = bool(factors) and median(factors) > 1.5 * (ranks - 1) / ranks
    reduces = rows[-1][2] not in (None, "none")
    op = op or ("all_reduce" if doubled else "reduce_scatter" if reduces and factors else _op_in(path.name))
    if op is None:
        raise _refuse(path, "the file does not say which collective ran", "name it with --op")
    if factors and doubled != (op == "all_reduce"):
        raise _refuse(path, f"its bus bandwidths are not those of {op} on {ranks} GPUs", "check --op")
    return [
        MeasuredRun.model_construct(
            op=op, nodes=nodes, gpus_per_node=ranks // nodes, size=int(row[1]), time=round(float(row[3]) / 1e6, 9)
        )
        for row in rows
        if int(row[1]) and float(row[3])
    ]
