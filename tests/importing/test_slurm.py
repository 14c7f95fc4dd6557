import json
import random

import pytest

from fabricgen.importers.documents import Saved
from fabricgen.importers.slurm import accounts, live
from tests.importing.support import fabric_of, inventory, quotas, run
from tests.support import check, cli, errors, shared

SHOWN = """NodeName={name} Arch=x86_64 CoresPerSocket=16
   CPUAlloc=0 CPUEfctv=64 CPUTot=64 CPULoad=0.01
   AvailableFeatures=ib
   Gres=gpu:a40:4(S:0-1)
   NodeAddr={name} NodeHostName={name} Version=24.05.4
   OS=Linux 5.14.0 #1 SMP
   RealMemory=500000 AllocMem=0 FreeMem=N/A Sockets=2 Boards=1
   State=IDLE+DRAIN ThreadsPerCore=2 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A
   Partitions=long,short
   CfgTRES=cpu=64,mem=500000M,billing=64,gres/gpu=4
   Reason=fan Gres=none [root@2030-01-01T00:00:00]
"""
NAMES = ["g1", "g2"]
ENTRY = {"cpus": 64, "sockets": 2, "cores": 16, "threads": 2, "real_memory": 500000, "gres": "gpu:a40:4(S:0-1)"}
ENTRY |= {"partitions": ["long", "short"], "reason": "fan Gres=none"}
FIGURES = {"cpus": 64, "sockets": 2, "cores": 16, "threads": 2, "memory": 500000}
ROW = {key: {"minimum": n, "maximum": n} for key, n in FIGURES.items()}
ROW |= {"node": {"state": ["IDLE", "DRAIN"]}, "nodes": {"nodes": NAMES}, "gres": {"total": "gpu:a40:4(S:0-1)"}}
ROW |= {"features": {"total": "ib"}, "reason": {"description": "fan Gres=none"}}
FORMS = {
    "lines": "\n".join(SHOWN.format(name=name) for name in NAMES),
    "oneliner": "\n".join(" ".join(SHOWN.format(name=name).split()) for name in NAMES),
    "22.05": json.dumps(
        {
            "nodes": [
                ENTRY | {"name": name, "state": "idle", "state_flags": ["DRAIN"], "features": "ib"} for name in NAMES
            ]
        }
    ),
    "24.05": json.dumps(
        {"nodes": [ENTRY | {"name": n, "state": ["IDLE", "DRAIN"], "features": ["ib"]} for n in NAMES]}
    ),
    "sinfo": json.dumps({"sinfo": [ROW | {"partition": {"name": name}} for name in ("short", "long")], "errors": []}),
}
CONF = """ClusterName=hpc
NodeName=a[1-2] Gres=gpu:a40:4
NodeName=t[1-4] Gres=gpu:t4:4
PartitionName=all Nodes=ALL
"""
DUMP = """# A comment.
Cluster - 'hpc':Fairshare=1:QOS='normal'
Parent - 'root'
User - 'root':DefaultAccount='root':AdminLevel='Administrator':Fairshare=1
Account - 'bio_lab':Description='a: b':Organization='x':Fairshare=30:GrpTRES=cpu=64,gres/gpu:a40=4:MaxWall=1-00:00:00
Account - 'physics':Fairshare=10:GrpTRES=gres/gpu=12:QOS='+long,normal'
Parent - 'physics'
Account - 'hep':Fairshare=parent
Account - 'astro':Fairshare=5
Parent - 'hep'
User - 'someone':Partition='all':DefaultAccount='hep':Fairshare=1
"""


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_node_list_reads_the_same(tmp_path, form):
    nodes = live.read(Saved("file", FORMS[form]))
    assert [(one.name, one.state, one.reason, one.usable) for one in nodes] == [
        (name, ("IDLE", "DRAIN"), "fan Gres=none", False) for name in NAMES
    ]
    ran = run("slurm", tmp_path, [FORMS[form]])
    (pool,) = fabric_of(ran).pools.values()
    assert (pool.hosts, pool.partitions, pool.gpu_class.model, pool.gpus) == (("g1", "g2"), ("long", "short"), "a40", 8)
    assert (pool.cpus, pool.memory, pool.slurm.sockets, pool.slurm.features) == (64, 500000 * 2**20, 2, ("ib",))
    assert "`g[1-2]` are down or drained now" in ran.err


def test_files_combine_in_any_order(tmp_path):
    conf = "ClusterName=hpc\nNodeName=g1 CPUs=64 Gres=gpu:4\nPartitionName=short Nodes=g1\nTopologyPlugin=topology/tree"
    texts = [DUMP, FORMS["lines"], "SwitchName=s Nodes=g[1-2]", conf]
    one, other = run("slurm", tmp_path, texts), run("slurm", tmp_path, texts[::-1])
    cluster = fabric_of(one).clusters["hpc"]
    assert one.out == other.out
    assert {(pool.hosts, pool.gpu_class.model) for pool in cluster.pools.values()} == {
        (("g1",), "a40"),
        (("g2",), "a40"),
    }
    assert (cluster.version, cluster.fabric.switches["s"].hosts) == ("24.05", ("g1", "g2"))


