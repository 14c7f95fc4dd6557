"""Brings datasets to the sites that jobs run at, by rclone, one link at a time.

rclone streams through the machine that runs it, so it runs at an end of each hop. That is the sending end, so that no
site needs a key to one that holds more than it may see; only the daemon's own machine fetches instead.
"""

import fcntl
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from fabricgen.assets import TEMPLATES
from fabricgen.daemon.backends.base import Rejected, Staged, Unreachable
from fabricgen.daemon.table import Table
from fabricgen.network.routes import Route
from fabricgen.spec.models.daemon import HOST, LOCAL
from fabricgen.targets.copies import unique_name
from fabricgen.targets.daemon.places import below, places

_SSH = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=20", "StrictHostKeyChecking=yes", "ForwardAgent=no")
_RCLONE = ("rclone", "--config=/dev/null")
# A run that has lost its daemon ends when it next writes its statistics.
_SYNC = ("--use-json-log", "--stats=10s", "--stats-log-level=NOTICE", "--retries=1", "--create-empty-src-dirs")
# Each transfer is a login, and sshd by default drops some beyond ten at once.
_SFTP = ("--sftp-shell-type=none", "--sftp-disable-hashcheck", "--transfers=4", "--checkers=4")
_REFUSED, _NO_FOLDER, _NO_PROGRAM = 64, 66, 127
_CLAIM_SECONDS, _PURGE_SECONDS = 120, 3600


class _NoFolder(Unreachable):
    """It may only be unmounted."""


def _mark(dataset: str, site: str) -> str:
    return sha256(json.dumps([dataset, site]).encode()).hexdigest()


def _ssh(host: str) -> list[str]:
    found = HOST.fullmatch(host)
    assert found
    given = [word for flag, key in (("-l", "user"), ("-p", "port")) if found[key] for word in (flag, found[key])]
    return ["ssh", *(f"-o{option}" for option in _SSH), *given, found["name"] or found["v6"]]


def _entries(log: str) -> Iterator[dict[str, object]]:
    for line in filter(str.strip, log.splitlines()):
        try:
            entry = json.loads(line)
        except ValueError:
            entry = None
        yield entry if isinstance(entry, dict) else {"msg": line}


