"""The Kubernetes back end against kube-apiserver, the scheduler and the Job controller, with the generated files."""

import base64
import json
import re
import sys
from dataclasses import replace

import pytest

from fabricgen.daemon.backends.base import Fence, Launch, PoolState, Rejected, Unreachable
from fabricgen.daemon.backends.kubernetes import pods as templates
from fabricgen.placement.room import per_node
from fabricgen.spec.models.tenants import Job
from fabricgen.targets.nodes import layout
from fabricgen.verify.kubernetes.server import PROGRAMS
from tests.daemon.real import kube
from tests.daemon.real.kube import QUEUE
from tests.daemon.real.support import DIGEST, HOSTILE, Driven, source, until
from tests.kubernetes.support import path_of
from tests.support import compiled, need


@pytest.fixture
def kueue(lab, tmp_path):
    return Driven(lab.spec, "lab", tmp_path)


def expanded(text):
    """As the kubelet reads a command or a variable."""
    return re.sub(r"\$(\$|\(.*?\))", lambda match: "$" if match[1] == "$" else "expanded", text)


def test_a_job_gets_its_queue_at_release_binds_and_is_found_after_its_end(lab, kueue):
    about = {"gpus": 8, "project": "faces", "priority": "urgent", "datasets": ["logs"], "command": HOSTILE}
    launch = kueue.launch(tags={"model": HOSTILE[3], "no legal name": "x"}, **about)
    handle = kueue.backend.hold(launch)
    assert kueue.backend.hold(launch) == handle
    assert {handle: seen.phase for handle, seen in kueue.backend.survey([]).jobs.items()} == {handle: "held"}
    assert lab.job(handle)["metadata"]["labels"][QUEUE] == "fabricgen-held"

    kueue.backend.release(handle)
    made = lab.job(handle)
    assert (made["metadata"]["namespace"], made["spec"]["suspend"], kueue.seen(handle).phase) == ("cv", True, "queued")
    assert {QUEUE: "h100.faces", "kueue.x-k8s.io/priority-class": "urgent"}.items() <= made["metadata"][
        "labels"
    ].items()
    pods = lab.admit(handle)
    (container,) = pods[0]["spec"]["containers"]
    variables = {one["name"]: one.get("value") for one in container["env"]}
    assert list(map(expanded, container["command"])) == HOSTILE
    assert (
        variables["FABRICGEN_MANIFEST"] == pods[0]["metadata"]["annotations"]["fabricgen/manifest"] == launch.manifest
    )
    assert variables["FABRICGEN_LEADER"] in [f"{pod['spec']['hostname']}.{pod['spec']['subdomain']}" for pod in pods]
    assert {"mountPath": "/data/logs", "readOnly": True, "name": "v1"} in container["volumeMounts"]
    assert kueue.pool() == PoolState((0, 0))

    lab.run(pods[0])
    assert kueue.seen(handle).phase == "running"
    for index, pod in enumerate(pods):
        lab.run(pod, 0, f"{str(index) * 64}  part {index}\nnot a hash\n")
    seen = kueue.reaches(handle, "succeeded")
    assert (sorted(seen.nodes), seen.exit_code, seen.image_digest) == (["n1", "n2"], 0, DIGEST)
    assert seen.outputs == {f"part {index}": f"sha256:{str(index) * 64}" for index in (0, 1)}
    assert (kueue.backend.survey([]).jobs, kueue.pool()) == ({}, PoolState((4, 4)))
    kueue.backend.release(handle)
    kueue.backend.stop(handle)
    assert (kueue.seen(handle), lab.job(handle)["metadata"]["labels"]["fabricgen/stage"]) == (seen, "settled")


def test_a_failed_pod_is_not_replaced_and_a_lost_one_is_preempted(lab, kueue):
    failed, lost = kueue.start(), kueue.start()
    lab.run(*lab.admit(failed), 3)
    lab.run(*lab.admit(lost), 137, conditions=[{"type": "DisruptionTarget", "status": "True"}])
    assert (kueue.reaches(failed, "failed").exit_code, len(lab.pods(failed))) == (3, 1)
    kueue.reaches(lost, "preempted")


def test_kueue_cannot_start_a_job_again_and_it_has_ended_only_when_its_pods_have(lab, kueue):
    handle = kueue.start()
    (pod,) = lab.admit(handle)
    lab.run(pod)
    lab.ok("PATCH", lab.path(handle), {"spec": {"suspend": True}})
    again = ("PATCH", f"{lab.path(handle)}?dryRun=All", {"spec": {"suspend": False}})
    until(lambda: "starts a job only once" in lab.call(*again).message, "the policy to be in force")
    assert [kueue.seen(handle).phase for _ in range(2)] == ["running"] * 2
    lab.remove(pod)
    kueue.reaches(handle, "preempted")
    assert kueue.seen(handle).phase == "preempted"
    until(lambda: not kueue.backend.survey([]).jobs and lab.call("GET", lab.path(handle)).status == 404)
    assert kueue.seen(handle).phase == "missing"


