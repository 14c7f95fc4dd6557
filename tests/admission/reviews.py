"""Seeded fabrics and Kubernetes objects for the Rego doors and `check`, and a template's Rego under real OPA."""

import json
import random
import subprocess
from datetime import timedelta

import yaml

from fabricgen.targets.admission import gatekeeper
from fabricgen.targets.admission.table import guarded, pod_tables
from tests.support import compiled, need
from tests.support.fabrics import ODD, _pool, present, random_job, random_spec

TAG = "cost.centre"
GPUS = ["nvidia.com/gpu", "nvidia.com/mig-3g.40gb"]
LOCATIONS = ["/data/{}", "nfs://host/data//{}/", "pvc://{}", "s3://{}/key"]
APPS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"]


def load(text):
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def door_spec(seed):
    """A random fabric whose clusters have doors, more pools than `p`, and copies that can be mounted."""
    rng = random.Random(seed)
    spec = random_spec(rng)
    spec["required_tags"] = [TAG if tag == ODD else tag for tag in spec["required_tags"]]
    for cluster in spec["clusters"].values():
        cluster |= {"manage": ["policy"], "exempt": ["tools"]}
        for name in rng.sample("qr", rng.randint(0, 2)):
            cluster["pools"][name] = _pool(rng, list(spec["tenants"]))
            if rng.random() < 0.5:
                cluster["pools"][name]["selector"] = {"rack": name, "row": "a"}
    for index, dataset in enumerate(spec["datasets"].values()):
        dataset["at"] = {site: rng.choice(LOCATIONS).format(f"d{index}") for site in dataset["at"]}
    return spec


def tables_of(spec):
    result = compiled(spec)
    return pod_tables(result.fabric, result.policy, guarded(result.fabric))


def gatekeeper_files(spec):
    result = compiled(spec)
    made = (gatekeeper.TARGET.of_cluster(result.fabric, result.policy, one) for one in result.fabric.clusters.values())
    return {path: text for files in made for path, text in files.items()}


def plain_job(rng, spec):
    """A job that a Pod can express, its namespace, and the time."""
    job, now = random_job(rng, spec)
    job.pop("gpu", None)
    job["tags"] = {TAG if key == ODD else key: value for key, value in job["tags"].items()}
    return job, job.get("tenant", "default"), now + timedelta(seconds=rng.choice([0, 0, 0, 1]))


def pod_of(job, pool="p"):
    notes = present(
        datasets=",".join(job["datasets"]) or None,
        latency=job.get("latency"),
        preemptible=None if "preemptible" not in job else str(job["preemptible"]).lower(),
        **{f"tag.{key}": value for key, value in job["tags"].items()},
    )
    limits = dict.fromkeys(GPUS[:1], str(job["gpus"])) if job["gpus"] else {}
    return {
        "metadata": {"annotations": {f"fabricgen/{key}": value for key, value in notes.items()}},
        "spec": {
            "nodeSelector": {"fabricgen/pool": pool},
            "activeDeadlineSeconds": int(job["duration"].split()[0]),
            "containers": [{"name": "main", "image": "pause", "resources": {"limits": limits}}],
        },
    }


def odd_pod(rng, job):
    """The job as a pod that may name no pool, ask for devices in any way, and mount anything."""
    pod = pod_of(job)
    notes, spec, name = pod["metadata"]["annotations"], pod["spec"], f"d{rng.randint(0, 4)}"
    notes["fabricgen/datasets"] = rng.choice([",", ", ", " ,,"]).join(job["datasets"])
    if rng.random() < 0.2:
        notes[rng.choice(["fabricgen/latency", "fabricgen/preemptible"])] = rng.choice(["Relaxed", "TRUE", "", "?"])
    device = rng.choice([*GPUS, *GPUS, "amd.com/gpu", "nvidia.com/hostdev", "cpu"])
    asking = {"name": "more", "resources": {rng.choice(["limits", "requests"]): {device: rng.choice([1, "2", "0", 0])}}}
    path = rng.choice([f"/data/{name}", f"//data/./{name}/in", f"/data/{name}x", "/data", "/", "/tmp", "/tmp/../data"])
    volumes = [
        {rng.choice(["hostPath", "nfs"]): {"path": path}},
        {"persistentVolumeClaim": {"claimName": name}},
        {"csi": {"volumeAttributes": {"bucketName": name}}},
        {"emptyDir": {}},
    ]
    selectors = [None, None, {"fabricgen/pool": rng.choice("pqrz")}, {"rack": "q"}, {"rack": "r", "row": "a"}]
    tolerations = [None, None, [{"operator": "Exists"}], [{"key": "nvidia.com/gpu"}], [{"key": "other"}]]
    pod["spec"] = present(
        containers=[{"name": "main"}, *([asking] if (main := rng.random() < 0.7) else [])],
        initContainers=None if main else [asking],
        resourceClaims=[{"name": "gpu"}] if rng.random() < 0.1 else None,
        activeDeadlineSeconds=rng.choice([spec["activeDeadlineSeconds"]] * 3 + [None]),
        nodeSelector=rng.choice(selectors),
        nodeName="node" if rng.random() < 0.1 else None,
        tolerations=rng.choice(tolerations),
        volumes=rng.sample(volumes, rng.randint(0, 2)) or None,
    )
    return pod


def wrap(kind, pods, **metadata):
    """An object of `kind` that makes these pods; a kind with one template takes the first."""
    job = {"template": pods[0]}
    api, spec = {
        "Pod": ("v1", pods[0]["spec"]),
        "Job": ("batch/v1", job),
        "CronJob": ("batch/v1", {"jobTemplate": {"metadata": present(labels=metadata.get("labels")), "spec": job}}),
        "JobSet": (
            "jobset.x-k8s.io/v1alpha2",
            {"replicatedJobs": [{"template": {"spec": {"template": pod}}} for pod in pods]},
        ),
        "Volcano": ("batch.volcano.sh/v1alpha1", {"tasks": [{"template": pod} for pod in pods]}),
        **dict.fromkeys(APPS, ("apps/v1", job)),
    }[kind]
    metadata = {"name": "one", **(pods[0].get("metadata", {}) if kind == "Pod" else {}), **metadata}
    return {"apiVersion": api, "kind": kind.replace("Volcano", "Job"), "metadata": metadata, "spec": spec}


def review(thing, operation="CREATE", old=None):
    """The `request` of an AdmissionReview, which is what Gatekeeper gives its Rego."""
    group, _, version = thing["apiVersion"].rpartition("/")
    return present(
        kind={"group": group, "version": version, "kind": thing["kind"]},
        namespace=thing["metadata"].get("namespace"),
        operation=operation,
        object=thing,
    ) | {"oldObject": old}


_HARNESS = """package harness

answer(case) := sort([[one.details.reasons, one.msg] | some one in found]) if {
    table := input.tables[case.table]
    found := data.fabricgen.gatekeeper.violation with input as {"review": case.review, "parameters": table}
}

answers := [answer(case) | some case in input.cases]

differs if {
    some case in input.cases
    answer(case) != case.expected
}
"""


def rego_of(template):
    source = load(template)["spec"]["targets"][0]["code"][0]["source"]
    return [source["rego"], *source["libs"]]


def ask(modules, given, folder, rule="answers"):
    """`given` is JSON with `tables` and `cases`. Each answer is a list of [reasons, message]."""
    need("opa")
    for index, text in enumerate([_HARNESS, *modules]):
        (folder / f"{index}.rego").write_text(text, "utf-8")
    command = ["opa", "eval", "--data", folder, "--stdin-input", "--format", "raw", f"data.harness.{rule}"]
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout or "null")
