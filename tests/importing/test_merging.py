import json
import random
import re

import pytest
import yaml

from fabricgen.importers.merging.draft import Draft
from fabricgen.importers.merging.patches import GONE, applied, pruned
from fabricgen.spec.tree import Unreadable
from tests.importing.support import H100, gpu_node, kubernetes, run
from tests.support import ROOT, compiled

SPEC = """\
# Our fabric. Größe zählt 🙂
fabricgen: 1
name: ours
zones: {eu: {countries: [DE]}}
sites:
    lab: {country: DE, zones: [eu]}   # the cellar
gpu_classes:
    big: {model: a100-sxm-80gb, rate: 2.10}
clusters:
    prod:
        site: lab
        scheduler: kueue
        enforcement: warn  # until March
        manage: [policy]
        pools:
            main:
                gpu: big
                nodes: 1  # count them
                gpus_per_node: 8
                cpus: 64
                memory: 512 GiB
                selector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}
                # more to come

# People.
tenants:
    red: {quotas: {prod/main: {guaranteed: 8}}}"""
TWO = [gpu_node("a1"), gpu_node("a2")]


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_only_what_changed_is_touched(tmp_path, encoding, end):
    spec, link = tmp_path / "real.yaml", tmp_path / "fabric.yaml"
    spec.write_bytes(SPEC.replace("\n", end).encode(encoding))
    spec.chmod(0o640)
    link.symlink_to(spec)
    ran = kubernetes(tmp_path, TWO, "--into", link)
    assert ran.out == "~ clusters.prod.pools.main.nodes: 1 -> 2\n"
    assert spec.read_bytes() == SPEC.replace("nodes: 1", "nodes: 2").replace("\n", end).encode(encoding)
    assert (link.is_symlink(), spec.stat().st_mode & 0o777) == (True, 0o640)
    assert kubernetes(tmp_path, TWO, "--into", link, "--format=json").json["written"] == []


def test_a_second_cluster_shares_the_site_the_class_and_the_tenant(tmp_path):
    spec = tmp_path / "fabric.yaml"
    spec.write_text(SPEC, "utf-8")
    conf = "ClusterName=hpc\nNodeName=g1 Gres=gpu:a100_sxm4_80gb:4\nPartitionName=p Nodes=g1"
    dump = "Cluster - 'hpc'\nAccount - 'red':Fairshare=5:GrpTRES=gres/gpu=2"
    assert run("slurm", tmp_path, [conf, dump], "--into", spec).status == 0
    fabric, text = compiled(spec).fabric, spec.read_text("utf-8")
    assert (list(fabric.sites), list(fabric.gpu_classes), fabric.pools["hpc/a100"].gpu) == (["lab"], ["big"], "big")
    assert set(fabric.tenants["red"].quotas) == {"prod/main", "hpc/a100"}
    lines = iter(text.splitlines())
    assert all(line in lines for line in SPEC.splitlines()[:-1])


def test_a_spec_that_would_not_validate_is_left_alone(tmp_path):
    spec = tmp_path / "fabric.yaml"
    spec.write_text(SPEC, "utf-8")
    ran = kubernetes(tmp_path, [gpu_node("a1", count=4)], "--into", spec)
    assert (ran.status, spec.read_text("utf-8")) == (1, SPEC)
    assert "error[FG2202]" in ran.err
    assert "fabric.yaml:27:" in ran.err


@pytest.mark.parametrize(
    ("nodes", "flags", "said"),
    [
        (TWO, ["--country=FR"], "the spec has `lab` in DE"),
        ([gpu_node("h1", H100)], [], "say which with `--cluster NAME`"),
        (TWO, ["--site=far", "--cluster=prod"], "is a kueue one at `lab`"),
    ],
)
def test_another_cluster_is_not_overwritten(tmp_path, nodes, flags, said):
    spec = tmp_path / "fabric.yaml"
    spec.write_text(SPEC, "utf-8")
    ran = kubernetes(tmp_path, nodes, "--into", spec, *flags)
    assert (ran.status, spec.read_text("utf-8")) == (1, SPEC)
    assert said in ran.err


