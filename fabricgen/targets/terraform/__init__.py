"""Terraform for cloud sites and their links: the fixed modules of `templates/terraform/`, under thin roots."""

from collections.abc import Iterator

from fabricgen.assets import POLICIES, read_tree
from fabricgen.diagnostics import Diagnostic
from fabricgen.model.derived import once
from fabricgen.model.fabric import Fabric
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.terraform import roots, state, unbuilt
from fabricgen.targets.terraform.clouds import clouds_of
from fabricgen.targets.terraform.links import builder as links
from fabricgen.targets.terraform.stack import ORDER, Builder, Stack


def _builders(fabric: Fabric) -> list[Builder]:
    return [*(cloud.builder for cloud in clouds_of(fabric)), links.BUILDER]


@once
def stacks(fabric: Fabric, policy: Policy) -> list[Stack]:
    """Every stack, in the order to apply them in."""
    found = (stack for builder in _builders(fabric) for stack in builder.stacks(fabric, policy))
    return sorted(found, key=lambda stack: (ORDER.index(stack.kind), stack.subject))


def _check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    yield from unbuilt.check(fabric)
    yield from state.check(fabric)
    for builder in _builders(fabric):
        yield from builder.check(fabric, policy)


def _emit(fabric: Fabric, policy: Policy) -> Files:
    files = {path: text for stack in stacks(fabric, policy) for path, text in roots.files(fabric, stack).items()}
    checks = read_tree(POLICIES / "checkov") if files else {}
    return files | {f"checkov/{name}": text for name, text in checks.items()}


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    for builder in _builders(fabric):
        yield from builder.preparations(fabric, policy)
    if some := stacks(fabric, policy):
        yield Step(
            "Build the cloud sites",
            "Apply the stacks in this order, each with credentials for its site. `tofu` takes the same commands. A "
            "`bootstrap` stack makes the bucket that keeps the state of its site's other stacks.",
            tuple(f"terraform -chdir={stack.folder} {verb}" for stack in some for verb in ("init", "apply")),
        )
    for builder in _builders(fabric):
        yield from builder.steps(fabric, policy)


TARGET = Target(_check, _emit, _steps)
