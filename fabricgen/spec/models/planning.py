"""What demand is expected, and what meeting it takes."""

from fabricgen.spec.models.base import Model


class Planning(Model):
    """What demand is expected, and what meeting it takes."""
