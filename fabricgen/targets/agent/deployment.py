"""Where the agent runs, and with which flags."""

from fabricgen import __version__
from fabricgen.model.fabric import Cluster, Fabric, Pool
from fabricgen.policy.attestation import demands
from fabricgen.spec.models.agent import Agent

NAME, NAMESPACE = "fabricgen-agent", "kube-system"
"""The admission policy leaves that namespace alone, and it may hold pods that mount the host."""
LABELS = {"app.kubernetes.io/name": NAME}
TLS, STATE = "/etc/fabricgen/agent", f"/var/lib/{NAME}"
USER_ID = 10002
"""In the image."""


def image(agent: Agent) -> str:
    return agent.image or f"localhost/{NAME}:{__version__}"


def pools(fabric: Fabric, cluster: Cluster) -> list[Pool]:
    deployed = fabric.agent is not None and "monitoring" in cluster.manage
    return [pool for pool in cluster.pools.values() if deployed and pool.gpu_class]


def is_amd(pool: Pool) -> bool:
    return pool.gpu_class is not None and pool.gpu_class.vendor == "amd"


def level(agent: Agent, pool: Pool) -> str | None:
    """How its nodes attest."""
    levels = {one.level for one in demands(pool) if agent.server}
    return "tpm" if "tpm" in levels else "key" if levels else None


def probes(fabric: Fabric, agent: Agent, site: str) -> dict[str, str]:
    """By link, the host at its far end."""
    return {
        link: host
        for link, hosts in agent.probes.items()
        for end, host in hosts.items()
        if end != site and site in fabric.links[link].between
    }


def flags(fabric: Fabric, agent: Agent, pool: Pool) -> list[str]:
    found = [f"--cluster={pool.cluster}", f"--interval={agent.interval:g}s", f"--listen=0.0.0.0:{agent.port}"]
    found += [f"--probe={link}={host}" for link, host in probes(fabric, agent, pool.site.name).items()]
    if agent.server:
        found += [f"--server={agent.server}", f"--cert={TLS}/tls.crt", f"--key={TLS}/tls.key", f"--ca={TLS}/ca.crt"]
    if how := level(agent, pool):
        found.append("--attest-tpm" if how == "tpm" else f"--attest-key={STATE}/attest.key")
        if agent.gpu_collector and any(one.gpu_verifier for one in demands(pool)):
            found.append(f"--attest-gpus={agent.gpu_collector}")
    return found
