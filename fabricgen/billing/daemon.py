"""Bills the daemon's log: each attempt of its own jobs, the direct jobs that were ingested, and the data it moved."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

from fabricgen.audit.chain import seconds
from fabricgen.audit.faults import Data
from fabricgen.audit.uses import History, Sent
from fabricgen.billing import names
from fabricgen.billing.charges import Owner, owner
from fabricgen.billing.ledger import Ledger, Share
from fabricgen.billing.period import millis
from fabricgen.billing.rules import INCOMPLETE
from fabricgen.model.fabric import Pool
from fabricgen.placement.room import shape
from fabricgen.spec.models.tenants import Job


def _moment(time: str) -> int:
    return millis(seconds(time))


@dataclass
class _Part:
    sent: Sent
    start: int
    end: int
    replaced: bool = False


class Log:
    """Make it before sacct's output is read, and `finish` it after."""

    def __init__(self, ledger: Ledger, history: History) -> None:
        self._ledger, self._history, fabric = ledger, history, ledger.fabric
        self._tenants, self._clusters = names.present(fabric.tenants), names.present(fabric.clusters)
        self._sites, self._links, self._datasets = map(names.present, (fabric.sites, fabric.links, fabric.datasets))
        self._pools = {name: names.Pools(ledger, cluster) for name, cluster in fabric.clusters.items()}
        self._accounts = {name: names.accounts(fabric, cluster) for name, cluster in fabric.clusters.items()}
        self._parts: defaultdict[tuple[str, str], list[_Part]] = defaultdict(list)
        """By the cluster, and the id that it gave."""
        ledger.clusters.update(fabric.clusters)
        ledger.sees_egress = True
        for sent in history.sent:
            if sent.part["started"] and (sent.part["nodes"] or sent.part["state"] != "failed"):
                key = self._clusters.get(sent.cluster, ""), sent.handle.partition("/")[0]
                self._parts[key].append(_Part(sent, *self._span(sent)))

    def _span(self, sent: Sent) -> tuple[int, int]:
        """A job whose end was not seen has not outlived its `duration`."""
        part = sent.part
        start, end = _moment(part["started"]), _moment(part["ended"]) if part["ended"] else self._ledger.period.end
        if not part["ended"] or part["state"] == "missing":
            end = min(end, start + millis(Job.model_validate(sent.request).duration))
        return start, end

    def known(self, cluster: str, id: str, start: int, end: int, going: bool) -> bool:
        """Whether this run of sacct's is billed from here. Of one whose end the daemon missed, sacct knows better."""
        for one in self._parts.get((cluster, id), ()):
            seen = one.sent.part["ended"]
            if one.start < end and start < (_moment(seen) if seen else max(one.end, self._ledger.period.end)):
                one.replaced |= one.sent.part["state"] == "missing" or not (seen or going)
                return not one.replaced
        return False

    def _owner(self, request: Data) -> Owner:
        name = request.get("tenant")
        return owner(self._tenants.get(name or ""), name, request.get("project"), request.get("tags", {}))

    def _pool(self, id: str) -> Pool | None:
        cluster, _, name = id.partition("/")
        pools = self._ledger.fabric.clusters[self._clusters[cluster]].pools if cluster in self._clusters else {}
        return pools.get(names.present(pools).get(name, ""))

    def _own(self, sent: Sent, start: int, end: int) -> None:
        ledger, part, gpus = self._ledger, sent.part, int(sent.request["gpus"])
        if part["state"] == "missing":
            ledger.count("uncertain", start, end)
        elif not part["ended"]:
            ledger.going(start, end)
        if pool := self._pool(part["pools"][0]):
            count, each = shape(pool, gpus) if pool.gpu_class else (1, 1)
            shares = [Share(ledger.meters[pool.id], count * each)]
        else:
            shares = names.unplaced(part["pools"][0], part["site"], {"unit": gpus}, "the spec no longer has the pool")
        ledger.ran(self._owner(sent.request), shares, start, end)

    def finish(self, wanted: Callable[[str, str, int], bool]) -> None:
        """`wanted` is asked of each direct job, with its cluster, its name there and its end."""
        ledger, history = self._ledger, self._history
        for one in chain.from_iterable(self._parts.values()):
            if not one.replaced:
                self._own(one.sent, one.start, one.end)
        for use in history.direct():
            start, end = _moment(use["started"]), _moment(use["ended"] or history.heard(use))
            cluster = self._clusters.get(use["cluster"], "")
            if not wanted(cluster, use["job"].partition("/")[2], end):
                ledger.count("repeated", start, end)
                continue
            ledger.ran(self._sender(use, cluster), self._shares(use, cluster), start, end)
            if not use["ended"]:
                ledger.going(start, end)
        self._data()
        if not history.first or _moment(history.first) > ledger.period.start:
            when = f"begins at {history.first[:19]}Z" if history.first else "is empty"
            help = "what ran before then counts as idle; start the period later, or add `--sacct`"
            ledger.findings.append(INCOMPLETE.at((), f"the daemon's log {when}", help))

    def _sender(self, use: Data, cluster: str) -> Owner:
        fabric, identity = self._ledger.fabric, use["identity"]
        if cluster and not fabric.clusters[cluster].on_kubernetes:
            tenant, project = self._accounts[cluster].get(identity, (None, None))
        else:
            tenant, project = (
                next((one.name for one in fabric.tenants.values() if identity in one.namespaces), None),
                None,
            )
        return owner(self._tenants.get(use["tenant"] or "") or tenant, identity, project, use["tags"])

    def _shares(self, use: Data, cluster: str) -> list[Share]:
        if (held := use.get("held")) is None:
            return names.unplaced(use["cluster"], use["site"], None, "the log does not tell how many GPUs the job held")
        if not cluster:
            return names.unplaced(use["cluster"], use["site"], held, "the spec no longer has the cluster")
        possible = [pool for name in use["pools"] if (pool := self._pool(name))]
        if "unit" in held and not held["unit"] and not (possible and all(pool.gpu_class for pool in possible)):
            return names.unplaced(cluster, use["site"], None, "the log does not tell what share of a node the pod held")
        return self._pools[cluster].shares(use["nodes"], possible, held, set())

    def _data(self) -> None:
        """Egress goes to the job that caused it. A staged copy is kept from its first arrival until it is purged."""
        ledger, history = self._ledger, self._history
        staged: dict[tuple[str, str], tuple[Owner, int]] = {}
        events = [move for move in history.moves if move["what"] == "copy"] + history.purges
        for event in sorted(events, key=lambda one: one["record"]):
            moment = _moment(event["time"])
            if "site" in event:
                key = (
                    self._datasets.get(event["dataset"], event["dataset"]),
                    self._sites.get(event["site"], event["site"]),
                )
                if key in staged:
                    self._kept(*key, *staged.pop(key), moment)
                continue
            who, sites = (
                self._owner(history.submitted[event["job"]]),
                [self._sites.get(one, one) for one in event["sites"]],
            )
            for link, sender in zip(event["links"], sites, strict=False):
                ledger.sent(who, self._links.get(link, link), sender, event["bytes"], moment)
            for site in sites[1:]:
                staged.setdefault((self._datasets.get(event["datasets"][0], event["datasets"][0]), site), (who, moment))
        for key, (who, since) in staged.items():
            self._kept(*key, who, since, ledger.period.end)

    def _kept(self, name: str, site: str, first: Owner, start: int, end: int) -> None:
        dataset = self._ledger.fabric.datasets.get(name)
        if not dataset or site not in dataset.at:
            owners = [Owner(tenant) for tenant in dataset.tenants] if dataset else []
            self._ledger.kept(owners or [Owner(first.tenant, account=first.account)], name, site, start, end)
