"""Prints the tables of docs/performance.md: python -m benchmarks.speed [--runs N] [--largest SITES]

Each figure is of a whole process, and the least of several runs that take turns with the floor's.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
MAKE_SPEC = Path(os.environ.get("FABRICGEN_SHARED", ROOT.parent / "shared")) / "tools/make_spec.py"

FABRICGEN = [sys.executable, "-c", "from fabricgen.cli.main import run; run()"]
FLOOR = "import sys, pydantic, yaml; yaml.compose(open(sys.argv[1], 'rb'), Loader=yaml.CSafeLoader)"
EDITS = {"s0-s1": ("400 Gbps", "800 Gbps"), "t7": ("limit: 256", "limit: 128"), "d40": ("[z0]", "[z0, z1]")}
"""A link, a quota and a dataset's zones."""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(command: list[str], folder: Path) -> Cost:
    shutil.rmtree(folder / "empty", ignore_errors=True)
    with tempfile.TemporaryFile() as said:
        start = time.perf_counter()
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=said)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if process.returncode:
            said.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{said.read().decode()[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def least(commands: dict[str, list[str]], folder: Path, runs: int) -> dict[str, Cost]:
    rounds = [{name: measure(command, folder) for name, command in commands.items()} for _ in range(runs)]
    return {name: Cost(*map(min, zip(*(one[name] for one in rounds), strict=True))) for name in commands}


def prepare(root: Path, sites: int) -> Path:
    """A folder with `old.yaml`, and `fabric.yaml`, which has the edits."""
    folder = root / str(sites)
    folder.mkdir(exist_ok=True)
    text = subprocess.run([sys.executable, MAKE_SPEC, str(sites)], check=True, capture_output=True, text=True).stdout
    lines = (line.replace(*EDITS.get(line.partition(":")[0].strip(), ("", ""))) for line in text.splitlines(True))
    (folder / "old.yaml").write_text(text)
    (folder / "fabric.yaml").write_text("".join(lines))
    return folder


def fabricgen(*lines: str) -> dict[str, list[str]]:
    """Each command, on `fabric.yaml`."""
    return {line: [*FABRICGEN, line.split()[0], "fabric.yaml", *line.split()[1:]] for line in lines}


def commit_old(folder: Path) -> None:
    edited = (folder / "fabric.yaml").read_text()
    shutil.copy(folder / "old.yaml", folder / "fabric.yaml")
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in ("init -q", "add fabric.yaml", "commit -q --no-gpg-sign -m base"):
        subprocess.run([*git, *words.split()], cwd=folder, check=True)
    (folder / "fabric.yaml").write_text(edited)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def head(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def against(name: str, cost: Cost, floor: Cost, goal: int) -> None:
    ratios = f"{cost.wall / floor.wall:.1f}", f"{cost.cpu / floor.cpu:.1f}"
    row(f"`{name}`", f"{cost.wall:.2f}", *ratios, str(goal), f"{cost.megabytes:.0f}")


def at_100(root: Path, runs: int) -> None:
    folder = prepare(root, 100)
    commit_old(folder)
    for spec, out in (("old.yaml", "old"), ("fabric.yaml", "current")):
        measure([*FABRICGEN, "generate", spec, "--out", out], folder)
    goals = {"validate": 3}
    goals |= dict.fromkeys(["plan --base old.yaml", "plan --base-ref HEAD", "plan --out old", "plan"], 6)
    goals |= dict.fromkeys(["generate --out empty", "generate --out current"], 10)
    costs = least({"floor": [sys.executable, "-c", FLOOR, "fabric.yaml"], **fabricgen(*goals)}, folder, runs)
    start = least({"bare": [sys.executable, "-c", "pass"], "help": [*FABRICGEN, "--help"]}, folder, 5 * runs)
    head("At 100 sites", "Seconds", "Times the floor", "In CPU time", "Goal", "MB")
    row("The floor", f"{costs['floor'].wall:.2f}", "", "", "", f"{costs['floor'].megabytes:.0f}")
    for name, goal in goals.items():
        against(name, costs[name], costs["floor"], goal)
    against("--help", start["help"], start["bare"], 4)


def growth(root: Path, runs: int, largest: int) -> None:
    commands = fabricgen("validate", "plan --base old.yaml", "generate --out empty")
    head("Ten times the sites", "Command", "Times the seconds", "In CPU time", "Times the memory")
    for sites in (size for size in (10, 20, 100) if 10 * size <= largest):
        small, large = (least(commands, prepare(root, n), runs if n <= 100 else 1) for n in (sites, 10 * sites))
        for name in commands:
            ratios = (f"{after / before:.1f}" for before, after in zip(small[name], large[name], strict=True))
            row(f"{sites} to {10 * sites:,}", f"`{name.split()[0]}`", *ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each command, up to 100 sites (default: 3)")
    parser.add_argument("--largest", type=int, default=1000, metavar="SITES", help="leave out larger fabrics")
    args = parser.parse_args()
    if not MAKE_SPEC.is_file():
        sys.exit(f"{MAKE_SPEC} is not there; set FABRICGEN_SHARED to the folder of the reference inputs")
    compileall.compile_dir(ROOT / "fabricgen", quiet=1)
    print(f"Python {sys.version.split()[0]}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as root:
        at_100(Path(root), args.runs)
        growth(Path(root), args.runs, args.largest)


if __name__ == "__main__":
    main()
