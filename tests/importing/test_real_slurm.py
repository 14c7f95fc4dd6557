"""Into a real slurmctld and slurmdbd, and back."""

import json
import re

import pytest

from fabricgen.importers.slurm.shares import QOS_COMMAND
from tests.importing.support import SAMPLES, fabric_of, inventory, quotas, run
from tests.slurm.conftest import box  # noqa: F401
from tests.slurm.support import GPUS, files, running, spec, written
from tests.support import compiled

POOLS = {
    "train": GPUS | {"slurm": {"sockets": 2, "threads_per_core": 2}},
    "slices": GPUS | {"gpu": "a100", "hosts": "m[1-2]", "gpus_per_node": 4, "sharing": {"mig": {"3g.40gb": 2}}},
    "shared": GPUS | {"gpu": "l4", "hosts": "s1", "gpus_per_node": 2, "sharing": {"time_slice": 4}},
    "cpu": {"hosts": "c[01-03]", "cpus": 64, "memory": "256 GiB"},
}
TENANTS = {
    "red": {
        "weight": 3,
        "quotas": {"hpc/train": {"guaranteed": 12, "limit": 24}, "hpc/shared": {"limit": 6}},
        "projects": {"nlp": {"weight": 2, "quotas": {"hpc/train": {"guaranteed": 4, "limit": 8}}}},
    },
    "blue": {"accounts": ["navy", "sky"], "quotas": {"hpc/slices": {"guaranteed": 2, "limit": 10}}},
}


def shown(controller, *command):
    ran = controller.run(*command)
    assert ran.status == 0, ran.output
    return ran.output


def dumped(controller, cluster):
    shown(controller, "sacctmgr", "dump", cluster, f"file={controller.folder}/dump.cfg")
    return (controller.folder / "dump.cfg").read_text()


def test_a_generated_cluster_comes_back_the_same(box, tmp_path):  # noqa: F811
    source = spec(POOLS, TENANTS)
    source["gpu_classes"] = {"h100": {"model": "h100-sxm"}, "a100": {"model": "a100-sxm-80gb"}, "l4": {"model": "l4"}}
    with running(box, written(tmp_path / "out", files(source))) as controller:
        assert controller.load_accounts().status == 0
        rest = [dumped(controller, "hpc"), shown(controller, *QOS_COMMAND.split())]
        rest.append(shown(controller, "scontrol", "show", "partitions"))
        listings = [shown(controller, "scontrol", *flags, "show", "nodes") for flags in ((), ("-o",))]
        as_json = controller.run("sinfo", "--json")
    before = compiled(source).fabric
    for listing in listings + [as_json.output] * (as_json.status == 0):
        ran = run("slurm", tmp_path, [listing, *rest], "--manage=all")
        after = fabric_of(ran)
        assert (inventory(after), quotas(after)) == (inventory(before), quotas(before))
        assert [(one.weight, one.accounts) for one in after.tenants.values()] == [(1, ("navy", "sky")), (3, ("red",))]
        nodes = [re.findall(r"RealMemory=\d+", files(one)["slurm.conf"]) for one in (source, ran.out)]
        assert nodes[0] == nodes[1]
    into = ["--into", tmp_path / "fabric.yaml"]
    into[1].write_text(json.dumps(source))
    again = run("slurm", tmp_path, [listings[0], *rest], *into, "--site=fra")
    assert (again.status, again.out) == (0, "")
    # Without `quotas` a project has no account of its own, so its account and its guarantee are the tenant's.
    into[1].unlink()
    for flags in ((), ("--manage=all",)):
        assert run("slurm", tmp_path, [listings[0], *rest], *into, *flags).status == 0
        red = compiled(into[1]).fabric.tenants["red"]
        assert (red.accounts, red.quotas) == (("red", "red-nlp"), before.tenants["red"].quotas)


@pytest.fixture
def site():
    own = "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageTRES=gres/gpu\n"
    own += "SelectType=select/cons_tres\n" + (SAMPLES / "slurm.conf").read_text().replace("=hpc", "=own")
    return {"slurm.conf": own, "accounts.cfg": (SAMPLES / "accounts.cfg").read_text().replace("'hpc'", "'own'")}


def test_applying_an_import_changes_no_node_account_or_job(box, tmp_path, site):  # noqa: F811
    def state(controller):
        texts = [shown(controller, "scontrol", "show", what) for what in ("nodes", "partitions", "config")]
        text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]+", "TIME", "".join(texts).replace(str(controller.folder), ""))
        lines = [line for line in text.splitlines() if not line.startswith(("HASH_VAL", "NEXT_JOB_ID"))]
        return {*lines, *dumped(controller, "own").splitlines()}

    def submit(controller):
        """Under `root`, which is no tenant's."""
        return controller.run("sbatch", "--hold", "--account=root", "-p", "train", "--gpus=1", "--wrap=true")

    with running(box, written(tmp_path / "before", site)) as controller:
        shown(controller, "sacctmgr", "-i", "load", f"file={controller.folder}/accounts.cfg")
        before, job = state(controller), submit(controller)
        ran = run("slurm", tmp_path, [site["slurm.conf"], dumped(controller, "own")])
    made = files(ran.out)
    assert sorted(made) == ["fabricgen.conf", "job_submit.lua"]
    made["slurm.conf"] = "Include fabricgen.conf\n" + site["slurm.conf"]
    with running(box, written(tmp_path / "after", made)) as controller:
        assert [line.split() for line in state(controller) - before] == [["JobSubmitPlugins", "=", "lua"]]
        assert submit(controller) == job
        assert job.status == 0
        assert "fabricgen audit" in controller.log.read_text()
