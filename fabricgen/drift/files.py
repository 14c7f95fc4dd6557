"""Reads saved evidence: tells each file's kind from its content, and settles whose it is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fabricgen.agent import saved as saved_reports
from fabricgen.agent.report import BadReport, Report
from fabricgen.diagnostics import CannotRun, Diagnostic, Span, listed, quoted
from fabricgen.drift import rules
from fabricgen.drift.evidence import Evidence, Reported, identity
from fabricgen.drift.pools import Pools
from fabricgen.importers import documents
from fabricgen.importers.documents import Saved
from fabricgen.importers.kubernetes.objects import things
from fabricgen.importers.slurm import accounts, gpus, live, sources
from fabricgen.importers.slurm.reader import Findings
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.spec.tree import Unreadable
from fabricgen.targets.slurm.names import cluster_name

_KINDS = "give reports of the agent, `nvidia-smi -q -x` or amd-smi, or the output of kubectl, scontrol or sacctmgr"
_SIGNS = {
    "reports": r'"reports"\s*:\s*\[|"source"\s*:\s*"(nvml|nvidia-smi|amd-smi|none)"',
    "nvidia": r"<nvidia_smi_log|NVSMI LOG|NVIDIA-SMI",
    "kubernetes": r'"(apiVersion|metadata)"\s*:|^(- )?(apiVersion|kind|items):|\ANAME +STATUS',
    "slurm nodes": r'"(nodes|sinfo)"\s*:\s*\[|\ANo nodes in the system',
    "amd": r'"gpu"\s*:\s*[0-9]|"gpu_data"\s*:|"amdsmi_library_version"',
    "other reports": r'"gpus"\s*:\s*\[',
    "slurm.conf": r"(?i)^\s*(ClusterName|SlurmctldHost|ControlMachine|PartitionName)\s*=",
}


@dataclass(frozen=True)
class Whose:
    """What the user said of all files."""

    cluster: Cluster | None = None
    pool: Pool | None = None
    node: str | None = None


def read(paths: Sequence[Path], fabric: Fabric, whose: Whose, into: Evidence) -> list[Diagnostic]:
    """Gives the errors. Raises `CannotRun` if a file cannot be opened."""
    reader, errors = _Reader(fabric, whose, into), []
    for path, named in _files(paths):
        try:
            reader.add(path, named)
        except Unreadable as error:
            errors.append(error.diagnostic)
    return errors


def reports_in(data: Any) -> list[Report]:
    """One report, a list of them, or the daemon's answer. Raises `BadReport`."""
    many = data.get("reports", [data]) if isinstance(data, dict) else data
    return [Report.from_data(one) for one in (many if isinstance(many, list) else [many])]


def _files(paths: Sequence[Path]) -> Iterator[tuple[Path, bool]]:
    """Each with whether the user named it. A slurm.conf reads the `.conf` files beside it itself."""
    for path in dict.fromkeys(paths):
        if not path.is_dir():
            yield path, True
            continue
        found = [one for one in sorted(path.rglob("*")) if one.is_file()]
        found = [one for one in found if not any(part.startswith(".") for part in one.relative_to(path).parts)]
        if not found:
            raise CannotRun(f"{path} holds no file")
        for one in found:
            if one.name == "slurm.conf" or one.suffix != ".conf" or not one.with_name("slurm.conf").exists():
                yield one, False


def _kind(saved: Saved) -> str | None:
    tests = {"slurm nodes": live.is_shown, "qos": accounts.is_qos_table, "dump": accounts.is_dump}
    kinds = (kind for kind, sign in _SIGNS.items() if re.search(sign, saved.text, re.MULTILINE))
    return next((kind for kind, test in tests.items() if not saved.is_json and test(saved)), None) or next(kinds, None)


def _refusal(path: Path, message: str, help: str) -> Unreadable:
    return Unreadable(rules.UNRECOGNISED.at((), message, help, span=Span(str(path), 1, 1)))


def _configured(path: Path) -> tuple[str, list[live.Node]]:
    """The cluster's name and nodes by a slurm.conf."""
    found = Findings()
    given = sources.read([path], found)
    site = given.site
    offered = gpus.read(site, given.reader.beside("gres.conf"), found)
    if error := next((one for one in found if one.severity == "error"), None):
        raise Unreadable(error)
    partitions: dict[str, list[str]] = {}
    for name in sorted(site.members):
        for host in site.members[name]:
            partitions.setdefault(host, []).append(name)
    nodes = [
        live.Node(host, partitions=tuple(partitions.get(host, ())), gres=offered[host].gres) for host in site.nodes
    ]
    return given.cluster, nodes


