import random
from datetime import date, timedelta

import pytest

from fabricgen.forecast import months, orders
from fabricgen.forecast.demand import Demand
from fabricgen.forecast.upkeep import spares_for
from fabricgen.model.snapshot import as_written
from fabricgen.spec.models.planning import ClassPlan
from tests.finops.support import LAB, data, run
from tests.plan.support import edited
from tests.support import ROOT, cli, compiled, example_specs, spec_path

PLAN = "planning.gpu_classes.h100"


def h100(folder, plan, **more):
    return data(folder, "forecast", {PLAN: plan} | {f"planning.{key}": value for key, value in more.items()})[
        "classes"
    ]["h100"]


def test_growth_compounds_and_an_order_is_placed_its_lead_time_before(tmp_path):
    found = h100(tmp_path, {"gpus": "40", "growth": "100%", "lead_time": "20 weeks"})
    expected = found["scenarios"]["expected"]
    assert (found["gpus"], expected["busy_gpus"][6], expected["needed_gpus"][0]) == (74, 56.6, 50)
    # 50 x 2^(7/12) = 74.9 passes 74 in August, and October needs 84.1.
    first = expected["orders"][0]
    assert (first["needed_by"], first["order_by"], first["late"]) == ("2031-08-01", "2031-03-14", False)
    assert (first["nodes"], first["gpus"], first["price"]) == (2, 16, "525600.00")
    assert found["scenarios"]["low"]["busy_gpus"][11] < expected["busy_gpus"][11]
    assert found["scenarios"]["high"]["orders"][0]["needed_by"] < first["needed_by"]


def test_without_a_lead_time_both_ends_of_the_usual_range_are_given(tmp_path):
    steps = {"launch": {"gpus": "40", "starts": "2031-06-01"}}
    (order,) = h100(tmp_path, {"gpus": "40", "steps": steps})["scenarios"]["expected"]["orders"]
    assert (order["order_by"], order["latest"], order["arrives"]) == ("2030-11-17", "2031-03-09", "2031-07-30")
    assert (order["late"], order["bridge_gpus"], order["nodes"]) == (True, 26, 4)


def test_scenarios_have_their_own_growth_scale_and_steps(tmp_path):
    steps = {"deal": {"gpus": "28", "starts": "2031-02-15", "ends": "2031-03-31", "scenarios": ["won"]}}
    named = {"won": {"scale": "1.5"}, "bust": {"growth": "-75%"}}
    found = h100(tmp_path, {"gpus": "40", "steps": steps}, scenarios=named)["scenarios"]
    assert list(found) == ["expected", "bust", "won"]
    assert (found["won"]["busy_gpus"][:4], found["expected"]["busy_gpus"][2]) == ([60, 74, 88, 60], 40)
    assert found["bust"]["busy_gpus"][6] == 20
    spec = edited(LAB, {"planning.scenarios": named})
    assert as_written(compiled(spec).fabric)["planning"]["scenarios"]["bust"] == {"growth": "-75%"}


def test_orders_cover_every_month_that_they_can_reach():
    rng = random.Random(5)
    for _ in range(300):
        today, lead = date(2031, 1, 1) + timedelta(rng.randrange(800)), (84, rng.randrange(84, 400))
        needed = [max(rng.gauss(100 + 6 * time, 30), 0) for time in range(orders.horizon(lead))]
        placed = list(orders.orders(needed, 120, 8, today, lead))
        assert all(one.arrives >= today + timedelta(lead[1]) for one in placed)
        assert 120 + 8 * sum(one.nodes for one in placed) < max(*needed, 120) + 8
        for time in range(12):
            month = months.after(today, time)
            there = 120 + 8 * sum(one.nodes for one in placed if one.arrives <= month)
            rented = max((one.bridge for one in placed if month < one.arrives), default=0)
            assert there + rented >= needed[time]
            assert there >= needed[time] or month < today + timedelta(lead[1])


def test_the_bounds_hold_about_four_fifths_of_what_comes():
    rng, start, inside = random.Random(6), date(2031, 1, 1), 0

    def truth(time):
        return 100 * 1.04**time * rng.lognormvariate(0, 0.1)

    for _ in range(1000):
        past = {months.after(start, time): truth(time) for time in range(-rng.randint(4, 12), 0)}
        demand, time = Demand(ClassPlan(), past, None, start), rng.randrange(12)
        inside += demand.at(time, "low", None) <= truth(time) <= demand.at(time, "high", None)
    assert 770 <= inside <= 830


def test_a_step_in_the_history_is_not_growth_and_counts_once():
    start, plan = date(2031, 1, 1), ClassPlan(steps={"new": {"gpus": "50", "starts": "2030-10-01"}})
    past = {months.after(start, time): 100 + 50 * (time >= -3) for time in range(-8, 0)}
    assert Demand(plan, past, None, start).at(11, "high", None) == pytest.approx(150)


