"""For each parser: what must hold whatever the text, and some text to start from."""

import tempfile
from contextlib import suppress
from pathlib import Path

from fabricgen.audit.ingest import comment
from fabricgen.spec import dates, hostlist, units
from fabricgen.spec.table import read_table
from fabricgen.spec.tree import Unreadable
from fabricgen.spec.units import Invalid

KINDS = [units.SIZE, units.BANDWIDTH, units.DURATION, units.POWER, units.TEMPERATURE, units.SHARE, units.COUNT]


def quantities(text):
    for kind in KINDS:
        with suppress(Invalid):
            value = float(kind.parse(text))
            if value == 0 or 1e-9 < value < 1e24:
                assert float(kind.parse(kind.format(value))) == value
                assert kind.rounded(value)


def days(text):
    for read in (dates.day, dates.instant):
        try:
            value = read(text)
        except Invalid:
            continue
        assert read(value.isoformat()) == value


def hosts(text):
    try:
        names = hostlist.as_written(text)
    except Invalid:
        return
    if len(names) < 2000:
        assert hostlist.as_written(hostlist.in_order(names)) == names
        assert hostlist.expand(hostlist.compress(names)) == tuple(sorted(set(names), key=hostlist.natural))


def comments(text):
    """No text that follows can take a dataset away."""
    assert "a" in comment.read(f"datasets=a {text}", {"b c"})[0]
    comment.read(text, {"b c"})


def tables(text):
    with tempfile.TemporaryDirectory() as folder, suppress(Unreadable):
        (path := Path(folder, "t.csv")).write_text(text, "utf-8")
        assert all({"a", "b"} <= row.cells.keys() for row in read_table(path, ("a", "b")))


def _imported(system, *texts):
    """It is refused, or it gives a valid spec."""
    from tests.support import cli, errors

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("slurm.conf", "more")[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            # An include could name any file of this machine.
            path.write_text(text.replace("/", "_") if "include" in text.lower() else text, "utf-8")
        ran = cli("import", system, *paths, "--site", "s", "--country", "DE")
    assert ran.status in (0, 1)
    assert ran.status or errors(ran.out) == []


def slurm_conf(text):
    _imported("slurm", text)


def scontrol(text):
    _imported("slurm", text)


def sacctmgr(text):
    _imported("slurm", "ClusterName=c\nNodeName=g[1-2] Gres=gpu:a40:4\nPartitionName=p Nodes=ALL\n", text)


def node_lists(text):
    _imported("kubernetes", text)


def measured(text):
    from fabricgen.importers import measurements

    with tempfile.TemporaryDirectory() as folder, suppress(Unreadable):
        (path := Path(folder, "all_reduce")).write_text(text, "utf-8")
        reading = measurements.read(path)
        figures = [*(value for _, value in reading.link), *(run.time for run in reading.runs)]
        assert all(0 <= value < 1e18 for value in figures)


def specs(text):
    from tests.support import cli

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "fabric.yaml")).write_text(text, "utf-8")
        ran = cli("validate", path, "--format", "json")
    assert ran.status == any(found["severity"] == "error" for found in ran.json["diagnostics"])


