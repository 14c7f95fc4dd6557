"""A spec against the files that it was imported from, untouched and edited."""

import json

import pytest
import yaml

from tests.drift.support import found, gaps, kube_node, listing, slurm_node
from tests.support import cli, shared

DUMP = """\
Cluster - 'hpc':Fairshare=1:QOS='normal'
Parent - 'root'
Account - 'physics':Fairshare=30:GrpTRES=cpu=100,gres/gpu=12
Account - 'bio':Fairshare=10
Account - 'chem':Fairshare=20:GrpTRES=gres/gpu=4
Parent - 'physics'
Account - 'hep':Fairshare=1
"""


def thing(api, kind, name, spec, **metadata):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def kueue(name, nominal, borrowing, weight):
    api = "kueue.x-k8s.io/v1beta1"
    resource = {"name": "nvidia.com/gpu", "nominalQuota": nominal, "borrowingLimit": borrowing}
    groups = [{"coveredResources": ["nvidia.com/gpu"], "flavors": [{"name": "any", "resources": [resource]}]}]
    spec = {"cohort": "all", "namespaceSelector": {}, "resourceGroups": groups, "fairSharing": {"weight": weight}}
    local = thing(api, "LocalQueue", "main", {"clusterQueue": f"{name}-cq"}, namespace=f"team-{name}")
    return thing(api, "ClusterQueue", f"{name}-cq", spec), local


def volcano(name, most, weight):
    spec = {"weight": weight, "capability": {"nvidia.com/gpu": most}}
    return thing("scheduling.volcano.sh/v1beta1", "Queue", name, spec)


NODES = [kube_node(f"g{n}", None) for n in range(4)]
FLAVOR = thing("kueue.x-k8s.io/v1beta1", "ResourceFlavor", "any", {})
SITES = {
    "slurm": ["".join(slurm_node(f"g{n}") for n in range(4)), DUMP],
    "kueue": [json.dumps(listing(*NODES, FLAVOR, *kueue("physics", 9, 3, 30), *kueue("chem", 5, 1, 20)))],
    "volcano": [json.dumps(listing(*NODES, volcano("physics", 12, 30), volcano("chem", 4, 20)))],
}


def imported(folder, system, *files):
    ran = cli("import", system, *files, "--site", "lab", "--country", "NO")
    assert ran.status == 0, ran.err
    (folder / "spec.yaml").write_text(ran.out, "utf-8")
    return folder / "spec.yaml"


@pytest.mark.parametrize(
    "name",
    [
        *(f"slurm/{site}" for site in ("cirrus", "ub-hpc", "shine", "slac-dev")),
        *(f"kubernetes/{site}-nodes.json" for site in ("openpai", "dlworkspace")),
    ],
)
def test_real_sites_show_no_drift(tmp_path, name):
    path = shared(f"real/clusters/{name}")
    ran = cli("drift", imported(tmp_path, name.partition("/")[0], path), path, "--format=json")
    assert (ran.status, [code for code, _ in found(ran.json) if code != "FG2617"]) == (0, [])
    assert "has them" in ran.json["compared"][0]["what"] and "not recognised" not in gaps(ran.json)


@pytest.mark.parametrize(
    ("site", "edits"),
    [
        (
            "slurm",
            {
                ("gres/gpu=12", "gres/gpu=20"): ["FG2613 physics.limit"],
                (":GrpTRES=gres/gpu=4", ""): ["FG2613 chem.limit"],
                ("Fairshare=10", "Fairshare=11"): ["FG2613 bio.weight"],
                ("0", "00"): [],
                ("'chem'", "'art'"): ["FG2614 chem.h100", "FG2615 hpc.hpc"],
            },
        ),
        (
            "kueue",
            {
                ('"nominalQuota": 9', '"nominalQuota": "9000m"'): [],
                ('"nominalQuota": 9', '"nominalQuota": 10'): ["FG2613 physics.guaranteed", "FG2613 physics.limit"],
                ('"weight": 20', '"weight": 2'): ["FG2613 chem.weight"],
                ("chem", "art"): ["FG2614 chem.h100", "FG2615 lab.lab"],
            },
        ),
        (
            "volcano",
            {
                ('gpu": 12', 'gpu": 13'): ["FG2613 physics.limit"],
                ('"weight": 20', '"weight": 2'): ["FG2613 chem.weight"],
            },
        ),
    ],
)
def test_quotas_that_are_not_managed(tmp_path, site, edits):
    files = [tmp_path / f"saved{number}" for number in range(len(SITES[site]))]
    for file, text in zip(files, SITES[site], strict=True):
        file.write_text(text, "utf-8")
    path = imported(tmp_path, "slurm" if site == "slurm" else "kubernetes", *files)
    assert yaml.safe_load(path.read_text("utf-8"))["tenants"]["physics"]["quotas"]
    for (old, new), expected in {("", ""): [], **edits}.items():
        edited = SITES[site][-1].replace(old, new)
        assert old == new or edited != SITES[site][-1]
        files[-1].write_text(edited, "utf-8")
        result = cli("drift", path, *files, "--format=json").json
        steps = [(code, where.replace("/", ".").split(".")) for code, where in found(result)]
        assert [f"{code} {where[1]}.{where[-1]}" for code, where in steps] == expected, (old, new)
        assert "quotas: its own" in result["compared"][1]["what"]
