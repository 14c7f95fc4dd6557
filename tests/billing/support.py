"""A small priced fabric, and sacct's rows for it."""

import copy
import csv
import io
import json
from datetime import datetime

from tests.support import cli

LATER = "--now=2040-01-01T00:00:00Z"
NODE = {"gpus_per_node": 4, "cpus": 32, "memory": "64 GiB"}
SPEC = {
    "fabricgen": 1,
    "name": "small",
    "currency": "EUR",
    "gpu_classes": {"big": {"model": "h100-sxm", "rate": "2.37"}, "wee": {"model": "l4", "rate": "0.61"}},
    "sites": {
        "ams": {
            "country": "NL",
            "timezone": "Europe/Amsterdam",
            "energy": {"pue": 1.25, "price": "0.21", "off_peak": {"hours": "22:30-06:00", "price": "0.13"}},
            "storage_price": "0.0173",
        }
    },
    "clusters": {
        "hpc": {
            "site": "ams",
            "scheduler": "slurm",
            "pools": {
                "big": NODE | {"gpu": "big", "hosts": "b[01-40]", "power": {"node": "4.2 kW"}},
                "wee": NODE
                | {"gpu": "wee", "hosts": "w[01-40]", "power": {"node": "0.9 kW"}, "sharing": {"time_slice": 3}},
            },
        }
    },
    "tenants": {"red": {"projects": {"apollo": {}}}, "blue": {"accounts": ["navy", "sky"]}},
}
ROW = {"JobIDRaw": 1, "Account": "red", "Partition": "big", "NodeList": "b01", "AllocTRES": "cpu=1,gres/gpu=1"}
ROW |= {
    "Start": "2031-03-10T10:00:00",
    "End": "2031-03-10T11:00:00",
    "Elapsed": "",
    "State": "COMPLETED",
    "Comment": "",
}


def changed(*changes):
    """The spec with each dotted path set to its value, or removed for None."""
    spec = copy.deepcopy(SPEC)
    for path, value in changes:
        *steps, last = path.split(".")
        at = spec
        for step in steps:
            at = at.setdefault(step, {})
        at.pop(last) if value is None else at.update({last: value})
    return spec


def sacct(*rows):
    full = [ROW | {"JobIDRaw": number} | row for number, row in enumerate(rows, start=1)]
    return "".join("|".join(map(str, fields)) + "\n" for fields in (ROW, *(row.values() for row in full)))


def at(text):
    return int(datetime.fromisoformat(text).timestamp())


def bill(folder, records, *flags, spec=SPEC, format="json"):
    (folder / "spec.yaml").write_text(json.dumps(spec))
    (folder / "sacct").write_bytes(records.encode() if isinstance(records, str) else records)
    period = [] if any(flag.startswith(("--month", "--from")) for flag in flags) else ["--month=2031-03"]
    given = ["--sacct", folder / "sacct", LATER, f"--format={format}", *period, *flags]
    return cli("chargeback", folder / "spec.yaml", *given)


def focus(ran):
    assert ran.status == 0, ran.err
    return list(csv.DictReader(io.StringIO(ran.out, newline="")))


def codes(found):
    return [one["code"] for one in found["diagnostics"]]
