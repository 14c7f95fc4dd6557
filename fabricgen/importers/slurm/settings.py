"""The cluster's own settings and its partitions': what is carried over, and what is reported."""

import re
from collections import defaultdict
from typing import Any

from fabricgen.diagnostics import Span, listed, plural, quoted
from fabricgen.importers.rules import ACCESS, ASSUMED, LEFT_BEHIND
from fabricgen.importers.slurm.reader import Findings, Setting
from fabricgen.importers.slurm.site import Site
from fabricgen.targets.slurm import door, files, names, vocabulary

_READ = {"clustername", "slurmctldhost", "controladdr", "backupcontroller", "backupaddr", "accountingstoragehost"}
_DERIVED = {"grestypes", "topologyplugin"}
_GUARDS = {"accountingstorageenforce", "jobsubmitplugins", "privatedata", "usepam", "disablerootjobs", "mcsplugin"}
_GUARDS |= {"maxmempercpu", "maxmempernode", "clifilterplugins"}

_PARTITION_GUARDS = {"allowgroups", "allowqos", "denyqos", "qos", "allowaccounts", "denyaccounts", "allocnodes"}
_STANDS_ALONE = re.compile(
    "(def|max|min).*|priority.*|exclusiveuser|oversubscribe|overtimelimit|hidden|lln|state|rootonly|reqresv"
    "|disablerootjobs|gracetime|cpubind"
)
"""Partition settings that hold without anything else of the site's."""
_AS_BY_DEFAULT = {"state=up", "maxtime=unlimited", "maxtime=infinite", "maxnodes=unlimited", "maxnodes=infinite"}
_AS_BY_DEFAULT |= {"hidden=no", "rootonly=no", "oversubscribe=no", "lln=no", "reqresv=no", "exclusiveuser=no"}


def _yes(setting: Setting | None) -> bool:
    return setting is not None and setting.value.lower() in ("yes", "true", "up", "1")


def servers(site: Site, found: Findings) -> dict[str, Any]:
    """`controllers` and `accounting_host`."""
    given = [
        (setting, "controladdr" if setting.key.lower() == "controlmachine" else "") for setting in site.controllers
    ]
    given += [(site.settings[key], "backupaddr") for key in site.settings.keys() & {"backupcontroller"}]
    controllers = []
    for setting, address_key in given:
        address = site.value(address_key)
        entry = f"{setting.value}({address})" if address not in ("", setting.value) else setting.value
        if names.SERVER.fault(names.controller(entry)[0]):
            found.append(setting.says(LEFT_BEHIND, "this is not one host's name", "add it to `slurm.controllers`"))
        else:
            controllers.append(entry)
    database = site.value("accountingstoragehost")
    own = controllers[:1] != [database] and not names.SERVER.fault(database)
    return {"controllers": controllers, "accounting_host": database if own else None}


def report_standing(site: Site, start: Span, found: Findings) -> None:
    """For a site that keeps its own slurm.conf."""
    message = "the site's slurm.conf stays in force, so its settings and its partitions' are not copied"
    help = "to generate all of it, import again with `--manage all`, which lists what would be lost"
    found.append(LEFT_BEHIND.at((), message, help, span=start))
    if (plugins := site.settings.get("jobsubmitplugins")) and "lua" not in plugins.value:
        message = "this `JobSubmitPlugins` would win over the generated one, and no job would be audited"
        found.append(plugins.says(ASSUMED, message, "end the list with `lua` when you install the output"))


def report_cluster(site: Site, found: Findings) -> None:
    generated = {key.lower(): str(value).lower() for key, value in files.DAEMONS.items()}
    lost = {
        key: setting
        for key, setting in site.settings.items()
        if key not in _READ | _DERIVED and {*setting.value.lower().split(",")} != {*generated.get(key, "").split(",")}
    }
    for setting in (lost.pop(key) for key in list(lost) if key in _GUARDS):
        if setting.value.lower() not in ("0", "no", "none"):
            message = f"{quoted(setting.key)} is not carried over, and what it restricts would be open"
            help = "add it to the cluster's `overrides.slurm`"
            if setting.key.lower() == "jobsubmitplugins" and "lua" in setting.value:
                help = f"rename your {door.SCRIPT} to `{door.SITE_SCRIPT}`; other plugins go in `overrides.slurm`"
            found.append(setting.says(ACCESS, message, help))
    if lost:
        keys = listed(sorted((one.key for one in lost.values()), key=str.lower), most=len(lost))
        help = "add those that you need to the cluster's `overrides.slurm`; a new `StateSaveLocation` empties the queue"
        message = f"not carried over, {plural(len(lost), 'setting')} of the cluster: {keys}"
        found.append(next(iter(lost.values())).says(LEFT_BEHIND, message, help))


def partitions(site: Site, found: Findings) -> tuple[str | None, dict[str, dict[str, str]], dict[str, str]]:
    """The default partition, the settings of each, and a remark on each that has lost a restriction."""
    default, carried = None, dict[str, dict[str, str]]()
    guards: dict[str, dict[str, Setting]] = defaultdict(dict)
    lost: dict[str, Setting] = {}
    remarks: dict[str, list[str]] = defaultdict(list)
    for name, line in site.partitions.items():
        if not site.members[name]:
            message = f"the partition {quoted(name)} has no node, and is left out"
            found.append(line["partitionname"].says(LEFT_BEHIND, message, "add it to a pool's `partitions`"))
            continue
        default, carried[name] = name if _yes(line.get("default")) else default, {}
        for key, setting in line.items():
            if key in ("partitionname", "nodes", "default") or f"{key}={setting.value.lower()}" in _AS_BY_DEFAULT:
                continue
            if key in _PARTITION_GUARDS:
                if setting.value.upper() not in ("ALL", "", "N/A"):
                    guards[vocabulary.PARTITION[key][0]][name] = setting
                    remarks[name].append(vocabulary.PARTITION[key][0])
            elif key in vocabulary.PARTITION and _STANDS_ALONE.fullmatch(key) and setting.value:
                carried[name][vocabulary.PARTITION[key][0]] = setting.value
            else:
                lost.setdefault(key, setting)
    for key, closed in guards.items():
        message = f"`{key}` is not carried over, which would open {listed(map(quoted, closed), most=12)}"
        help = "add it under `slurm.partitions`, or reserve the pools with `tenants`"
        found.append(next(iter(closed.values())).says(ACCESS, message, help))
    if lost:
        message = f"partition settings not carried over: {listed(sorted(one.key for one in lost.values()), most=20)}"
        found.append(next(iter(lost.values())).says(LEFT_BEHIND, message, "`slurm.partitions` takes them"))
    if carried and not default:
        first = site.partitions[next(iter(carried))]["partitionname"]
        message = "no partition is the default; in a generated configuration the most open one is"
        found.append(first.says(LEFT_BEHIND, message, "choose one with `slurm.default_partition`"))
    if shut := [name for name, own in carried.items() if "State" in own]:
        message = f"{listed(map(quoted, shut), most=12)} kept a `State` such as DOWN, and will start no job"
        found.append(site.partitions[shut[0]]["state"].says(ASSUMED, message, "see `slurm.partitions`"))
    comments = {name: f"not carried over: {', '.join(keys)}" for name, keys in remarks.items()}
    return default, {name: own for name, own in carried.items() if own or name in comments}, comments
