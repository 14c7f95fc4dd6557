"""Routes every workload's flows, adds up the load on each link, and judges each exchange against its budget."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from fabricgen.capacity.demand import Exchange, Flow, Setting
from fabricgen.capacity.traffic import exchanges
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric, Link, Workload
from fabricgen.network.wan import Hop, Path, Wan
from fabricgen.policy.table import Policy

Direction = tuple[str, str]
"""A link, and the site that sends."""
Cause = Literal["route", "bandwidth", "window", "loss", "latency", "local"]


@dataclass(frozen=True)
class Plan:
    """A workload's exchanges, with a path for each flow. Routing does not look at other workloads, as IP's does not."""

    setting: Setting
    routed: tuple[tuple[Exchange, tuple[Path | None, ...]], ...]

    @classmethod
    def routing(cls, setting: Setting, wan: Wan, wanted: Iterable[Exchange]) -> "Plan":
        def route(exchange: Exchange, flow: Flow) -> Path | None:
            bulk = exchange.purpose in ("staging", "collective")
            rate = float("inf") if bulk else exchange.rate(flow) * (1 + setting.headroom)
            return wan.path(flow.sources, flow.target, flow.limits, rate)

        return cls(setting, tuple((one, tuple(route(one, flow) for flow in one.flows)) for one in wanted))

    @cached_property
    def load(self) -> Mapping[Direction, float]:
        return _load((one, paths) for one, paths in self.routed if one.standing)

    def may_use(self, link: Link) -> bool:
        return any(all(map(flow.limits.allow, link.between)) for exchange, _ in self.routed for flow in exchange.flows)

    @cached_property
    def links(self) -> frozenset[str]:
        return frozenset(line.name for _, paths in self.routed for path in paths if path for line in path.lines)

    @cached_property
    def sites(self) -> frozenset[str]:
        """Those that it runs at, reads from or sends through."""
        passed = (site for _, paths in self.routed for path in paths if path for site in path.sites)
        return frozenset([*self.setting.gpus, *passed])


def _load(routed: Iterable[tuple[Exchange, tuple[Path | None, ...]]], once: bool = False) -> dict[Direction, float]:
    """Bits a second on each link; with `once`, the bits of one exchange."""
    load: dict[Direction, float] = {}
    for exchange, paths in routed:
        for flow, path in zip(exchange.flows, paths, strict=True):
            amount = flow.size * 8 if once else exchange.rate(flow)
            for hop in path.hops if path else ():
                for line in hop.lines:
                    load[line.name, hop.start] = (
                        load.get((line.name, hop.start), 0) + amount * line.capacity / hop.capacity
                    )
    return load


@dataclass(frozen=True)
class Carried:
    """One flow on its path."""

    flow: Flow
    path: Path | None
    seconds: float = float("inf")
    """To send it, without latency."""
    cause: Cause = "route"
    hop: Hop | None = None
    """The fullest on the path."""


@dataclass(frozen=True)
class Judged:
    exchange: Exchange
    carried: tuple[Carried, ...]
    headroom: float

    @property
    def slowest(self) -> Carried | None:
        return max(self.carried, key=lambda one: one.seconds, default=None)

    @property
    def transfer(self) -> float:
        return self.slowest.seconds if self.slowest else 0.0

    @property
    def rtt(self) -> float:
        return max((one.path.rtt for one in self.carried if one.path), default=0.0)

    @property
    def latency(self) -> float:
        return self.exchange.round_trips * self.rtt

    @property
    def seconds(self) -> float:
        return self.exchange.fixed + self.latency + self.transfer

    @property
    def padded(self) -> float:
        """Its time on links that are slower by the headroom."""
        return self.exchange.fixed + self.latency + self.transfer * (1 + self.headroom)

    @property
    def fits(self) -> bool:
        budget = self.exchange.budget
        return self.padded < float("inf") and (budget is None or self.padded <= budget * (1 + 1e-9))

    @property
    def cause(self) -> Cause:
        """What limits it most. If latency alone breaks the budget, no bandwidth would help, so that comes first."""
        fixed, budget = self.exchange.fixed, self.exchange.budget or float("inf")
        if self.slowest is None or (self.slowest.path and fixed >= budget):
            return "local"
        if self.slowest.path and (fixed + self.latency >= budget or self.latency > self.transfer):
            return "latency"
        return self.slowest.cause

    @property
    def required(self) -> float:
        """Bits a second from the busiest site, before headroom."""
        sent: dict[str, float] = defaultdict(float)
        for one in self.carried:
            sender = one.path.sites[0] if one.path else next(iter(one.flow.sources), "")
            sent[sender] += self.exchange.rate(one.flow)
        return max(sent.values(), default=0.0)


@dataclass(frozen=True)
class Fit:
    setting: Setting
    judged: tuple[Judged, ...]
    lost: bool
    """Whether a site that it cannot do without is down."""

    @property
    def fits(self) -> bool:
        return not self.lost and all(one.fits for one in self.judged)

    @property
    def worst(self) -> Judged:
        """The first exchange that does not fit, or else the one that takes most of its budget."""
        tightest = max(self.judged, key=lambda one: one.padded / one.exchange.budget if one.exchange.budget else 0)
        return next((one for one in self.judged if not one.fits), tightest)


@dataclass(frozen=True)
class Assessment:
    """All workloads on one state of the network."""

    wan: Wan
    plans: Mapping[str, Plan]
    loads: Mapping[Direction, Mapping[str, float]]
    """Bits a second, by workload."""

    @staticmethod
    @once
    def of(fabric: Fabric, policy: Policy) -> "Assessment":
        wan = Wan.of(fabric)
        return Assessment(wan, {}, {}).replanned(
            wan, (Setting(fabric, policy, one) for one in fabric.workloads.values())
        )

    def replanned(self, wan: Wan, settings: Iterable[Setting]) -> "Assessment":
        """On another network, with these workloads routed anew. The others keep their paths."""
        plans, loads = dict(self.plans), dict(self.loads)
        for setting in settings:
            name = setting.workload.name
            for direction in plans[name].load if name in plans else ():
                loads[direction] = {user: rate for user, rate in loads[direction].items() if user != name}
            plans[name] = Plan.routing(setting, wan, exchanges(setting, wan))
            for direction, rate in plans[name].load.items():
                loads[direction] = {**loads.get(direction, {}), name: rate}
        return Assessment(wan, plans, loads)

    def with_workload(self, workload: Workload) -> "Assessment":
        return self.replanned(self.wan, [replace(self.plans[workload.name].setting, workload=workload)])

    def alone(self, name: str) -> "Assessment":
        return Assessment(self.wan, {}, {}).replanned(self.wan, [self.plans[name].setting])

    @cached_property
    def _by_link(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, plan in self.plans.items():
            for link in plan.links:
                found.setdefault(link, []).append(name)
        return found

    def users(self, links: Collection[str]) -> list[str]:
        return sorted({name for link in links for name in self._by_link.get(link, ())})

    def load(self, link: str, sender: str) -> float:
        return sum(self.loads.get((link, sender), {}).values())

    def fit(self, name: str) -> Fit:
        plan = self.plans[name]
        setting, workload = plan.setting, plan.setting.workload
        judged = tuple(
            Judged(one, tuple(self._carry(setting, one, paths)), setting.headroom) for one, paths in plan.routed
        )
        indivisible = workload.kind == "inference" or workload.parallelism not in (None, "data")
        lost = len(setting.parts) < len(workload.gpus) and (indivisible or not setting.parts)
        return Fit(setting, judged, lost or workload.aggregator in setting.down)

    def _carry(self, setting: Setting, exchange: Exchange, paths: tuple[Path | None, ...]) -> Iterator[Carried]:
        """Standing flows share a link in proportion to their rates, as if all their bursts came at once."""
        bits = {} if exchange.standing else _load([(exchange, paths)], once=True)

        def seconds(hop: Hop) -> float:
            if exchange.standing and exchange.budget:
                return exchange.budget * max(self.load(line.name, hop.start) / line.capacity for line in hop.lines)
            return max(bits.get((line.name, hop.start), 0) / line.capacity for line in hop.lines)

        for flow, path in zip(exchange.flows, paths, strict=True):
            if path is None:
                yield Carried(flow, None)
                continue
            hop = max(path.hops, key=seconds, default=None)
            found = Carried(flow, path, seconds(hop) if hop and flow.size else 0.0, "bandwidth", hop)
            if limit := path.stream_limit:
                streams = 1 if exchange.purpose == "response" else setting.streams
                if (by_tcp := flow.size * 8 / (limit[0] * streams)) > found.seconds:
                    found = Carried(flow, path, by_tcp, limit[1], hop)
            yield found
