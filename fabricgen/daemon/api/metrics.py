"""Prometheus's text format."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any

from fabricgen import __version__
from fabricgen.daemon.service import Service

_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})

Samples = Iterable[tuple[Mapping[str, object], float]]


def _lines(name: str, samples: Samples) -> str:
    text = ""
    for labels, value in samples:
        pairs = ",".join(f'{key}="{str(one).translate(_ESCAPES)}"' for key, one in labels.items())
        text += f"fabricgen_daemon_{name}{pairs and '{' + pairs + '}'} {value:.12g}\n"
    return text


def _family(name: str, help: str, samples: Samples, kind: str = "gauge") -> str:
    return f"# HELP fabricgen_daemon_{name} {help}\n# TYPE fabricgen_daemon_{name} {kind}\n{_lines(name, samples)}"


class Requests:
    """Only the event loop's thread uses it."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, int]] = Counter()
        self._buckets, self._seconds = [0] * (len(_BOUNDS) + 1), 0.0

    def add(self, route: str, status: int, seconds: float) -> None:
        self._counts[route, status] += 1
        self._buckets[bisect_left(_BOUNDS, seconds)] += 1
        self._seconds += seconds

    def text(self) -> str:
        counts = [({"route": route, "code": code}, count) for (route, code), count in sorted(self._counts.items())]
        bounds = [{"le": bound} for bound in (*_BOUNDS, "+Inf")]
        return (
            _family("requests_total", "Requests that were answered.", counts, "counter")
            + _family("request_duration_seconds", "The time to answer a request.", [], "histogram")
            + _lines("request_duration_seconds_bucket", zip(bounds, accumulate(self._buckets), strict=True))
            + _lines("request_duration_seconds_sum", [({}, self._seconds)])
            + _lines("request_duration_seconds_count", [({}, sum(self._buckets))])
        )


def of_replica(service: Service) -> str:
    about = {"version": __version__, "spec": service.table.digest, "simulated": str(service.simulated).lower()}
    return (
        _family("info", "The release, and the hash of the spec in use.", [(about, 1)])
        + _family("leading", "1 if this replica schedules.", [({}, service.leading)])
        + _family("spec_refused", "1 if the spec on disk was refused.", [({}, service.spec_error is not None)])
    )


def of_fabric(overview: Mapping[str, Any]) -> str:
    """As much as the caller's overview holds."""
    pools, tenants = overview["pools"].items(), overview["tenants"].items()
    up = [({"cluster": name}, one["up"]) for name, one in overview["clusters"].items() if one["up"] is not None]
    jobs = [({"tenant": name, "state": state}, n) for name, one in tenants for state, n in one["jobs"].items()]
    units = [({"tenant": name, "pool": pool}, n) for name, one in tenants for pool, n in one["units"].items()]
    drains = [({"kind": one["kind"], "name": one["name"]}, 1) for one in overview["drains"]]
    of_pools = {
        "nodes": ("pool_nodes", "Healthy nodes."),
        "unhealthy": ("pool_unhealthy_nodes", "Nodes that are down, drained, unlike the spec, unfit or unattested."),
        "unfit": ("pool_unfit_nodes", "Nodes that jobs are kept off because of their agents' reports."),
        "unattested": ("pool_unattested_nodes", "Nodes that jobs are kept off for want of attestation."),
        "silent": ("pool_silent_nodes", "Nodes whose agents have stopped reporting."),
        "units": ("pool_units", "GPUs, slices or replicas on healthy nodes."),
        "used": ("pool_used_units", "Those of them that are in use."),
    }
    return (
        _family("cluster_up", "1 if the cluster answered its last survey.", up)
        + "".join(_family(*of_pools[key], [({"pool": name}, one[key]) for name, one in pools]) for key in of_pools)
        + _family("drained", "1 for each pool, cluster, site or link that is drained.", drains)
        + _family("jobs", "Jobs that have not ended.", jobs)
        + _family("tenant_units", "GPUs, slices or replicas that a tenant's jobs hold.", units)
    )