class Rclone:
    def __init__(self, table: Table, state_folder: Path) -> None:
        self._fabric, self._sites = table.fabric, table.settings.staging
        self._places = places(table.fabric, table.policy)
        self._patience = table.settings.staging_timeout
        self._notes = state_folder / "staging"

    def stage(self, dataset: str, route: Route) -> Staged:
        first, *rest = route.sites
        if absent := [site for site in route.sites if site not in self._sites]:
            raise Rejected(f"the spec has no `daemon.staging.{absent[0]}`, so nothing says how that site is reached")
        if absent := [site for site in rest if not self._sites[site].folder]:
            raise Rejected(f"the spec has no `daemon.staging.{absent[0]}.folder`, so that site takes no copies")
        source, filters = self._source(dataset, first)
        if not rest:
            return Staged({first: source}, 0)
        if not source.startswith("/") and self._sites[rest[0]].host == LOCAL != self._sites[first].host:
            fix = f"give `daemon.staging.{rest[0]}.host` as an address that {first} can send to"
            raise Rejected(f"a bucket at {first} cannot be fetched over ssh; {fix}")
        copies, sent = {site: self._target(dataset, site) for site in rest}, 0
        with self._locked(dataset, rest):
            if not self._run(self._sites[first].host, [*_RCLONE, "lsf", source], _PURGE_SECONDS).stdout:
                raise Unreachable(f"{source} at {first} is empty, as if its disk were not mounted")
            for site, copy in copies.items():
                self._script("claim", dataset, site, self._sites[site].host, copy)
                self._note(dataset, site, self._sites[site].host, copy)
            for near, far in pairwise(route.sites):
                sent = self._hop(self._sites[near].host, source, self._sites[far].host, copies[far], filters)
                source, filters = copies[far], []
        return Staged(copies, sent)

    def purge(self, dataset: str, site: str, location: str) -> None:
        """Also wherever an earlier spec had it staged, as far as this replica saw that."""
        with self._locked(dataset, [site]):
            made, now = self._noted(dataset, site), self._sites.get(site)
            if location and location not in (copy for _, copy in made):
                if now is None or not location.startswith("/"):
                    raise Rejected(f"nothing says how to reach {location}; `daemon.staging.{site}` would")
                made.append((now.host, location))
            for host, copy in made:
                self._script("purge", dataset, site, host, copy)
            # Another replica may have begun one.
            if now and now.folder and (now.host, self._target(dataset, site)) not in made:
                with suppress(_NoFolder):
                    self._script("purge", dataset, site, now.host, self._target(dataset, site))
            self._file(dataset, site, "json").unlink(missing_ok=True)

    def _target(self, dataset: str, site: str) -> str:
        return f"{self._sites[site].folder}/{unique_name(f'{self._fabric.name} {site}', dataset, most=63)}"

    def _source(self, dataset: str, site: str) -> tuple[str, list[str]]:
        """The listed copy, and the filters that leave out whatever else lies within it."""
        if not (source := self._places[site].get(dataset)):
            raise Rejected(f"`datasets.{dataset}.at.{site}` gives no absolute path, nor a bucket of that site's cloud")
        others = [place for name, place in self._places[site].items() if name != dataset]
        inner = [below(place, source) for place in filter(None, [*others, self._sites[site].folder])]
        if "" in inner:
            raise Rejected(f"other data lies in {source} at {site} too, and would be sent with it")
        escaped = [re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path) for path in inner if path]
        return source, [f"--exclude=/{path}{end}" for path in escaped for end in ("", "/**")]

    def _hop(self, sender: str, source: str, receiver: str, target: str, filters: list[str]) -> int:
        """Gives the bytes that it sent."""
        runner, flags = sender, []
        if sender != receiver:
            runner, peer = (receiver, sender) if receiver == LOCAL else (sender, receiver)
            flags = [*_SFTP, f"--sftp-ssh={' '.join(_ssh(peer))}"]
            if peer == receiver:
                target = f":sftp:{target}"
            else:
                source, flags = f":sftp:{source}", [*flags, "--sftp-skip-links"]
        command = [*_RCLONE, "sync", source, target, *_SYNC, *flags, *filters, *["--delete-excluded"] * bool(filters)]
        stats = [entry.get("stats") for entry in _entries(self._run(runner, command, self._patience).stderr)]
        return max((int(one["bytes"]) for one in stats if isinstance(one, dict)), default=0)

    def _script(self, action: str, dataset: str, site: str, host: str, copy: str) -> None:
        """Sites that name one machine share its disks."""
        listed = {
            place
            for one in self._fabric.datasets.values()
            for name, place in one.at.items()
            if place.startswith("/") and (name == site or (name in self._sites and self._sites[name].host == host))
        }
        given = shlex.join(["set", "--", action, copy, _mark(dataset, site), *sorted(listed)])
        script = f"{given}\n{(TEMPLATES / 'daemon/copy.sh').read_text('utf-8')}"
        self._run(host, ["sh"], _PURGE_SECONDS if action == "purge" else _CLAIM_SECONDS, script)

    def _run(
        self, host: str, command: Sequence[str], seconds: float, given: str = ""
    ) -> subprocess.CompletedProcess[str]:
        words = command if host == LOCAL else [*_ssh(host), shlex.join(command)]
        where = "the daemon's machine" if host == LOCAL else host
        try:
            ran = subprocess.run(
                words, input=given, capture_output=True, errors="replace", timeout=seconds, umask=0o022, check=False
            )
        except FileNotFoundError:
            raise Rejected(f"the daemon's machine has no `{words[0]}` on PATH") from None
        except (OSError, subprocess.TimeoutExpired) as error:
            why = error.strerror if isinstance(error, OSError) else "it did not end in time"
            raise Unreachable(f"`{command[0]}` on {where}: {why}") from None
        if ran.returncode:
            said = [str(entry.get("msg")).strip() for entry in _entries(ran.stderr) if "stats" not in entry]
            kind = {_REFUSED: Rejected, _NO_PROGRAM: Rejected, _NO_FOLDER: _NoFolder}.get(ran.returncode, Unreachable)
            raise kind(f"on {where}: {'; '.join(said[-2:])[:500] or f'exit status {ran.returncode}'}")
        return ran

    def _file(self, dataset: str, site: str, ending: str) -> Path:
        return self._notes / f"{_mark(dataset, site)}.{ending}"

    @contextmanager
    def _locked(self, dataset: str, sites: Sequence[str]) -> Iterator[None]:
        """In files, since the stager of an earlier spec may still be at work."""
        with ExitStack() as held:
            try:
                self._notes.mkdir(parents=True, exist_ok=True)
                for site in sorted(sites):
                    fcntl.flock(held.enter_context(self._file(dataset, site, "lock").open("w")), fcntl.LOCK_EX)
                yield
            except OSError as error:
                raise Unreachable(f"cannot keep notes in {self._notes}: {error.strerror}") from None

    def _noted(self, dataset: str, site: str) -> list[tuple[str, str]]:
        """The machine and path of each copy that was begun. A machine that the spec has renamed has its new name."""
        path, now = self._file(dataset, site, "json"), self._sites.get(site)
        noted = json.loads(path.read_text("utf-8")) if path.exists() else {}
        return [(now.host if now else host, copy) for copy, host in noted.items()]

    def _note(self, dataset: str, site: str, host: str, copy: str) -> None:
        noted = {path: machine for machine, path in self._noted(dataset, site)} | {copy: host}
        with (draft := self._file(dataset, site, "new")).open("w", encoding="utf-8") as file:
            json.dump(noted, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._file(dataset, site, "json"))
