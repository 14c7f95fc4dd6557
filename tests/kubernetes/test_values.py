"""Helm values, node labels, and what `manage` leaves of the output."""

import shlex

import pytest
import yaml

from fabricgen.targets.kubernetes.charts import CHARTS
from fabricgen.targets.nodes import Taint, node_labels, node_taints
from tests.kubernetes.support import Output, pool, spec
from tests.support import compiled, shared

MIG = {"mig": {"3g.40gb": 1, "1g.10gb+me": 1}}
POOLS = {"train": pool(), "mig": pool(sharing=MIG), "slices": pool(sharing={"time_slice": 4})}
CLOUDS = {
    "aws": {"provider": "aws", "region": "eu-central-1", "cidr": "10.0.0.0/16", "account": "012345678901"},
    "gcp": {"provider": "gcp", "region": "europe-west3"},
    "azure": {"provider": "azure", "region": "germanywestcentral"},
}


def on_node(source, name):
    """The MIG layout and the plugin configuration that the operator would give a node of the pool."""
    labels, values = node_labels(compiled(source).fabric.pools[f"lab/{name}"]), Output(source).values("gpu-operator")
    layout = None
    if manager := values.get("migManager", {}).get("config"):
        layouts = yaml.safe_load(manager["data"]["config.yaml"])["mig-configs"]
        [layout] = layouts[labels.get("nvidia.com/mig.config", manager["default"])]
    plugin = values["devicePlugin"]["config"]
    key = labels.get("nvidia.com/device-plugin.config", plugin["default"])
    return layout, yaml.safe_load(plugin["data"][key]) if key else None


def commands(source):
    blocks = Output(source).files["README.md"].split("```")[1::2]
    text = "\n".join(block.removeprefix("sh\n").strip() for block in blocks if "-context lab " in block)
    return [shlex.split(line) for line in text.removeprefix("sh").replace("\\\n", "").strip().splitlines()]


def test_sharing_reaches_its_own_pool_and_no_other():
    assert on_node(spec(POOLS), "train") == ({"devices": "all", "mig-enabled": False}, None)
    layout, config = on_node(spec(POOLS), "mig")
    assert layout == {"devices": "all", "mig-enabled": True, "mig-devices": MIG["mig"]}
    assert "sharing" not in config
    layout, config = on_node(spec(POOLS), "slices")
    assert not layout["mig-enabled"]
    assert config["sharing"] == {"timeSlicing": {"resources": [{"name": "nvidia.com/gpu", "replicas": 4}]}}
    assert Output(spec(POOLS)).values("gpu-operator")["mig"] == {"strategy": "mixed"}


def test_mps_never_runs_under_the_mixed_strategy():
    alone, beside = (spec(others | {"mps": pool(sharing={"mps": 3})}) for others in ({}, POOLS))
    assert Output(alone).values("gpu-operator")["mig"]["strategy"] == "single"
    assert Output(beside).values("gpu-operator")["mig"]["strategy"] == ""
    assert on_node(beside, "mig")[1]["flags"] == {"migStrategy": "mixed"}
    assert on_node(beside, "mps")[1] == {
        "version": "v1",
        "flags": {"migStrategy": "none"},
        "sharing": {"mps": {"resources": [{"name": "nvidia.com/gpu", "replicas": 3}]}},
    }
    assert [line[5] for line in commands(beside) if "--server-side=false" in line] == ["gpu-operator"]
    assert not any("--server-side=false" in line for line in commands(alone))


def test_a_new_layout_changes_the_label_so_that_the_operator_acts():
    before, after = (compiled(spec({"main": pool(sharing={"mig": {"1g.10gb": n}})})) for n in (7, 6))
    labels = [node_labels(one.fabric.pools["lab/main"])["nvidia.com/mig.config"] for one in (before, after)]
    assert labels == ["7x1g.10gb", "6x1g.10gb"]


def test_nodes_that_already_name_their_layout_keep_the_name():
    source = spec({"main": pool(sharing=MIG, selector={"nvidia.com/mig.config": "ours"})})
    assert node_labels(compiled(source).fabric.pools["lab/main"])["nvidia.com/mig.config"] == "ours"
    assert on_node(source, "main")[0]["mig-devices"] == MIG["mig"]


def test_only_gpu_nodes_are_tainted_and_amds_daemons_tolerate_it():
    source = spec({"amd": pool(gpu="mi300x"), "cpu": {"nodes": 1}})
    pools = compiled(source).fabric.pools
    assert (node_taints(pools["lab/amd"]), node_taints(pools["lab/cpu"])) == (
        [Taint("amd.com/gpu", "present", "NoSchedule")],
        [],
    )
    values, toleration = Output(source).values("amd-gpu-operator"), {"key": "amd.com/gpu", "operator": "Exists"}
    assert toleration in values["deviceConfig"]["spec"]["devicePlugin"]["devicePluginTolerations"]
    assert toleration in values["node-feature-discovery"]["worker"]["tolerations"]


def test_two_vendors_share_one_feature_discovery():
    output = Output(spec({"amd": pool(gpu="mi300x"), "main": pool()}))
    assert output.values("amd-gpu-operator")["node-feature-discovery"] == {"enabled": False}
    tolerated = {one["key"] for one in output.values("gpu-operator")["node-feature-discovery"]["worker"]["tolerations"]}
    assert {"amd.com/gpu", "nvidia.com/gpu"} <= tolerated


