import csv
import io
import random
from decimal import Decimal

import pytest

from tests.finops.support import LAB, MIG, OWN, SPOT, data, run
from tests.plan.support import GONE, edited, run_plan
from tests.support import cli, example_specs, spec_path


def parts(account):
    return {name: one["amount"] for name, one in account["parts"].items()}


def adds_up(found):
    def known(accounts):
        return sum(Decimal(one["amount"] or 0) for one in accounts)

    total, payers = found["total"], [*found["tenants"].values(), found["shared"]]
    views = (found["items"], found["sites"].values(), payers, total["parts"].values())
    assert {known(view) for view in views} == {known([total])}
    for account in (*found["sites"].values(), *found["pools"].values(), *payers):
        assert known(account["parts"].values()) == known([account])
        assert account["partial"] == bool(account["missing"])


def test_a_month_is_what_a_calculator_gives(tmp_path):
    found = data(tmp_path, "cost", {})
    # A node is written off at 262,800 x (0.8 / 4 + 0.1) / 12 = 6,570 a month. A kWh is 1.25 x 0.17 on average.
    assert parts(found["pools"]["own/big"]) == {"hardware": "59130.00", "spares": "6570.00", "energy": "15512.50"}
    assert parts(found["pools"]["own/slices"]) == {"hardware": "2920.00", "energy": "310.25"}
    assert found["pools"]["burst/spot"]["amount"] == "5840.00"
    # 100 GB 73 times and 50 GB 365 times; 10 TB and 200 GB at each site.
    rest = {"link": "1000.01", "egress": "1277.50", "storage": "300.00", "checkpoints": "6.00"}
    assert rest.items() <= parts(found["total"]).items()
    assert (found["total"]["amount"], found["total"]["partial"]) == ("92866.26", False)
    assert found["total"]["at_min_nodes"] == "87026.26"
    assert parts(found["sites"]["dub"])["egress"] == "365.00"
    adds_up(found)


def test_the_rate_card_is_what_a_calculator_gives(tmp_path):
    rates = data(tmp_path, "cost", {})["rates"]
    big, mig, spot = rates["own/big"], rates["own/slices"], rates["burst/spot"]
    assert (big["unit_hour"], big["energy_on_peak"], big["energy_off_peak"]) == ("1.2500", "0.3125", "0.1250")
    assert (mig["gpu_hour"], mig["unit_hour"], mig["with_energy"]) == ("2.4000", "1.2000", "1.3063")
    assert (spot["unit_hour"], spot["energy_included"]) == ("0.4000", True)
    assert float(spot["with_rework"]) == pytest.approx(0.4 * 1.165, rel=0.002)


@pytest.mark.parametrize(("sharing", "price"), [({"time_slice": "4"}, "0.4000"), ({"mps": "3"}, "0.6000")])
def test_a_tier_changes_what_is_charged_and_not_what_is_paid(tmp_path, sharing, price):
    found = data(tmp_path, "cost", {f"{MIG}.sharing": sharing})
    assert (found["rates"]["own/slices"]["unit_hour"], found["total"]["amount"]) == (price, "92866.26")


def test_tenants_hold_guarantees_then_weights_within_limits_and_budgets(tmp_path):
    found = data(tmp_path, "cost", {})["tenants"]
    assert found["a"]["units"] == {"burst/spot": 15, "own/big": 76, "own/slices": 3}
    assert parts(found["b"])["spares"] == "328.50"
    capped = data(tmp_path, "cost", {"tenants.b.budgets": [{"per": "day", "gpu_hours": "120"}]})["tenants"]
    assert capped["b"]["units"] == {"burst/spot": 2.5, "own/big": 2, "own/slices": 0.5}
    alone = data(tmp_path, "cost", {f"{OWN}.tenants": ["a"], "tenants.b": {}, "tenants.a.quotas.own/big.limit": "60"})
    assert (alone["shared"]["units"], parts(alone["shared"])["spares"]) == ({"own/big": 20}, "1642.50")


@pytest.mark.parametrize(
    ("sync", "gigabytes"),
    [({"max_overhead": "50%"}, 2 * 2), ({"sync": "periodic", "sync_every": "4"}, 1), ({"sync": "federated"}, 2 * 2)],
)
def test_gradients_are_paid_by_the_step_and_not_at_their_peak_rate(tmp_path, sync, gigabytes):
    job = {"kind": "training", "tenant": "a", "gpus": {"own/big": "8", "burst/spot": "4"}, "parameters": "1B"}
    edits = {f"{SPOT}.spot": "false", "workloads": {"wide": job | {"step_time": "730 s"} | sync}}
    assert Decimal(parts(data(tmp_path, "cost", edits)["total"])["egress"]) == gigabytes * 3600 * Decimal("0.05")


@pytest.mark.parametrize(
    "key",
    [
        "gpu_classes.l4.rate",
        "pricing.base_rate",
        "sites.ams.energy.price",
        "sites.dub.storage_price",
        "links.up.monthly_price",
        "links.up.egress_price",
    ],
)
def test_a_missing_price_is_unknown_and_named(tmp_path, key):
    found = data(tmp_path, "cost", {key: GONE})
    assert (found["total"]["partial"], found["total"]["missing"]) == (True, [key])
    assert {one["amount"] for one in found["items"] if one["missing"]} == {None}
    assert not data(tmp_path, "cost", {key: "0"})["total"]["partial"]
    text = run(tmp_path, "cost", {key: GONE}).out
    assert key in text
    assert "at least" in text


