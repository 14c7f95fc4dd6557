"""Reads the pod and node lists of Alibaba's 2023 GPU trace. Both readers raise `Unreadable`."""

from pathlib import Path
from typing import NamedTuple

from fabricgen.spec.scalars import whole
from fabricgen.spec.table import read_table

POD_COLUMNS = ("name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli")
NODE_COLUMNS = ("sn", "cpu_milli", "memory_mib", "gpu")

_amount, _devices, _thousandths = whole(0, 10**12).read, whole(0, 64).read, whole(0, 1000).read


class Pod(NamedTuple):
    name: str
    cpu_milli: int
    memory_mib: int
    gpus: int
    gpu_milli: int
    """Thousandths of each of its GPUs."""
    models: tuple[str, ...]
    """Those that it accepts; any if empty."""
    qos: str
    created: int | None
    """Seconds from the start of the trace, as are the next two."""
    scheduled: int | None
    deleted: int | None


class Node(NamedTuple):
    name: str
    cpu_milli: int
    memory_mib: int
    gpus: int
    model: str


def read_pods(path: Path) -> list[Pod]:
    return [
        Pod(
            row.cells["name"],
            row.read("cpu_milli", _amount),
            row.read("memory_mib", _amount),
            row.read("num_gpu", _devices),
            row.read("gpu_milli", _thousandths),
            tuple(sorted(set(filter(None, row.cells.get("gpu_spec", "").split("|"))))),
            row.cells.get("qos", ""),
            row.optional("creation_time", _amount),
            row.optional("scheduled_time", _amount),
            row.optional("deletion_time", _amount),
        )
        for row in read_table(path, POD_COLUMNS)
    ]


def read_nodes(path: Path) -> list[Node]:
    return [
        Node(
            row.cells["sn"],
            row.read("cpu_milli", _amount),
            row.read("memory_mib", _amount),
            row.read("gpu", _devices),
            row.cells.get("model", ""),
        )
        for row in read_table(path, NODE_COLUMNS)
    ]
