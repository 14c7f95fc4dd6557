"""The output in real Slurm daemons."""

import re
import shutil
import tempfile

import pytest

from fabricgen.verify.slurm.controller import complaints
from tests.slurm.support import GPUS, files, running, spec, verified, written
from tests.support import cli, example_specs, generate, shared, spec_path

SITES = {"cirrus": (407, 152), "ub-hpc": (974, 68), "shine": (5, 38), "slac-dev": (3, 12)}


def imported(site, *flags):
    ran = cli(
        "import", "slurm", shared(f"real/clusters/slurm/{site}/slurm.conf"), "--site", site, "--country", "US", *flags
    )
    assert ran.status == 0
    return ran.out


def site_lines(site, *kinds):
    """The site's own lines of these kinds, without the settings that need its database."""
    text = "\n".join(path.read_text() for path in sorted(shared(f"real/clusters/slurm/{site}").glob("sl*.conf")))
    kept = "\n".join(line for line in text.splitlines() if line.lower().startswith(kinds))
    return re.sub(r"(?i)\s(\w*QOS|PreemptMode|TRESBillingWeights)=\S+", "", kept) + "\n"


@pytest.mark.parametrize("name", example_specs())
def test_every_example_loads(name, box, tmp_path):
    results = verified(generate(spec_path(name), tmp_path))
    assert [one for one in results if one.status != "passed"] == []
    assert sum(one.tool == "slurmctld" for one in results) == len(list(tmp_path.glob("clusters/*/slurm")))


@pytest.mark.parametrize("site", SITES)
def test_a_real_site_has_its_counts(site, tmp_path):
    (tmp_path / "spec.yaml").write_text(imported(site), "utf-8")
    counts = cli("inventory", tmp_path / "spec.yaml", "--format", "json").json
    assert (counts["nodes"], counts["gpus"]) == SITES[site]


@pytest.mark.parametrize("site", SITES)
def test_a_real_site_comes_back_with_the_same_partitions(site, box, tmp_path):
    own = "ClusterName=site\nSelectType=select/cons_tres\n" + site_lines(site, "grestypes", "nodename", "partitionname")
    with running(box, written(tmp_path / "own", {"slurm.conf": own}), database=False) as controller:
        before = controller.partitions()
    with running(box, written(tmp_path / "new", files(imported(site, "--manage", "all")))) as controller:
        after = controller.partitions()
        assert controller.complaints() == []
    assert len(set().union(*after.values())) == SITES[site][0]
    assert {name: hosts for name, hosts in after.items() if name != "unassigned"} == before


def test_a_fragment_loads_inside_a_sites_own_file(box, tmp_path):
    made = files(spec_path("adopted"))
    own = "Include fabricgen.conf\nClusterName=hpc\nAccountingStorageType=accounting_storage/slurmdbd\n"
    own += "SelectType=select/cons_tres\nPriorityWeightQOS=0\n" + site_lines("slac-dev", "gres", "node", "partition")
    with running(box, written(tmp_path, made | {"slurm.conf": own})) as controller:
        assert controller.partitions() == {"shared": {"ocio-gpu01", "ocio-gpu02", "ocio-gpu03"}}
        ran = controller.load_accounts()
    assert ran == (0, "warning: PriorityWeightQOS in slurm.conf: at 0, guarantees have no effect\n")


def test_a_fragment_that_preempts_says_what_the_sites_own_file_undoes(box, tmp_path):
    text = spec_path("adopted").read_text().replace("enforcement: audit", "scheduling: {preemption: {signal: usr2}}")
    own = "Include fabricgen.conf\nClusterName=hpc\nAccountingStorageType=accounting_storage/slurmdbd\n"
    own += "SelectType=select/cons_tres\nSlurmctldParameters=enable_configless\n"
    own += "GresTypes=gpu\nNodeName=g001 NodeAddr=127.1.0.1 Gres=gpu:8\nPartitionName=short Nodes=g001 Default=YES\n"
    with running(box, written(tmp_path, files(text) | {"slurm.conf": own})) as controller:
        assert re.search("PreemptType *= preempt/qos", controller.run("scontrol", "show", "config").output)
        ran = controller.load_accounts()
    assert (ran.status, re.findall(r"warning: (\w+)", ran.output)) == (0, ["SlurmctldParameters"])


def test_blocks_are_not_passed_by_a_slurm_that_lacks_them(box, tmp_path):
    source = spec(fabric={"switches": {"rack": {"hosts": "g[1-4]"}}}, slurm={"topology": "block"})
    results = {one.target.rpartition("/")[2]: one.status for one in verified(generate(source, tmp_path))}
    old = re.search(r"\d+", box.run("slurmctld", "-V").output)[0] < "24"
    assert (results["slurm.conf"], results.get("topology.conf")) == ("passed", "missing" if old else None)


