import io
import json
import random

import pytest
import yaml

from fabricgen.targets.nodes import node_selector
from tests.importing.support import A100, H100, fabric_of, gfd, gpu_node, kubernetes, node, quotas, run, thing
from tests.support import check, cli, errors, shared

GPU, GKE, TYPE = "nvidia.com/gpu", "cloud.google.com/gke-", "node.kubernetes.io/instance-type"
REGION = "topology.kubernetes.io/region"
MI300X = {"amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM", "amd.com/gpu.vram": "192G"}


@pytest.mark.parametrize("name", ["openpai", "dlworkspace"])
def test_a_real_list_has_its_counts_and_no_invented_model(name):
    ran = cli("import", "kubernetes", shared(f"real/clusters/kubernetes/{name}-nodes.json"), "--site=a", "--country=US")
    (pool,) = fabric_of(ran).pools.values()
    assert (pool.nodes, pool.gpus, pool.gpu_class.model) == (1, 4, None)
    assert "no label names the GPU's model" in ran.out
    assert "no label names the GPU's model" in ran.err


@pytest.mark.parametrize(
    ("labels", "capacity", "model", "physical", "sharing"),
    [
        (gfd(H100, 8, memory=81559), {GPU: 8}, "h100-sxm", 8, {}),
        (gfd(H100, 8), {GPU: 7}, "h100-sxm", 8, {}),
        (gfd(H100, 8), {}, "h100-sxm", 8, {}),
        (gfd("Tesla-T4-SHARED", 2, replicas=4), {GPU: 8}, "t4", 2, {"time_slice": 4}),
        (gfd("Tesla-T4", 2, replicas=4), {GPU: 0, f"{GPU}.shared": 8}, "t4", 2, {"time_slice": 4}),
        (gfd("Tesla-T4-SHARED", 2), {GPU: 8}, "t4", 2, {"time_slice": 4}),
        (gfd("NVIDIA-L4-SHARED", 1, replicas=3, sharing_strategy="mps"), {GPU: 3}, "l4", 1, {"mps": 3}),
        (gfd(f"{A100}-MIG-1g.10gb", 56, memory=9728), {GPU: 56}, "a100-sxm-80gb", 8, {"mig": {"1g.10gb": 7}}),
        (gfd(f"{H100}-MIG-3g.40gb-SHARED", 8, replicas=2), {GPU: 16}, "h100-sxm", 4, {"mig": {"3g.40gb": 2}}),
        (
            gfd(A100, 4),
            {GPU: 0, "nvidia.com/mig-3g.40gb": 4, "nvidia.com/mig-1g.10gb": 8},
            "a100-sxm-80gb",
            4,
            {"mig": {"1g.10gb": 2, "3g.40gb": 1}},
        ),
        (gfd(A100, 4), {GPU: 3, "nvidia.com/mig-1g.10gb": 7}, "a100-sxm-80gb", 4, {}),
        (gfd("NVIDIA-A10-4Q", 1, memory=4096), {GPU: 1}, None, 1, {}),
        (gfd("NVIDIA-H20-3e", 8, memory=143771), {GPU: 8}, None, 8, {}),
        ({"nvidia.com/device-plugin.config": "mps-4"}, {GPU: 8}, None, 2, {"mps": 4}),
        ({}, {"nvidia.com/mig-1g.5gb": 14}, "a100-pcie-40gb", 2, {"mig": {"1g.5gb": 7}}),
        (MI300X, {"amd.com/gpu": 8}, "mi300x", 8, {}),
        ({"beta.amd.com/gpu.device-id.740f": "2"}, {"amd.com/gpu": 2}, "mi210", 2, {}),
        (
            MI300X | {"amd.com/compute-memory-partition": "cpx_nps4"},
            {"amd.com/gpu": 64},
            "mi300x",
            8,
            {"partition": "cpx"},
        ),
        (MI300X, {"amd.com/qpx_nps1": 32}, "mi300x", 8, {"partition": "qpx"}),
        (
            {f"{GKE}accelerator": "nvidia-l4", f"{GKE}max-shared-clients-per-gpu": "4"},
            {GPU: 8},
            "l4",
            2,
            {"time_slice": 4},
        ),
        (
            {TYPE: "a2-highgpu-2g", f"{GKE}gpu-partition-size": "1g.5gb"},
            {GPU: 14},
            "a100-sxm-40gb",
            2,
            {"mig": {"1g.5gb": 7}},
        ),
    ],
)
def test_physical_gpus_are_counted(tmp_path, labels, capacity, model, physical, sharing):
    (pool,) = fabric_of(kubernetes(tmp_path, [node("n1", labels, capacity)])).pools.values()
    assert (pool.gpu_class.model, pool.gpus_per_node) == (model, physical)
    assert pool.sharing.model_dump(exclude_defaults=True) == sharing