def test_a_stopped_job_is_cancelled_and_cannot_be_released(lab, kueue):
    held, going = kueue.backend.hold(kueue.launch()), kueue.start()
    (pod,) = lab.admit(going)
    lab.run(pod)
    for handle in (held, going, held):
        kueue.backend.stop(handle)
    kueue.backend.release(held)
    assert lab.job(held)["metadata"]["labels"][QUEUE] == "fabricgen-held"
    assert [seen.phase for seen in kueue.backend.survey([held, going]).jobs.values()] == ["cancelled", "running"]
    lab.remove(pod)
    kueue.reaches(going, "cancelled")


def test_only_this_daemons_held_jobs_are_its_own(lab, kueue, tmp_path):
    other, launch = Driven(lab.spec, "lab", tmp_path / "other"), kueue.launch()
    own, others = kueue.backend.hold(launch), other.backend.hold(other.launch())
    made = lab.job(own)
    about = {"name": "copy", "labels": made["metadata"]["labels"], "annotations": made["metadata"]["annotations"]}
    del made["spec"]["selector"], made["spec"]["template"]["metadata"]["labels"]
    lab.ok("POST", f"{lab.jobs}/namespaces/cv/jobs", {"metadata": about, "spec": made["spec"]})
    assert (list(kueue.backend.survey([]).jobs), list(other.backend.survey([]).jobs)) == ([own], [others])
    with pytest.raises(Rejected, match="another's job"):
        other.backend.hold(launch)
    assert kueue.seen(f"cv/{launch.key}/an-earlier-uid").phase == "missing"


def test_the_door_refuses_and_the_daemon_has_no_right_beyond_its_work(lab, kueue):
    with pytest.raises(Rejected, match="residency"):
        kueue.backend.hold(kueue.launch(datasets=["scans"]))
    with pytest.raises(Rejected, match="needs an `image`"):
        kueue.backend.hold(kueue.launch(image=None))
    for group, resource, verb, namespace, allowed in [
        ("batch", "jobs", "create", "cv", True),
        ("batch", "jobs", "create", "kube-system", False),
        ("", "pods", "create", "cv", False),
        ("", "secrets", "get", "cv", False),
        ("", "nodes", "patch", "", False),
    ]:
        asked = {"group": group, "resource": resource, "verb": verb, "namespace": namespace}
        review = {
            "spec": {"user": "system:serviceaccount:fabricgen-access:fabricgen-daemon", "resourceAttributes": asked}
        }
        assert (
            lab.ok("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"] == allowed
        )


def test_a_node_that_is_down_cordoned_or_has_other_gpus_is_unhealthy(lab, kueue):
    faults = [{"ready": "Unknown"}, {"unschedulable": True}, {"gpus": 3}, {"taint": "repair"}]
    faults.append({"product": "NVIDIA-A100-SXM4-80GB"})
    for index, fault in enumerate(faults):
        lab.add_node(f"bad{index}", **fault)
    state = kueue.pool()
    for index in range(len(faults)):
        lab.ok("DELETE", f"/api/v1/nodes/bad{index}")
    assert state == PoolState((4, 4), len(faults))


def test_every_form_of_credentials_signs_in_and_a_bad_one_is_no_refusal(lab, tmp_path, monkeypatch):
    token, authority = (lab.secrets / "token").read_text(), lab.secrets / "ca.crt"

    def config(server=lab.url, trust=authority, **user):
        entries = {"cluster": {"server": server, "certificate-authority": str(trust)}, "user": user}
        entries["context"] = {"cluster": "it", "user": "it"}
        return json.dumps({f"{kind}s": [{"name": "it", kind: one}] for kind, one in entries.items()})

    driven = Driven(source(endpoint=lab.url, credentials="env:LAB"), "lab", tmp_path)
    key = base64.b64encode((lab.pair / "tls.key").read_bytes()).decode()
    code = "import os, json; print(json.dumps({'status': {'token': os.environ['T']}}))"
    plugin = {
        "apiVersion": "v",
        "command": sys.executable,
        "args": ["-c", code],
        "env": [{"name": "T", "value": token}],
    }
    pair = {"client-certificate": str(lab.pair / "tls.crt"), "client-key-data": key}
    for text in (config(token=token), config(**pair), config(exec=plugin)):
        monkeypatch.setenv("LAB", text)
        assert len(driven.pool().free) == 2
    for text, words in [
        (config(token="expired"), "Unauthorized"),
        (config(token=token, trust=lab.pair / "tls.crt"), "certificate verify failed"),
        (config("https://other.invalid", token=token), "no context"),
        (f"{token} : [", "holds no token"),
    ]:
        monkeypatch.setenv("LAB", text)
        with pytest.raises(Unreachable, match=words) as raised:
            driven.backend.hold(driven.launch())
        assert token not in str(raised.value)


