"""The commands that write the output and try it."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    generate = Command(
        commands,
        "generate",
        "compile a spec into Terraform, Helm values, scheduler configs and an OPA bundle",
        "fabricgen generate fabric.yaml --out generated",
        "fabricgen generate fabric.yaml --out generated --check",
        more="All of the output changes, or none. Files that fabricgen did not write are left alone.",
    ).reads_spec()
    generate.path("--out", "DIR", "the output folder", "directory", required=True)
    only = "write only this cluster's files, for a staged rollout; may be repeated"
    generate.add("--only", action="append", default=[], metavar="CLUSTER", help=only)
    generate.path("--rego", "DIR", "your own Rego rules, to add to the OPA bundle", "directory")
    generate.path("--sign-key", "FILE", "an RSA private key, in PEM, to sign the OPA bundle with")
    either = generate.parser.add_mutually_exclusive_group()
    either.add_argument("--check", action="store_true", help="write nothing; fail if the folder is out of date")
    either.add_argument("--force", action="store_true", help="replace or remove generated files that were edited")

    verify = Command(
        commands,
        "verify",
        "try generated output with the real tools",
        "fabricgen verify generated",
        "fabricgen verify generated --only terraform --only opa",
        more="The exit status is 1 if a tool refuses something, and otherwise 2 if a tool is missing.",
    ).reports()
    verify.path("folder", "DIR", "a folder that generate wrote", "directory")
    kinds = [
        "terraform",
        "tflint",
        "checkov",
        "sites",
        "kubernetes",
        "gitops",
        "slurm",
        "opa",
        "monitoring",
        "daemon",
        "agent",
    ]
    verify.add("--only", action="append", choices=kinds, help="try just this kind of output; may be repeated")
    upstream = (
        "a folder with the CRDs and charts of Kueue, Volcano and the GPU operators (default: $FABRICGEN_UPSTREAM)"
    )
    verify.path("--upstream", "DIR", upstream, "directory")
