"""What Kueue's and Volcano's queues have in common: the pools that they draw on, and the namespaces that use them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from fabricgen.diagnostics import Diagnostic, listed, quoted
from fabricgen.importers.kubernetes.nodes import Node
from fabricgen.importers.kubernetes.objects import Thing
from fabricgen.importers.kubernetes.selectors import Labels
from fabricgen.importers.rules import ASSUMED, LEFT_BEHIND
from fabricgen.importers.tenants import Claim
from fabricgen.model.fabric import Pool
from fabricgen.targets.kubernetes.check_names import is_system
from fabricgen.targets.kubernetes.objects import TENANT_LABEL
from fabricgen.targets.nodes import layout, node_labels


@dataclass(frozen=True)
class Offer:
    """What a pool has."""

    labels: Labels
    """Those of all its nodes."""
    devices: Mapping[str, int]
    """By resource name. Only those that its quotas count."""

    @classmethod
    def of(cls, pool: Pool, nodes: Sequence[Node] = (), labels: Labels | None = None) -> "Offer":
        """The devices go by the name that the nodes use, or without nodes by the usual ones."""
        devices = {kind: each * pool.gpus for kind, each in layout(pool).items()}
        own = {kind for node in nodes for kind, count in node.capacity.items() if count}
        if len(own) == len(devices) == 1:
            devices = {own.pop(): sum(devices.values())}
        return cls(node_labels(pool) if labels is None else labels, devices)


@dataclass
class Cluster:
    things: Sequence[Thing]
    offers: Mapping[str, Offer]
    found: list[Diagnostic]
    lost: dict[str, Thing] = field(default_factory=dict)
    """What is not carried over, and where it first stands."""

    def of(self, kind: str, group: str = "") -> list[Thing]:
        return [one for one in self.things if one.kind == kind and group in str(one.data.get("apiVersion", group))]

    def sizes(self, resource: str, pools: Iterable[str]) -> dict[str, int]:
        return {name: size for name in pools if (size := self.offers[name].devices.get(resource, 0))}

    def report(self) -> None:
        if self.lost:
            message = f"not carried over from the queues: {listed(sorted(self.lost), most=12)}"
            help = "they hold as long as the cluster's `manage` leaves `quotas` out"
            self.found.append(next(iter(self.lost.values())).says(LEFT_BEHIND, message, help))

    def settle_namespaces(self, claims: Sequence[Claim]) -> list[Claim]:
        """A namespace belongs to one tenant: of the queues that it uses, the one with the fewest others."""
        owners: dict[str, Claim] = {}
        labelled = defaultdict(list)
        for namespace in self.of("Namespace"):
            labelled[namespace.labels.get(TENANT_LABEL)].append(namespace.name)
        kept = []
        for claim in sorted(claims, key=lambda one: len(one.identities)):
            wanted = sorted({*claim.identities, *labelled[claim.name]})
            claim.identities = [one for one in wanted if not is_system(one) and owners.setdefault(one, claim) is claim]
            if others := [one for one in wanted if one not in claim.identities]:
                message = f"the system or another tenant has {listed(map(quoted, others))}, so {quoted(claim.name)} "
                message += "does not" if claim.identities else "is left out with its quotas"
                self.found.append(claim.says(ASSUMED, message, "a namespace belongs to one tenant"))
            elif not wanted:
                message = f"nothing shows which namespaces use {quoted(claim.name)}, so it has the one of its name"
                self.found.append(claim.says(ASSUMED, message, "set its `namespaces`"))
            kept += [claim] if claim.identities or not wanted else []
        return sorted(kept, key=lambda claim: claim.name)


def tenant_name(queue: Thing) -> str:
    plain = re.sub("^(cq|queue)-|-(cq|cluster-?queue|queue)$", "", queue.name)
    return queue.labels.get(TENANT_LABEL) or (plain if plain != "cluster" else queue.name)


def project_name(queue: Thing) -> str:
    """A generated queue is `TENANT-POOL`, or `TENANT-POOL.PROJECT`."""
    stem = f"{queue.labels.get(TENANT_LABEL)}-{queue.labels.get('fabricgen/pool')}."
    return queue.name.removeprefix(stem) if queue.name.startswith(stem) else ""