def test_accounts_become_tenants(tmp_path):
    ran = run("slurm", tmp_path, [CONF, DUMP])
    fabric = fabric_of(ran)
    assert {name: (one.weight, one.accounts) for name, one in fabric.tenants.items()} == {
        "bio-lab": (30, ("bio_lab",)),
        "physics": (10, ("astro", "hep")),
    }
    limits = {key: quota[1] for key, quota in quotas(fabric).items()}
    assert limits == {("bio-lab", "a40"): 4, ("physics", "a40"): 4, ("physics", "t4"): 8}
    for lost in ("GrpTRES cpu", "maxwall", "qos", "accounts below a tenant's"):
        assert lost in ran.err


def test_accounts_can_follow_the_nodes(tmp_path):
    spec = tmp_path / "fabric.yaml"
    for text in (CONF, DUMP):
        assert run("slurm", tmp_path, [text], "--into", spec).status == 0
    both, apart = fabric_of(run("slurm", tmp_path, [CONF, DUMP])), check(spec).compiled.fabric
    assert (inventory(apart), quotas(apart)) == (inventory(both), quotas(both))


def test_a_limit_over_pools_stays_divided_as_people_left_it(tmp_path):
    spec = tmp_path / "fabric.yaml"
    run("slurm", tmp_path, [CONF, DUMP], "--into", spec)
    text = spec.read_text()
    spec.write_text(text.replace("{limit: 4}\n      hpc/t4: {limit: 8}", "{limit: 2}\n      hpc/t4: {limit: 10}"))
    assert spec.read_text() != text
    assert run("slurm", tmp_path, [CONF, DUMP], "--into", spec).out == ""
    ran = run(
        "slurm", tmp_path, [CONF, DUMP.replace("gpu=12", "gpu=18").replace(",gres/gpu:a40=4", "")], "--into", spec
    )
    assert "~ tenants.physics.quotas.hpc/t4.limit: 10 -> 12\n" in ran.out
    assert "`bio-lab` keeps its limit in `hpc/a40`" in ran.err


def test_a_newer_dump_has_its_qos():
    dump = accounts.read(Saved("file", "QOS - 'big':Description='b':GrpTRES=gres/gpu:a40=2,mem=1G\n" + DUMP))
    assert dump.qos["big"].tres() == {"gres/gpu:a40": 2, "mem": 2**30}
    assert [(one.parent, one.shares) for one in dump.accounts.values()][-2:] == [("physics", None), ("physics", 5)]


@pytest.mark.parametrize("site", ["cirrus", "ub-hpc", "shine", "slac-dev"])
def test_a_real_site_manages_little_and_imports_again_to_no_change(tmp_path, site):
    spec = tmp_path / "fabric.yaml"
    command = ["import", "slurm", shared(f"real/clusters/slurm/{site}"), "--site=a", "--country=US", "--into", spec]
    assert cli(*command).status == 0
    report = check(spec)
    (cluster,) = report.compiled.fabric.clusters.values()
    assert (cluster.manage, cluster.enforcement) == (("policy",), "audit")
    assert [one.message for one in report.diagnostics if one.severity == "warning"] == []
    assert cli(*command, "--format=json").json["written"] == []


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ([FORMS["lines"][:-300]], "cut short"),
        ([FORMS["sinfo"][:-30]], "not valid JSON"),
        (['{"errors": [{"description": "Unable to query"}], "nodes": []}'], "`Unable to query`"),
        (['{"kind": "List", "items": []}'], "neither `nodes` nor `sinfo`"),
        (["apiVersion: v1\nkind: List\n"], "import kubernetes"),
        (["PARTITION AVAIL  TIMELIMIT\nall up infinite"], "sinfo's table"),
        ([CONF, DUMP.replace("'hpc'", "'other'")], "one cluster at a time"),
        ([CONF, DUMP.replace("Parent - 'hep'", "Parent - 'nobody'")], "input1.txt:10:"),
        ([CONF, DUMP.replace("=30", "=lots")], "input1.txt:5:"),
    ],
)
def test_bad_output_names_the_cause(tmp_path, texts, said):
    ran = run("slurm", tmp_path, texts)
    assert (ran.status, ran.out, ran.err.count("error[FG2201]")) == (1, "", 1)
    assert said in ran.err


def test_damaged_output_gives_a_valid_spec_or_an_error(tmp_path):
    for seed in range(36):
        pick = random.Random(seed)
        texts = [pick.choice(list(FORMS.values())), DUMP]
        for index in pick.choices((0, 1), k=2):
            at, slip = pick.randrange(len(texts[index])), pick.choice([*"\n '\":,=[]0-\xe9{", "", "999999"])
            texts[index] = texts[index][:at] + slip + texts[index][at + pick.randint(0, 4) :]
        ran = run("slurm", tmp_path, texts, *["--manage=all"] * (seed % 2))
        assert errors(ran.out) == [] if ran.status == 0 else ran.status == 1 and "error[FG2" in ran.err, seed