@pytest.mark.parametrize(
    ("provider", "driver", "toolkit"),
    [("onprem", True, True), ("aws", False, False), ("gcp", False, True), ("azure", True, True)],
)
def test_the_operator_installs_only_what_the_nodes_lack(provider, driver, toolkit):
    values = Output(spec({"main": pool(sharing=MIG)}, site=CLOUDS.get(provider))).values("gpu-operator")
    assert (values["driver"]["enabled"], values["toolkit"]["enabled"]) == (driver, toolkit)
    assert ("env" in values["migManager"]) == (provider != "onprem")
    assert [one["kind"] for one in values.get("extraObjects", [])] == ["ResourceQuota"] * (provider == "gcp")


def test_kueues_configuration_keeps_the_charts_own_and_adds_fair_sharing():
    def config(values):
        return yaml.safe_load(values["managerConfig"]["controllerManagerConfigYaml"])

    ours = config(Output(spec()).values("kueue"))
    theirs = config(yaml.safe_load(shared("upstream/kueue/chart/values.yaml").read_text("utf-8")))
    assert set(theirs.pop("integrations")["frameworks"]) <= set(ours["integrations"]["frameworks"])
    assert {key: ours[key] for key in theirs} == theirs
    assert ours["fairSharing"] == {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}


def test_volcano_reclaims_under_the_capacity_plugin_alone():
    config = yaml.safe_load(Output(spec(scheduler="volcano")).values("volcano")["custom"]["scheduler_config_override"])
    first, second = ([plugin["name"] for plugin in tier["plugins"]] for tier in config["tiers"])
    assert "reclaim" in config["actions"].split(", ")
    assert {"capacity", "conformance"} <= set(first)
    assert not {"proportion", "overcommit"} & {*first, *second}


def test_volcano_packs_by_gpu_and_does_not_spread():
    config = yaml.safe_load(Output(spec(scheduler="volcano")).values("volcano")["custom"]["scheduler_config_override"])
    arguments = {plugin["name"]: plugin.get("arguments") for plugin in config["tiers"][1]["plugins"]}
    assert arguments["binpack"]["binpack.resources"] == "nvidia.com/gpu"
    assert arguments["nodeorder"]["leastrequested.weight"] == 0


@pytest.mark.parametrize("chart", CHARTS.values(), ids=CHARTS)
def test_versions_are_those_that_the_values_were_tried_with(chart):
    table = shared("upstream/README.md").read_text("utf-8")
    folder = f"nvidia-{chart.name}" if chart.name in ("gpu-operator", "network-operator") else chart.name
    [row] = [line for line in table.splitlines() if line.startswith(f"| `{folder}` |")]
    assert f"| v{chart.version.removeprefix('v')} |" in row


def test_overrides_merge_by_key_also_into_an_embedded_file():
    config = {"clientConnection": {"qps": 50}, "integrations": {"frameworks": ["pod"]}}
    helm = {
        "gpu-operator": {"driver": {"version": "1.10"}, "toolkit": None},
        "kueue": {"managerConfig": {"controllerManagerConfigYaml": config}},
    }
    output = Output(spec(overrides={"helm": helm}))
    values = output.values("gpu-operator")
    assert (values["driver"], values["toolkit"]) == ({"enabled": True, "version": "1.10"}, None)
    merged = yaml.safe_load(output.values("kueue")["managerConfig"]["controllerManagerConfigYaml"])
    assert (merged["clientConnection"], merged["integrations"]) == ({"qps": 50, "burst": 500}, {"frameworks": ["pod"]})
    assert "fairSharing" in merged


@pytest.mark.parametrize(
    ("manage", "folders"),
    [(["quotas"], {"kubernetes"}), (["operators"], {"helm"}), (["nodes"], set()), (["monitoring"], set())],
)
def test_manage_picks_the_folders(manage, folders):
    assert {name.split("/")[0] for name in Output(spec(manage=manage)).names} == folders


def test_nothing_is_written_for_what_is_not_there():
    source = spec({"cpu": {"nodes": 1}}, {}, "volcano", manage=["nodes", "operators", "quotas"])
    assert Output(source).names == {"helm/volcano.yaml"}
    assert [line[-1] for line in commands(source) if "apply" in line] == ["gitops/lab/root/"]


def test_the_steps_label_then_taint_then_install_then_apply():
    named = {"gpu": "a100", "hosts": "G[1-2]", "gpus_per_node": 8}
    lines = commands(spec({"named": named, "old": pool(selector={"room": "b2"}, sharing={"time_slice": 2})}))
    assert [line[6:] for line in lines[:2]] == [
        ["g1", "g2", "fabricgen/pool=named"],
        ["--selector", "room=b2", "fabricgen/pool=old", "nvidia.com/device-plugin.config=time-slice-2"],
    ]
    assert [line[3:] for line in lines[2:4]] == [
        ["taint", "nodes", "--overwrite", "--selector", nodes, "nvidia.com/gpu=present:NoSchedule"]
        for nodes in ("fabricgen/pool=named", "room=b2")
    ]
    assert [line[line.index("--version") + 1] for line in lines[4:7]] == ["v26.7.0", "0.19.2", "3.23.0"]
    assert lines[7] == ["kubectl", "--context", "lab", "apply", "-f", "clusters/lab/kubernetes/"]


@pytest.mark.parametrize(
    "source",
    [spec(site=CLOUDS["aws"]), spec({"main": pool(selector={"room": "b2"}, sharing=MIG)}, manage=["quotas"])],
    ids=["built by terraform", "adopted"],
)
def test_nodes_that_need_no_label_are_left_alone(source):
    assert not any({"label", "taint"} & set(line) for line in commands(source))
