import os
import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from fabricgen.cli.console import print_json, tell, write_utf8
from fabricgen.cli.report import print_diagnostics, tally
from fabricgen.diagnostics import dotted, listed, printable
from fabricgen.importers.adoption import Request, carry_out
from fabricgen.importers.kubernetes.importer import import_kubernetes
from fabricgen.importers.merging.patches import changes
from fabricgen.importers.slurm.importer import import_slurm
from fabricgen.output.atomic import claimed


def run(args: Namespace) -> int:
    request = Request(args.files, args.site, args.country, args.cluster, args.manage == "all", args.into)
    spec, written, changed = None, [], []
    with claimed(Path(os.path.realpath(args.into))) if args.into else nullcontext():
        imported = carry_out(request, import_slurm if args.system == "slurm" else import_kubernetes)
        if imported.before and imported.after:
            spec = None if imported.after.folder else imported.after.text(imported.after.spare)
            if args.into:
                written = imported.after.write_over(imported.before)
                changed = list(changes(imported.before.tree, imported.after.tree))
    if args.format == "json":
        diagnostics = [found.as_json() for found in imported.diagnostics]
        paths = [{"path": dotted(path)} for path, _, _ in changed]
        print_json({"spec": spec, "diagnostics": diagnostics, "written": written, "changes": paths})
        return 0 if imported.after else 1
    write_utf8(
        "".join(f"{_change(dotted(path), old, new)}\n" for path, old, new in changed) if args.into else spec or ""
    )
    print_diagnostics(imported.diagnostics, sys.stderr, brief=True)
    verdict = f"imported {imported.summary}" if imported.after else "import stopped"
    tell(": ".join(filter(None, [verdict, tally(imported.diagnostics)])))
    if args.into:
        tell(printable(f"wrote {listed(written)}" if written else f"{args.into} is unchanged"))
    return 0 if imported.after else 1


def _change(path: str, old: Any, new: Any) -> str:
    if isinstance(old, str) and isinstance(new, str):
        return printable(f"~ {path}: {old} -> {new}")
    return printable(f"{'+' if old is None else '-' if new is None else '~'} {path}")
