"""The Slurm back end against slurmctld, slurmdbd and slurmd, with the generated files and job_submit.lua."""

import json
from dataclasses import replace

import pytest

from fabricgen.daemon.backends.base import Fence, PoolState, Rejected, Unreachable
from fabricgen.daemon.backends.slurm import jobs
from tests.daemon.real.login import USERS
from tests.daemon.real.support import DIGEST, HOSTILE, Driven, source, until


@pytest.fixture
def slurm(hpc, tmp_path):
    yield Driven(source(), "hpc", tmp_path)
    for name in USERS:
        hpc.ok("scancel", f"--user={name}")
    until(lambda: not hpc.ok("squeue", "--noheader"), "an empty queue")


def number(handle):
    return handle.partition("/")[0]


def test_a_job_waits_for_its_release_then_runs_once_as_its_person_with_its_text_whole(hpc, slurm):
    code = 'printf "%s\\0" "$(id -un)" "$FABRICGEN_MANIFEST" "$OF_THE_LOGIN" "$FABRICGEN_LEADER" "$@" '
    code += '>>said$FABRICGEN_NODE_RANK; sha256sum said$FABRICGEN_NODE_RANK >>"$FABRICGEN_OUTPUTS"'
    tags = {"model": HOSTILE[2] + "\n", "latency": "x", "my datasets": "logs", "note": "datasets=logs", "z": "z" * 2000}
    about = {"gpus": 8, "project": "faces", "priority": "urgent", "datasets": ["scans"], "tags": tags}
    handle = slurm.backend.hold(slurm.launch(command=["sh", "-c", code, "sh", *HOSTILE], **about))
    shown = hpc.job(number(handle))
    wanted = {"Account": "cv-faces", "QOS": "hpc-urgent", "Partition": "train", "Requeue": "0", "TimeLimit": "00:10:00"}
    assert wanted.items() <= shown.items()
    assert {handle: seen.phase for handle, seen in slurm.backend.survey([]).jobs.items()} == {handle: "held"}

    slurm.backend.release(handle)
    seen = slurm.reaches(handle, "succeeded")
    slurm.backend.release(handle)
    slurm.backend.stop(handle)
    assert slurm.seen(handle) == seen
    assert (seen.nodes, seen.exit_code, sorted(seen.outputs)) == (("g1", "g2"), 0, ["said0", "said1"])
    assert 0 <= seen.ended - seen.started < 600
    for name in seen.outputs:
        said = (hpc.box.home / "ada" / name).read_bytes().decode().split("\0")
        assert said == ["ada", "signed.manifest", "", "g1", *HOSTILE, ""]


def test_an_ended_job_is_found_by_sacct_once_slurmctld_has_forgotten_it(slurm, monkeypatch):
    failed, cancelled = slurm.start(command=["sh", "-c", "exit 3"]), slurm.backend.hold(slurm.launch())
    slurm.backend.stop(cancelled)
    known = {failed: slurm.reaches(failed, "failed"), cancelled: slurm.reaches(cancelled, "cancelled")}
    assert (known[failed].exit_code, known[cancelled].started, known[cancelled].nodes) == (3, None, ())
    monkeypatch.setattr(jobs, "queue_command", lambda: "true")
    until(lambda: slurm.backend.survey(known).jobs == known, lambda: (known, slurm.backend.survey(known).jobs))
    monkeypatch.undo()
    for stranger in (f"{number(failed)}/fg-other", "999999/fg-none", "of/another/scheduler"):
        slurm.backend.release(stranger)
        slurm.backend.stop(stranger)
        assert slurm.seen(stranger).phase == "missing"


def test_only_this_daemons_held_jobs_are_its_own(hpc, slurm, tmp_path):
    launch = slurm.launch()
    own = slurm.backend.hold(launch)
    other = Driven(source(), "hpc", tmp_path / "other")
    others = other.backend.hold(launch)
    comment = hpc.ok("squeue", "--noheader", f"--jobs={number(own)}", "--format=%k").strip()
    copy = hpc.submit("cv", 1, "--hold", f"--job-name={launch.key}", f"--comment={comment}\n1|fg-x|")
    assert (list(slurm.backend.survey([]).jobs), list(other.backend.survey([]).jobs)) == ([own], [others])
    hpc.ok("scancel", copy)

    hpc.ok("scontrol", "hold", number(own))
    slurm.backend.release(own)
    assert (slurm.seen(own).phase, hpc.job(number(own))["Reason"]) == ("queued", "JobHeldAdmin")


def test_a_guarantee_is_used_while_it_has_room_and_what_it_preempts_has_ended(hpc, slurm):
    saving = "trap 'exit 0' TERM; touch ready; while :; do sleep 0.2; done"
    lent = slurm.start(gpus=8, preemptible=True, command=["sh", "-c", saving])
    until((hpc.box.home / "ada/ready").exists)
    assert slurm.pool() == PoolState((0, 0))
    first, second = (slurm.backend.hold(slurm.launch("clinic", "bob", gpus=3)) for _ in range(2))
    assert [hpc.job(number(one))["QOS"] for one in (first, second)] == ["clinic-hpc-h100", "normal"]
    slurm.backend.release(first)
    assert slurm.reaches(lent, "preempted").nodes == ("g1", "g2")
    slurm.reaches(first, "running")
    assert (slurm.pool(), hpc.job(number(lent))["Restarts"]) == (PoolState((1, 4)), "0")
    slurm.backend.stop(first)
    assert slurm.reaches(first, "cancelled").started


