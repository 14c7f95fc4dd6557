"""Prices beyond a class's plain `rate`."""

from typing import Annotated, Any, ClassVar

from fabricgen.spec.models.base import Model, key
from fabricgen.spec.scalars import Money, Seconds, Share, real

Factor = Annotated[float, real(0.001, 1000)]


class Purchase(Model):
    """A bought node, written off in equal parts."""

    stand_ins: ClassVar[dict[str, Any]] = {"price": "0", "years": "1"}

    price: Money = key("Of one node, with its share of the network and racks.")
    years: Annotated[float, real(0.1, 30)] = key("How long it serves.")
    resale: Share = key("What it fetches after that, as a share of `price`.", 0.0)
    upkeep: Share = key("Support, space and staff for a year, as a share of `price`.", 0.0)


class PoolCost(Model):
    """What a pool costs, without energy. One of `rate`, `node_rate` and `purchase` replaces its class's price."""

    rate: Money | None = key("Rent of one GPU for an hour.", None)
    node_rate: Money | None = key("Rent of one node for an hour.", None)
    purchase: Purchase | None = key("What a node cost to buy.", None)
    discount: Share = key("Taken off that price, or off its class's: for spot, or a commitment.", 0.0)
    interrupted_every: Seconds | None = key("The mean time that a job runs there before it loses a node.", None)


class Tiers(Model):
    """What a unit is charged, over its even share of a GPU's price, by how its pool is shared."""

    dedicated: Factor = key("A whole GPU.", 1.0)
    mig: Factor = key("A MIG slice, or one of AMD's partitions or virtual functions.", 1.0)
    time_slice: Factor = key("A time-sliced replica.", 1.0)
    mps: Factor = key("An MPS replica.", 1.0)


class Pricing(Model):
    """Terms that hold for every pool."""

    base_rate: Money | None = key("Price of one GPU-hour of a class whose `multiplier` is 1.", None)
    tiers: Tiers | None = key("A factor on the price for each kind of isolation.", None)
    checkpoint_time: Seconds = key("How long a job pauses to write a checkpoint.", 120.0)
    restart_time: Seconds = key("How long an interrupted job holds its GPUs before it computes again.", 300.0)
