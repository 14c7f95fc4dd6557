"""A construct that wires fabricgen's Terraform modules into a cdktf app. It needs `fabricgen[cdktf]`, and Node."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

try:
    from cdktf import AssetType, TerraformAsset, TerraformHclModule, TerraformStack
    from constructs import Construct
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("fabricgen.cdktf needs the extra `cdktf`: install fabricgen[cdktf]") from error

from fabricgen import api
from fabricgen.assets import TEMPLATES
from fabricgen.model import fabric as model
from fabricgen.targets import terraform
from fabricgen.targets.terraform import roots
from fabricgen.targets.terraform.hcl import Block, Expression, template
from fabricgen.targets.terraform.stack import Stack

__all__ = ["Fabric"]

_REFERENCES = {"providers", "type", "from", "to"}
"""Arguments of a root's blocks that hold bare names in JSON, and not templates."""


class Fabric(Construct):
    """One `TerraformStack` for each stack of the plain output, with the same addresses and the same backend.

    `stacks` has them by name, in the order to deploy them in. `modules` has each one's module calls, by label.
    Raises `ValueError`, with each error's file and line, if the spec has errors.
    """

    def __init__(self, scope: Construct, id: str, *, spec: str | PathLike[str]) -> None:
        super().__init__(scope, id)
        compiled = api.load(spec)._compiled
        fabric = compiled.fabric
        self.stacks: dict[str, TerraformStack] = {}
        self.modules: dict[str, dict[str, TerraformHclModule]] = {}
        last = None
        for stack in terraform.stacks(fabric, compiled.policy):
            made = self.stacks[stack.name] = TerraformStack(self, stack.name)
            self.modules[stack.name] = _fill(made, fabric, stack)
            if last:
                made.add_dependency(last)
            last = made


def _fill(made: TerraformStack, fabric: model.Fabric, stack: Stack) -> dict[str, TerraformHclModule]:
    # One asset holds all the modules, because they call each other by relative paths.
    asset = TerraformAsset(made, "modules", path=str(TEMPLATES / "terraform/modules"), type=AssetType.DIRECTORY)
    modules, rest = {}, dict[str, Any]()
    for block in roots.main(stack):
        body = _body(block)
        if block.kind == "module":
            (label,), source = block.labels, body.pop("source").replace("../../modules", f"./{asset.path}")
            module = TerraformHclModule(
                made, f"module-{label}", source=source, skip_asset_creation_from_local_modules=True
            )
            module.override_logical_id(label)
            for name, value in body.items():
                module.add_override(name, value)
            modules[label] = module
        elif block.kind == "provider":
            rest.setdefault("provider", {}).setdefault(block.labels[0], []).append(body)
        elif block.labels:
            rest.setdefault(block.kind, {})[block.labels[0]] = body
        else:
            rest.setdefault(block.kind, []).append(body)
    settings = _body(roots.versions(stack))
    rest["terraform"] = settings | {"required_providers": settings["required_providers"][0]}
    for name, value in rest.items():
        made.add_override(name, value)
    if found := roots.backend(fabric, stack):
        made.add_override("terraform.backend.local", None)
        made.add_override(f"terraform.backend.{found[0]}", found[1])
    return modules


def _body(block: Block) -> dict[str, Any]:
    body: dict[str, Any] = {}
    for part in block.parts:
        if isinstance(part, Block):
            body.setdefault(part.kind, []).append(_body(part))
        else:
            body |= {name: _json(value, name in _REFERENCES) for name, value in part.items()}
    return body


def _json(value: Any, bare: bool) -> Any:
    match value:
        case Expression(code):
            return code if bare else "${" + code + "}"
        case str():
            return template(value)
        case Mapping():
            return {_json(name, bare): _json(inner, bare) for name, inner in value.items()}
        case list() | tuple():
            return [_json(inner, bare) for inner in value]
    return value
