import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from fabricgen.checks import waivers
from fabricgen.cli import formats, loading
from fabricgen.cli.console import paint, print_table, printable
from fabricgen.cli.progress import progress
from fabricgen.cli.report import print_diagnostics
from fabricgen.diagnostics import CannotRun, Diagnostic, dotted, listed, plural
from fabricgen.drift import files, rules
from fabricgen.drift.compare import compare
from fabricgen.drift.evidence import Evidence
from fabricgen.drift.outcome import Outcome, Remark
from fabricgen.model.fabric import Fabric
from fabricgen.reports.comment import Item, Section, finding_items, markdown
from fabricgen.spec.tree import Unreadable


def _whose(args: Namespace, fabric: Fabric) -> files.Whose:
    pool = cluster = None
    if args.pool:
        pool = fabric.pools.get(args.pool) or fabric.pools.get(f"{args.cluster}/{args.pool}")
        pool = pool or loading.unknown("pool", args.pool, fabric.pools)
    if name := args.cluster or (pool and pool.cluster):
        cluster = fabric.clusters.get(name) or loading.unknown("cluster", name, fabric.clusters)
    if pool and name != pool.cluster:
        loading.stop(f"the pool {pool.id} is not in the cluster {name}")
    if (cluster or args.node) and not args.files:
        loading.stop("--cluster, --pool and --node say whose the files are, and none is given; see --live CLUSTER")
    return files.Whose(cluster, pool, args.node)


def _gather(args: Namespace, fabric: Fabric) -> tuple[Evidence, list[Diagnostic]]:
    """The evidence, and what could not be asked."""
    for name in filter(None, args.live):
        if name not in fabric.clusters:
            loading.unknown("cluster", name, fabric.clusters)
    evidence, failures = Evidence(), list[Diagnostic]()
    if errors := files.read(list(map(Path, args.files)), fabric, _whose(args, fabric), evidence):
        loading.refuse(args, errors)
    if not args.live and not args.server:
        return evidence, failures
    from fabricgen.cli.commands import drift_live

    if args.server:
        reports, failures = drift_live.from_daemon(args)
        evidence.reports += reports
    asked = [one for one in fabric.clusters.values() if {"", one.name} & {*args.live}]
    with progress() as show:
        for done, cluster in enumerate(asked):
            show(f"asking {cluster.name}", done, len(asked))
            quotas = bool(fabric.tenants) or (cluster.on_kubernetes and "quotas" in cluster.manage)
            failures += drift_live.ask(cluster, evidence.clusters[cluster.name], quotas)
    return evidence, failures


def _verdict(out: Outcome, drift: int, waived: int, failures: int) -> str:
    head = f"has drifted: {plural(drift, 'finding')}" if drift else "shows no drift in what was compared"
    rest = [
        f"{waived:,} waived" * bool(waived),
        f"{plural(len(out.not_compared), 'part')} not compared" * bool(out.not_compared),
        f"stale reports in {plural(len(out.stale), 'pool')}" * bool(out.stale),
        f"{plural(failures, 'source')} could not be asked" * bool(failures),
    ]
    return "; ".join(
        filter(None, [head if out.compared or drift else "was compared with nothing", listed(filter(None, rest))])
    )


def _as_json(remarks: Sequence[Remark]) -> list[dict[str, str]]:
    return [{"subject": one.subject, "path": dotted(one.path), "what": one.text} for one in remarks]


def run(args: Namespace) -> int:
    if not (args.files or args.live or args.server):
        raise CannotRun("there is nothing to compare with; give files, --live or --daemon")
    source = loading.source(args)
    compiled, _ = loading.network(args, source)
    fabric = compiled.fabric
    evidence, failures = _gather(args, fabric)
    try:
        out = compare(fabric, compiled.policy, evidence, loading.now(args))
    except Unreadable as error:
        loading.refuse(args, [error.diagnostic])
    standing, waived, _ = waivers.apply(fabric.waivers, source.locate(out.found))
    shown = [*standing, *source.locate(failures)]
    drift = sum(found.severity == "warning" for found in standing)
    verdict = _verdict(out, drift, len(waived), len(failures))
    parts = {"Compared": out.compared, "Not compared": out.not_compared, "Stale": out.stale}

    def as_json(found: Diagnostic) -> dict[str, object]:
        return found.as_json() | {"nodes": out.nodes.get((found.code, found.message), [])}

    def data() -> dict[str, object]:
        return {
            "drift": bool(drift),
            "diagnostics": list(map(as_json, shown)),
            "waived": [as_json(found) | {"reason": waiver.reason} for found, waiver in waived],
            **{title.lower().replace(" ", "_"): _as_json(remarks) for title, remarks in parts.items()},
        }

    def print_text() -> None:
        print_diagnostics(shown, sys.stdout)
        for title, remarks in parts.items():
            if remarks:
                print(paint(title, "bold"))
                print_table([(one.subject, one.text) for one in remarks], indent="  ")
                print()
        style = "error" if drift or failures or not out.compared else "warning" if out.not_compared else "good"
        print(f"{printable(str(args.spec))} {paint(verdict, style)}")

    def comment() -> str:
        sections = [Section("Findings", finding_items(shown))]
        for title, remarks in parts.items():
            sections.append(Section(title, [Item(" ", f"{one.subject}: {one.text}") for one in remarks]))
        return markdown("fabricgen drift", f"The spec {verdict}.", [one for one in sections if one.items])

    def annotations() -> list[Diagnostic]:
        """These formats hold only findings, so what was not compared becomes notes."""
        help = "give more evidence, --live or --daemon"
        gaps = [
            rules.NOT_COMPARED.at(one.path, f"not compared in {one.subject}: {one.text}", help)
            for one in out.not_compared
        ]
        old = [rules.STALE.at(one.path, one.text, "see whether their agents still run") for one in out.stale]
        return [*shown, *source.locate([*gaps, *old])]

    formats.emit(args, formats.Result(print_text, data, comment, annotations, ("error", "warning")))
    return 2 if failures or not (out.compared or drift) else 1 if drift else 0