def test_a_site_with_its_own_queues_gets_the_one_that_is_there(lab, tmp_path):
    spec = source(endpoint=lab.url, credentials=f"file:{lab.secrets}", manage=["policy"])
    spec["tenants"]["vision"]["projects"] = {"new": {}}
    driven = Driven(spec, "lab", tmp_path)
    assert lab.job(driven.start(project="new"))["metadata"]["labels"][QUEUE] == "h100"
    del spec["clusters"]["lab"]["manage"]
    with pytest.raises(Rejected, match="no LocalQueue"):
        Driven(spec, "lab", tmp_path).start(project="new")


@pytest.mark.parametrize("name", ["specs/harbour.yaml", "awkward", "meridian"])
def test_the_pod_of_the_largest_job_in_each_pool_is_valid(lab, name):
    fabric = compiled(path_of(name)).fabric
    places = {"a": "/data/a", "b": "pvc://b/sub", "c": "nfs://filer/c", "d": "s3://d", "e": "", "f": "file:///data/a"}
    for pool in fabric.pools.values():
        job, cluster = Job(gpus="1", duration="1 s", image="work"), fabric.clusters[pool.cluster]
        who, size = (next(iter(fabric.tenants.values())), "ada"), (2, per_node(pool))
        launch = Launch("fg-x", job, pool, *who, *size, {"FABRICGEN_DATA": json.dumps(places)}, "m")
        pod = templates.template(cluster, launch, "leader", "rank")
        pod["metadata"]["name"] = "pod"
        made = lab.ok("POST", "/api/v1/namespaces/kube-system/pods?dryRun=All&fieldValidation=Strict", pod)
        (container,) = made["spec"]["containers"]
        asked = {kind: int(count) for kind, count in container["resources"].get("limits", {}).items()}
        assert all(asked[kind] == count * pool.gpus_per_node for kind, count in layout(pool).items())
        mounts = [one["mountPath"] for one in container["volumeMounts"]]
        assert mounts == ["/dev/shm", "/data/a", "/datasets/b", "/datasets/c"]


def test_a_volcano_job_has_no_replicas_until_its_release(tmp_path):
    need(*PROGRAMS)
    with kube.cluster("volcano") as lab:
        volcano = Driven(lab.spec, "lab", tmp_path)
        with pytest.raises(Rejected, match="residency"):
            volcano.start(datasets=["scans"])
        handle = volcano.backend.hold(volcano.launch(gpus=8, project="faces", priority="urgent"))
        held = lab.job(handle)["spec"]
        assert (held["queue"], held["priorityClassName"]) == ("vision-h100.faces", "urgent")
        assert (held["tasks"][0]["replicas"], volcano.backend.survey([]).jobs[handle].phase) == (0, "held")
        volcano.backend.release(handle)
        # Volcano's webhook lets an update change these numbers alone.
        held["minAvailable"] = held["tasks"][0]["minAvailable"] = held["tasks"][0]["replicas"] = 2
        assert (lab.job(handle)["spec"], volcano.seen(handle).phase) == (held, "queued")
        lab.ok("POST", "/api/v1/namespaces/cv/pods?dryRun=All", _pod_of(held))
        for said, phase in [("Completed", "succeeded"), ("Terminated", "failed"), ("Aborted", "preempted")]:
            lab.ok("PATCH", f"{lab.path(handle)}/status", {"status": {"state": {"phase": said}}})
            volcano.reaches(handle, phase)


def _pod_of(spec):
    template = spec["tasks"][0]["template"]
    return {"metadata": template["metadata"] | {"name": "pod"}, "spec": template["spec"] | {"schedulerName": "volcano"}}


@pytest.mark.parametrize("fence", [Fence(excluded=frozenset({"n1", "gone"})), Fence(allowed=frozenset({"gone", "n2"}))])
def test_pods_are_bound_only_to_nodes_that_the_job_may_use(lab, kueue, fence):
    """Left to itself, the scheduler would spread them."""
    handles = [kueue.backend.hold(replace(kueue.launch(), fence=fence)) for _ in range(3)]
    pods = []
    for handle in handles:
        kueue.backend.release(handle)
        pods += lab.admit(handle)
    state = kueue.backend.survey(handles).pools["lab/h100"]
    for pod in pods:
        lab.run(pod, 0)
    assert [pod["spec"]["nodeName"] for pod in pods] == ["n2"] * 3
    assert dict(zip(state.names, state.free, strict=True)) == {"n1": 4, "n2": 1}
    for handle in handles:
        kueue.reaches(handle, "succeeded")
