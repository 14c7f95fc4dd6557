"""Writes each stack as a thin root: providers, a backend, and calls of fixed modules."""

from collections.abc import Mapping
from typing import Any

from fabricgen.model.fabric import Fabric, Site
from fabricgen.targets.base import HEADER, Files
from fabricgen.targets.terraform import modules
from fabricgen.targets.terraform.clouds import cloud_of
from fabricgen.targets.terraform.hcl import Block, Expression, document
from fabricgen.targets.terraform.stack import Call, Stack

REQUIRED_VERSION = ">= 1.10"
"""The first release of Terraform, and of OpenTofu, that locks state in S3 itself."""
GUARD = "guard"


def calls(stack: Stack) -> list[Call]:
    """The stack's own calls, and the guard over what they hold."""
    if not stack.protected:
        return list(stack.calls)
    held = {call.label: Expression(f"module.{call.label}.guarded") for call in stack.calls if call.guarded}
    return [*stack.calls, Call(GUARD, GUARD, [{"ids": held}])]


def aliases(stack: Stack) -> dict[str, tuple[Site, str | None]]:
    """Each site that the stack builds at, by name, with its provider's alias. A cloud's first site needs none."""
    sites = [site for call in stack.calls for site in (call.at or stack.site, *call.also.values())]
    found: dict[str, tuple[Site, str | None]] = {}
    for site in sorted(sites, key=lambda one: (one.name != stack.site.name, one.name)):
        if site.name not in found:
            taken = any(other.provider == site.provider for other, _ in found.values())
            found[site.name] = site, f"site_{site.name.replace('.', '_dot_')}" if taken else None
    return found


def providers(stack: Stack, call: Call) -> dict[str, str]:
    """The providers to hand to a module, by its name for each; none if the stack's defaults will do."""
    known = aliases(stack)

    def of(site: Site) -> str:
        return ".".join(filter(None, [cloud_of(site.provider).provider, known[site.name][1]]))

    own = call.at or stack.site
    if call.module == GUARD or (known[own.name][1] is None and not call.also):
        return {}
    others = {f"{cloud_of(site.provider).provider}.{alias}": of(site) for alias, site in call.also.items()}
    return {cloud_of(own.provider).provider: of(own), **others}


def backend(fabric: Fabric, stack: Stack) -> tuple[str, Mapping[str, Any]] | None:
    """None for a bootstrap stack, whose state has nowhere to go until it is applied."""
    site = stack.site
    for kind, settings in fabric.terraform.backend.items() if fabric.terraform else ():
        return kind, _filled(settings, {"{stack}": stack.name, "{site}": site.name, "{region}": site.region or ""})
    return None if stack.kind == "bootstrap" else cloud_of(site.provider).backend(fabric, site, stack.name)


def _filled(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _filled(inner, names) for key, inner in value.items() if inner is not None}
    for mark, name in names.items() if isinstance(value, str) else ():
        value = value.replace(mark, name)
    return value


def files(fabric: Fabric, stack: Stack) -> Files:
    made: Files = {
        f"{stack.folder}/main.tf": document(HEADER, main(stack)),
        f"{stack.folder}/versions.tf": document(HEADER, [versions(stack)]),
    }
    if found := backend(fabric, stack):
        made[f"{stack.folder}/backend.tf"] = document(HEADER, [Block("terraform", (), [_backend(*found)])])
    for call in calls(stack):
        made |= {f"terraform/modules/{path}": text for path, text in modules.files(call.module).items()}
    return made


def _backend(kind: str, settings: Mapping[str, Any]) -> Block:
    """`workspaces` is the one setting of any backend that is a block."""
    plain = {name: value for name, value in settings.items() if name != "workspaces"}
    nested = [Block("workspaces", (), [settings["workspaces"]])] if "workspaces" in settings else []
    return Block("backend", (kind,), [plain, *nested])


def versions(stack: Stack) -> Block:
    """The source is in full, so that OpenTofu takes the same provider as Terraform."""
    clouds = [cloud_of(name) for name in sorted({site.provider for site, _ in aliases(stack).values()})]
    required = {
        cloud.provider: {"source": f"registry.terraform.io/hashicorp/{cloud.provider}", "version": cloud.version}
        for cloud in clouds
    }
    return Block("terraform", (), [{"required_version": REQUIRED_VERSION}, Block("required_providers", (), [required])])


def main(stack: Stack) -> list[Block]:
    blocks = []
    for site, alias in aliases(stack).values():
        cloud = cloud_of(site.provider)
        blocks.append(Block("provider", (cloud.provider,), [{"alias": alias} if alias else {}, *cloud.configure(site)]))
    for variable in stack.variables:
        about = {"description": variable.description, "type": Expression("string")}
        blocks.append(
            Block("variable", (variable.name,), [about | ({"sensitive": True} if variable.sensitive else {})])
        )
    for call in calls(stack):
        handed = {Expression(name): Expression(value) for name, value in providers(stack, call).items()}
        first: list[dict[str, Any]] = [
            {"source": f"../../modules/{call.module}"},
            {"providers": handed} if handed else {},
        ]
        blocks.append(Block("module", (call.label,), [*first, *call.inputs]))
    for old, new in stack.moved.items():
        blocks.append(Block("moved", (), [{"from": Expression(old), "to": Expression(new)}]))
    for call in stack.calls:
        about = {
            "description": f"The outputs of the {call.module} module.",
            "value": Expression(f"module.{call.label}"),
        }
        blocks.append(Block("output", (call.label,), [about]))
    return blocks
