"""Staging, with real rclone. A stand-in for ssh runs each site's commands on this machine and notes who asked."""

import os
import random
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from fabricgen.daemon import table
from fabricgen.daemon.backends.base import Rejected, Unreachable
from fabricgen.daemon.staging import Rclone
from fabricgen.network.routes import Route
from tests.daemon.support import Rig, write_table
from tests.support import errors, need

SITES = ("home", "relay", "far")
ROUTE, ONE_HOP = Route(SITES), Route(SITES[:2])
SSH = r"""#!/bin/sh
while case $1 in -l | -p) shift ;; -*) ;; *) false ;; esac; do shift; done
case $2 in *' sync '*) what=sync ;; -s) what=sftp ;; *) what=other ;; esac
echo "${AT:-daemon} $1 $what" >>"$LOGINS"
[ "$1" != "${DOWN:-}" ] || { echo "ssh: connect to host $1: Connection refused" >&2; exit 255; }
export AT=$1
[ "$2" != -s ] || exec sftp-server
exec sh -c "$2"
"""


class Sites:
    def __init__(self, root):
        self.root, self.source = root, root / "home/it's a $(set) [1]"
        for site in SITES:
            (root / site / "staged").mkdir(parents=True)
        self.write({"a.bin": "a" * 1000, "deep/b.bin": "b" * 200})
        self.spec = {
            "fabricgen": 1,
            "name": "test",
            "zones": {"eu": {}, "abroad": {}},
            "gpu_classes": {"h100": {"model": "h100-sxm"}},
            "sites": {site: {"country": "NL", "zones": ["abroad" if site == "far" else "eu"]} for site in SITES},
            "clusters": {
                "gpus": {
                    "site": "far",
                    "scheduler": "kueue",
                    "pools": {"h100": {"gpu": "h100", "nodes": 1, "gpus_per_node": 8}},
                }
            },
            "links": {
                f"to-{far}": {"between": [near, far], "kind": "dark-fiber", "bandwidth": "10 Gbps"}
                for near, far in (SITES[:2], SITES[1:])
            },
            "datasets": {
                "raw": {
                    "classification": "internal",
                    "size": "1 GB",
                    "at": {"home": str(root / "home/raw")},
                    "zones": ["eu"],
                },
                "tiles": {
                    "classification": "internal",
                    "size": "1 GB",
                    "at": {"home": str(self.source)},
                    "derived_from": ["raw"],
                    "zones": ["eu", "abroad"],
                    "approval": {"by": "legal", "ref": "1", "expires": "2030-01-02"},
                },
            },
            "tenants": {"imaging": {}},
            "daemon": {"staging": {site: {"host": "local", "folder": str(root / site / "staged")} for site in SITES}},
        }
        self.staging, self.datasets = self.spec["daemon"]["staging"], self.spec["datasets"]

    def write(self, files):
        for path, text in files.items():
            (self.source / path).parent.mkdir(parents=True, exist_ok=True)
            (self.source / path).write_text(text)

    def stager(self, state="state"):
        return Rclone(table.parse(table.read(write_table(self.spec, self.root))), self.root / state)

    def staged(self, site):
        return sorted((self.root / site / "staged").iterdir())


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def sites(tmp_path):
    need("rclone", "sftp-server")
    return Sites(tmp_path)


