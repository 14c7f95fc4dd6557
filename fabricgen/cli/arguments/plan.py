"""The flags of `plan`."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    plan = Command(
        commands,
        "plan",
        "show what a change does to machines, jobs, money and access",
        "fabricgen plan fabric.yaml --base-ref origin/main",
        "fabricgen plan fabric.yaml --out generated",
        "fabricgen plan new.yaml --base old.yaml --fail-on 'destructive,access-opened,cost>5000' --format markdown",
        more="Without a base it is a first plan. The exit status is 1 if the spec has errors, or a gate is tripped.\n"
        "A `monthly_budget` in the spec is always a gate; with --fail-on budget, unknown prices trip it too.",
    ).reviews_spec()
    plan.path("--base", "OLD_SPEC", "the spec to compare with; with --base-ref, its path at that commit")
    plan.add("--base-ref", metavar="GIT_REF", help="compare with the spec as this commit has it")
    plan.path("--out", "DIR", "without another base, compare with what was last generated here", "directory")
    gates = "any of destructive, disruptive, access-opened, access-closed, new-warning, budget and cost>N, with commas"
    plan.add("--fail-on", action="append", default=[], metavar="GATES", help=gates)
    approve = "let this change through the gates: its path, or PATH@SEAL for just as it is now; may be repeated"
    plan.add("--approve", action="append", default=[], metavar="NAME", help=approve)
    plan.path("--approvals", "FILE", "the same, one on each line")
    plan.add("--detailed-exitcode", action="store_true", help="exit with 0 for no change, 1 on failure, 2 for changes")