def test_a_folder_gets_each_entry_in_its_place(tmp_path):
    folder = tmp_path / "spec"
    folder.mkdir()
    head, rest = SPEC.split("gpu_classes:")
    classes, rest = rest.split("clusters:")
    texts = {"main.yaml": head, "gpu-classes.yml": f"gpu_classes:{classes}", "prod.yaml": f"clusters:{rest}"}
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    ran = kubernetes(tmp_path, [gpu_node("h1", H100)], "--into", folder, "--site=far", "--format=json")
    assert ran.json["written"] == [str(folder / "far.yaml"), str(folder / "gpu-classes.yml")]
    assert list(yaml.safe_load((folder / "far.yaml").read_text("utf-8"))) == ["sites", "clusters"]
    assert set(compiled(folder).fabric.pools) == {"prod/main", "far/h100"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input0.txt", "spec"]


def test_importing_again_keeps_what_people_decided(tmp_path):
    def conf(last):
        return f"ClusterName=hpc\nNodeName=g[1-{last}] Gres=gpu:4 RealMemory=1000\nPartitionName=p Nodes=ALL MaxTime=9"

    spec = tmp_path / "fabric.yaml"
    run("slurm", tmp_path, [conf(4)], "--into", spec)
    given = yaml.safe_load(spec.read_text("utf-8"))
    cluster = given["clusters"]["hpc"]
    pool = cluster["pools"].pop("gpu") | {"gpu": "mine"}
    cluster["pools"] = {"big": pool | {"hosts": "g[1-3]"}, "spare": pool | {"hosts": "g4", "tenants": ["a"]}}
    cluster["enforcement"] = "warn"
    spec.write_text(yaml.dump(given | {"gpu_classes": {"mine": {"model": "a40"}}, "tenants": {"a": {}}}), "utf-8")
    ran = run("slurm", tmp_path, [conf(6)], "--into", spec)
    assert ran.out == "~ clusters.hpc.pools.big.hosts: g[1-3] -> g[1-3,5-6]\n"
    ran = run("slurm", tmp_path, [conf(3)], "--into", spec, "--manage=all")
    cluster = compiled(spec).fabric.clusters["hpc"]
    assert "no node of `hpc/spare`" in ran.err
    assert ("nodes" in cluster.manage, cluster.enforcement, cluster.slurm.partitions) == (
        True,
        "warn",
        {"p": {"MaxTime": 9}},
    )


AWKWARD = """\
x-base: &base
  gpus: 8  # shared
  inner: {a: 1}
one: &one
  first: *base
  second:
    <<: *base
    own: &size 5
  third: {k: *size, l: [1, 2], # why
          m: "#no comment", n: {}}
  list:
  - a  # the first
  - b
  text: |
    # no comment
  blank:
two: *one
# between
---
three:
  deep: {er: {est: 1}}  # last"""


def random_patch(tree, pick, depth=0):
    patch = {}
    for key in pick.sample([*tree, "new"], min(2, len(tree) + 1)):
        if isinstance(tree.get(key), dict) and (depth < 1 or pick.random() < 0.7):
            patch[key] = random_patch(tree[key], pick, depth + 1)
        elif depth:
            patch[key] = pick.choice([GONE, 7, "g[1-2]", "a: #b", ["b", "z"], {"p": {"q": "NO"}}])
    return patch


def comparable(value):
    if isinstance(value, dict) or value is None:
        return {key: comparable(inner) for key, inner in (value or {}).items() if not key.startswith("x-")}
    return sorted(map(str, map(comparable, value))) if isinstance(value, list) else str(value)


class AsText(yaml.SafeLoader):
    """PyYAML's own reading of anchors and merge keys, with every scalar but null as text."""


for tag in ("int", "float", "bool", "timestamp"):
    AsText.add_constructor(f"tag:yaml.org,2002:{tag}", AsText.construct_scalar)


@pytest.mark.parametrize("name", ["awkward", "harbour", "json"])
def test_random_patches_read_back_and_lose_no_comment(name):
    harbour = (ROOT / "specs/harbour.yaml").read_text("utf-8")
    text = {"awkward": AWKWARD, "harbour": harbour, "json": json.dumps(yaml.safe_load(SPEC), indent=1)}[name]
    draft, refused = Draft({"file": text.encode()}, "file"), []
    for seed in range(60 if name == "awkward" else 15):
        patch = random_patch(draft.tree, random.Random(seed))
        try:
            after = draft.patched(patch).text("file")
        except Unreadable as error:
            refused.append(error.diagnostic.code)
            continue
        read = {key: value for document in yaml.load_all(after, AsText) for key, value in (document or {}).items()}
        assert comparable(read) == comparable(applied(pruned(patch, draft.tree), draft.tree)), seed
        for comment in re.findall(r"(?<!\S)# (?!no comment).*", text):
            assert comment in after, seed
    # An inherited key cannot be removed, nor an anchor that is in use.
    assert set(refused) == ({"FG2202"} if name == "awkward" else set())
    assert len(refused) < 12