@pytest.fixture
def logins(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ssh").write_text(SSH)
    (tmp_path / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("LOGINS", str(tmp_path / "logins"))
    return lambda: {line for line in (tmp_path / "logins").read_text().splitlines() if not line.endswith("other")}


def test_only_what_changed_is_sent_and_a_relay_keeps_its_copy(sites):
    stager = sites.stager()
    first = stager.stage("tiles", ROUTE)
    assert (first.bytes_sent, list(first.locations)) == (1200, ["relay", "far"])
    assert Path(first.locations["far"]).stat().st_mode & 0o777 == 0o750
    sites.write({"deep/b.bin": "c" * 30, "new": "12345"})
    (sites.source / "a.bin").rename(sites.root / "a.bin")
    second = stager.stage("tiles", ROUTE)
    assert (second.bytes_sent, second.locations) == (35, first.locations)
    assert tree(first.locations["far"]) == tree(first.locations["relay"]) == tree(sites.source)
    assert stager.stage("tiles", ROUTE).bytes_sent == 0


@pytest.mark.parametrize(
    ("here", "expected"),
    [
        (None, {"daemon home sync", "home relay sftp", "daemon relay sync", "relay far sftp"}),
        ("relay", {"daemon home sftp", "daemon far sftp"}),
    ],
)
def test_bytes_pass_only_between_the_two_ends_of_a_hop(sites, logins, here, expected):
    for site in SITES:
        sites.staging[site]["host"] = "local" if site == here else f"stager@{site}:2222"
    stager = sites.stager()
    staged = stager.stage("tiles", ROUTE)
    assert (tree(staged.locations["far"]), staged.bytes_sent, logins()) == (tree(sites.source), 1200, expected)
    stager.purge("tiles", "far", staged.locations["far"])
    assert sites.staged("far") == []


def test_a_half_made_copy_is_purged_by_any_replica_once_its_site_answers(sites, logins, monkeypatch):
    sites.staging["far"]["host"] = "far"
    sites.stager().stage("tiles", ROUTE)
    other = sites.stager("another replica")
    monkeypatch.setenv("DOWN", "far")
    with pytest.raises(Unreachable, match="Connection refused"):
        other.stage("tiles", ROUTE)
    with pytest.raises(Unreachable, match="Connection refused"):
        other.purge("tiles", "far", "")
    monkeypatch.delenv("DOWN")
    other.purge("tiles", "far", "")
    assert (sites.staged("far"), len(sites.staged("relay"))) == ([], 2)


def test_a_job_gets_its_data_and_the_copy_goes_when_the_approval_ends(sites):
    rig = Rig(sites.root, sites.spec)
    rig.stager = Rclone(rig.service.table, rig.state)
    rig.restart()
    id = rig.submit(datasets=["tiles"])
    rig.run()
    rig.run(2)
    (move,) = rig.job(id)["parts"][0]["moves"]
    assert (rig.job(id)["state"], move["sites"], tree(move["location"])) == ("running", [*SITES], tree(sites.source))
    rig.run(datetime(2030, 1, 2, 23, 59, tzinfo=UTC).timestamp() - rig.now)
    assert Path(move["location"]).is_dir()
    rig.run(120)
    assert [one["data"]["location"] for one in rig.audit("purged")] == [move["location"]]
    assert (sites.staged("far"), len(sites.staged("relay")), len(tree(sites.source))) == ([], 2, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sites: sites.spec.pop("daemon"), "no `daemon.staging.home`"),
        (lambda sites: sites.staging.pop("relay"), "no `daemon.staging.relay`"),
        (lambda sites: sites.staging["far"].pop("folder"), "no `daemon.staging.far.folder`"),
        (lambda sites: sites.datasets["tiles"].update(at=["home"]), "gives no absolute path"),
        (lambda sites: sites.datasets["raw"].update(at={"home": f"{sites.source}/"}), "would be sent with it"),
        (lambda sites: sites.datasets["raw"].update(at={"relay": f"{sites.root}/far/../relay"}), "the spec lists"),
    ],
)
def test_what_is_not_set_up_is_refused_before_anything_moves(sites, change, message):
    change(sites)
    stager = sites.stager()
    with pytest.raises(Rejected, match=message):
        stager.stage("tiles", ROUTE)
    stager.purge("tiles", "relay", "")
    assert sites.staged("relay") == sites.staged("far") == []


def test_the_daemon_does_not_fetch_another_site_s_bucket_itself(sites, logins):
    sites.spec["sites"]["home"] |= {"provider": "aws", "region": "eu-west-1", "country": "IE", "managed": False}
    sites.staging["home"]["host"], sites.datasets["tiles"]["at"] = "home", {"home": "s3://tiles/v1"}
    with pytest.raises(Rejected, match="as an address that home can send to"):
        sites.stager().stage("tiles", ROUTE)


def test_a_missing_rclone_is_a_refusal(sites, monkeypatch):
    monkeypatch.setenv("PATH", str(sites.root))
    with pytest.raises(Rejected, match="no `rclone` on PATH"):
        sites.stager().stage("tiles", ROUTE)


