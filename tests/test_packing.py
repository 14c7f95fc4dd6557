"""The packing experiment, against its published figures and against a plain recount."""

import random

import pytest

from fabricgen.simulation.alibaba import read_nodes, read_pods
from fabricgen.simulation.packing.experiment import STRATEGIES, allocation
from fabricgen.simulation.packing.nodes import Ask, Free
from fabricgen.simulation.packing.pickers import ByScore, least_stranded
from tests.support import cli, shared

NODES = "sn,cpu_milli,memory_mib,gpu,model\na,8000,1000,2,T4\nb,8000,1000,2,T4\n"
PODS = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1000,100,1,600\n"


@pytest.mark.parametrize(
    ("strategy", "least", "most"), [("random", 86.47, 88.47), ("best-fit", 92.08, 94.08), ("fabricgen", 95.39, 100)]
)
def test_the_published_figures(strategy, least, most):
    trace = shared("real/traces/alibaba-gpu-2023")
    nodes, pods = read_nodes(trace / "openb_node_list_gpu_node.csv"), read_pods(trace / "openb_pod_list_default.csv")
    assert (len(nodes), len(pods)) == (1213, 8152)
    assert least <= 100 * allocation(nodes, pods, strategy, 42)[130] <= most


def drawn(seed):
    draw = random.Random(seed)
    nodes = [Free(draw.choice([8, 32]), 64, (1000,) * draw.choice([1, 4]), draw.choice("xy")) for _ in range(8)]
    shapes = [(0, 0), (1, 300), (1, 700), (1, 1000), (2, 1000)]
    models = [(), (), ("x",)]
    return nodes, [
        Ask(draw.randint(0, 6), draw.randint(0, 16), *draw.choice(shapes), draw.choice(models)) for _ in range(60)
    ]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_node_is_given_more_than_it_has(strategy):
    for seed in range(10):
        nodes, asks = drawn(seed)
        picker = STRATEGIES[strategy](nodes, asks, random.Random(seed))
        placed = [(picker.place(ask), ask) for ask in asks]
        assert {at is None for at, _ in placed} == {True, False}
        for index, node in enumerate(nodes):
            here = [ask for at, ask in placed if at == index]
            assert sum(ask.cpu for ask in here) <= node.cpu and sum(ask.memory for ask in here) <= node.memory
            assert sum(ask.gpus for ask in here if ask.each > 500) <= len(node.gpus)
            assert sum(ask.demand for ask in here) <= sum(node.gpus)
            assert all(node.model in ask.models for ask in here if ask.models)


def test_the_heaps_pick_what_a_scan_of_every_node_would():
    for seed in range(10):
        nodes, asks = drawn(seed)
        score = least_stranded(asks)
        picker = ByScore(nodes, score)
        for ask in asks:
            ways = [(score(node, way), at, way) for at, node in enumerate(nodes) for way in node.ways(ask)]
            _, at, way = min(ways, key=lambda one: one[:2], default=(None, None, None))
            assert picker.place(ask) == at
            if way:
                nodes[at] = way


def pack(folder, nodes=NODES, pods=PODS, encoding="utf-8"):
    (folder / "nodes.csv").write_bytes(nodes.encode(encoding))
    (folder / "pods.csv").write_bytes(pods.encode(encoding))
    return cli("pack", folder / "nodes.csv", folder / "pods.csv", "--format", "json")


@pytest.mark.parametrize(
    ("nodes", "encoding"),
    [
        (NODES, "utf-8"),
        (NODES.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        (NODES.replace(",", "\t").upper(), "utf-16"),
        ("Our nodes,,\n\n" + NODES.replace(",", ", ").replace("\n", ",\n,,,,\n"), "utf-8"),
    ],
)
def test_one_such_pod_fits_each_gpu_however_the_file_was_saved(tmp_path, nodes, encoding):
    result = pack(tmp_path, nodes, encoding=encoding).json
    assert result["gpus"] == 4
    assert {one["allocated_at_130"] for one in result["strategies"].values()} == {0.6}


@pytest.mark.parametrize(
    ("nodes", "line", "says"),
    [
        (NODES.replace("gpu,", "gpus,"), 1, "no header names"),
        (NODES.replace("b,8000", "b,8,000"), 3, "has 6 cells"),
        (NODES.replace("b,8000", "b,many"), 3, "`many` is not a whole number"),
        (NODES.replace("model", "gpu"), 1, "two columns"),
    ],
)
def test_a_bad_table_is_refused_at_its_line(tmp_path, nodes, line, says):
    ran = pack(tmp_path, nodes)
    [found] = ran.json["diagnostics"]
    assert (ran.status, found["line"]) == (1, line) and says in found["message"]


def test_pods_without_gpus_are_refused(tmp_path):
    ran = pack(tmp_path, pods=PODS.replace("1,600", "0,0"))
    assert ran.status == 1 and "no row with a GPU" in ran.err
