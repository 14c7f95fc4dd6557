"""Deploys the agent."""

from fabricgen.targets.base import Target

TARGET = Target()
