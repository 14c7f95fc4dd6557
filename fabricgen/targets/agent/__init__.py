"""Deploys the agent: a DaemonSet under Kubernetes, and a systemd unit under Slurm."""

import re
from collections.abc import Iterable

from fabricgen.model.fabric import Fabric, Pool
from fabricgen.policy.table import Policy
from fabricgen.spec.models.agent import Agent
from fabricgen.targets.agent import checks, deployment, kubernetes
from fabricgen.targets.agent.steps import MANIFESTS, steps
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.kubernetes.writer import dump
from fabricgen.targets.templating import renderer


def _argument(text: str) -> str:
    """One word of a unit's command."""
    if re.fullmatch(r"[\w=:./-]+", text, re.ASCII):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", re.sub("[%$]", r"\g<0>\g<0>", text)) + '"'


_render = renderer("agent", {"argument": _argument})


def _unit(fabric: Fabric, agent: Agent, pool: Pool) -> str:
    amd, flags = deployment.is_amd(pool), deployment.flags(fabric, agent, pool)
    groups = ["video", "render"] * amd + ["tss"] * (deployment.level(agent, pool) == "tpm")
    return _render("agent.service.j2", name=deployment.NAME, flags=flags, groups=groups, nvidia=not amd)


def _emit(fabric: Fabric, policy: Policy) -> Files:
    files: Files = {}
    for cluster in fabric.clusters.values():
        if not (agent := fabric.agent) or not (pools := deployment.pools(fabric, cluster)):
            continue
        if cluster.on_kubernetes:
            sets = (kubernetes.daemon_set(fabric, agent, pool) for pool in pools)
            files[f"clusters/{cluster.name}/{MANIFESTS}"] = dump(*sets, kubernetes.service())
            files["agent/Containerfile"] = _render("Containerfile.j2", user=deployment.USER_ID)
        else:
            files |= {f"clusters/{cluster.name}/agent/{one.name}.service": _unit(fabric, agent, one) for one in pools}
    return files


def _steps(fabric: Fabric, policy: Policy) -> Iterable[Step]:
    return steps(fabric, fabric.agent) if fabric.agent else ()


TARGET = Target(checks.check, _emit, _steps)
