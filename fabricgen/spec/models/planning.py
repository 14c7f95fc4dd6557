"""What demand is expected, and what meeting it takes."""

from typing import Annotated, Any, ClassVar

from fabricgen.diagnostics import quoted
from fabricgen.spec import units
from fabricgen.spec.models.base import Map, Model, SomeNames, key
from fabricgen.spec.models.prices import Factor, Purchase
from fabricgen.spec.scalars import Date, Money, Scalar, Seconds, Text, real
from fabricgen.spec.units import Invalid


def _percentage(low: float, high: float) -> Scalar:
    def write(share: float) -> str:
        return "-" * (share < 0) + units.SHARE.format(abs(share))

    def read(text: str) -> float:
        digits = text.strip().removeprefix("+")
        share = -units.SHARE.parse(digits[1:]) if digits.startswith("-") else units.SHARE.parse(digits)
        if not low <= float(share) <= high:
            raise Invalid(f"{quoted(text)} is out of range", f"write a percentage from {write(low)} to {write(high)}")
        return float(share)

    schema = {"type": "string", "pattern": rf"^[+-]?{units.NUMBER}\s*%$", "examples": ["25%"]}
    return Scalar("a percentage", read, schema, write)


Growth = Annotated[float, _percentage(-0.99, 100)]
Gpus = Annotated[float, real(0, 10**8)]


class DemandStep(Model):
    """Demand that begins on a known day, on top of the trend."""

    stand_ins: ClassVar[dict[str, Any]] = {"gpus": "0", "starts": "2000-01-01"}

    gpus: Annotated[float, real(-(10**8), 10**8)] = key("GPUs that it keeps busy; below 0 for work that ends.")
    starts: Date = key("Its first day.")
    ends: Date | None = key("Its last day. By default it goes on.", None)
    scenarios: SomeNames = key("The scenarios that have it. By default all.", ())


class ClassPlan(Model):
    """The demand for one GPU class, and the ways to get more of it."""

    gpus: Gpus | None = key("GPUs that are busy now, on average. A history of use comes before it.", None)
    growth: Growth | None = key("Of demand in a year. By default the history's trend, or none.", None)
    steps: Map[DemandStep] = key("Demand that begins on a known day, by name.", {})
    lead_time: Seconds | None = key("From order to use. By default anything from 12 to 28 weeks.", None)
    failure_rate: Annotated[float, real(0.0001, 1000)] | None = key("Failures of one node in a year.", None)
    repair_time: Seconds | None = key("How long a failed node is out, on average.", None)
    purchase: Purchase | None = key("What a new node costs to buy. By default, what a pool's did.", None)
    site: Text | None = key("Where bought nodes would draw energy. By default at its largest owned pool.", None)
    lease_rate: Money | None = key("Of a GPU-hour, used or not, energy included. By default a partner pool's.", None)
    cloud_rate: Money | None = key("Of a GPU-hour, paid only while used. By default a cloud pool's, not spot.", None)


class Scenario(Model):
    """One way that demand may go."""

    growth: Growth | None = key("Of every class in a year, in place of its own.", None)
    scale: Factor = key("A factor on all demand but the steps.", 1.0)


class Planning(Model):
    """What demand is expected, and what meeting it takes."""

    gpu_classes: Map[ClassPlan] = key("By GPU class.", {})
    scenarios: Map[Scenario] = key("By name, beside `expected`. By default `low` and `high`.", {})
    utilization: Annotated[float, _percentage(0.01, 1)] = key("The share of GPUs that should be busy on average.", 0.8)