@pytest.mark.parametrize("name", example_specs())
def test_every_example_adds_up(name):
    found = cli("cost", spec_path(name), "--format", "json").json
    adds_up(found)
    assert (found["total"]["amount"] is None) == all(one["amount"] is None for one in found["items"])


def test_odd_prices_add_up_to_the_cent(tmp_path):
    rng = random.Random(2)
    keys = ["pricing.base_rate", "sites.ams.energy.price", "links.up.monthly_price", f"{OWN}.cost.purchase.price"]
    for _ in range(15):
        edits = {key: rng.choice(["0", "1e15", "1e-9", f"{rng.uniform(0, 99):.7f}"]) for key in keys}
        edits |= {"tenants.c": {"weight": rng.choice(["0.001", "7", "1e6"])}, f"{OWN}.nodes": str(rng.randint(7, 99))}
        edits |= {f"{SPOT}.cost.interrupted_every": rng.choice(["1 ns", "10 s", "1 h", "36500 d"])}
        adds_up(data(tmp_path, "cost", edits))


def test_each_view_of_the_csv_adds_up_and_holds_no_formula(tmp_path):
    out = run(tmp_path, "cost", {"datasets.=1+1": LAB["datasets"]["logs"]}, "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(out)))
    for view in ("item", "site", "tenant", "total"):
        assert sum(Decimal(row["amount"]) for row in rows if row["view"] == view) == Decimal("93066.26")
    assert "'=1+1" in {row["name"] for row in rows}


def test_nor_does_it_for_a_spreadsheet_that_splits_at_semicolons(tmp_path):
    out = run(tmp_path, "cost", {"datasets.a;=1+1": LAB["datasets"]["logs"]}, "--format", "csv").out
    assert "a;'=1+1" in out and ";=" not in out


def planned(folder, base, edits, *flags):
    old = edited(LAB, base)
    return run_plan(folder, old, edited(old, edits), *flags)


MORE, FEWER = {f"{SPOT}.nodes": "6"}, {f"{SPOT}.nodes": "4"}
UNPRICED = {"monthly_budget": "100000", "links.up.monthly_price": GONE}


@pytest.mark.parametrize(
    ("base", "edits", "flags", "gates", "status"),
    [
        ({"monthly_budget": "94034.26"}, MORE, [], 0, "within"),
        ({"monthly_budget": "94034.25"}, MORE, [], 1, "over"),
        ({"monthly_budget": "50000"}, MORE, [], 1, "over"),
        ({"monthly_budget": "50000"}, FEWER, [], 0, "over"),
        ({"monthly_budget": "50000"}, {"tenants.a.weight": "2"}, [], 0, "over"),
        ({"monthly_budget": "99000"}, {"monthly_budget": "50000"}, [], 1, "over"),
        ({"monthly_budget": "50000"}, {"currency": "USD"}, [], 1, "over"),
        ({"monthly_budget": "93000"}, MORE | {"gpu_classes.l4.rate": GONE}, [], 1, "unknown"),
        (UNPRICED, MORE, [], 0, "unknown"),
        (UNPRICED, MORE, ["--fail-on", "budget"], 1, "unknown"),
        (UNPRICED, {"links.up.bandwidth": "20 Gbps"}, [], 1, "unknown"),
    ],
)
def test_the_budget_is_a_gate(tmp_path, base, edits, flags, gates, status):
    ran = planned(tmp_path, base, edits, "--format", "json", *flags)
    assert (ran.status, ran.json["budget"]["status"]) == (gates, status)
    assert [one["name"] for one in ran.json["gates"]] == ["monthly_budget"] * gates


def test_plan_has_the_estimate_of_cost_and_an_approval_holds_for_one_amount(tmp_path):
    base = {"monthly_budget": "93000"}
    plan = planned(tmp_path, base, MORE, "--format", "json").json
    assert (plan["cost"]["before"], plan["cost"]["after"]) == ("92866.26", "94034.26")
    approval = ["--approve", plan["gates"][0]["token"]]
    assert planned(tmp_path, base, MORE, *approval).status == 0
    assert planned(tmp_path, base, {f"{SPOT}.nodes": "7"}, *approval).status == 1
    assert planned(tmp_path, {}, MORE, "--fail-on", "budget").status == 1


@pytest.mark.parametrize(("base", "words"), [({"monthly_budget": "93000"}, "1,034.26 over"), (UNPRICED, "cannot tell")])
def test_every_format_tells_of_the_budget(tmp_path, base, words):
    kinds = ["text", "markdown", "sarif", "junit", "github"]
    planned(tmp_path, base, MORE, *(f"--write={kind}={tmp_path / kind}" for kind in kinds))
    assert [kind for kind in kinds if words not in (tmp_path / kind).read_text()] == []


def test_placement_ranks_by_the_pools_own_price(tmp_path):
    (tmp_path / "job.yaml").write_text("{tenant: a, gpus: 4, gpu: l4, duration: 10 h, preemptible: true}")
    edits = {"gpu_classes.l4.rate": GONE, f"{SPOT}.cost.node_rate": "2"}
    edits |= {"tenants.a.budgets": [{"per": "day", "cost": "8"}]}
    run(tmp_path, "validate", edits)
    assert "costs 8.00 EUR" in cli("place", tmp_path / "lab.yaml", tmp_path / "job.yaml").out
