"""slurmdbd's accounts and QOS, against what `accounts.sh` makes them."""

import re
from collections.abc import Iterator, Mapping

from fabricgen.diagnostics import Diagnostic, SpecPath, listed, plural, quoted
from fabricgen.drift import rules
from fabricgen.drift.outcome import Outcome, Remark
from fabricgen.importers.slurm.accounts import Dump, Entry
from fabricgen.model.fabric import Cluster, Fabric
from fabricgen.targets.slurm import accounts, budgets, gres, names, qos
from fabricgen.targets.slurm.accounts import Holder, Member

_APPLY = "run the generated `accounts.sh` again, or correct the spec"
_LIFT = "lift it with `sacctmgr modify`, or waive this"
_OF_GPUS = re.compile("gres/(gpu|shard|mps)(:.*)?")


class Accounts:
    def __init__(self, fabric: Fabric, cluster: Cluster, everyone: list[Member], out: Outcome) -> None:
        self.fabric, self.cluster, self.everyone, self.out = fabric, cluster, everyone, out
        self.offered, self.foreign = accounts.offers(cluster), list[str]()

    def compare(self, dump: Dump | None, table: Mapping[str, Entry] | None) -> None:
        cluster, out = self.cluster, self.out
        if dump:
            out.found += [*self._accounts(dump), *self._added(dump), *self._grants(dump)]
            out.compared.append(Remark(cluster.name, cluster.path, f"quotas: {plural(len(dump.accounts), 'account')}"))
        else:
            out.not_compared.append(Remark(cluster.name, cluster.path, "shares and limits: no `sacctmgr dump`"))
        if table is not None:
            out.found += self._qos(table)
            out.compared.append(Remark(cluster.name, cluster.path, f"quotas: {len(table):,} QOS"))
        elif qos.all_guarantees(self.everyone) or self.fabric.priorities:
            text = "guarantees and priorities: no `sacctmgr -P show qos`"
            out.not_compared.append(Remark(cluster.name, cluster.path, text))
        if self.foreign:
            text = f"limits of the site's own, which a spec cannot give: {listed(self.foreign, most=4)}"
            out.not_compared.append(Remark(cluster.name, cluster.path, text))

    def _edited(self, path: SpecPath, what: str, field: str, found: object, wanted: object) -> Iterator[Diagnostic]:
        if found != wanted:
            message = f"in the {what} of {quoted(self.cluster.name)}, {field} is {'unset' if found is None else found}"
            message += f", where the spec gives {'none' if wanted is None else wanted}"
            yield rules.QUOTA_EDITED.at(path, message, _APPLY)

    def _removed(self, path: SpecPath, what: str) -> Diagnostic:
        return rules.QUOTA_REMOVED.at(path, f"{quoted(self.cluster.name)} lacks the {what}", _APPLY)

    def _accounts(self, dump: Dump) -> Iterator[Diagnostic]:
        among_tenants = accounts.shares(member.holders[0] for member in self.everyone)[0]
        for member in self.everyone:
            within, scale = accounts.shares(member.projects)
            shares, home = among_tenants | within, ("tenants", member.tenant.name)
            holders = {one.account: one for one in member.holders}
            for name in member.all_accounts:
                holder, what = holders.get(name), f"account {quoted(name)}"
                path = holder.path if holder else (*home, "accounts")
                if not (entry := dump.accounts.get(name)):
                    yield self._removed(path, what)
                    continue
                parent = "root" if name == member.account else member.account
                yield from self._edited(path, what, "the parent", quoted(entry.parent), quoted(parent))
                if holder or member.projects:
                    found, weight = "`parent`" if entry.shares is None else entry.shares, (*path, "weight")
                    yield from self._edited(weight, what, "`Fairshare`", found, shares[name] if holder else scale)
                yield from self._limits(member, holder, entry, path)

    def _limits(self, member: Member, holder: Holder | None, entry: Entry, path: SpecPath) -> Iterator[Diagnostic]:
        what = f"account {quoted(entry.name)}"
        wanted = accounts.limits(member, holder, self.offered) if holder else {}
        found = {name: number for name, number in entry.tres().items() if _OF_GPUS.fullmatch(name)}
        for name in sorted(wanted.keys() | found.keys()):
            pools = [pool for pool in member.pools if name in self.offered.get(pool.name, ())]
            pools.sort(key=lambda pool: not holder or pool not in member.limited(holder))
            place = (*path, "quotas", pools[0].id, "limit") if pools and holder else path
            yield from self._edited(place, what, f"`GrpTRES` of {quoted(name)}", found.get(name), wanted.get(name))
        budgeted = entry.name == member.account and budgets.here(self.cluster, member)
        # Its value follows the use so far.
        if budgeted and not any(map(_OF_GPUS.fullmatch, entry.tres("grptresmins"))):
            yield from self._edited((*path, "budgets"), what, "`GrpTRESMins`", None, "a budget")
        yield from self._others(entry, what, path, ("grptres", *(["grptresmins"] if budgeted else [])))

    def _others(self, entry: Entry, what: str, path: SpecPath, compared: tuple[str, ...]) -> Iterator[Diagnostic]:
        """Limits that nothing generated sets. A site that keeps its own slurm.conf may have them, but not on GPUs."""
        for key, text in entry.options.items():
            if not key.startswith(("grp", "max")):
                continue
            items = [item for item in text.lower().split(",") if not item.endswith("-1")]
            on_gpus = [item for item in items if _OF_GPUS.fullmatch(item.partition("=")[0])]
            items = [item for item in items if key not in compared or item not in on_gpus]
            setting = quoted(f"{key}={','.join(items)}")
            if items and ("nodes" in self.cluster.manage or items == ["0"] or {*items} & {*on_gpus}):
                message = f"the {what} of {quoted(self.cluster.name)} has {setting}, which the spec does not give"
                yield rules.QUOTA_EDITED.at(path, message, _LIFT)
            elif items:
                self.foreign.append(f"{setting} of {quoted(entry.name)}")

    def _added(self, dump: Dump) -> Iterator[Diagnostic]:
        """`accounts.sh` removes no account: it closes one, or short of `enforce` leaves it with no share or limit."""
        ours = {"root", *(name for member in self.everyone for name in member.all_accounts)}
        exempt = set(map(str.lower, self.cluster.exempt))
        for name, entry in dump.accounts.items():
            if name in ours | exempt or entry.parent not in ours or entry.options.get("grpsubmitjobs") == "0":
                continue
            if self.cluster.enforcement == "enforce" or entry.shares != 1 or any(map(_OF_GPUS.fullmatch, entry.tres())):
                message = f"{quoted(self.cluster.name)} has the account {quoted(name)}, which is no tenant's"
                help = "add it to a tenant's `accounts` or to the cluster's `exempt`, or remove it"
                yield rules.QUOTA_ADDED.at(self.cluster.path, message, help)

    def _grants(self, dump: Dump) -> Iterator[Diagnostic]:
        holding = _granted(dump)
        wanted = {
            one.qos: (one.path, one.member.all_accounts if one.holder is one.member.holders[0] else one.holder.covers)
            for one in qos.all_guarantees(self.everyone)
        }
        for each in qos.classes(self.fabric, self.cluster, self.everyone):
            wanted[each.qos] = ("priorities", each.name), [name for one in each.members for name in one.all_accounts]
        ours = {name for member in self.everyone for name in member.all_accounts} & holding.keys()
        for name, (path, entitled) in wanted.items():
            found = {account for account in ours if name in holding[account]}
            for verb, some in (("cannot", ours.intersection(entitled) - found), ("can", found.difference(entitled))):
                if some:
                    message = f"on {quoted(self.cluster.name)}, {listed(map(quoted, sorted(some)))} {verb} use the QOS "
                    yield rules.QUOTA_EDITED.at(path, f"{message}{quoted(name)}, against the spec", _APPLY)
        others = set[str]().union(*(holding[name] for name in ours)) - {qos.BORROWED, *wanted}
        for name in sorted(others) if "nodes" in self.cluster.manage else ():
            who = listed(quoted(account) for account in sorted(ours) if name in holding[account])
            message = f"on {quoted(self.cluster.name)}, {who} may use the QOS {quoted(name)}, which the spec lacks"
            yield rules.QUOTA_ADDED.at(self.cluster.path, message, "take it away with `sacctmgr modify`, or waive this")

    def _qos(self, table: Mapping[str, Entry]) -> Iterator[Diagnostic]:
        promised = qos.all_guarantees(self.everyone)
        classes = qos.classes(self.fabric, self.cluster, self.everyone)
        for one in promised:
            what = f"QOS {quoted(one.qos)}"
            if not (entry := table.get(one.qos)):
                yield self._removed(one.path, what)
                continue
            for key in ("GrpTRES", "MaxTRESPerAccount"):
                wanted = {gres.counted_in(one.pool): one.number} if key == one.limit_key(self.offered) else {}
                found = {name: number for name, number in entry.tres(key.lower()).items() if _OF_GPUS.fullmatch(name)}
                for name in sorted(wanted.keys() | found.keys()):
                    field = f"`{key}` of {quoted(name)}"
                    yield from self._edited(one.path, what, field, found.get(name), wanted.get(name))
            yield from self._edited(one.path, what, "`Priority`", entry.options.get("priority", "0"), str(qos.TOP))
            yield from self._others(entry, what, one.path, ("grptres", "maxtresperaccount"))
        for each in classes:
            what, path = f"QOS {quoted(each.qos)}", ("priorities", each.name)
            if not (entry := table.get(each.qos)):
                yield self._removed(path, what)
                continue
            rank = entry.options.get("priority", "0")
            yield from self._edited((*path, "value"), what, "`Priority`", rank, str(each.rank))
            yield from self._others(entry, what, path, ())
        if entry := table.get(qos.BORROWED):
            yield from self._others(entry, f"QOS {quoted(qos.BORROWED)}", self.cluster.path, ())
        marks = [f"fabricgen {kind} in {names.cluster_name(self.cluster)}" for kind in ("guarantee", "priority")]
        for name in sorted(table.keys() - {one.qos for one in promised} - {one.qos for one in classes}):
            if table[name].options.get("descr", table[name].options.get("description")) in marks:
                message = f"{quoted(self.cluster.name)} still has the QOS {quoted(name)}, from an older spec"
                yield rules.QUOTA_ADDED.at(self.cluster.path, message, _APPLY)


def _granted(dump: Dump) -> dict[str, set[str]]:
    """Each account's QOS. A list replaces the parent's, unless it only adds and takes away."""
    holding: dict[str, set[str]] = {}
    for name, entry in dump.accounts.items():
        given = [one for one in entry.options.get("qos", "").lower().split(",") if one]
        inherited = holding.get(entry.parent, set()) if all(one[0] in "+-" for one in given) else set()
        holding[name] = (inherited | {*entry.qos}) - {one[1:] for one in given if one[0] == "-"}
    return holding
