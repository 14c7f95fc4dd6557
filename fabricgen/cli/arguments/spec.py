"""The commands that start, check and count a spec, and `place`."""

from typing import Any

from fabricgen.cli.arguments.base import Command


def add(commands: Any) -> None:
    examples = ("fabricgen init", "fabricgen init - | less", "fabricgen init fabric.yaml --ci github")
    init = Command(commands, "init", "write a commented starter spec, and CI for it", *examples)
    init.path("path", "PATH", "a file, a folder, or - to print it (default: fabric.yaml)", nargs="?")
    ci = "also write CI files for this system (default: all); a spec that is there is kept"
    init.add("--ci", nargs="?", const="all", choices=["github", "gitlab", "pre-commit", "all"], help=ci)
    source = "what CI installs fabricgen from, as pip takes it (default: the git URL that this came from)"
    init.add("--source", metavar="URL", help=source)
    init.add("--force", action="store_true", help="replace the file if it is there; with --ci, only the CI files")

    validate = Command(
        commands,
        "validate",
        "find every mistake in a spec",
        "fabricgen validate fabric.yaml",
        "fabricgen validate specs/ --strict --format json",
    ).reviews_spec()
    validate.add("--strict", action="store_true", help="also fail on a warning that is not waived")
    validate.add(
        "--expiring",
        metavar="TIME",
        help="list the approvals that end within this time, such as 30d, and the copies to purge",
    )

    Command(
        commands,
        "inventory",
        "count nodes and GPUs",
        "fabricgen inventory fabric.yaml",
        more="GPUs are physical ones, and cloud pools count at their full size.",
    ).reads_spec()

    place = Command(
        commands,
        "place",
        "give each job its pool, and the reasons against the others",
        "fabricgen place fabric.yaml job.yaml",
        "fabricgen place fabric.yaml jobs.yaml --now 2031-07-01T00:00:00Z --format json",
        more="Each job is judged alone, on an idle fabric. The exit status is 1 if any has no pool.",
    ).reads_spec()
    place.path("jobs", "JOBS", "a file with one job, or a list of them")
