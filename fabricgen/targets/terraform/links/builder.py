"""The family of hub and link stacks."""

from fabricgen.targets.terraform.links import checks, stacks, steps
from fabricgen.targets.terraform.stack import Builder

BUILDER = Builder(checks.check, stacks.stacks, steps.steps)