def test_a_dataset_within_another_stays_behind_and_so_does_what_a_link_points_to(sites):
    sites.write({"raw {1}*/secret": "x", "raw {1}* too/kept": "y"})
    (sites.source / "link").symlink_to(sites.source / "raw {1}*")
    sites.datasets["raw"]["at"] = {"home": f"{sites.source}/raw {{1}}*"}
    copy = sites.stager().stage("tiles", ONE_HOP).locations["relay"]
    assert sorted(tree(copy)) == ["a.bin", "deep/b.bin", "raw {1}* too/kept"]


def test_a_disk_that_is_not_mounted_neither_empties_a_copy_nor_counts_as_purged(sites):
    stager = sites.stager()
    copy = stager.stage("tiles", ONE_HOP).locations["relay"]
    shutil.rmtree(sites.source)
    sites.source.mkdir()
    with pytest.raises(Unreachable, match="is empty"):
        stager.stage("tiles", ONE_HOP)
    assert len(tree(copy)) == 2
    (sites.root / "relay").rename(sites.root / "unmounted")
    with pytest.raises(Unreachable, match="there is no folder"):
        stager.purge("tiles", "relay", copy)


def test_purge_deletes_nothing_that_the_spec_lists_or_that_staging_did_not_make(sites):
    stager = sites.stager()
    copy = stager.stage("tiles", ONE_HOP).locations["relay"]
    for dataset, site, location in [("tiles", "home", str(sites.source)), ("raw", "relay", copy)]:
        with pytest.raises(Rejected, match="not made by staging"):
            stager.purge(dataset, site, location)
    (sites.root / "alias").symlink_to(copy)
    for listed in (copy, f"{copy}/deep", f"{sites.root}/alias", f"{sites.root}/far/../relay"):
        sites.datasets["raw"]["at"] = {"relay": listed}
        with pytest.raises(Rejected, match="which the spec lists"):
            sites.stager().purge("tiles", "relay", "")
    assert len(tree(copy)) == len(tree(sites.source)) == 2


def test_a_copy_is_purged_after_the_spec_has_forgotten_it(sites):
    copy = sites.stager().stage("tiles", ONE_HOP).locations["relay"]
    del sites.spec["daemon"], sites.datasets["tiles"]
    with pytest.raises(Rejected, match="nothing says how to reach"):
        sites.stager("another replica").purge("tiles", "relay", copy)
    sites.stager().purge("tiles", "relay", "")
    assert sites.staged("relay") == []


def test_no_name_leads_out_of_the_folder_or_to_another_copy(sites):
    choose = random.Random(8)
    names = ["..", "../../home", "*", "-rf", "A", "a", *("".join(choose.choices("./ $'é-a", k=6)) for _ in range(3))]
    stager = sites.stager()
    stager.stage("tiles", ONE_HOP)
    before = tree(sites.root / "relay"), tree(sites.source)
    for name in names:
        stager.purge(name, "relay", "")
    assert (tree(sites.root / "relay"), tree(sites.source)) == before


@pytest.mark.parametrize(
    ("key", "value"),
    [("host", "-oOption=x"), ("host", "a b"), ("host", "a:70000"), ("folder", "x"), ("folder", "/a/..")],
)
def test_a_bad_host_or_folder_is_an_error_at_its_key(tmp_path, key, value):
    sites = Sites(tmp_path)
    sites.staging["far"][key] = value
    assert [found.path for found in errors(sites.spec)] == [("daemon", "staging", "far", key)]


def test_an_unknown_site_is_an_error(tmp_path):
    sites = Sites(tmp_path)
    sites.staging["fat"] = sites.staging.pop("far")
    assert [(found.message, found.help) for found in errors(sites.spec)] == [
        ("unknown site `fat`", "did you mean `far`?")
    ]


def test_a_sync_that_outlasts_its_time_is_ended_and_the_next_goes_on(sites):
    sites.spec["daemon"]["staging_timeout"] = "1 ms"
    with pytest.raises(Unreachable, match="did not end in time"):
        sites.stager().stage("tiles", ONE_HOP)
    del sites.spec["daemon"]["staging_timeout"]
    assert tree(sites.stager().stage("tiles", ONE_HOP).locations["relay"]) == tree(sites.source)
