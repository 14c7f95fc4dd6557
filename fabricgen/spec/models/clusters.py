"""Clusters and their pools."""

from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BeforeValidator

from fabricgen.spec.models.base import Choice, Map, Model, Names, Raw, Set, SomeNames, former_name, key
from fabricgen.spec.models.facility import PoolPower
from fabricgen.spec.models.hardware import Nics, Transport
from fabricgen.spec.models.kubernetes import KubernetesCluster
from fabricgen.spec.models.prices import PoolCost
from fabricgen.spec.models.scheduling import Scheduling
from fabricgen.spec.models.slurm import SlurmCluster, SlurmPool
from fabricgen.spec.models.software import Driver
from fabricgen.spec.scalars import (
    AnyText,
    BitsPerSecond,
    Bytes,
    Cidr,
    Flag,
    Hosts,
    Natural,
    Positive,
    Text,
    real,
    whole,
)

Scheduler = Literal["slurm", "kueue", "volcano"]
Part = Literal["monitoring", "nodes", "operators", "policy", "quotas"]
Nodes = Annotated[int, whole(0, 200_000)]


class Sharing(Model):
    """How each GPU of a pool is split: one of these. Jobs and quotas then count slices or replicas."""

    mig: Map[Positive] = key("MIG instances on each GPU, by profile, such as `{3g.40gb: 2}`.", {})
    time_slice: Natural | None = key("Replicas of each GPU that take turns; at least 2.", None)
    mps: Natural | None = key("Replicas of each GPU that run at once under MPS; at least 2.", None)
    partition: Choice[Literal["dpx", "qpx", "cpx"]] | None = key("AMD's compute partitions: 2, 4 or 8 a GPU.", None)
    sriov: Annotated[int, whole(1, 64)] | None = key("AMD's SR-IOV virtual functions on each GPU.", None)


class Reservation(Model):
    """Cloud capacity that is already reserved."""

    stand_ins: ClassVar[dict[str, Any]] = {"id": "?"}

    id: Text = key("Its id on AWS or Azure, or its name on GCP.")
    zone: Text | None = key("The availability zone that it lies in.", None)
    block: Flag = key("AWS: whether it is a Capacity Block.", False)


def _dedicated(value: object) -> object:
    return {} if isinstance(value, str) and value.strip().lower() == "dedicated" else value


class PoolOverrides(Model):
    """Raw settings, passed to a target unchecked."""

    slurm: Map[Raw] = key("Settings for the pool's `NodeName` line, by name.", {})


class Pool(Model):
    """A set of like nodes, named `cluster/pool`."""

    gpu: Text | None = key("The GPU class. Without it the pool is CPU-only.", None)
    gpus_per_node: Annotated[int, whole(1, 1024)] | None = key("Physical GPUs in a node. Required with `gpu`.", None)
    nodes: Nodes | None = key("How many nodes; in a cloud, the most. Give this or `hosts`.", None)
    min_nodes: Nodes | None = key("The fewest nodes that a cloud pool shrinks to. By default `nodes`.", None)
    hosts: Hosts = key("The nodes by name, such as `gpu[01-08]`.", ())
    cpus: Positive | None = key("CPUs in a node. In a cloud, the least that the instance type must have.", None)
    memory: Bytes | None = key(
        "Nominal memory of a node. In a cloud, the least that the instance type must have.", None
    )
    nics: Nics | None = key("Ports for GPU traffic. In a cloud, the instance type's by default.", None)
    instance_type: Text | None = key("The cloud instance type. By default the smallest that matches.", None)
    spot: Flag = key("Whether its nodes can be taken away. Only preemptible jobs run there.", False)
    reservation: Reservation | None = key("Cloud capacity to run its nodes in.", None)
    spares: Nodes = key("How many of its nodes stand in for broken ones. Guarantees cannot count on them.", 0)
    sharing: Annotated[Sharing, BeforeValidator(_dedicated, Sharing | Literal["dedicated"])] | None = key(
        "How each GPU is split. By default `dedicated`.", None
    )
    numa: Choice[Literal["best-effort", "restricted", "single-node"]] | None = key(
        "Keeps a job's CPUs, GPUs and ports together: where it can; always; or on one NUMA node.", None
    )
    driver: Driver | None = key("Its GPU driver and firmware.", None)
    power: PoolPower | None = key("What its nodes draw, and a cap on each GPU.", None)
    cost: PoolCost | None = key("What it costs. By default its class's price.", None)
    tenants: SomeNames = key("Reserves the pool for these tenants.", ())
    partitions: SomeNames = key("The Slurm partitions that hold its nodes. By default one named after the pool.", ())
    selector: Map[AnyText] = key("The Kubernetes labels that its nodes already have.", {})
    slurm: SlurmPool | None = key("Settings of its nodes under Slurm.", None)
    overrides: PoolOverrides | None = key("Raw settings for a target.", None)
    renamed_from: Text | None = former_name()


