"""Nodes' reports against the spec."""

import json
import random
from datetime import timedelta

import pytest

from fabricgen.agent.report import Report
from fabricgen.drift.pools import Pools
from tests.drift.support import DRIVER, PRODUCTS, VBIOS, drift, found, gaps, line_of, pool, report, spec
from tests.support import NOW, compiled

PINNED = spec({"main": pool(driver={"version": DRIVER, "firmware": VBIOS})})


def mig(*profiles, enabled=True):
    return {"mig": {"enabled": enabled, "instances": [{"profile": one} for one in profiles]}}


@pytest.mark.parametrize(
    ("given", "code", "line"),
    [
        (report(count=7), "FG2603", "gpus_per_node: 8"),
        (report(count=9), "FG2603", "gpus_per_node: 8"),
        (report(third={"model": "NVIDIA H100 PCIe"}), "FG2604", "gpu: h100"),
        (report(each={"vendor": "amd", "model": None}), "FG2604", "gpu: h100"),
        (report(third={"memory_bytes": 40 * 2**30}), "FG2605", "gpu: h100"),
        (report(driver="580.95.050"), "FG2606", f"version: {DRIVER}"),
        (report(third={"firmware": {"vbios": "96.00.74.00.01"}}), "FG2607", f"firmware: {VBIOS}"),
        (report(third=mig("7g.80gb")), "FG2608", "main:"),
        (report(third={"power": {"cap_watts": 400, "default_cap_watts": 700}}), "FG2609", "main:"),
        (report(third={"ecc": {"uncorrected": 2}}), "FG2610", "main:"),
        (report(third={"lost": True, "model": None}), "FG2610", "main:"),
        (report(count=0, attached=None, problems=[{"kind": "no_driver", "message": "none"}]), "FG2610", "main:"),
        (report(third={"nvlink": {"links": 18, "active": 17}}), "FG2611", "main:"),
        (report(each={"nvlink": {"links": 18, "active": 0}}), "FG2611", "main:"),
        (report(third={"pcie": {"width": 8, "max_width": 16}}), "FG2611", "main:"),
        (report(node="g9"), "FG2602", "pools:"),
        (report(cluster="elsewhere"), "FG2602", "clusters:"),
    ],
)
def test_each_kind_is_found_once_at_its_line(tmp_path, given, code, line):
    ran = drift(tmp_path, PINNED, given)
    (finding,) = ran.json["diagnostics"]
    assert (ran.status, finding["code"], line_of(tmp_path, finding)) == (1, code, line)
    assert finding["nodes"] == [given["node"]]


@pytest.mark.parametrize(
    ("own", "given"),
    [
        ({}, report(node="G1.example.org", cluster=None)),
        ({"driver": {"version": "580"}}, report()),
        ({"driver": {"version": "580.95.5"}}, report()),
        ({}, report(each={"pcie": {"generation": 1, "max_generation": 5, "width": 16, "max_width": 16}})),
        ({}, report(each={"throttling": ["sw_power_cap"], "ecc": {"corrected": 9}})),
        ({"gpus_per_node": 1}, report(count=1, each={"nvlink": {"links": 18, "active": 0}})),
        ({"power": {"cap": "500 W"}}, report(each={"power": {"cap_watts": 500, "default_cap_watts": 700}})),
        ({"sharing": {"time_slice": 4}}, report()),
        (
            {"sharing": {"mig": {"3g.40gb": 2}}},
            report(each=mig("3g.40gb", "3g.40gb") | {"nvlink": {"links": 18, "active": 0}}),
        ),
    ],
)
def test_what_is_no_drift(tmp_path, own, given):
    ran = drift(tmp_path, spec({"main": pool(**own)}), given)
    assert (ran.status, ran.json["diagnostics"]) == (0, [])
    assert ran.json["compared"][0]["what"] == "GPUs: the reports of 1 node"


@pytest.mark.parametrize(
    ("third", "text"),
    [
        (mig("3g.40gb", "2g.20gb"), "a GPU has 1 of 2g.20gb and 1 of 3g.40gb, where the spec has 2 of 3g.40gb"),
        (mig(), "a GPU has no instance"),
        (mig(enabled=False), "MIG is off"),
        (mig(None, None, None), "a GPU has 3 MIG instances"),
    ],
)
def test_mig_layouts(tmp_path, third, text):
    source = spec({"main": pool(sharing={"mig": {"3g.40gb": 2}})})
    (finding,) = drift(tmp_path, source, report(each=mig("3g.40gb", "3g.40gb"), third=third)).json["diagnostics"]
    assert text in finding["message"] and finding["working"] == ["`g1`: GPU 2"]


def test_a_canary_is_held_to_its_own_version(tmp_path):
    source = spec({"main": pool(driver={"version": "570", "canary": {"version": "580", "hosts": "g[1-2]"}})})
    old = {"driver": "570.86.15"}
    result = drift(tmp_path, source, report("g1"), report("g2", **old), report("g3"), report("g4", **old)).json
    assert {one["path"].partition("driver.")[2]: one["nodes"] for one in result["diagnostics"]} == {
        "canary.version": ["g2"],
        "version": ["g3"],
    }


