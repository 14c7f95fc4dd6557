"""`drift --live` against a real slurmctld and slurmdbd that hold the generated output."""

import json
import os
import sys

from tests.drift.support import found, line_of, pool, spec, write_spec
from tests.slurm.conftest import box as box
from tests.slurm.support import files, running, written
from tests.support import ROOT, cli

POOLS = {
    "main": pool(),
    "sliced": pool(gpu="a100", hosts="s[1-2]", gpus_per_node=2, sharing={"time_slice": 4}),
    "small": pool(gpu="a100", hosts="m1", gpus_per_node=2, sharing={"mig": {"3g.40gb": 2}}),
    "cpu": {"nodes": 2, "cpus": 8, "memory": "8 GiB"},
}
TENANTS = {
    "imaging": {
        "weight": 2.5,
        "quotas": {"hpc/main": {"guaranteed": 8, "limit": 16}, "hpc/sliced": {"limit": 4}},
        "projects": {"lungs": {"weight": 0.5, "quotas": {"hpc/main": {"guaranteed": 2}}}},
        "budgets": [{"per": "month", "gpu_hours": 100}],
    },
    "physics": {"accounts": ["hep", "astro"], "quotas": {"hpc/main": {"guaranteed": 4}}},
    "students": {"weight": 1},
}
SPEC = spec(POOLS, tenants=TENANTS, exempt=["admins"]) | {
    "priorities": {"urgent": {"value": 9, "tenants": ["physics"]}}
}


def live(controller, path):
    python = ("env", f"PYTHONPATH={ROOT}{os.pathsep}{os.environ.get('PYTHONPATH', '')}", sys.executable)
    ran = controller.run(*python, "-m", "fabricgen", "drift", path, "--live", "--format=json")
    assert ran.output.startswith("{"), ran.output
    result = json.loads(ran.output)
    result["diagnostics"] = [one for one in result["diagnostics"] if "not responding" not in one["message"]]
    return ran.status, result


def change(controller, *commands):
    for command in commands:
        ran = controller.run(*command.split())
        assert ran.status == 0, (command, ran.output)


def test_an_untouched_cluster_shows_none_and_each_edit_is_found(box, tmp_path):
    path, texts = write_spec(tmp_path, SPEC), files(SPEC)
    with running(box, written(tmp_path / "as-generated", texts)) as controller:
        assert controller.load_accounts().status == 0
        change(controller, "sacctmgr -i add account admins", "sacctmgr -i add user nobody account=students")
        status, result = live(controller, path)
        assert (status, result["diagnostics"]) == (0, [])
        assert [one["what"] for one in result["compared"]] == [
            "9 nodes as Slurm has them",
            "quotas: 8 accounts",
            "quotas: 6 QOS",
        ]

    conf = texts["slurm.conf"].replace("g[1-4]", "g[1-3]").replace("3g.40gb:4", "1g.10gb:14")
    conf = conf.replace("gpu:h100:8", "gpu:h100:7").replace("shard:8", "shard:16")
    conf += "NodeName=x[1-2] CPUs=1 Gres=gpu:h100:8\n"
    with running(box, written(tmp_path / "edited", texts | {"slurm.conf": conf})) as controller:
        change(
            controller,
            "scontrol update nodename=s1 state=down reason=smoke",
            "scontrol update nodename=s2 state=drain reason=firmware",
            "scontrol update partitionname=cpu nodes=hpc-cpu-[001-002],m1",
            "sacctmgr -i modify account imaging set grptres=gres/gpu:h100=30",
            "sacctmgr -i modify account imaging-lungs set fairshare=50",
            "sacctmgr -i modify account astro set maxjobs=1",
            "sacctmgr -i modify account hep set qos+=imaging-hpc-main",
            "sacctmgr -i modify qos physics-hpc-main set grptres=gres/gpu=32",
            "sacctmgr -i delete qos imaging-lungs-hpc-main",
            "sacctmgr -i delete user nobody",
            "sacctmgr -i delete account students",
            "sacctmgr -i add account friends fairshare=1000",
        )
        status, result = live(controller, path)
        change(controller, f"sacctmgr dump hpc file={tmp_path}/dump")
        (tmp_path / "nodes").write_text(controller.run("scontrol", "show", "nodes").output)
        (tmp_path / "qos").write_text(controller.run("sacctmgr", "-P", "show", "qos").output)
    assert status == 1
    assert found(result) == [
        ("FG2601", "main.hosts"),
        ("FG2602", "clusters.hpc.pools"),
        ("FG2603", "main.gpus_per_node"),
        ("FG2608", "sliced.sharing.time_slice"),
        ("FG2608", "small.sharing.mig"),
        ("FG2610", "sliced"),
        ("FG2613", "tenants.imaging.projects.lungs.quotas.hpc/main.guaranteed"),
        ("FG2613", "tenants.imaging.projects.lungs.weight"),
        ("FG2613", "tenants.imaging.quotas.hpc/main.guaranteed"),
        ("FG2613", "tenants.imaging.quotas.hpc/main.limit"),
        ("FG2613", "tenants.physics.accounts"),
        ("FG2613", "tenants.physics.quotas.hpc/main.guaranteed"),
        ("FG2614", "tenants.imaging.projects.lungs.quotas.hpc/main.guaranteed"),
        ("FG2614", "tenants.students"),
        ("FG2615", "clusters.hpc"),
        ("FG2616", "small.partitions"),
        ("FG2617", "sliced"),
    ]
    by_path = {one["path"]: one for one in result["diagnostics"]}
    limit = by_path["tenants.imaging.quotas.hpc/main.limit"]
    assert line_of(tmp_path, limit) == "limit: 16"
    assert limit["message"].endswith("`GrpTRES` of `gres/gpu:h100` is 30, where the spec gives 16")
    assert by_path["clusters.hpc.pools.main.hosts"]["nodes"] == ["g4"]

    saved = cli("drift", path, *(tmp_path / name for name in ("dump", "nodes", "qos")), "--format=json").json
    assert [one for one in found(saved) if one[0] != "FG2617"] == found(result)[:-1]