def test_an_unknown_card_keeps_its_name_and_memory(tmp_path):
    ran = kubernetes(tmp_path, [node("n1", gfd("NVIDIA-Z900", 2, memory=49140), {GPU: 2})])
    assert yaml.safe_load(ran.out)["gpu_classes"] == {"z900": {"vendor": "nvidia", "memory": "48 GB"}}
    assert "`NVIDIA-Z900` is not in the catalog" in ran.err


@pytest.mark.parametrize(
    ("scheme", "provider", "region", "labels"),
    [
        ("aws", "aws", "eu-central-1", ("eks.amazonaws.com/nodegroup", "eks.amazonaws.com/capacityType", "SPOT")),
        ("gce", "gcp", "europe-west3", (f"{GKE}nodepool", f"{GKE}spot", "true")),
        ("azure", "azure", "germanywestcentral", ("agentpool", "kubernetes.azure.com/scalesetpriority", "spot")),
    ],
)
@pytest.mark.parametrize("flags", [(), ("--manage", "all")])
def test_a_cloud_is_recognised_and_nothing_is_built_in_it(tmp_path, scheme, provider, region, labels, flags):
    kind = {"aws": "p5.48xlarge", "gcp": "a3-highgpu-8g", "azure": "standard_nd96isr_h100_v5"}[provider]
    group, spot, yes = labels
    own = {"providerID": f"{scheme}:///id"}
    items = [node(f"g{n}", {REGION: region, TYPE: kind, group: "Train", spot: yes}, {GPU: 8}, **own) for n in (1, 2)]
    items.append(node("c", {REGION: region, TYPE: "new.large", group: "system"}, **own))
    fabric = fabric_of(kubernetes(tmp_path, items, *flags))
    site, train, system = fabric.sites["lab"], fabric.pools["lab/train"], fabric.pools["lab/system"]
    assert (site.provider, site.region, site.managed, fabric.clusters["lab"].managed) == (
        provider,
        region,
        False,
        False,
    )
    assert (train.instance_type.lower(), train.gpu_class.model, train.nodes, train.spot) == (kind, "h100-sxm", 2, True)
    assert (train.selector, train.hosts) == ({group: "Train"}, ())
    assert (system.instance_type, system.cpus, system.spot) == ("new.large", 64, False)


def test_a_region_in_another_country_or_two_regions_are_refused(tmp_path):
    def there(region):
        return node(region, {REGION: region}, providerID="aws:///id")

    assert "error[FG2004]: --country" in kubernetes(tmp_path, [there("us-east-1")]).err
    assert "a site is one place" in kubernetes(tmp_path, [there("us-east-1"), there("eu-central-1")]).err
    assert fabric_of(kubernetes(tmp_path, [there("eu-new-9")])).sites["lab"].region == "eu-new-9"


def test_each_selector_picks_exactly_its_pools_nodes(tmp_path):
    for seed in range(12):
        pick, items = random.Random(seed), []
        for index in range(pick.randint(2, 14)):
            product, count = pick.choice([A100, H100]), pick.choice([4, 8])
            labels = {"team": pick.choice("ab"), "role/worker": "", "nvidia.com/gfd.timestamp": str(index)}
            one = gpu_node(f"n{index}", product, count, **labels) if index % 4 else node(f"n{index}", {"cpu": ""})
            one["status"]["capacity"]["memory"] = f"{527000000 + index * 8}Ki"
            one["spec"]["taints"] = [{"key": "team", "value": labels["team"], "effect": "NoSchedule"}] * (index % 4 > 0)
            items.append(one)
        ran = kubernetes(tmp_path, items)
        pools = fabric_of(ran).pools.values()
        for pool in pools:
            wanted = node_selector(pool).items()
            assert {one["metadata"]["name"] for one in items if wanted <= one["metadata"]["labels"].items()} == {
                *pool.hosts
            }, seed
        assert sum(pool.nodes for pool in pools) == len(items)
        assert "timestamp" not in ran.out


