"""Small Slurm specs and sites, and their files read back."""

import re
from contextlib import contextmanager

import yaml

from fabricgen.verify import slurm
from fabricgen.verify.base import Subject
from fabricgen.verify.slurm.controller import Controller
from tests.support import build, check, cli

GPUS = {"gpu": "h100", "hosts": "g[1-4]", "gpus_per_node": 8, "cpus": 112, "memory": "2000 GiB"}


def spec(pools=None, tenants=None, **cluster):
    classes = {"h100": "h100-sxm", "a100": "a100-sxm-80gb", "mi300x": "mi300x"}
    return {
        "fabricgen": 1,
        "name": "test",
        "gpu_classes": {name: {"model": model} for name, model in classes.items()},
        "sites": {"fra": {"country": "DE"}},
        "clusters": {
            "hpc": {"site": "fra", "scheduler": "slurm", "pools": {"h100": GPUS} if pools is None else pools, **cluster}
        },
        "tenants": tenants or {},
    }


def files(source):
    """The text of each Slurm file of the spec's only Slurm cluster, by name."""
    return {path.rpartition("/")[2]: text.decode() for path, text in build(source).items() if "/slurm/" in path}


def line(text, first):
    """The settings of the one line that starts with `first`."""
    (found,) = [one for one in text.splitlines() if f"{one} ".startswith(f"{first} ")]
    return dict(re.findall(r"(\w+)=(\S+)", found))


def setting(text, key):
    return [one.partition("=")[2] for one in text.splitlines() if one.lower().startswith(f"{key.lower()}=")]


def messages(source, code):
    return [found.message for found in check(source).diagnostics if found.code == code]


def run_import(folder, conf, *flags, **beside):
    """Import `conf` as slurm.conf, with `gres="..."` as gres.conf and so on."""
    for name, text in {"slurm": conf, **beside}.items():
        (folder / f"{name}.conf").write_bytes(text if isinstance(text, bytes) else text.encode())
    return cli("import", "slurm", folder / "slurm.conf", "--site", "lab", "--country", "NO", "--manage", "all", *flags)


def cluster_of(ran):
    assert ran.status == 0, ran.err
    (cluster,) = yaml.safe_load(ran.out)["clusters"].values()
    return cluster


def verified(folder):
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return list(slurm.verify(Subject(folder, tuple(paths))))


def written(folder, texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    return folder


@contextmanager
def running(box, folder, database=True):
    controller = Controller(box, folder, database)
    with controller.running() as up:
        assert up, controller.log.read_text()
        yield controller
