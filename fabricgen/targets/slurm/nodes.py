"""A pool's hosts, CPUs and memory, as its `NodeName` line gives them."""

from collections.abc import Iterator, Mapping
from typing import Any

from fabricgen.diagnostics import Diagnostic, Related, listed, quoted
from fabricgen.model.derived import once
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.spec import hostlist
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.slurm import SlurmCluster, SlurmPool
from fabricgen.spec.units import SIZE
from fabricgen.targets.base import NOT_EXPRESSED
from fabricgen.targets.slurm.rules import BAD_LAYOUT, MADE_UP
from fabricgen.targets.slurm.syntax import Settings, lookup

MIB = 2**20
MOST_CPUS = 65533
_USUAL_RESERVE = 0.05


def of_cluster(cluster: Cluster) -> SlurmCluster:
    return cluster.slurm or defaults(SlurmCluster)


def of_pool(pool: Pool) -> SlurmPool:
    return pool.slurm or defaults(SlurmPool)


def overrides(owner: Cluster | Pool) -> Mapping[str, Any]:
    return owner.overrides.slurm if owner.overrides else {}


def database(cluster: Cluster) -> str | None:
    """The host of slurmdbd, where the spec names it."""
    own = of_cluster(cluster)
    named = lookup(overrides(cluster), "AccountingStorageHost") or own.accounting_host
    return str(named or next(iter(own.controllers), "").partition("(")[0]).lower() or None


def filled(cluster: Cluster) -> list[Pool]:
    """The pools that have a node."""
    return [pool for pool in cluster.pools.values() if pool.nodes]


def hosts(pool: Pool) -> tuple[str, ...]:
    """Made-up names keep their padding as the pool grows."""
    return pool.hosts or tuple(f"{pool.cluster}-{pool.name}-{index:03}" for index in range(1, pool.nodes + 1))


@once
def selector(pool: Pool) -> str:
    return hostlist.compress(hosts(pool))


def layout(pool: Pool) -> Settings:
    """`CPUs` and what they are made of. Without a layout, Slurm takes each CPU for a socket."""
    own = of_pool(pool)
    sockets, cores, threads = own.sockets, own.cores_per_socket, own.threads_per_core
    if not sockets and not cores and threads == 1:
        return {"CPUs": pool.cpus}
    sockets = sockets or (max(pool.cpus // (cores * threads), 1) if pool.cpus and cores else 1)
    cores = cores or max((pool.cpus or 0) // (sockets * threads), 1)
    cpus = pool.cpus or sockets * cores * threads
    return {"CPUs": cpus, "Sockets": sockets, "CoresPerSocket": cores, "ThreadsPerCore": threads}


def real_memory(cluster: Cluster, pool: Pool) -> int | None:
    """In MiB. The nominal size is more than the kernel reports, and would drain every node."""
    size = of_pool(pool).real_memory
    if size is None and pool.memory is not None:
        reserve = of_cluster(cluster).memory_reserve
        size = pool.memory - round(pool.memory * (_USUAL_RESERVE if reserve is None else reserve))
    return None if size is None else max(size // MIB, 1)


def in_effect(cluster: Cluster, pool: Pool) -> tuple[int | None, int | None]:
    """The CPUs and MiB that Slurm will see, overrides included."""
    cpus, memory = (lookup(overrides(pool), key) for key in ("CPUs", "RealMemory"))
    return (
        cpus if isinstance(cpus, int) else layout(pool)["CPUs"],
        memory if isinstance(memory, int) else real_memory(cluster, pool),
    )


def check(cluster: Cluster, pool: Pool) -> Iterator[Diagnostic]:
    yield from _check_layout(pool)
    measured = of_pool(pool).real_memory
    if measured and pool.memory and measured > pool.memory:
        yield BAD_LAYOUT.at(
            (*pool.path, "slurm", "real_memory"),
            f"a node of {SIZE.format(pool.memory)} cannot report {SIZE.format(measured)}",
            "`slurmd -C` prints `RealMemory` in MiB; memory is sold in GiB",
            related=[Related((*pool.path, "memory"), "the nominal size")],
        )
    cpus, memory = in_effect(cluster, pool)
    lacks = {
        "hosts": not pool.hosts and f"its hosts get the made-up names {quoted(selector(pool))}",
        "cpus": not cpus and "each node counts as 1 CPU",
        "memory": not memory and "the cluster does not schedule memory",
    }
    if keys := [key for key, effect in lacks.items() if effect]:
        yield MADE_UP.at(
            pool.path,
            f"{quoted(pool.id)} has no {listed(map(quoted, keys), 'or')}, so {listed(lacks[key] for key in keys)}",
            f"add {listed(map(quoted, keys))}; `slurmd -C` on a node prints its name, CPUs and memory",
            needs=pool.needs("nodes", "hosts", "cpus", "memory", "slurm", "instance_type", "overrides"),
        )
    if pool.min_nodes < pool.nodes and not lookup(overrides(cluster), "ResumeProgram"):
        message = f"Slurm is not set up to start and stop nodes, and expects all {pool.nodes} of {quoted(pool.id)}"
        help = "pass your `ResumeProgram`, `SuspendProgram` and `SuspendTime` in the cluster's `overrides.slurm`"
        yield NOT_EXPRESSED.at((*pool.path, "min_nodes"), message, help, needs=pool.needs("nodes", "hosts"))


def _check_layout(pool: Pool) -> Iterator[Diagnostic]:
    parts = layout(pool)
    cpus = parts.pop("CPUs") or 1
    path = (*pool.path, "cpus" if pool.cpus and not pool.instance else "slurm")
    needs = [*pool.needs("cpus"), *((*pool.path, "slurm", key) for key in SlurmPool.model_fields if "_per_" in key)]
    needs.append((*pool.path, "slurm", "sockets"))
    if cpus > MOST_CPUS:
        message = f"Slurm counts at most {MOST_CPUS:,} CPUs in a node, not {cpus:,}"
        yield BAD_LAYOUT.at(path, message, "give the CPUs of one node", needs=needs)
    elif parts:
        sockets, cores, threads = parts.values()
        if cpus not in (sockets * cores * threads, sockets * cores):
            yield BAD_LAYOUT.at(
                path,
                f"{cpus} CPUs are not sockets x cores x threads: {sockets} x {cores} x {threads} is "
                f"{sockets * cores * threads}",
                "copy the figures that `slurmd -C` prints on a node",
                related=[Related((*pool.path, "slurm"), "the layout")],
                needs=needs,
            )
