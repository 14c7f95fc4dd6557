"""A Kubernetes cluster's nodes: which are well, and what is free on each."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from fabricgen.daemon.backends.base import PoolState
from fabricgen.daemon.backends.kubernetes.api import Data
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.targets.nodes import layout, node_selector, node_taints

_UNITS = {"": 1, "m": 0.001, "k": 10**3, "M": 10**6, "Ki": 2**10, "Mi": 2**20}
_DEVICE = re.compile(r"nvidia\.com/(gpu|mig-).*|amd\.com/gpu")


def _amount(quantity: str) -> float:
    """Of CPUs, pods or devices."""
    match = re.fullmatch(r"([0-9.]+(?:e[0-9]+)?)([A-Za-z]*)", quantity)
    return float(match[1]) * _UNITS.get(match[2], 0) if match else 0


def _requests(pod: Data) -> Counter[str]:
    """In thousandths. Init containers run one by one, before the rest, unless they are sidecars."""
    together: Counter[str] = Counter(pods=1000)
    before: Counter[str] = Counter()
    for kind in ("containers", "initContainers"):
        for one in pod["spec"].get(kind, ()):
            asked = one.get("resources", {}).get("requests", {})
            own = Counter({name: round(_amount(value) * 1000) for name, value in asked.items()})
            if kind == "containers" or one.get("restartPolicy") == "Always":
                together += own
            else:
                before |= own
    return together | before


def _is_up(cluster: Cluster, pool: Pool, node: Data) -> bool:
    """Queues of the site's own may tolerate taints of its own, so there only Kubernetes' count."""
    tolerated = {taint.key for taint in node_taints(pool)}
    taints = {one["key"] for one in node["spec"].get("taints", ()) if one["effect"] != "PreferNoSchedule"} - tolerated
    barring = [key for key in taints if "quotas" in cluster.manage or key.startswith("node.kubernetes.io/")]
    ready = any((one["type"], one["status"]) == ("Ready", "True") for one in node["status"].get("conditions", ()))
    return ready and not barring and not node["spec"].get("unschedulable")


def _fits(pool: Pool, node: Data, models: Mapping[str, str]) -> bool:
    """By the count of each device, and by the model if feature discovery names one that the catalog has."""
    wanted = {name: count * pool.gpus_per_node for name, count in layout(pool).items()}
    offered = {name: _amount(value) for name, value in node["status"].get("allocatable", {}).items()}
    if wanted != {name: n for name, n in offered.items() if n and (name in wanted or _DEVICE.fullmatch(name))}:
        return False
    product = node["metadata"].get("labels", {}).get("nvidia.com/gpu.product", "").lower()
    model = models.get(re.sub("^((nvidia|tesla|geforce)-)+|-shared$|-mig-.*", "", product))
    return not (model and pool.gpu_class) or pool.gpu_class.model in (None, model)


def _free(pool: Pool, node: Data, used: Counter[str]) -> int:
    left = {name: _amount(value) - used[name] / 1000 for name, value in node["status"].get("allocatable", {}).items()}
    if left.get("pods", 0) < 1:
        return 0
    return sum(max(int(left[name]), 0) for name in layout(pool)) if pool.gpu else int(left.get("cpu", 0) >= 1)


def states(cluster: Cluster, nodes: list[Data], pods: list[Data], models: Mapping[str, str]) -> dict[str, PoolState]:
    """`pods` are those that have not ended. `models` has the catalog's model for each name of a GPU."""
    used: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pod in pods:
        used[pod["spec"].get("nodeName", "")] += _requests(pod)
    found = {}
    for pool in cluster.pools.values():
        selector = node_selector(pool).items()
        own = [node for node in nodes if selector <= node["metadata"].get("labels", {}).items()]
        well = [node for node in own if _is_up(cluster, pool, node) and _fits(pool, node, models)]
        if own:
            free = {name: _free(pool, node, used[name]) for node in well for name in [node["metadata"]["name"]]}
            found[pool.id] = PoolState.of(free, (node["metadata"]["name"] for node in own))
    return found
