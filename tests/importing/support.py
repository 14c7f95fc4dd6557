"""Made-up nodes and queues, and imports of them."""

import json

from tests.support import ROOT, cli, compiled

SAMPLES = ROOT / "docs/guides/samples"
A100, H100 = "NVIDIA-A100-SXM4-80GB", "NVIDIA-H100-80GB-HBM3"


def node(name, labels=None, capacity=None, **spec):
    given = {"cpu": "64", "memory": "527000000Ki"} | {key: str(value) for key, value in (capacity or {}).items()}
    metadata = {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": {"capacity": given}}


def gfd(product, count, **more):
    """Labels as GPU feature discovery writes them. `a_b` is `gpu.a-b`."""
    given = {"product": product, "count": count, **more}
    return {f"nvidia.com/gpu.{key.replace('_', '-')}": str(value) for key, value in given.items()}


def gpu_node(name, product=A100, count=8, **labels):
    return node(name, gfd(product, count) | labels, {"nvidia.com/gpu": count})


def thing(kind, name, namespace=None, api="kueue.x-k8s.io/v1beta2", **spec):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}


def run(system, folder, texts, *flags):
    """Imports files of these contents, under names that tell nothing."""
    paths = [folder / f"input{index}.txt" for index in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return cli("import", system, *paths, "--site", "lab", "--country", "DE", *flags)


def kubernetes(folder, items, *flags):
    return run("kubernetes", folder, [json.dumps({"kind": "List", "items": items}, indent=1)], *flags)


def fabric_of(ran):
    assert ran.status == 0, ran.err
    return compiled(ran.out).fabric


def quotas(fabric):
    """By tenant or project, and pool: guaranteed, limit and lend."""
    holders = dict(fabric.tenants)
    holders |= {f"{one.name}/{name}": own for one in fabric.tenants.values() for name, own in one.projects.items()}
    return {
        (name, pool.partition("/")[2]): (quota.guaranteed, quota.limit, quota.lend)
        for name, holder in holders.items()
        for pool, quota in holder.quotas.items()
    }


def inventory(fabric):
    return {
        pool.name: (pool.nodes, pool.gpu_class and pool.gpu_class.model, pool.gpus_per_node, pool.sharing, pool.cpus)
        for pool in fabric.pools.values()
    }
