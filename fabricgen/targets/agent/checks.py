"""Settings under `agent` that cannot hold, or that leave nodes unheard."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Rule, listed, quoted, suggest
from fabricgen.model.fabric import Fabric
from fabricgen.policy.attestation import demands
from fabricgen.policy.table import Policy
from fabricgen.spec.models.agent import Agent
from fabricgen.targets.agent import deployment

BAD_PROBE = Rule(
    "FG1701",
    "error",
    "A probe names no end of a link",
    "The keys of `agent.probes` are links, and under each are one or both of the sites that it joins. The nodes at the "
    "other site time the round trip to the host that is given.",
)
UNHEARD = Rule(
    "FG1702",
    "warning",
    "The daemon will not get what it needs from the agents",
    "Reports and attestation go to `agent.server` over mutual TLS, which needs `daemon.client_certificates`. A "
    "`gpu_verifier` judges what `agent.gpu_collector` prints.",
)
NO_IMAGE = Rule(
    "FG1703",
    "warning",
    "The agent's pods have no image to pull",
    "No image of fabricgen is published. Build `agent/Containerfile`, push it, and name it in `agent.image`. Until "
    "then the pods do not start, and a GitOps controller that waits for them stalls.",
)
NO_AGENT = Rule(
    "FG1704",
    "note",
    "No agent is generated for a cluster or a probe",
    "The agent is deployed to the GPU nodes of clusters that have `monitoring` in `manage`. Elsewhere you can run "
    "`fabricgen agent` yourself.",
)


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    if not (agent := fabric.agent):
        return
    yield from _probes(fabric, agent)
    if agent.server and not (fabric.daemon and fabric.daemon.client_certificates):
        message, help = "the daemon takes no node's certificate", "set `daemon.client_certificates: true`"
        yield UNHEARD.at(("agent", "server"), message, help, needs=[("daemon", "client_certificates")])
    pools = [pool for cluster in fabric.clusters.values() for pool in deployment.pools(fabric, cluster)]
    for setting, what, asking in (
        ("server", "requires attestation", [pool for pool in pools if demands(pool)]),
        ("gpu_collector", "has a `gpu_verifier`", [p for p in pools for d in demands(p) if d.gpu_verifier]),
    ):
        if asking and not getattr(agent, setting):
            message = f"{quoted(asking[0].id)} {what}, and its agents could not answer"
            yield UNHEARD.at(("agent",), message, f"set `agent.{setting}`", needs=[("agent", setting)], on_key=True)
    if not agent.image and (pods := [pool for pool in pools if fabric.clusters[pool.cluster].on_kubernetes]):
        needs = [("agent", "image"), *fabric.clusters[pods[0].cluster].needs("scheduler", "manage")]
        message = f"{quoted(pods[0].cluster)} could not pull {quoted(deployment.image(agent))}"
        yield NO_IMAGE.at(("agent",), message, "set `agent.image`", needs=needs, on_key=True)
    for cluster in fabric.clusters.values():
        if "monitoring" not in cluster.manage and any(pool.gpu for pool in cluster.pools.values()):
            message, help = f"{quoted(cluster.name)} gets no agent", "add `monitoring` to `manage`, or run it yourself"
            yield NO_AGENT.at((*cluster.path, "manage"), message, help, on_key=True)


def _probes(fabric: Fabric, agent: Agent) -> Iterator[Diagnostic]:
    sites = {cluster.site for cluster in fabric.clusters.values() if deployment.pools(fabric, cluster)}
    for name, hosts in agent.probes.items():
        path = ("agent", "probes", name)
        if name not in fabric.written.links:
            help = suggest(name, fabric.written.links, "name one of `links`")
            yield BAD_PROBE.at(path, f"there is no link {quoted(name)}", help, needs=[("links",)], on_key=True)
            continue
        ends, needs = fabric.written.links[name].between, [("links", name, "between"), ("sites",), ("clusters",)]
        for site in hosts:
            if site not in ends:
                message = f"{quoted(name)} joins {listed(map(quoted, ends))}, not {quoted(site)}"
                yield BAD_PROBE.at((*path, site), message, suggest(site, ends), needs=needs[:2], on_key=True)
            elif sites.isdisjoint(others := set(ends) - {site}):
                message = f"no agent runs at {listed(map(quoted, others))} to probe this host"
                help = "give a host at the other end instead, or remove it"
                yield NO_AGENT.at((*path, site), message, help, needs=[*needs, ("gpu_classes",)], on_key=True)
