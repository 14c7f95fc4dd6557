"""Bills a month of made-up sacct rows, against the time that `csv` takes to read them.

python -m benchmarks.chargeback [ROWS [TAG_SETS]]
"""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from fabricgen.billing.slurm import FORMAT

TENANTS, NODES = 40, 2000
SPEC = {
    "fabricgen": 1,
    "name": "large",
    "gpu_classes": {"h100": {"model": "h100-sxm", "rate": "1.90"}},
    "sites": {
        "ams": {
            "country": "NL",
            "timezone": "Europe/Amsterdam",
            "energy": {"price": "0.21", "off_peak": {"hours": "23:00-07:00", "price": "0.13"}},
        }
    },
    "clusters": {
        "hpc": {
            "site": "ams",
            "scheduler": "slurm",
            "pools": {"h100": {"gpu": "h100", "hosts": f"n[0001-{NODES}]", "gpus_per_node": 8}},
        }
    },
    "tenants": {f"t{number}": {} for number in range(TENANTS)},
}


def write(path: Path, rows: int, tag_sets: int) -> None:
    """Each row is a job, in local time. None is a step, which would cost less."""
    chance, first = random.Random(1), datetime(2031, 5, 1, tzinfo=UTC)
    with path.open("w") as file:
        print(FORMAT.replace(",", "|"), file=file)
        for id in range(1, rows + 1):
            start, lasts = (
                first + timedelta(seconds=chance.randrange(31 * 86400)),
                timedelta(0, chance.randint(1, 7200)),
            )
            times = [moment.isoformat()[:19] for moment in (start, start + lasts)]
            tags, tres = id % tag_sets, f"cpu=8,gres/gpu={chance.choice((1, 2, 4, 8))},mem=64G,node=1"
            where = ["hpc", f"t{tags % TENANTS}", "h100", f"n{chance.randint(1, NODES):04}", tres]
            print(id, *where, *times, f"0{lasts}", "00:00:00", "COMPLETED", f"project=p{tags}", sep="|", file=file)


def main(rows: int = 1_000_000, tag_sets: int = 1000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        spec, records = Path(folder, "spec.yaml"), Path(folder, "sacct")
        spec.write_text(json.dumps(SPEC))
        write(records, rows, tag_sets)
        began = time.process_time()
        with records.open() as file:
            sum(1 for _ in csv.DictReader(file, delimiter="|"))
        reading = time.process_time() - began
        flags = ["--month=2031-05", f"--sacct={records}", "--now=2031-07-01T00:00:00Z", "--format=json"]
        ran = subprocess.run(
            [sys.executable, "-m", "fabricgen", "chargeback", spec, *flags], capture_output=True, check=True
        )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, jobs = used.ru_utime + used.ru_stime, json.loads(ran.stdout)["jobs"]
    print(f"{jobs:,} jobs: {seconds:.1f} s of CPU, {seconds / reading:.1f} times csv, {used.ru_maxrss // 1024} MiB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
