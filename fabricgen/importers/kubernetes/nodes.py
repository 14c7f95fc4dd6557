"""Nodes as Kubernetes describes them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fabricgen.importers import cards
from fabricgen.importers.documents import Data, Saved, list_at, map_at, text_at
from fabricgen.importers.kubernetes import gpus
from fabricgen.importers.kubernetes.gpus import Gpus
from fabricgen.importers.kubernetes.objects import Thing, things
from fabricgen.spec.models.hardware import CatalogInstance

GROUP_LABELS = (
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "karpenter.sh/nodepool",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
)
TYPE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
SPOT_LABELS = {
    "eks.amazonaws.com/capacityType": "spot",
    "karpenter.sh/capacity-type": "spot",
    "node.kubernetes.io/lifecycle": "spot",
    "cloud.google.com/gke-spot": "true",
    "cloud.google.com/gke-preemptible": "true",
    "cloud.google.com/gke-provisioning": "spot",
    "kubernetes.azure.com/scalesetpriority": "spot",
    "kubernetes.azure.com/priority": "spot",
}
_SCHEMES = {"aws": "aws", "gce": "gcp", "azure": "azure"}
_DOMAINS = {"eks.amazonaws.com": "aws", "karpenter.k8s.aws": "aws", "cloud.google.com": "gcp"}
_DOMAINS |= {"kubernetes.azure.com": "azure"}


class Taint(NamedTuple):
    key: str
    value: str
    effect: str


@dataclass(frozen=True)
class Node:
    """None and the empty text mean that the node does not say."""

    name: str
    labels: Mapping[str, str]
    taints: tuple[Taint, ...]
    ready: bool | None
    unschedulable: bool
    gpus: Gpus | None
    capacity: Mapping[str, int]
    """GPUs, slices or replicas by resource name, healthy or not."""
    allocatable: Mapping[str, int]
    """The healthy ones."""
    cpus: int | None
    memory: int | None
    """Bytes that the kernel has, which is a little less than is fitted."""
    provider: str
    """`aws`, `gcp` or `azure`."""
    region: str
    zone: str
    instance_type: str
    spot: bool
    group: str
    """Its node group or node pool in a cloud."""
    version: str
    """The kubelet's, such as `1.34`."""
    thing: Thing = field(compare=False, repr=False)


def read(saved: Saved) -> list[Node]:
    """The nodes among the objects of `kubectl get -o json` or `-o yaml`. Raises `Unreadable`."""
    return [observe(thing) for thing in things(saved) if thing.kind == "Node"]


def instance_of(provider: str, instance_type: str) -> tuple[str, CatalogInstance | None]:
    """The catalog's spelling and entry. Azure's labels differ in case."""
    known = cards.catalog().instances(provider) if provider and instance_type else {}
    name = next((name for name in known if name.lower() == instance_type.lower()), instance_type)
    return name, known.get(name)


def observe(node: Thing | Data) -> Node:
    """From one Node object. Raises `Unreadable` for a capacity that is no quantity."""
    thing = node if isinstance(node, Thing) else Thing("Node", node)
    labels, data, capacity = thing.labels, thing.data, thing.amounts("status", "capacity")

    def label(*names: str) -> str:
        return next((labels[name] for name in names if labels.get(name)), "")

    def devices(where: str) -> dict[str, int]:
        given = map_at(data, "status", where).items()
        return {name: int(thing.amount(text, name)) for name, text in given if gpus.RESOURCE.fullmatch(name)}

    capacity = capacity or thing.amounts("status", "allocatable")
    offered = devices("capacity") or devices("allocatable")
    provider = _provider(text_at(data, "spec", "providerID"), labels)
    instance_type, instance = instance_of(provider, label(*TYPE_LABELS))
    conditions = {text_at(one, "type"): text_at(one, "status") for one in list_at(data, "status", "conditions")}
    version = re.match(r"v?([0-9]{1,3}\.[0-9]{1,3})", text_at(data, "status", "nodeInfo", "kubeletVersion"))
    return Node(
        name=thing.name,
        labels=labels,
        taints=tuple(Taint(*(text_at(one, key) for key in Taint._fields)) for one in list_at(data, "spec", "taints")),
        ready=conditions["Ready"].lower() == "true" if "Ready" in conditions else None,
        unschedulable=text_at(data, "spec", "unschedulable").lower() == "true",
        gpus=gpus.observe(labels, offered, instance),
        capacity=offered,
        allocatable=devices("allocatable"),
        cpus=int(capacity.get("cpu", 0)) or None,
        memory=int(capacity.get("memory", 0)) or None,
        provider=provider,
        region=label("topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"),
        zone=label("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"),
        instance_type=instance_type,
        spot=any(labels.get(name, "").lower() == value for name, value in SPOT_LABELS.items()),
        group=label(*GROUP_LABELS),
        version=version[1] if version else "",
        thing=thing,
    )


def _provider(provider_id: str, labels: Mapping[str, str]) -> str:
    if provider_id:
        return _SCHEMES.get(provider_id.partition(":")[0], "")
    return next((_DOMAINS[domain] for name in labels if (domain := name.partition("/")[0]) in _DOMAINS), "")
