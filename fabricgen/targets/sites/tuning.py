"""Settings for the nodes: TCP buffers, RoCE and NCCL."""

import heapq
from dataclasses import dataclass

from fabricgen.model.fabric import Cluster, Fabric, Site
from fabricgen.network.wan import Limits, Wan
from fabricgen.spec.models.base import defaults
from fabricgen.spec.models.clusters import Interconnect
from fabricgen.targets.base import Files
from fabricgen.targets.sites import qos
from fabricgen.targets.sites.files import render

_MIB = 2**20
_LARGEST_WINDOW = 2**30
"""All that TCP's window scaling can say."""
_LEAST_BUFFER = 32 * _MIB
"""So that no kernel's own ceiling is lowered."""
_UNKNOWN_RTT = 0.1


@dataclass(frozen=True, order=True)
class Pipe:
    """A path, and the bytes in flight when it is full."""

    window: int
    to: str
    gbps: float
    rtt: float
    capped: bool
    """By a link's `tcp_window`."""

    @property
    def buffer(self) -> int:
        """Twice the window, in whole MiB: the kernel spends up to half on bookkeeping."""
        if self.capped:
            return min(2 * self.window, 2**31 - 1)
        return min(max(-(-2 * self.window // _MIB) * _MIB, _LEAST_BUFFER), 2**31 - 1)


def fullest_pipe(fabric: Fabric, wan: Wan, site: Site) -> Pipe | None:
    """Among the site's own links, and the path that routing prefers to each site beyond."""
    pipes, seen = [], set()
    waiting = [(0, 0.0, 0, site.name, float("inf"), float("inf"))]
    while waiting:
        vpns, rtt, hops, here, rate, cap = heapq.heappop(waiting)
        if hops == 1 or (hops and here not in seen):
            window = min(rate * rtt / 8, _LARGEST_WINDOW)
            pipes.append(Pipe(int(min(window, cap)), here, rate / 1e9, rtt, cap < window))
            if pipes[-1].window == _LARGEST_WINDOW:
                break
        if here not in seen:
            seen.add(here)
            for hop in () if fabric.sites[here].in_cloud else wan.hops(here, Limits()):
                for line in () if hop.end in seen else hop.lines:
                    cost = (vpns + hop.internet, rtt + (line.rtt or _UNKNOWN_RTT), hops + 1)
                    narrowest = (min(rate, line.link.bandwidth), min(cap, line.link.tcp_window or cap))
                    heapq.heappush(waiting, (*cost, hop.end, *narrowest))
    return max(pipes, default=None)


def tuned_clusters(fabric: Fabric) -> dict[str, list[Cluster]]:
    """By owned or partner site, the GPU clusters whose nodes are fabricgen's to set up."""
    found: dict[str, list[Cluster]] = {}
    for cluster in fabric.clusters.values():
        ours = cluster.managed and "nodes" in cluster.manage and cluster.at.managed and not cluster.at.in_cloud
        if ours and any(pool.gpu for pool in cluster.pools.values()):
            found.setdefault(cluster.site, []).append(cluster)
    return found


def node_files(clusters: list[Cluster], pipe: Pipe | None) -> Files:
    files: Files = {"nodes/sysctl.conf": render("sysctl.conf.j2", pipe=pipe)} if pipe else {}
    for cluster in clusters:
        net, folder = cluster.fabric or defaults(Interconnect), f"nodes/{cluster.name}"
        if net.transport or pipe:
            files[f"{folder}/nccl.conf"] = render("nccl.conf.j2", net=net, qos=qos, across=False)
        if pipe:
            files[f"{folder}/nccl-across-sites.conf"] = render("nccl.conf.j2", net=net, qos=qos, across=True)
        if net.transport == "roce":
            files[f"{folder}/roce.sh"] = render("roce.sh.j2", net=net, qos=qos)
    return files
