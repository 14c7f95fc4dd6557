"""Specs, nodes and reports that agree with each other, for a test to spoil."""

import json

import yaml

from tests.support import NOW, cli

CLASSES = {"h100": {"model": "h100-sxm"}, "a100": {"model": "a100-sxm-80gb"}, "mi300x": {"model": "mi300x"}}
PRODUCTS = {"h100": "NVIDIA H100 80GB HBM3", "a100": "NVIDIA A100-SXM4-80GB", "mi300x": "AMD Instinct MI300X"}
DRIVER, VBIOS = "580.95.05", "96.00.99.00.01"


def pool(**more):
    given = {"gpu": "h100", "hosts": "g[1-4]", "gpus_per_node": 8, "cpus": 64, "memory": "512 GiB"} | more
    return {key: value for key, value in given.items() if value is not None}


def spec(pools=None, scheduler="slurm", tenants=None, **cluster):
    """A fabric with the one cluster `hpc`."""
    return {
        "fabricgen": 1,
        "name": "test",
        "gpu_classes": CLASSES,
        "sites": {"fra": {"country": "DE"}},
        "clusters": {"hpc": {"site": "fra", "scheduler": scheduler, "pools": pools or {"main": pool()}, **cluster}},
        "tenants": tenants or {},
    }


def gpu(index, **more):
    return {
        "index": index,
        "vendor": "nvidia",
        "model": PRODUCTS["h100"],
        "memory_bytes": 81559 * 2**20,
        "firmware": {"vbios": VBIOS},
        "mig": {"enabled": False},
        "nvlink": {"links": 18, "active": 18},
        "pcie": {"generation": 5, "max_generation": 5, "width": 16, "max_width": 16},
        "power": {"cap_watts": 700, "default_cap_watts": 700},
    } | more


def report(node="g1", count=8, each=None, third=None, **more):
    """`each` changes every GPU, and `third` the one with the index 2."""
    gpus = [gpu(index, **(each or {}) | (third if third and index == 2 else {})) for index in range(count)]
    head = {"version": 1, "node": node, "cluster": "hpc", "time": NOW.isoformat(), "source": "nvml", "driver": DRIVER}
    return head | {"attached": count, "gpus": gpus} | more


def kube_node(name, pool="main", product="h100", count=8, offered=None, well=None, labels=None, **spec):
    """With the labels of GPU feature discovery."""
    discovered = {"product": PRODUCTS[product].replace(" ", "-"), "count": str(count), "memory": "81559"}
    own = {f"nvidia.com/gpu.{key}": value for key, value in discovered.items() if count}
    offered = {"nvidia.com/gpu": count} if offered is None else offered
    capacity, allocatable = (
        {key: str(n) for key, n in one.items()} | {"cpu": "64"} for one in (offered, well or offered)
    )
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": own | ({"fabricgen/pool": pool} if pool else {}) | (labels or {})},
        "spec": spec,
        "status": {
            "capacity": capacity,
            "allocatable": allocatable,
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    }


def listing(*objects):
    return {"apiVersion": "v1", "kind": "List", "items": list(objects)}


def slurm_node(name, gres="gpu:h100:8", partitions="main", state="IDLE", reason=""):
    lines = [f"NodeName={name} CoresPerSocket=1", "CPUAlloc=0 CPUTot=64", f"Gres={gres}", f"State={state} Weight=1"]
    return "\n   ".join([*lines, f"Partitions={partitions}", *([f"Reason={reason}"] if reason else [])]) + "\n\n"


def write_spec(folder, source):
    path = folder / "spec.yaml"
    path.write_text(yaml.safe_dump(json.loads(json.dumps(source)), sort_keys=False), "utf-8")
    return path


def drift(folder, source, *evidence, flags=("--format", "json")):
    """Each piece of evidence is text or data, and gets a file."""
    paths = [folder / f"evidence{number}" for number in range(len(evidence))]
    for path, one in zip(paths, evidence, strict=True):
        path.write_text(one if isinstance(one, str) else json.dumps(one), "utf-8")
    return cli("drift", write_spec(folder, source), "--now", NOW.isoformat(), *flags, *paths)


def found(result):
    """Each finding's code and path, the path without what leads to the cluster's pools."""
    return sorted((one["code"], one["path"].removeprefix("clusters.hpc.pools.")) for one in result["diagnostics"])


def gaps(result):
    return "\n".join(f"{one['subject']}: {one['what']}" for one in result["not_compared"])


def line_of(folder, finding):
    return (folder / "spec.yaml").read_text("utf-8").splitlines()[finding["line"] - 1].strip()
