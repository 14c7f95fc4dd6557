"""`drift --live` against a real kube-apiserver that holds the generated output."""

import json

import pytest

from fabricgen.verify.kubernetes import manifests, server, upstream
from fabricgen.verify.kubernetes.upstream import Kind
from tests.drift.support import found, gaps, kube_node, line_of, listing, pool, spec, write_spec
from tests.kubernetes.support import Output
from tests.support import cli, need, shared

KUEUE = ("ResourceFlavor", "Cohort", "ClusterQueue", "LocalQueue")
TENANTS = {
    "imaging": {
        "weight": 2.5,
        "quotas": {"hpc/main": {"guaranteed": 8, "limit": 16, "lend": 4}},
        "projects": {"lungs": {"quotas": {"hpc/main": {"guaranteed": 2}}}},
    },
    "physics": {"quotas": {"hpc/main": {"guaranteed": 4, "limit": 12}}},
}
POOLS = {
    "main": pool(driver={"version": "580.95.05"}),
    "small": pool(gpu="a100", hosts=None, nodes=1, gpus_per_node=2, sharing={"mig": {"3g.40gb": 2}}),
}
SMALL = kube_node("m1", "small", "a100", 2, {"nvidia.com/mig-3g.40gb": 4})
NODES = [*(kube_node(f"g{n}") for n in range(1, 5)), SMALL, kube_node("control", None, count=0)]


@pytest.fixture(scope="module")
def api():
    need(*server.PROGRAMS)
    wanted = [Kind("kueue.x-k8s.io", "v1beta2", kind) for kind in KUEUE]
    crds = upstream.definitions(shared("upstream"), [*wanted, Kind("scheduling.volcano.sh", "v1beta1", "Queue")]).crds
    with server.running() as made, pytest.MonkeyPatch.context() as patch:
        manifests.install(made, crds)
        made.must("kubectl", "config", "set-context", "hpc", "--cluster=verify", "--user=verify")
        for name in ("KUBECONFIG", "HOME"):
            patch.setenv(name, made.env[name])
        patch.setenv("NO_PROXY", "127.0.0.1")
        create(made, *NODES)
        yield made


def create(api, *objects):
    api.must("kubectl", "create", "-f", "-", stdin=json.dumps(listing(*objects)))


def generated(source, *kinds):
    return [one for one in Output(source).objects(cluster="hpc") if one["kind"] in kinds]


def patch(api, what, **values):
    steps = [{"op": "add", "path": f"/spec/{path.replace('_', '/')}", "value": value} for path, value in values.items()]
    api.must("kubectl", "patch", what, "--type=json", "-p", json.dumps(steps))


def live(path):
    ran = cli("drift", path, "--live", "hpc", "--format=json")
    return ran.status, ran.json


def test_volcano(api, tmp_path):
    source = spec(POOLS, "volcano", TENANTS)
    path, queue = write_spec(tmp_path, source), {"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue"}
    create(api, *generated(source, "Queue"), queue | {"metadata": {"name": "default"}, "spec": {}})
    status, result = live(path)
    assert (status, result["diagnostics"]) == (0, [])

    patch(api, "queue.scheduling.volcano.sh/physics-main", capability={"nvidia.com/gpu": "32"}, weight=7)
    api.must("kubectl", "delete", "queue.scheduling.volcano.sh/imaging-main.lungs")
    create(api, queue | {"metadata": {"name": "friends"}, "spec": {}})
    status, result = live(path)
    assert status == 1
    assert found(result) == [
        ("FG2613", "tenants.physics.quotas.hpc/main.limit"),
        ("FG2613", "tenants.physics.weight"),
        ("FG2614", "tenants.imaging.projects.lungs.quotas.hpc/main"),
        ("FG2615", "clusters.hpc"),
    ]


def test_kueue_and_the_nodes(api, tmp_path):
    source = spec(POOLS, "kueue", TENANTS)
    path = write_spec(tmp_path, source)
    create(api, *generated(source, "Namespace", *KUEUE))
    resource = "resourceGroups_0_flavors_0_resources_0"
    patch(api, "clusterqueue/physics-main", **{f"{resource}_nominalQuota": "4000m"}, fairSharing={"weight": "1.0"})
    status, result = live(path)
    assert (status, result["diagnostics"]) == (0, [])
    assert "quotas" not in gaps(result) and "no report from `g[1-4]`" in gaps(result)

    patch(api, "clusterqueue/physics-main", **{f"{resource}_nominalQuota": 6, f"{resource}_borrowingLimit": 99})
    patch(api, "cohort/imaging-main--all", fairSharing={"weight": 9})
    api.must(
        "kubectl", "delete", "clusterqueue/physics-small", *(f"node/{name}" for name in ("g1", "g2", "g3", "g4", "m1"))
    )
    create(
        api,
        {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "ClusterQueue", "metadata": {"name": "friends"}, "spec": {}},
        kube_node("g1", product="a100"),
        kube_node("g2", count=7, labels={"nvidia.com/cuda.driver-version.full": "570.86.15"}),
        kube_node("g3", None, well={"nvidia.com/gpu": 6}),
        kube_node("m1", "small", "a100", 2, {"nvidia.com/mig-1g.10gb": 14}),
        kube_node("x1", None),
    )
    status, result = live(path)
    assert status == 1
    assert found(result) == [
        ("FG2601", "main.hosts"),
        ("FG2602", "clusters.hpc.pools"),
        ("FG2603", "main.gpus_per_node"),
        ("FG2604", "main.gpu"),
        ("FG2606", "main.driver.version"),
        ("FG2608", "small.sharing.mig"),
        ("FG2610", "main"),
        ("FG2613", "tenants.imaging.weight"),
        ("FG2613", "tenants.physics.quotas.hpc/main.guaranteed"),
        ("FG2613", "tenants.physics.quotas.hpc/main.limit"),
        ("FG2614", "tenants.physics.quotas.hpc/small"),
        ("FG2615", "clusters.hpc"),
        ("FG2616", "main.selector"),
    ]
    lines = [line_of(tmp_path, one) for one in result["diagnostics"] if one["code"] == "FG2613"]
    assert lines == ["weight: 2.5", "guaranteed: 4", "limit: 12"]

    kinds = "nodes,resourceflavors,cohorts,clusterqueues,localqueues"
    (tmp_path / "saved").write_text(api.must("kubectl", "get", kinds, "--all-namespaces", "--output=yaml"))
    assert found(cli("drift", path, tmp_path / "saved", "--format=json").json) == found(result)


def test_a_cluster_without_a_context_is_not_taken_for_healthy(api, tmp_path):
    source = spec(POOLS, "kueue")
    source["clusters"] = {"other": source["clusters"]["hpc"]}
    ran = cli("drift", write_spec(tmp_path, source), "--live")
    assert ran.status == 2
    assert "cannot ask `other`" in ran.out and "was compared with nothing" in ran.out
