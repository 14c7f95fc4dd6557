"""Who shares each pool, which most targets ask."""

from collections.abc import Sequence

from fabricgen.model.derived import once
from fabricgen.model.fabric import Pool
from fabricgen.policy.decide import tenants_of
from fabricgen.policy.table import Policy


@once
def sharers(policy: Policy, pool: Pool) -> Sequence[str]:
    """`tenants_of`, worked out once."""
    return tenants_of(policy, pool.id)
