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


def slurm_conf(text):
    """It is refused, or it gives a valid spec."""
    from tests.support import cli, errors

    with tempfile.TemporaryDirectory() as folder:
        # An include could name any file of this machine.
        (path := Path(folder, "slurm.conf")).write_text(text.replace("/", "_"), "utf-8")
        ran = cli("import", "slurm", path, "--site", "s", "--country", "DE")
    assert ran.status in (0, 1)
    assert ran.status or errors(ran.out) == []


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
