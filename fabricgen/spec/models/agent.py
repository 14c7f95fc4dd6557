"""The agent that runs on each node."""

from fabricgen.spec.models.base import Model


class Agent(Model):
    """The agent that runs on each node."""