def test_nodes_that_no_label_tells_apart_are_named(tmp_path):
    ran = kubernetes(tmp_path, [node("a1"), node("a2"), gpu_node("g1")])
    assert fabric_of(ran).pools["lab/cpu"].hosts == ("a1", "a2")
    assert "label them `fabricgen/pool=cpu`" in ran.err


def test_switches_and_the_driver_come_from_labels(tmp_path):
    labels = {"net/spine": "s", "nvidia.com/cuda.driver-version.full": "580.95.05"}
    items = [gpu_node(f"g{n}", **labels, **{"net/leaf": f"l{n // 2}"}) for n in range(4)]
    levels = [{"nodeLabel": label} for label in ("net/spine", "net/leaf", "kubernetes.io/hostname")]
    cluster = fabric_of(kubernetes(tmp_path, [*items, thing("Topology", "t", levels=levels)])).clusters["lab"]
    assert {name: one.hosts or one.switches for name, one in cluster.fabric.switches.items()} == {
        "l0": ("g0", "g1"),
        "l1": ("g2", "g3"),
        "s": ("l0", "l1"),
    }
    assert cluster.pools["a100"].driver.version == "580.95.05"


def test_what_no_spec_can_have_is_left_out_and_said(tmp_path):
    ran = kubernetes(tmp_path, [node("n", gfd("Tesla-T4", 1), {"nvidia.com/mig-1g.5gb": 7})])
    assert fabric_of(ran).pools["lab/t4"].mode == "dedicated"
    assert "`pools.t4.sharing` is left out" in ran.err


def test_every_form_reads_the_same(tmp_path, monkeypatch):
    items = [gpu_node("g1"), gpu_node("g2")]
    bare = [{key: value for key, value in one.items() if key != "kind"} for one in items]
    forms = [
        [yaml.dump({"kind": "List", "items": items}).replace("\n", "\r\n").encode("utf-16")],
        [yaml.dump_all(items, explicit_start=True)],
        [json.dumps({"kind": "NodeList", "items": bare}).encode("utf-8-sig")],
        ["\n".join(map(json.dumps, items))],
        [json.dumps(items[1]), json.dumps(items)],
    ]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(items).encode())))
    piped = cli("import", "kubernetes", "-", "--site", "lab", "--country", "DE")
    assert fabric_of(piped).pools["lab/a100"].gpus == 16
    assert {run("kubernetes", tmp_path, form).out for form in forms} == {piped.out}
    assert check(piped.out).diagnostics == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "the file is empty"),
        ('{"kind": "List",\n "items": [{"kind": "No', "input0.txt:2:"),
        ("NAME   STATUS   ROLES\nn1   Ready   <none>", "output for people"),
        ('{"kind": "List", "items": []}', "no node and no queue"),
        ('{"kind": "Status", "message": "forbidden"}', "`forbidden`"),
        ("kind: List\nitems:\n- kind: Node\n", "input0.txt:3:"),
        ("kind: Node\nmetadata: {name: a}\nstatus: {capacity: {cpu: lots}}", "not a quantity"),
        ("kind: Node\nmetadata: {name: a}\nkind: Node\n", "put a line `---`"),
        ('{"kind": "NodeList", "metadata": {"continue": "x"}, "items": []}', "one page"),
    ],
)
def test_bad_input_names_the_cause(tmp_path, text, said):
    ran = run("kubernetes", tmp_path, [text])
    assert (ran.status, ran.out, ran.err.count("error[")) == (1, "", 1)
    assert said in ran.err


def queue(name, flavors, api="kueue.x-k8s.io/v1beta2", **spec):
    listed = [{"name": flavor, "resources": [{"name": GPU, **quota}]} for flavor, quota in flavors.items()]
    return thing("ClusterQueue", name, api=api, resourceGroups=[{"coveredResources": [GPU], "flavors": listed}], **spec)


