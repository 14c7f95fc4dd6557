"""The tree of accounts as tenants: each account below `root` is one, with all the accounts below it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from fabricgen.diagnostics import Diagnostic, listed, quoted
from fabricgen.importers.grouping import slug
from fabricgen.importers.rules import ASSUMED, LEFT_BEHIND
from fabricgen.importers.slurm.accounts import Dump, Entry
from fabricgen.importers.tenants import Claim, Quota, spread
from fabricgen.model.fabric import Cluster, Pool
from fabricgen.targets.slurm import accounts, gres, qos

_NO_LIMITS = {"description", "organization", "fairshare", "grptres", "defaultaccount", "adminlevel", "coordinator"}
_NO_LIMITS |= {"defaultwckey", "wckeys", "comment", "partition"}
QOS_COMMAND = "sacctmgr -P show qos format=name,description,grptres,maxtresperaccount"
_OURS = "fabricgen "


class Tree:
    """`cluster` is None where the input has no nodes, and so there is no pool to have a quota in."""

    def __init__(self, dump: Dump, known_qos: Mapping[str, Entry], cluster: Cluster | None) -> None:
        self.found: list[Diagnostic] = []
        self._dump, self._qos, self._cluster = dump, known_qos, cluster
        self._offers = accounts.offers(cluster) if cluster else {}
        self._pools = [cluster.pools[name] for name, offered in self._offers.items() if offered] if cluster else []
        """Those with GPUs."""
        self._children: dict[str, list[Entry]] = defaultdict(list)
        for account in dump.accounts.values():
            self._children[account.parent].append(account)
        self._used = {user.parent for user in dump.users}
        self._lost: dict[str, Entry] = {}

    def claims(self, listed_accounts: Collection[str] = ()) -> list[Claim]:
        """An account that the spec already lists for a tenant does not become a project."""
        claims = [self._tenant(account, listed_accounts) for account in self._children["root"]]
        for entry in (*self._dump.accounts.values(), *self._dump.users):
            for key in entry.options.keys() - _NO_LIMITS:
                if key != "qos" or not set(entry.qos) <= {"normal", *filter(self._is_ours, entry.qos)}:
                    self._lost.setdefault(key, entry)
        for entry in (self._dump.accounts["root"], *self._dump.users):
            if entry.tres():
                self._lost.setdefault("the GrpTRES of users and of root", entry)
        if self._lost:
            message = f"not carried over from the accounts: {listed(sorted(self._lost), most=16)}"
            help = "they stay in slurmdbd; a tenant's `budgets` and the spec's `priorities` can take their place"
            self.found.append(LEFT_BEHIND.at((), message, help, span=next(iter(self._lost.values())).span))
        return claims

    def _below(self, account: Entry) -> Iterator[Entry]:
        waiting = list(self._children[account.name])
        while waiting:
            yield (one := waiting.pop())
            waiting += self._children[one.name]

    def _tenant(self, account: Entry, listed_accounts: Collection[str]) -> Claim:
        claim, inner = self._holder(account.name, account), list(self._below(account))
        # A project has an account only where fabricgen makes the accounts.
        for child in self._children[account.name] if self._cluster and "quotas" in self._cluster.manage else ():
            name = child.name.removeprefix(f"{account.name}-")
            fit = name != child.name and slug(name, 63) == name and not self._children[child.name]
            if fit and child.name not in listed_accounts:
                claim.projects[name] = self._holder(name, child)
                inner.remove(child)
        parts = list(claim.projects.values())
        for one in inner:
            parts.append(Claim(one.name, one.span))
            self._guarantees(parts[-1], one)
        for part in parts:
            for pool, quota in part.quotas.items():
                claim.quotas.setdefault(pool, Quota()).guaranteed += quota.guaranteed
        claim.identities = sorted(one.name for one in inner)
        if len(inner) < 2 or account.name in self._used:
            claim.identities.insert(0, account.name)
        if own := [one for one in inner if one.tres() or one.shares not in (1, None)]:
            self._lost.setdefault("the shares and GrpTRES of accounts below a tenant's", own[0])
        return claim

    def _holder(self, name: str, account: Entry) -> Claim:
        claim, caps = Claim(name, account.span, account.shares), account.tres()
        counted: set[str] = set()
        for base in sorted({gres.counted_in(pool) for pool in self._pools}):
            some = [pool for pool in self._pools if gres.counted_in(pool) == base]
            claim.quotas |= self._limits(claim, caps, base, some, counted)
        for tres in caps.keys() - counted:
            self._lost.setdefault(f"GrpTRES {tres}", account)
        self._guarantees(claim, account)
        return claim

    def _limits(
        self, claim: Claim, caps: Mapping[str, int], base: str, pools: list[Pool], counted: set[str]
    ) -> dict[str, Quota]:
        """Undoes `accounts.limits`: a type's limit is that of its pools, and the rest of the total is the others'."""
        sizes = {pool.name: self._offers[pool.name][base] for pool in pools}
        kinds: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        for name, size in sizes.items():
            kinds[tuple(sorted(one for one in self._offers[name] if one.startswith(f"{base}:")))][name] = size
        quotas, unsettled, total = dict[str, Quota](), dict[str, int](), caps.get(base)
        for types, some in kinds.items():
            if not types or not caps.keys() >= set(types):
                continue
            counted.update(types)
            offered = sum((self._offers[name] for name in some), Counter[str]())
            if binding := [caps[one] for one in types if len(types) == 1 or caps[one] < offered[one]]:
                most = min(*binding, binding[0] if total is None else total)
                quotas |= spread(Quota(limit=most), some, claim, self.found)
            else:
                unsettled |= some
        rest = {name: size for name, size in sizes.items() if name not in quotas}
        if total is None or not sizes:
            return quotas
        counted.add(base)
        left = max(total - sum(one.limit or 0 for one in quotas.values()), 0)
        if unsettled and (within := left - sum(rest.values()) + sum(unsettled.values())) > 0:
            return quotas | spread(Quota(limit=within), unsettled, claim, self.found)
        if left < sum(rest.values()) or len(sizes) == 1:
            quotas |= spread(Quota(limit=left), rest, claim, self.found)
        return quotas

    def _is_ours(self, name: str) -> bool:
        return name in self._qos and self._qos[name].options.get("description", "").startswith(_OURS)

    def _guarantees(self, claim: Claim, account: Entry) -> None:
        """Slurm has no guarantee of its own. A QOS that fabricgen made for one is known by its name."""
        clusters = {self._dump.cluster, *(pool.cluster for pool in self._pools)}
        by_partition = [(name, pool) for pool in self._pools for name in pool.partitions]
        homes = {
            qos.name_of(account.name, cluster, name): pool
            for name, pool in (*by_partition, *((pool.name, pool) for pool in self._pools))
            for cluster in clusters
        }
        stems = tuple(f"{account.name}-{cluster}-" for cluster in clusters)
        for name in sorted({*account.qos, *(homes.keys() & self._qos.keys())}):
            if name not in homes and not name.startswith(stems):
                continue
            pool = homes.get(name) or (self._pools[0] if len(self._pools) == 1 else None)
            if name not in self._qos:
                message = f"the QOS {quoted(name)} may be a guarantee, and the input does not give its size"
                self.found.append(claim.says(ASSUMED, message, f"also give the output of `{QOS_COMMAND}`"))
            elif self._is_ours(name) and pool:
                figures = self._qos[name].tres("maxtresperaccount") | self._qos[name].tres()
                claim.quotas.setdefault(pool.name, Quota()).guaranteed = figures.get(gres.counted_in(pool), 0)
            elif self._is_ours(name):
                message = f"the guarantee {quoted(name)} is left out, since no pool has the name that it ends in"
                self.found.append(claim.says(ASSUMED, message, "rename its pool, and import again with `--into`"))
