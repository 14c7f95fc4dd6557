"""Slurm, by its command line. A job is submitted, released and cancelled as the person whose job it is."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fabricgen.daemon.backends import common
from fabricgen.daemon.backends.base import Launch, Observed, Rejected, Survey, Unreachable
from fabricgen.daemon.backends.slurm import batch, jobs, machines, people
from fabricgen.daemon.backends.slurm.jobs import Shown
from fabricgen.daemon.backends.slurm.shell import Ran, Shell, as_user, slurm
from fabricgen.daemon.table import Table
from fabricgen.model.fabric import Cluster
from fabricgen.targets.slurm import accounts

_TIMED_OUT = 124
_PASSING = re.compile(
    "unable to contact|timed out|timeout|temporarily|zero bytes|connect|communication|socket|munge|authenticat|"
    "standby|try again|rate limit|unexpected message|protocol",
    re.IGNORECASE,
)
_AT_ONCE = 500


def _done(ran: Ran) -> str:
    """The output of a command that changes something. What the policy said of the job is no sign of a lost message."""
    last = ran.err.strip().rpartition("\n")[2]
    if ran.status and (ran.status >= _TIMED_OUT or _PASSING.search(last)):
        raise Unreachable(ran.complaint)
    if ran.status:
        raise Rejected(ran.complaint)
    return ran.out


@dataclass(frozen=True)
class Slurm:
    table: Table
    cluster: Cluster
    owner: common.Owner
    shell: Shell
    users_file: Path

    @cached_property
    def _members(self) -> Mapping[str, accounts.Member]:
        return {one.tenant.name: one for one in accounts.members(self.table.fabric, self.table.policy, self.cluster)}

    def _seal(self, key: str, uid: int | str) -> str:
        return self.owner.seal(key, str(uid))

    @common.wary()
    def survey(self, handles: Collection[str]) -> Survey:
        queue, nodes, taken = self.shell.run(
            jobs.queue_command(), machines.COMMAND, machines.replicas_command(self.cluster)
        )
        every = machines.listed(nodes, taken.answer())
        shown, pools, asked = jobs.in_queue(queue), machines.by_pool(self.cluster, every), set(handles)
        shown = {
            handle: one
            for handle, one in shown.items()
            if handle in asked or (one.held and one.seal == self._seal(one.name, one.uid))
        }
        gone = sorted(handle for handle in asked - shown.keys() if handle.count("/") == 1)
        for first in range(0, len(gone), _AT_ONCE):
            (history,) = self.shell.run(jobs.history_command(gone[first : first + _AT_ONCE]))
            shown |= {handle: one for handle, one in jobs.in_history(history).items() if handle in asked}
        own = self.cluster.pools
        spot = {node.name for name, some in pools.items() if own[name].spot for node in some}
        seen = {handle: one.observed(spot) for handle, one in shown.items()}
        for handle, outputs in self._reports([one for one in shown.values() if one.over and seen[one.handle].nodes]):
            seen[handle] = replace(seen[handle], outputs=outputs)
        states = {own[name].id: machines.state(self.cluster, own[name], some) for name, some in pools.items() if some}
        return Survey(states, dict.fromkeys(handles, Observed("missing")) | seen)

    def _users(self, some: list[Shown]) -> dict[str, people.User]:
        uids = sorted({one.uid for one in some})
        entries = map(people.read, self.shell.run(*map(people.lookup, uids))) if uids else ()
        return {uid: user for uid, user in zip(uids, entries, strict=True) if user}

    def _reports(self, ended: list[Shown]) -> list[tuple[str, dict[str, str]]]:
        """Read with the user's rights, so that a link in its place shows nothing that the user could not see."""
        users, reading = self._users(ended), f'[ -f "$0" ] && head -c {common.REPORT_BYTES} "$0"'
        commands = {
            one.handle: as_user(user.name, user.home, "sh", "-c", reading, batch.report(user.home, one.name))
            for one in ended
            if (user := users.get(one.uid))
        }
        answers = self.shell.run(*commands.values()) if commands else []
        return [(handle, common.reported(ran.out)) for handle, ran in zip(commands, answers, strict=True)]

    @common.wary()
    def hold(self, launch: Launch) -> str:
        fabric, name = self.table.fabric, people.name_of(launch.person, self.cluster.name, self.users_file)
        looks = (people.lookup(name), "id -u", slurm("scontrol", "show", "config"), "command -v apptainer")
        entry, login, config, runtime, nodes, use = self.shell.run(*looks, machines.COMMAND, batch.USE_COMMAND)
        user = people.vetted(name, entry, login, config)
        if launch.job.image and runtime.status:
            raise Rejected("the job has an `image`, and the cluster has no `apptainer` to run it with")
        if not (member := self._members.get(launch.tenant.name)):
            raise Rejected("its tenant has no account there")
        options = batch.options(fabric, self.cluster, launch, member, machines.listed(nodes), use.answer())
        options += [f"--comment={batch.comment(fabric, launch, self._seal(launch.key, user.uid))}"]
        submit = f'cd && mkdir -p -m 700 {batch.FOLDER} && exec sbatch "$@"'
        sbatch = as_user(user.name, user.home, "sh", "-c", submit, "sh", *options)
        (ran,) = self.shell.run(f"printf %s {shlex.quote(batch.script(launch, user.home))} | {sbatch}")
        if not (number := re.search(r"^(\d+)(;\S+)?$", _done(ran), re.MULTILINE)):
            raise Unreachable("sbatch gave no job number")
        if not self._find(handle := f"{number[1]}/{launch.key}"):
            self.shell.run(as_user(user.name, user.home, "scancel", number[1]))
            raise Rejected("the daemon's login cannot see the job; under `PrivateData`, make it a Slurm operator")
        return handle

    def _find(self, handle: str) -> Shown | None:
        if not (number := handle.partition("/")[0]).isdecimal():
            return None
        return jobs.in_queue(self.shell.run(jobs.queue_command(number))[0]).get(handle)

    def _as_owner(self, job: Shown, *words: str) -> None:
        """Or, if the user is gone or barred, as the daemon's login, which works where that is an operator."""
        user = self._users([job]).get(job.uid)
        first = f"{as_user(user.name, user.home, *words)} || " if user else ""
        (ran,) = self.shell.run(first + slurm(*words))
        if not re.search("Invalid job id|already (finished|complet)|no longer pending", ran.err):
            _done(ran)

    @common.wary()
    def release(self, handle: str) -> None:
        if (job := self._find(handle)) and job.held:
            self._as_owner(job, "scontrol", "release", job.number)

    @common.wary()
    def stop(self, handle: str) -> None:
        if (job := self._find(handle)) and not job.over and job.state != "COMPLETING":
            with common.stopping(handle):
                self._as_owner(job, "scancel", job.number)