NODES = [gpu_node("a1"), gpu_node("a2"), gpu_node("h1", H100)]
KUEUE = [
    thing("ResourceFlavor", "a", nodeLabels={f"{GPU}.product": A100}),
    thing("ResourceFlavor", "h", nodeLabels={f"{GPU}.product": H100}),
    queue("red-cq", {"a": {"nominalQuota": "8", "borrowingLimit": 4, "lendingLimit": 2}}, cohortName="c"),
    queue("red-h", {"h": {"nominalQuota": 6}}, "kueue.x-k8s.io/v1beta1", cohort="c", fairSharing={"weight": "2500m"}),
    queue("blue-cq", {"a": {"nominalQuota": 4}}, namespaceSelector={"matchLabels": {"team": "blue"}}),
    thing("LocalQueue", "a", "red", clusterQueue="red-cq"),
    thing("LocalQueue", "h", "red", clusterQueue="red-h"),
    {"kind": "Namespace", "metadata": {"name": "sky", "labels": {"team": "blue"}}},
    {"kind": "Namespace", "metadata": {"name": "other"}},
]


def test_kueue_queues_become_tenants(tmp_path):
    fabric = fabric_of(kubernetes(tmp_path, NODES + KUEUE))
    assert {name: (one.weight, one.namespaces) for name, one in fabric.tenants.items()} == {
        "red": (2.5, ("red",)),
        "blue": (1, ("sky",)),
    }
    assert quotas(fabric) == {
        ("red", "a100"): (8, 12, 2),
        ("red", "h100"): (6, None, None),
        ("blue", "a100"): (4, 4, None),
    }
    assert (fabric.pools["lab/h100"].tenants, fabric.pools["lab/a100"].tenants) == (("red",), ())


def test_quotas_that_span_pools_or_pass_them_are_fitted_and_said(tmp_path):
    queues = [queue(name, {"any": {"nominalQuota": size}}, cohortName="c") for name, size in (("p", 36), ("q", 12))]
    ran = kubernetes(tmp_path, [*NODES, thing("ResourceFlavor", "any"), *queues])
    floors = {key: quota[0] for key, quota in quotas(fabric_of(ran)).items()}
    assert floors == {("p", "a100"): 12, ("p", "h100"): 6, ("q", "a100"): 4, ("q", "h100"): 2}
    assert "divided among them by size" in ran.err
    assert "cut in proportion" in ran.err


def volcano(name, **spec):
    return thing("Queue", name, api="scheduling.volcano.sh/v1beta1", **spec)


VOLCANO = [
    volcano("root"),
    volcano("default", weight=1),
    volcano("ml", weight=4, parent="root", guarantee={"resource": {GPU: "8"}}, capability={GPU: 12, "cpu": "100"}),
    volcano("ml-nlp", parent="ml", guarantee={"resource": {GPU: 2}}),
    thing("PodGroup", "job", "language", "scheduling.volcano.sh/v1beta1", queue="ml-nlp"),
]


def test_volcano_queues_become_tenants_and_projects(tmp_path):
    ran = kubernetes(tmp_path, NODES[:2] + VOLCANO)
    fabric = fabric_of(ran)
    assert fabric.clusters["lab"].scheduler == "volcano"
    assert [(one.name, one.weight, one.namespaces) for one in fabric.tenants.values()] == [("ml", 4, ("language",))]
    assert quotas(fabric) == {("ml", "a100"): (8, 12, None), ("ml/nlp", "a100"): (2, None, None)}
    assert "quotas of cpu" in ran.err


def damaged(value, pick):
    if isinstance(value, dict | list) and value and pick.random() < 0.9:
        copy, key = value.copy(), pick.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[key] = damaged(value[key], pick)
        return copy
    return pick.choice([None, [], {}, [1], "", "0", "-1", "1e30", "x-{a: #\n", "Ü", 1.5, True, "9" * 15, {"a": []}])


def test_damaged_objects_give_a_valid_spec_or_an_error(tmp_path):
    cloud = node("c", {REGION: "eu-central-1", TYPE: "z9.big"}, {GPU: 2}, providerID="aws:///x", taints=[{"key": "a"}])
    for seed in range(45):
        pick = random.Random(seed)
        items = [*NODES, *[cloud] * (seed % 3 == 0), *(KUEUE if seed % 2 else VOLCANO)]
        ran = kubernetes(tmp_path, damaged(damaged(items, pick), pick), *["--manage=all"] * (seed % 5 == 0))
        assert errors(ran.out) == [] if ran.status == 0 else ran.status == 1 and "error[FG2" in ran.err, seed