def test_what_a_report_does_not_know_is_said_and_is_no_drift(tmp_path):
    blank = {"model": "NVIDIA Graphics Device", "memory_bytes": None, "firmware": {}}
    ran = drift(tmp_path, PINNED, report(each=blank, driver=None))
    assert (ran.status, ran.json["diagnostics"]) == (0, [])
    for part in ("the driver, on `g1`", "the firmware", "GPU memory", "not among the catalog's", "from `g[2-4]`"):
        assert part in gaps(ran.json)


def test_the_specs_own_alias_counts(tmp_path):
    source = spec() | {"catalog": {"gpus": {"h200-sxm": {"aliases": ["lab-card"]}}}}
    assert found(drift(tmp_path, source, report(each={"model": "NVIDIA Lab Card"})).json) == [("FG2604", "main.gpu")]


def test_many_nodes_with_one_fault_are_one_finding(tmp_path):
    given = [report(f"g{n}", 1, {"ecc": {"uncorrected": n}}, driver="535.1") for n in range(1, 301)]
    source = spec({"main": pool(hosts="g[1-400]", gpus_per_node=1, driver={"version": DRIVER})})
    ecc, driver = drift(tmp_path, source, {"reports": given}).json["diagnostics"]
    assert driver["message"] == f"`g[1-300]` in `hpc/main`: the driver is 535.1, where the spec has {DRIVER}"
    assert (len(ecc["nodes"]), len(ecc["working"]), ecc["working"][-1]) == (300, 8, "and 293 more")


def test_the_newest_report_counts_and_an_old_one_is_said(tmp_path):
    earlier = (NOW - timedelta(hours=2)).isoformat()
    lines = "\n".join(map(json.dumps, [report(), report(count=7, time=earlier), report("g2", time=earlier)]))
    result = drift(tmp_path, spec(), lines).json
    assert result["diagnostics"] == []
    assert [one["what"] for one in result["stale"]] == ["`g2`: last heard 2029-12-31 22:00 UTC"]


def test_a_pool_without_host_names_is_found_by_its_hardware():
    unnamed = {"hosts": None, "nodes": 2}
    pools = {"a": pool(**unnamed), "b": pool(gpu="a100", **unnamed), "c": pool(gpus_per_node=4, **unnamed)}
    index, rng = Pools(compiled(spec(pools | {"named": pool()}, "kueue")).fabric), random.Random(1)
    for _ in range(20):
        name, node = rng.choice("abc"), rng.choice(["g2", "ip-10-0-0-1.internal"])
        given = report(node, pools[name]["gpus_per_node"], {"model": PRODUCTS[pools[name]["gpu"]]})
        assert index.of(Report.from_data(given)).name == ("named" if node == "g2" else name)
    assert index.of(Report.from_data(report("n", 6))) is None


def linked(measured=None):
    source = spec()
    source["sites"] = {"fra": {"country": "DE", "cidr": "10.1.0.0/16"}, "ams": {"country": "NL", "cidr": "10.2.0.0/16"}}
    link = {"between": ["fra", "ams"], "kind": "wavelength", "bandwidth": "100 Gbps", "rtt": "10 ms", "managed": False}
    return source | {"links": {"wan": link}} | ({"measured": {"links": {"wan": measured}}} if measured else {})


@pytest.mark.parametrize(
    ("measured", "probes", "paths"),
    [
        (None, [(11.9, 0)], []),
        (None, [(12.1, 0)], ["links.wan.rtt"]),
        (None, [(10, 0), (90, 0.5), (10, 0)], []),
        (None, [(10, 0.1)], []),
        (None, [(10, 0.2)], ["links.wan.loss"]),
        (None, [(None, 1), (None, 1)], ["links.wan"]),
        ({"rtt": "15 ms"}, [(16, 0)], []),
        ({"rtt": "8 ms"}, [(11, 0)], ["links.wan.rtt"]),
        ({"loss": "5%"}, [(10, 0)], []),
    ],
)
def test_links_between_sites(tmp_path, measured, probes, paths):
    given = [
        report(f"g{n}", links={"wan": {"sent": 10, "rtt_ms": rtt, "loss": loss}})
        for n, (rtt, loss) in enumerate(probes, 1)
    ]
    result = drift(tmp_path, linked(measured), *given).json
    assert found(result) == [("FG2612", path) for path in paths]
    assert "wan" not in gaps(result)


def test_a_link_that_nobody_probed_is_said(tmp_path):
    assert "wan: the link: no report" in gaps(drift(tmp_path, linked(), report()).json)


@pytest.mark.parametrize(
    ("sharing", "mode", "path"),
    [
        ({"partition": "cpx"}, "cpx", None),
        ({"partition": "cpx"}, "dpx", "main.sharing.partition"),
        ({"partition": "cpx"}, "spx", "main.sharing.partition"),
        ({"partition": "cpx"}, None, None),
        (None, "spx", None),
        (None, None, None),
        (None, "cpx", "main.sharing"),
    ],
)
def test_amds_partition_mode_is_compared_where_the_report_has_it(tmp_path, sharing, mode, path):
    each = {"vendor": "amd", "model": PRODUCTS["mi300x"], "memory_bytes": 192 * 2**30, "partition": mode}
    result = drift(tmp_path, spec({"main": pool(gpu="mi300x", sharing=sharing)}, "kueue"), report(each=each)).json
    assert found(result) == ([("FG2608", path)] if path else [])
    assert ("partition" in gaps(result)) == bool(sharing and not mode)