TARGETS = {
    quantities: ["400 Gbps", "1,600.5e3 GB/s", "1h 30m", "1-02:03:04", "P1DT2H", "25%", "70B", "1.8 kW", "512Gi"],
    days: ["2031-06-30", "Mon, 30 June 2031", "30.06.2031", "2031-06-30T18:00:00.5+02:00", "Jun 3 2031 6:00 pm UTC"],
    hosts: ["gpu[01-08,12],login1", "r[1-2]n[0-3]-ib", "a9,a10,a010", "n[098-101]x[1,3]"],
    comments: ["datasets=b,c latency=strict model=x", "note='a b';datasets = \"b c\", d", 'x="\\"" y=datasets=z'],
    tables: ['title\n\na;b;c\n1;"2;\n3";4\n;;\n', "A,B\n1,2\n"],
    slurm_conf: [
        "ClusterName=c\nGresTypes=gpu,shard\nNodeName=DEFAULT CPUs=64 RealMemory=512000 Sockets=2 ThreadsPerCore=2\n"
        "NodeName=g[01-04] Gres=gpu:a100:4,shard:8 Features=ib,x Weight=1\nNodeName=c[1-2] \\\n State=DOWN\n"
        "NodeName=m1 Gres=gpu:1g.10gb:7\nNodeSet=s Feature=ib\nPartitionName=DEFAULT MaxTime=1-00:00\n"
        "PartitionName=p Nodes=s,c1 Default=YES AllowAccounts=a\nPartitionName=all Nodes=ALL\n"
    ],
    scontrol: [
        "NodeName=g1 CoresPerSocket=16\n CPUAlloc=0 CPUTot=64\n AvailableFeatures=ib\n Gres=gpu:a40:4(S:0-1)\n"
        " NodeAddr=a Version=24.05.4\n RealMemory=500000 Sockets=2\n State=IDLE+DRAIN ThreadsPerCore=2 Weight=1\n"
        " Partitions=p,q\n Reason=fan [root@2030]\nPartitionName=p\n Nodes=g[1-2] TotalNodes=1 MaxTime=1:00\n",
        '{"nodes": [{"name": "g1", "cpus": 8, "gres": "gpu:t4:2", "state": ["IDLE"], "partitions": ["p"], '
        '"weight": {"set": true, "number": 2}}], "meta": {"slurm": {"cluster": "c"}}}',
        '{"sinfo": [{"nodes": {"nodes": ["g[1-2]"]}, "cpus": {"minimum": 4, "maximum": 8}, '
        '"gres": {"total": "gpu:t4:2"}, "partition": {"name": "p"}}], "errors": []}',
    ],
    sacctmgr: [
        "QOS - 'long':GrpTRES=gres/gpu=2\nCluster - 'c':Fairshare=1\nParent - 'root'\n"
        "Account - 'a':Description='x: y':Fairshare=3:GrpTRES=cpu=64,gres/gpu:a40=4:QOS='+long'\n"
        "Parent - 'a'\nAccount - 'b':Fairshare=parent\nUser - 'u':Partition='p'\n",
        "Name|Priority|GrpTRES\nnormal|0|gres/gpu=4\n",
    ],
    node_lists: [
        '{"kind": "NodeList", "items": [{"metadata": {"name": "n1", "labels": {"nvidia.com/gpu.product": "Tesla-T4", '
        '"nvidia.com/gpu.count": "2", "nvidia.com/gpu.replicas": "4", "nvidia.com/gpu.memory": "15360"}}, '
        '"spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]}, '
        '"status": {"capacity": {"cpu": "8", "memory": "64Gi", "nvidia.com/gpu": "8"}}}]}',
        "kind: Node\nmetadata: {name: n1, labels: {nvidia.com/gpu.product: A100-SXM4-40GB}}\n"
        "status: {capacity: {cpu: 8, memory: 1Ti, nvidia.com/mig-1g.5gb: 7}}\n---\n"
        "apiVersion: scheduling.volcano.sh/v1beta1\nkind: Queue\nmetadata: {name: q}\n"
        "spec: {weight: 2, capability: {nvidia.com/mig-1g.5gb: 4}}\n",
    ],
    measured: [
        "4 packets transmitted, 3 received\nrtt min/avg/max/mdev = 0.5/1.5/9.0/0.2 ms\n",
        "[  5] 0.00-10.04 sec 10.9 GBytes 9.37 Gbits/sec receiver\n",
        "# Rank 0 Pid 1 on a device 0\n# Rank 1 Pid 1 on b device 0\n# busbw\n"
        "1048576 262144 float sum -1 100.5 10.4 10.4 0 100.5 10.4 10.4 0\n",
    ],
    specs: [
        "fabricgen: 1\nname: n\nx-p: &p {gpu: h, gpus_per_node: 8}\nzones: {eu: {countries: [DE]}}\n"
        "gpu_classes: {h: {model: h100-sxm, rate: 2.1}}\nsites:\n  a: {country: DE, zones: [eu], cidr: 10.0.0.0/16}\n"
        "  b: {country: DE, provider: aws, region: eu-central-1, cidr: 10.1.0.0/16}\n"
        "links: {l: {between: [a, b], kind: vpn, bandwidth: 1 Gbps, rtt: 5 ms, encryption: ipsec}}\n"
        'clusters:\n  c: {site: a, scheduler: slurm, pools: {p: {<<: *p, hosts: "g[1-4]"}}}\n'
        "  k: {site: b, scheduler: kueue, pools: {p: {<<: *p, nodes: 2, sharing: {mig: {1g.10gb: 7}}}}}\n"
        "datasets: {d: {classification: restricted, zones: [eu], at: [a], size: 1 TB}}\n"
        "tenants: {t: {weight: 2, quotas: {c/p: {guaranteed: 8, limit: 16}}}}\n"
    ],
}