class _Reader:
    def __init__(self, fabric: Fabric, whose: Whose, into: Evidence) -> None:
        self.fabric, self.whose, self.into, self.pools = fabric, whose, into, Pools(fabric)
        self.amd: dict[tuple[str | None, str], tuple[int, list[Path]]] = {}

    def add(self, path: Path, named: bool) -> None:
        try:
            saved = documents.load(path)
        except Unreadable:
            saved = Saved(str(path), "binary")
        match _kind(saved):
            case "reports" | "other reports":
                self._reports(path, saved)
            case "nvidia" | "amd" as vendor:
                self._vendor(path, merges=vendor == "amd")
            case "kubernetes":
                self._kubernetes(path, saved)
            case "slurm nodes":
                self._slurm_nodes(path, "", live.read(saved), "PartitionName=" in saved.text)
            case "slurm.conf":
                self._slurm_nodes(path, *_configured(path), False)
            case "dump":
                dump = accounts.read(saved)
                seen = self.into.clusters[self._cluster(path, False, dump.cluster).name]
                seen.dump, seen.qos = dump, dump.qos | (seen.qos or {}) or None
            case "qos":
                if "grptres" not in saved.text.lstrip().partition("\n")[0].lower():
                    raise _refusal(path, "this table has no `GrpTRES`", "save all of `sacctmgr -P show qos`")
                seen = self.into.clusters[self._cluster(path, False).name]
                seen.qos = (seen.qos or {}) | accounts.read_qos(saved)
            case _ if named:
                raise _refusal(path, "this is no evidence" if saved.text.strip() else "the file is empty", _KINDS)
            case _:
                self.into.skipped.append(str(path))

    def _by_path(self, path: Path) -> Cluster | None:
        names = [path.name.partition(".")[0], *reversed(path.absolute().parent.parts[-3:])]
        return next((self.fabric.clusters[name] for name in names if name in self.fabric.clusters), None)

    def _cluster(self, path: Path, kubernetes: bool, says: str = "", hosts: Iterable[str] = ()) -> Cluster:
        system = "Kubernetes" if kubernetes else "Slurm"
        near = [one for one in self.fabric.clusters.values() if one.on_kubernetes == kubernetes]
        if given := self.whose.cluster:
            if given.on_kubernetes != kubernetes:
                raise _refusal(path, f"this is from {system}, which {quoted(given.name)} does not run", "leave it out")
            return given
        having = {pool.cluster for host in hosts for pool in self.pools.naming(host)}
        by_name = [one for one in near if says and says == cluster_name(one)]
        by_path = [one for one in near if one is self._by_path(path)]
        for found in (by_name, by_path, [one for one in near if one.name in having], near):
            if len(found) == 1:
                return found[0]
        if not near:
            raise _refusal(path, f"this is from {system}, which no cluster of the spec runs", "leave it out")
        message = f"this could be from {listed((quoted(one.name) for one in near), 'or')}"
        raise _refusal(path, message, "give --cluster, or put it in a folder that is named after its cluster")

    def _slurm_nodes(self, path: Path, says: str, nodes: list[live.Node], only_partitions: bool) -> None:
        if only_partitions and not nodes:
            self.into.skipped.append(str(path))
            return
        seen = self.into.clusters[self._cluster(path, False, says, (node.name for node in nodes)).name]
        # What the controller shows replaces what a file configures.
        both = [*(seen.slurm_nodes or ()), *nodes]
        seen.slurm_nodes = live.distinct([node for node in both if node.state] or both)

    def _kubernetes(self, path: Path, saved: Saved) -> None:
        """A list is taken to hold all of each kind that it has. Of a namespaced kind, only if it spans namespaces."""
        found = things(saved)
        seen = self.into.clusters[self._cluster(path, True, "", (one.name for one in found if one.kind == "Node")).name]
        seen.add_things(found)
        if re.search(r'"items"\s*:|^items:', saved.text, re.MULTILINE):
            spaces = {identity(one)[1] for one in found} - {""}
            seen.whole |= {one.kind for one in found if not identity(one)[1] or len(spaces) > 1}
            seen.whole |= {"Node"} if "NodeList" in saved.text else set()
        if not found and "NodeList" not in saved.text:
            self.into.skipped.append(str(path))

    def _reports(self, path: Path, saved: Saved) -> None:
        try:
            found = [one for data in saved_reports.documents(saved.text) for one in reports_in(data)]
        except BadReport as error:
            help = "save the output of `fabricgen agent --format json`"
            span = Span(saved.name, error.line, 1)
            raise Unreadable(saved_reports.UNREADABLE.at((), str(error), help, span=span)) from None
        self.into.reports += [self._placed(path, report, alone=len(found) == 1) for report in found]

    def _vendor(self, path: Path, merges: bool) -> None:
        """amd-smi's files of one node are one report."""
        one = self._placed(path, saved_reports.read(path), alone=True)
        if merges and one.report.node:
            index, paths = self.amd.setdefault((one.report.cluster, one.report.node), (len(self.into.reports), []))
            paths.append(path)
            self.into.reports[index : index + 1] = [self._placed(path, saved_reports.read(*paths), alone=True)]
        else:
            self.into.reports.append(one)

    def _placed(self, path: Path, report: Report, alone: bool) -> Reported:
        """The flags come before what a single report says, and only fill in for one among several."""
        whose = self.whose
        flag = whose.cluster.name if whose.cluster else None
        cluster = (alone and flag) or report.cluster or flag
        by_path = [name for name in (path.stem, path.absolute().parent.name) if self.pools.naming(name, cluster)]
        node = (alone and whose.node) or report.node or next(iter(by_path), None)
        if not cluster and not self.pools.naming(node or ""):
            with_gpus = {pool.cluster for pool in self.fabric.pools.values() if pool.gpu}
            folder = self._by_path(path)
            cluster = folder.name if folder else with_gpus.pop() if len(with_gpus) == 1 else None
        report = report.model_copy(update={"node": node, "cluster": cluster or None})
        pool, near = (
            whose.pool,
            [one for one in self.fabric.pools.values() if one.gpu and cluster in (None, one.cluster)],
        )
        if not pool and not node and len(near) == 1:
            pool = near[0]
        if not pool and near and not self.pools.candidates(report) and not (node and (cluster or self.pools.all_named)):
            message = f"this report could be from {listed((quoted(one.id) for one in near), 'or', most=4)}"
            help = "give --pool or --cluster" if node else "give --node or --pool, or name the file after its host"
            raise _refusal(path, message, help)
        return Reported(report, str(path), pool)
