"""Into a real kube-apiserver with Kueue's and Volcano's CRDs, and back."""

import json

import pytest

from fabricgen.targets.kubernetes.objects import SERVER_SIDE
from fabricgen.targets.nodes import layout, node_labels
from fabricgen.verify.kubernetes import manifests, upstream
from fabricgen.verify.kubernetes.server import PROGRAMS, running
from fabricgen.verify.kubernetes.upstream import Kind
from tests.importing.support import A100, SAMPLES, fabric_of, gfd, inventory, node, quotas, run
from tests.kubernetes.support import pool, spec
from tests.slurm.live import until
from tests.support import compiled, generate, need, shared

KUEUE = ("ResourceFlavor", "ClusterQueue", "LocalQueue", "Cohort")
QUEUES = {"kueue": ",".join(KUEUE), "volcano": "queues.scheduling.volcano.sh"}
POOLS = {
    "train": pool(),
    "slices": pool(sharing={"mig": {"3g.40gb": 1, "2g.20gb": 2}}),
    "shared": pool(nodes=1, sharing={"time_slice": 4}, tenants=["red"]),
    "cpu": {"nodes": 3, "cpus": 64, "memory": "512 GiB"},
}


@pytest.fixture(scope="module")
def server():
    need(*PROGRAMS)
    kinds = [
        *(Kind("kueue.x-k8s.io", "v1beta2", name) for name in KUEUE),
        Kind("scheduling.volcano.sh", "v1beta1", "Queue"),
    ]
    crds = upstream.definitions(shared("upstream"), kinds).crds
    with running() as made:
        manifests.install(made, crds)
        yield made


def get(server, kinds, form="json"):
    return server.must("kubectl", "get", kinds, "--all-namespaces", f"--output={form}")


def nodes_of(fabric):
    """As the kubelet, the device plugin and feature discovery would register them."""
    for one in fabric.pools.values():
        labels = node_labels(one) | {"volcano.sh/nodegroup-name": one.name}
        if replicas := one.sharing.time_slice:
            labels |= gfd(f"{A100}-SHARED", one.gpus_per_node, replicas=replicas)
        elif one.gpu:
            labels |= gfd(A100, one.gpus_per_node)
        capacity = {name: count * one.gpus_per_node for name, count in layout(one).items()}
        yield from (node(f"{one.name}-{index}", labels, capacity) for index in range(one.nodes))


def test_applying_an_import_changes_no_object_and_stops_no_pod(server, tmp_path):
    def state():
        listing = json.loads(get(server, f"nodes,namespaces,networkpolicies,{QUEUES['kueue']}"))["items"]
        return {(one["kind"], one["metadata"]["uid"]): one["metadata"]["resourceVersion"] for one in listing}

    def stranger():
        """A pod in a namespace of no tenant."""
        done = server.kubectl("run", "pod", "--image=none", "--dry-run=server", "--namespace=default")
        return done.returncode, done.stderr

    def apply(text, name):
        folder = generate(text, tmp_path / name) / "clusters/lab/kubernetes"
        return server.must("kubectl", "apply", *SERVER_SIDE, "--output=name", "-f", folder).split()

    for name in ("clinical-prod", "vision"):
        server.must("kubectl", "create", "namespace", name)
    own = ["-f", SAMPLES / "nodes.yaml", "-f", SAMPLES / "queues.yaml"]
    server.must("kubectl", "create", "--validate=strict", *own)
    before = state()
    ran = run("kubernetes", tmp_path, [get(server, "nodes", "yaml"), get(server, QUEUES["kueue"], "yaml")])
    made = apply(ran.out, "audit")
    try:
        assert {name.partition(".")[0] for name in made} == {
            "validatingadmissionpolicy",
            "validatingadmissionpolicybinding",
        }
        assert state() == before
        # Once a warning shows that the policy is in force, back under `audit` the pod must pass in silence.
        apply(ran.out.replace("enforcement: audit", "enforcement: warn"), "warn")
        until(lambda: "fabricgen" in stranger()[1], "the policy to be in force")
        apply(ran.out, "audit")
        until(lambda: stranger() == (0, ""), "the pod to pass")
    finally:
        server.must("kubectl", "delete", *made)
        server.must("kubectl", "delete", *own)


@pytest.mark.parametrize("scheduler", QUEUES)
def test_a_generated_cluster_comes_back_the_same(server, tmp_path, scheduler):
    red = {"weight": 3, "namespaces": ["red", "red-dev"], "quotas": {"lab/train": {"guaranteed": 6, "limit": 12}}}
    blue = {"quotas": {"lab/slices": {"guaranteed": 7, "limit": 20}}}
    if scheduler == "kueue":
        red["quotas"]["lab/train"]["lend"] = 3
        red["projects"] = {"nlp": {"weight": 2, "quotas": {"lab/train": {"guaranteed": 2, "limit": 4}}}}
    source = spec(POOLS, {"red": red, "blue": blue}, scheduler, manage=["nodes", "quotas"])
    before = compiled(source).fabric
    server.must(
        "kubectl",
        "apply",
        "-f",
        "-",
        stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": [*nodes_of(before)]}),
    )
    server.must("kubectl", "apply", "-f", generate(source, tmp_path / "out") / "clusters/lab/kubernetes")
    texts = [get(server, "nodes"), get(server, f"namespaces,{QUEUES[scheduler]}", "yaml")]
    after = fabric_of(run("kubernetes", tmp_path, texts))
    assert (inventory(after), quotas(after)) == (inventory(before), quotas(before))
    assert [one.namespaces for one in after.tenants.values()] == [("blue",), ("red", "red-dev")]
    assert (after.clusters["lab"].scheduler, after.pools["lab/shared"].tenants) == (scheduler, ("red",))
    assert [one.weight for one in after.tenants.values()] == [1, 3]
    (tmp_path / "fabric.yaml").write_text(json.dumps(source))
    again = run("kubernetes", tmp_path, texts, "--site=home", "--into", tmp_path / "fabric.yaml")
    assert (again.status, again.out) == (0, "")
