"""What nodes must prove before they are given work."""

from fabricgen.spec.models.base import Model


class Attestation(Model):
    """What nodes must prove before they are given work."""