@pytest.mark.parametrize("fence", [Fence(excluded=frozenset({"g1", "gone"})), Fence(allowed=frozenset({"g2"}))])
def test_a_job_waits_for_the_one_node_that_it_may_use(hpc, slurm, fence):
    assert sorted(slurm.backend.survey([]).pools["hpc/h100"].names) == ["g1", "g2"]
    first, second = (slurm.backend.hold(replace(slurm.launch(gpus=4), fence=fence)) for _ in range(2))
    try:
        slurm.backend.release(first)
        assert slurm.reaches(first, "running").nodes == ("g2",)
        slurm.backend.release(second)
        assert "g1" in hpc.job(number(second))["ExcNodeList"]
        assert (slurm.seen(second).phase, slurm.pool()) == ("queued", PoolState((0, 4)))
    finally:
        for handle in (second, first):
            slurm.backend.stop(handle)
        until(lambda: slurm.pool() == PoolState((4, 4)))


def test_a_node_that_the_spec_lacks_is_excluded_too_if_only_some_are_allowed(hpc, tmp_path):
    spec = source()
    spec["clusters"]["hpc"]["pools"]["h100"]["hosts"] = "g2"
    driven = Driven(spec, "hpc", tmp_path)
    handle = driven.backend.hold(replace(driven.launch(), fence=Fence(allowed=frozenset({"g2"}))))
    excluded = hpc.job(number(handle))["ExcNodeList"]
    driven.backend.stop(handle)
    assert "g1" in excluded


def test_a_lost_spot_node_preempts_and_a_node_that_is_down_or_differs_is_unhealthy(hpc, slurm, tmp_path):
    handle = slurm.start(pool="cheap", gpus=2, preemptible=True)
    assert slurm.reaches(handle, "running").nodes == ("s1",)
    assert slurm.pool("cheap") == PoolState((6,))
    hpc.ok("scontrol", "update", "nodename=s1", "state=down", "reason=gone")
    hpc.ok("scontrol", "update", "nodename=g1", "state=drain", "reason=repair")
    try:
        slurm.reaches(handle, "preempted")
        assert (slurm.pool("cheap"), slurm.pool()) == (PoolState((), 1), PoolState((4,), 1))
    finally:
        hpc.ok("scontrol", "update", "nodename=g1,s1", "state=resume")
    until(lambda: slurm.pool() == PoolState((4, 4)))
    other = source()
    other["clusters"]["hpc"]["pools"]["h100"]["slurm"] = {"gres": "gpu:a100:4"}
    assert Driven(other, "hpc", tmp_path / "other").pool() == PoolState((), 2)

    adopted = source()
    adopted["clusters"]["hpc"]["manage"] = ["policy"]
    adopted["clusters"]["hpc"]["pools"]["h100"] |= {"nodes": 2, "partitions": ["all"]}
    del adopted["clusters"]["hpc"]["pools"]["h100"]["hosts"]
    assert Driven(adopted, "hpc", tmp_path / "adopted").pool() == PoolState((4, 4))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"datasets": ["logs"]}, "residency"),
        ({"person": "bob"}, "Invalid account"),
        ({"person": "root"}, "no job runs as"),
        ({"person": "daemon"}, "no job runs as"),
        ({"person": "ada@example.org"}, "has no user"),
        ({"person": "42001"}, "not the name of a Unix user"),
        ({"pool": "cheap", "gpus": 3, "preemptible": True}, "replicas of one GPU"),
        ({"command": None}, "neither"),
        ({"command": ["a\0b"]}, "NUL"),
    ],
)
def test_a_clear_refusal_leaves_no_job(hpc, slurm, given, words):
    launch = slurm.launch(**{key: value for key, value in given.items() if key != "command"})
    if "command" in given:
        launch = replace(launch, job=launch.job.model_copy(update={"command": given["command"] or ()}))
    with pytest.raises(Rejected, match=words):
        slurm.backend.hold(launch)
    assert not hpc.ok("squeue", "--noheader")


def test_a_person_can_be_given_another_user_and_an_image_goes_to_apptainer(hpc, slurm):
    (slurm.state / "users.yaml").write_text(json.dumps({"hpc": {"Ada L <ada@example.org>": "ada"}}))
    stand_in = hpc.bin / "apptainer"
    stand_in.write_text('#!/bin/sh\necho "$(id -un)" "$@" >apptainer.said\n')
    stand_in.chmod(0o755)
    given = {"image": f"example.org:5000/work:1@{DIGEST}", "command": ["train"], "datasets": ["scans"]}
    assert slurm.reaches(slurm.start(person="Ada L <ada@example.org>", **given), "succeeded").image_digest == DIGEST
    stand_in.unlink()
    said = f"ada exec --no-eval --nv --bind=/data/scans:/data/scans:ro docker://example.org:5000/work@{DIGEST} train\n"
    assert (hpc.box.home / "ada/apptainer.said").read_text() == said


def test_an_answer_that_is_lost_after_sbatch_leaves_a_held_job_that_the_next_survey_shows(hpc, slurm):
    cut = 'case $(tee "$1") in *sbatch*) "$0" -- host sh <"$1" >/dev/null; exit 255;; esac; "$0" -- host sh <"$1"'
    shell = replace(slurm.backend.shell, command=("sh", "-c", cut, hpc.bin / "ssh", slurm.state / "script"))
    with pytest.raises(Unreachable):
        replace(slurm.backend, shell=shell).hold(slurm.launch())
    ((stray, seen),) = slurm.backend.survey([]).jobs.items()
    slurm.backend.stop(stray)
    assert (seen.phase, slurm.reaches(stray, "cancelled").started) == ("held", None)
