"""What the spec demands that a pool's nodes prove."""

from fabricgen.model.fabric import Pool
from fabricgen.spec.models.attestation import Attestation


def demands(pool: Pool) -> list[Attestation]:
    """Its site's and its GPU class's. All must be met."""
    return [owner.attestation for owner in (pool.site, pool.gpu_class) if owner and owner.attestation]
