"""Bills the state of a daemon on simulated clusters."""

from decimal import Decimal

import pytest

from fabricgen.daemon.backends.base import Staged
from tests.audit import clusters
from tests.audit.support import exported, ingest, rewrite
from tests.daemon.support import HARBOUR, Rig
from tests.support import NOW, cli

START = int(NOW.timestamp())


@pytest.fixture
def rig(tmp_path):
    text = HARBOUR.read_text().replace("rtt: 90 ms,", "rtt: 90 ms, egress_price: 0.02,")
    (tmp_path / "spec.yaml").write_text(
        text.replace("provider: partner", "provider: partner\n    storage_price: 0.073")
    )
    made = Rig(tmp_path, tmp_path / "spec.yaml")
    yield made
    made.database.close()


def billed(rig, *flags, records=None):
    given = ["--from=2030-01-01", "--to=2030-01-01", "--now=2030-02-01T00:00:00Z", "--format=json", *flags]
    return cli("chargeback", rig.folder / "spec.yaml", *(records or ["--state", rig.state]), *given).json


def test_compute_egress_and_staged_copies_go_to_who_caused_them(rig):
    rig.stager.stage = lambda dataset, route: Staged({route.sites[-1]: "/copy"}, 2 * 10**12)
    rig.submit(gpu="b200", datasets=["tiles"], tags={"project": "abroad"})
    rig.submit("clinic", gpu="a100", gpus=3, duration="2 h")
    for seconds in (0, 7200, 7200):
        rig.run(seconds)
    found = billed(rig, "--by=tenant,project,site")
    groups = {(one["tenant"], one["project"], one["site"]): one for one in found["groups"]}
    assert groups["imaging", "abroad", "mtl"]["compute_cost"] == "36.80"
    assert groups["imaging", "abroad", "rtm"]["egress_cost"] == "40.00"
    assert groups["imaging", None, "mtl"]["storage_cost"] == "4.80"
    slices = groups["clinic", "test", "rtm"]
    assert (slices["gpu_hours"], slices["compute_cost"]) == (2, "1.90")
    export, key = exported(rig)
    again = billed(rig, "--by=tenant,project,site", records=["--export", export, "--key", key])
    assert again["groups"] == found["groups"]


def test_a_preempted_attempt_is_billed_and_a_running_one_until_now(rig):
    rig.submit(gpu="h100", preemptible=True, duration="10 h")
    rig.run()
    rig.clusters("UPDATE runs SET phase = 'preempted', ended = ?", START + 1800)
    rig.run(3600)
    found = billed(rig, "--now=2030-01-01T03:00:00Z")
    assert (found["jobs"], found["running"], found["use"]["gpu_hours"]) == (2, 1, 8 * 2.5)
    assert billed(rig)["use"]["gpu_hours"] == 8 * 10.5


def test_a_job_in_the_log_and_in_sacct_is_billed_once(rig):
    rig.submit(gpu="h100")
    rig.run()
    rig.run(3600)
    (handle,) = (one["data"]["handle"] for one in rig.audit("dispatched"))
    own = clusters.row(handle, Start=START, End=START + 3600)
    direct = clusters.row(77, Account="students", End=clusters.START + 1800)
    assert ingest(rig, "train", clusters.sacct(direct)).json["added"] == 1
    assert billed(rig)["use"]["gpu_hours"] == 12
    same_id = clusters.row(handle, Account="clinic", Start=START + 7200, End=START + 8100)
    (rig.folder / "sacct").write_text(clusters.sacct(own, direct, same_id))
    found = billed(rig, "--sacct", rig.folder / "sacct")
    assert {one["tenant"]: one["gpu_hours"] for one in found["groups"]} == {
        "imaging": 8,
        "students": 4,
        "clinic": 2,
        None: 0,
    }


@pytest.mark.parametrize("lost", [False, True])
def test_sacct_tells_an_end_that_the_daemon_missed(rig, lost):
    rig.submit(gpu="h100")
    rig.run()
    if lost:
        rig.clusters("DELETE FROM runs")
        rig.run(7200)
    (handle,) = (one["data"]["handle"] for one in rig.audit("dispatched"))
    (rig.folder / "sacct").write_text(clusters.sacct(clusters.row(handle, Start=START, End=START + 900)))
    assert [billed(rig, *flags)["use"]["gpu_hours"] for flags in ([], ["--sacct", rig.folder / "sacct"])] == [8, 2]


def test_ingested_pods_are_billed_and_a_claim_is_unknown(rig):
    pods = clusters.items(clusters.pod(), clusters.pod("claim", resourceClaims=[{"name": "gpu"}]))
    assert ingest(rig, "rented", pods).json["added"] == 2
    found = billed(rig)
    assert Decimal(found["use"]["compute_cost"]) == round(Decimal("4.60") / 60, 2)
    assert "compute" in found["use"]["unpriced"]


def test_an_edited_log_is_not_billed(rig):
    rig.submit(gpu="h100")
    rig.run()
    records = rig.audit()
    next(one for one in records if one["kind"] == "submitted")["data"]["tenant"] = "clinic"
    rewrite(rig, records)
    assert "edited" in billed(rig)["fault"]["message"]