def test_every_kind_of_pool_loads(box, tmp_path):
    mixed = {"gres": "gpu:a:6,gpu:B:2,nvme:1", "devices": {"a": "/dev/nvidia[0-5]", "B": "/dev/nvidia[6,7]"}}
    kinds = {
        "mig": {"sharing": {"mig": {"3g.40gb": 1, "1g.10gb+me": 1}}},
        "shards": {"sharing": {"time_slice": 4}},
        "mps": {"sharing": {"mps": 4}},
        "amd": {"gpu": "mi300x", "slurm": {"devices": {"mi300x": "/dev/dri/renderD[128-135]"}}},
        "cpx": {"gpu": "mi300x", "sharing": {"partition": "cpx"}},
        "mixed": {"slurm": mixed | {"sockets": 2, "features": ["a:b"]}},
        "later": {"overrides": {"slurm": {"State": "FUTURE", "Reason": "a #b\\"}}},
    }
    pools = {name: GPUS | {"hosts": f"{name}[1-2]"} | more for name, more in kinds.items()}
    pools |= {"bare": {"nodes": 2}, "empty": {"nodes": 0}}
    quotas = {f"hpc/{name}": {"guaranteed": 2, "limit": 4} for name in kinds}
    quotas["hpc/amd"] = {"guaranteed": 8, "lend": 0}
    wiring = {"switches": {"a": {"hosts": "mig[1-2]"}, "b": {"hosts": "amd[1-2]"}, "top": {"switches": ["a", "b"]}}}
    tenants = {"T.1": {"quotas": quotas, "accounts": ["x-1", "y_2"], "weight": 0.5}, "u": {}}
    tenants["T.1"] |= {"projects": {"P.q": {"quotas": {"hpc/mps": {"guaranteed": 1, "limit": 2}}}}}
    tenants["u"] = {"budgets": [{"gpu_hours": 10**12, "per": per} for per in ("day", "month", "quarter")]}
    scheduling = {"preemption": {"signal": "int"}, "half_life": "30000 d", "starvation": "1 s"}
    priorities = {"Up": {"value": 10**6, "preempts": True}, "down": {"value": -(10**6), "tenants": ["u"]}}
    source = spec(pools, tenants, fabric=wiring, scheduling=scheduling) | {"priorities": priorities}
    results = verified(generate(source, tmp_path))
    assert [(one.tool, one.status, one.detail) for one in results] == [
        (tool, "passed", "") for tool in ("slurmctld", "sbatch", "slurmdbd", "squeue", "squeue", "slurmd")
    ]


def test_shares_limits_and_guarantees_hold_and_follow_the_spec(box, tmp_path):
    def source(weight, quota):
        tenants = {"a": {"weight": weight, "accounts": ["a1", "a2"], "quotas": {"hpc/h100": quota}}, "b": {}}
        pools = {"h100": GPUS | {"tenants": ["a"]}, "cpu": {"hosts": "c1", "cpus": 4, "memory": "8 GiB"}}
        return files(spec(pools, tenants, overrides={"slurm": {"ClusterName": "live", "MailDomain": "a #b"}}))

    def table(*what):
        return controller.run("sacctmgr", "-nP", "show", *what).output.splitlines()

    def submit(account, gpus, *more):
        flags = [f"--account={account}", "--partition=h100", f"--gpus={gpus}", *more]
        return controller.run("sbatch", *flags, "--wrap=true").output

    with running(box, written(tmp_path, source(3, {"guaranteed": 4, "limit": 8}))) as controller:
        held = ("assoc", "cluster=live", "format=account,share,grptres")
        assert controller.load_accounts() == (0, "")
        assert {"a|3|gres/gpu:h100=8,gres/gpu=8", "a1|1|", "b|1|"} <= set(table(*held))
        assert "MailDomain = a #b" in re.sub(" +", " ", controller.run("scontrol", "show", "config").output)
        assert controller.run("sacctmgr", "-i", "add", "user", box.user, "account=a1,b", "cluster=live").status == 0
        assert "Submitted" in submit("a1", 8)
        assert "Submitted" in submit("a1", 4, "--qos=a-hpc-h100")
        assert controller.run("sacctmgr", "-i", "modify", "qos", "normal", "set", "flags=DenyOnLimit").status == 0
        assert "AssocGrpGRES" in submit("a1", 9)
        assert "QOSGrpGRES" in submit("a1", 5, "--qos=a-hpc-h100")
        assert "Invalid qos" in submit("b", 0, "--partition=cpu", "--qos=a-hpc-h100")
        assert "refuses this job (tenant)" in submit("b", 1)

        assert controller.run("scancel", "--account=a1").status == 0
        assert controller.load_accounts() == (0, "")
        written(controller.folder, {name: text for name, text in source(5, {}).items() if name.startswith("accounts")})
        assert controller.load_accounts() == (0, "")
        assert "a|5|" in table(*held)
        assert "a-hpc-h100" not in table("qos", "format=name")


@pytest.mark.parametrize(
    ("file", "old", "new", "tool"),
    [
        ("slurm.conf", "SchedulerType", "SchedulerKind", "slurmctld"),
        ("slurm.conf", "CPUs=112", "CPUs=112 Sockets=3 CoresPerSocket=5", "slurmctld"),
        ("gres.conf", "[0-7]", "[0-7] Count=3", "slurmd"),
        ("accounts.cfg", "Fairshare", "Fairness", "slurmdbd"),
    ],
)
def test_broken_output_fails(file, old, new, tool, box, tmp_path):
    path = generate(spec(tenants={"a": {}}), tmp_path) / "clusters/hpc/slurm" / file
    path.write_text(path.read_text().replace(old, new))
    assert [one.tool for one in verified(tmp_path) if one.status == "failed"][:1] == [tool]


def test_without_a_database_the_accounts_are_missing_and_nothing_is_left(box, tmp_path, monkeypatch):
    which, out = shutil.which, generate(spec(tenants={"a": {}}), tmp_path / "out")
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "mariadbd" else which(name))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert {one.tool: one.status for one in verified(out)} == {
        "slurmctld": "passed",
        "sbatch": "passed",
        "slurmdbd": "missing",
        "squeue": "passed",
        "slurmd": "passed",
    }
    assert list(tmp_path.iterdir()) == [out]


def test_without_slurm_nothing_passes(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [one.status for one in verified(generate(spec(), tmp_path))] == ["missing"]


def test_a_busy_machine_is_no_fault_of_the_files():
    log = "error: High latency for 1000 calls to gettimeofday(): 4092 microseconds\nerror: Parse error in file"
    assert complaints(log) == ["error: Parse error in file"]