@pytest.mark.parametrize(("nodes", "rate", "days"), [(16, 2, 5), (200, 3, 7)])
def test_spares_cover_simulated_repairs(nodes, rate, days):
    rng, events, span = random.Random(8), [], 2e6 / nodes * 4
    for _ in range(nodes):
        clock = rng.expovariate(rate / 365)
        while clock < span:
            events += [(clock, 1), (clock + days, -1)]
            clock += days + rng.expovariate(rate / 365)
    spares, down, last, short = spares_for(nodes, days / (days + 365 / rate)), 0, 0, [0, 0]
    for clock, step in sorted(events):
        short = [total + (clock - last) * (down > spares - fewer) for fewer, total in enumerate(short)]
        down, last = down + step, clock
    assert short[0] / span <= 0.01 < short[1] / span


def test_the_break_even_is_what_a_calculator_gives(tmp_path):
    # A bought GPU costs 1.125 an hour standing, and 1.25 kW x 0.2125 in use.
    found = h100(tmp_path, {"lease_rate": "1.25", "cloud_rate": "3"}, utilization="50%")["sourcing"]
    assert found["hour_of_use"] == {"buy": "2.5156", "lease": "2.5000", "cloud": "3.0000"}
    assert found["cheapest"] == "lease"
    assert found["cheaper_between"] == {
        "buy_cloud": {"from": round(1.125 / (3 - 0.265625), 4), "to": 1},
        "lease_cloud": {"from": 0.4167, "to": 1},
        "buy_lease": {"from": 0, "to": round(0.125 / 0.265625, 4)},
    }
    assert found["payback_months"]["cloud"] == round(32850 / (365 * (3 - 0.265625) - 273.75), 1)
    cheap = h100(tmp_path, {"cloud_rate": "0.2"})["sourcing"]
    assert cheap["cheaper_between"] == {"buy_cloud": {"from": None, "to": None}, "lease_cloud": None, "buy_lease": None}
    assert (cheap["payback_months"], cheap["missing"]) == ({"cloud": None}, [f"{PLAN}.lease_rate"])


def test_a_workload_is_interrupted_by_any_of_its_nodes(tmp_path):
    found = data(tmp_path, "forecast", {PLAN: {"failure_rate": "3.65", "repair_time": "10 d"}})
    spot, train = found["checkpoints"]
    assert (spot["interrupted_every_seconds"], train["interrupted_every_seconds"]) == (14400, 25 * 86400)
    assert train["current_overhead"] > train["best_overhead"]
    assert found["spares"]["own/big"]["needs"] == 3
    unknown = data(tmp_path, "forecast", {})
    assert (unknown["checkpoints"][1]["best_seconds"], unknown["spares"]["own/big"]["needs"]) == (None, None)
    assert (unknown["classes"]["l4"]["basis"], unknown["classes"]["l4"]["scenarios"]) == (None, {})


@pytest.mark.parametrize("name", example_specs())
def test_every_example_has_a_forecast(name):
    assert "GPUs needed" in cli("forecast", spec_path(name)).out


def test_no_figure_under_planning_makes_it_fail(tmp_path):
    rng = random.Random(9)
    ends = {
        "gpus": ["0", "1e8"],
        "growth": ["-99%", "10000%"],
        "lead_time": ["1 ns", "260 weeks"],
        "failure_rate": ["0.0001", "1000"],
        "repair_time": ["1 ns", "260 weeks"],
        "lease_rate": ["0", "1e15"],
        "cloud_rate": ["0", "1e15"],
        "purchase": [{"price": "0", "years": "30"}, {"price": "1e15", "years": "0.1", "upkeep": "100%"}],
        "steps": [{"a": {"gpus": "-1e8", "starts": "0001-01-01"}}, {"a": {"gpus": "1e8", "starts": "2031-02-01"}}],
    }
    for _ in range(25):
        plan = {key: rng.choice(values) for key, values in ends.items() if rng.random() < 0.8}
        out = run(tmp_path, "forecast", {PLAN: plan}, "--format", "html").out
        assert "GPUs needed" in out


def test_a_name_stays_text_in_the_page(tmp_path):
    out = run(tmp_path, "forecast", {"planning.scenarios": {"<script>": {}}}, "--format", "html").out
    assert "&lt;script&gt;" in out
    assert "<script>" not in out
    assert "<svg" in out


def test_the_manuals_examples_make_a_fully_priced_spec(tmp_path):
    blocks = [(ROOT / f"docs/{page}.md").read_text().split("```")[1][4:] for page in ("cost", "forecast")]
    (tmp_path / "spec.yaml").write_text("fabricgen: 1\nname: lab\n" + "".join(blocks))
    assert cli("cost", tmp_path / "spec.yaml", "--format", "json").json["budget"]["status"] == "within"
    assert cli("forecast", tmp_path / "spec.yaml", "--format", "json").json["classes"]["h100"]["missing"] == []