class Switch(Model):
    """One switch, with either hosts or other switches below it."""

    hosts: Hosts = key("The hosts on a leaf switch.", ())
    switches: SomeNames = key("The switches below this one.", ())
    uplinks: Positive | None = key("Its cables to the switches above, each as fast as a node's port.", None)


class Interconnect(Model):
    """The network between the nodes of a cluster."""

    transport: Choice[Transport] | None = key("What carries GPU traffic.", None)
    topology: Choice[Literal["fat-tree", "rail-optimized", "dragonfly"]] | None = key("Its shape.", None)
    switch_ports: Positive | None = key("Ports on each switch.", None)
    tiers: Annotated[int, whole(1, 3)] | None = key("Levels of switches. By default the fewest that will do.", None)
    oversubscription: Annotated[float, real(1, 64)] = key("A leaf's ports down for each port up.", 1.0)
    sharp: Flag = key("Whether switches reduce in the network.", False)
    pfc: Flag = key("Whether priority flow control is on.", False)
    ecn: Flag = key("Whether explicit congestion notification is on.", False)
    switches: Map[Switch] = key("The real wiring, by switch name. Only this reaches a scheduler's config.", {})


class Storage(Model):
    """The file system that a cluster's jobs read data from and write checkpoints to."""

    bandwidth: BitsPerSecond = key("What it delivers to all nodes together.")
    network: Choice[Literal["dedicated", "vlan", "shared"]] = key(
        "Whether it has a network or VLAN of its own, or shares that of GPU traffic.", "shared"
    )


class ClusterOverrides(Model):
    """Raw settings, passed to a target unchecked."""

    terraform: Map[Raw] = key("Inputs of the cluster's Terraform module, by name.", {})
    helm: Map[Map[Raw]] = key("Values to merge over the generated ones, by chart.", {})
    slurm: Map[Raw] = key("Settings for slurm.conf, by name.", {})


class Cluster(Model):
    """One scheduler at one site."""

    stand_ins: ClassVar[dict[str, Any]] = {"site": "?", "scheduler": "kueue", "pools": {}}

    site: Text = key("The site that it is at.")
    scheduler: Choice[Scheduler] = key("What queues its jobs. `kueue` and `volcano` run on Kubernetes.")
    pools: Map[Pool] = key("Its pools, by name.")
    version: Text | None = key("The version of Slurm or of Kubernetes, such as `24.05` or `1.34`.", None)
    fabric: Interconnect | None = key("The network between its nodes.", None)
    storage: Storage | None = key("Its file system.", None)
    pod_cidr: Cidr | None = key("The range of its Kubernetes pods.", None)
    service_cidr: Cidr | None = key("The range of its Kubernetes services.", None)
    managed: Flag = key("If false, it is checked and placed on, but no infrastructure is made for it.", True)
    manage: Set[Choice[Part]] = key("What is generated for it. By default everything.", get_args(Part))
    enforcement: Choice[Literal["enforce", "warn", "audit"]] = key(
        "What the cluster does with a job that breaks policy.", "enforce"
    )
    exempt: Names = key("Namespaces or accounts that policy leaves alone.", ())
    endpoint: Text | None = key("Where the daemon reaches it: `https://HOST`; for Slurm `ssh://HOST` or `local`.", None)
    credentials: Text | None = key("Where the daemon finds its credentials for it: `file:PATH` or `env:NAME`.", None)
    scheduling: Scheduling | None = key("Preemption, ageing and gangs.", None)
    kubernetes: KubernetesCluster | None = key("Settings that only Kubernetes has.", None)
    slurm: SlurmCluster | None = key("Settings that only Slurm has.", None)
    overrides: ClusterOverrides | None = key("Raw settings for a target.", None)
    renamed_from: Text | None = former_name()
