"""What the real sacct prints of jobs that really ran."""

import json
import time
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from fabricgen.audit.ingest.sacct import FORMAT
from fabricgen.billing import slurm
from tests.audit.support import ingest
from tests.daemon.support import Rig
from tests.slurm import live
from tests.slurm.conftest import box as box
from tests.support import cli

SACCT = ("sacct", "--allusers", "--duplicates")


@pytest.fixture(scope="module")
def ran(box, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sacct")
    source = live.small({"a": {}, "b": {}}, enforcement="audit")
    source["datasets"] = {"mine": {"classification": "internal", "at": ["fra"], "tenants": ["a"]}}
    source["gpu_classes"]["h100"]["rate"] = 3600
    rig = Rig(folder, source, datetime.fromtimestamp(time.time() - 1, UTC))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(live._IN_A_HURRY, "AccountingStoreFlags", "job_comment")
        with live.live(box, folder / "slurm", source, "a", "b") as hpc:

            def recorded(state, count):
                live.until(lambda: hpc.ok(*SACCT, "-X", "--format=State").count(state) == count, f"{count} {state}")

            hpc.start("a", 8, "--comment=datasets=mine", script="until [ -e go ]; do sleep 0.2; done; sleep 1")
            hpc.submit("b", 1, '--comment=odd|"text"\nhere datasets=mine', "--job-name=nosy", script="sleep 1")
            hpc.ok("scancel", hpc.submit("a", 1))
            (hpc.folder / "go").touch()
            recorded("COMPLETED", 2)
            text = hpc.ok("env", "TZ=UTC", *SACCT, "--parsable2", f"--format={FORMAT}")
            others = [
                hpc.ok(*SACCT, "--json"),
                hpc.ok("env", "SLURM_TIME_FORMAT=%s", *SACCT, "--parsable", "--delimiter=^^", f"--format={FORMAT}"),
            ]
            again = hpc.start("b", 2, "--comment=project=retry")
            time.sleep(1.1)
            hpc.ok("scontrol", "requeuehold", again)
            recorded("REQUEUED", 1)
            bills = [
                hpc.ok("env", "TZ=Asia/Kolkata", *SACCT, "--parsable2", f"--format={slurm.FORMAT}"),
                hpc.ok(*SACCT, "--json"),
            ]
            seconds = hpc.ok(*SACCT, "-XnP", "--format=ElapsedRaw").split()
    yield SimpleNamespace(rig=rig, source=source, text=text, others=others, bills=bills, seconds=seconds)
    rig.database.close()


def test_sacct_s_text_and_json_give_the_same_jobs(ran):
    rig = ran.rig
    first = ingest(rig, "hpc", ran.text).json
    (flagged,) = first["flagged"]
    assert (first["added"], first["not_started"], flagged["name"]) == (2, 1, "nosy")
    assert [(one["reason"], one["subject"]) for one in flagged["violations"]] == [("access", "mine")]
    assert rig.audit("ingested")[0]["data"]["nodes"] == ["g1", "g2"]
    for other in ran.others:
        assert ingest(rig, "hpc", other).json == first | {"added": 0, "known": 2}


def test_a_bill_is_what_slurm_itself_counted(ran, tmp_path):
    """A GPU-second costs 1."""
    first, second, _, requeued, *_ = map(int, ran.seconds)
    assert min(first, second, requeued) > 0
    assert ".batch|" in ran.bills[0]
    (tmp_path / "spec.yaml").write_text(json.dumps(ran.source))
    for name, content in zip(("text", "json"), ran.bills, strict=True):
        (tmp_path / name).write_text(content)
    period = [
        f"--{flag}={datetime.fromtimestamp(ran.rig.now + 3600 * n, UTC).isoformat()}"
        for flag, n in (("from", -1), ("to", 1))
    ]
    for names in (["text"], ["json"], ["text", "json"]):
        flags = [f"--sacct=hpc={tmp_path / name}" for name in names] + [
            "--sacct-timezone=Asia/Kolkata",
            "--format=json",
        ]
        bill = cli(
            "chargeback", tmp_path / "spec.yaml", *period, *flags, "--by=tenant,project", "--now=2999-01-01T00:00:00Z"
        ).json
        costs = {(one["tenant"], one["project"]): Decimal(one["compute_cost"]) for one in bill["groups"]}
        assert costs == {("a", None): 8 * first, ("b", None): second, ("b", "retry"): 2 * requeued}
        assert bill["jobs"] == 3
