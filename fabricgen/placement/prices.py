"""The prices that placement uses. They live in `finops`.

A pool's price is `rate_of(pool).gpu_hour`, None if unknown. Its class's `rate` is only one of the ways to give it.
"""

from fabricgen.finops.energy import energy_price, minutes_to_off_peak
from fabricgen.finops.rates import gpu_hour, rate_of

__all__ = ["energy_price", "gpu_hour", "minutes_to_off_peak", "rate_of"]
