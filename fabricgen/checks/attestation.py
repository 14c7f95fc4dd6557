"""Attestation that no node could pass, or that would not mean what it seems to."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, Rule, SpecPath, quoted, suggest
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.policy.table import Policy
from fabricgen.spec.models.attestation import Attestation

NO_CERTIFICATES = Rule(
    "FG1801",
    "warning",
    "Attestation is required, and the daemon takes no node's certificate",
    "A node answers its challenges over mutual TLS. Until it has, the daemon sends it no job.",
)
NO_TPM = Rule(
    "FG1802",
    "error",
    "Registers are listed for a level that has none",
    "Only a TPM's quote shows platform configuration registers. A software key proves only who answered.",
)
CANNOT_GROW = Rule(
    "FG1803",
    "warning",
    "A pool that requires attestation does not grow for the daemon's jobs",
    "The daemon sends a job only to nodes that have attested, and a node that a cloud has yet to make has not. Each "
    "new node also has a new key, which someone must approve.",
)
SHARED_KEY = Rule(
    "FG1804",
    "error",
    "One key is pinned for two nodes",
    "A key stands for one node, or one machine could answer for many. The daemon would count only the last to answer.",
)
NO_SUCH_NODE = Rule(
    "FG1805",
    "warning",
    "A key is pinned for a node that the spec does not have there",
    "The pin holds for no node. If the name is misspelt, the node that was meant can use any key that is approved.",
)


def check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    demands: dict[SpecPath, tuple[Attestation, list[Pool]]] = {}
    for section, owners in (("sites", fabric.sites), ("gpu_classes", fabric.gpu_classes)):
        for name, owner in owners.items():
            if owner.attestation:
                pools = [one for one in fabric.pools.values() if owner is one.site or owner is one.gpu_class]
                demands[section, name, "attestation"] = owner.attestation, pools
    # With `agent.server`, the agent's own check says so.
    if (
        demands
        and not (fabric.daemon and fabric.daemon.client_certificates)
        and not (fabric.agent and fabric.agent.server)
    ):
        help, needs = "set `daemon.client_certificates: true`", [("daemon", "client_certificates")]
        yield NO_CERTIFICATES.at(next(iter(demands)), "no node can answer the daemon", help, needs=needs)
    holders: dict[str, str] = {}
    for path, (demand, pools) in demands.items():
        if demand.pcrs and demand.level != "tpm":
            help = "write `level: tpm`, or remove `pcrs`"
            yield NO_TPM.at(
                (*path, "pcrs"), "a software key has no registers", help, needs=[(*path, "level")], on_key=True
            )
        yield from _pins(path, demand, pools, holders)
    for pool in {pool.id: pool for _, pools in demands.values() for pool in pools}.values():
        if pool.min_nodes < pool.nodes:
            message = f"{quoted(pool.id)} requires attestation, so the daemon uses only the nodes that it already has"
            help = "remove `min_nodes`, or grow the pool yourself"
            yield CANNOT_GROW.at((*pool.path, "min_nodes"), message, help, needs=pool.needs("nodes", "hosts"))


def _pins(path: SpecPath, demand: Attestation, pools: list[Pool], holders: dict[str, str]) -> Iterator[Diagnostic]:
    hosts = {name for pool in pools for host in pool.hosts for name in (host, f"{pool.cluster}/{host}")}
    unnamed = {pool.cluster for pool in pools if not pool.hosts}
    needs = [one for pool in pools for one in pool.needs("hosts")]
    for name, key in demand.keys.items():
        cluster, _, node = name.rpartition("/")
        other = holders.setdefault(key, name)
        if other.rpartition("/")[2] != node or (cluster and "/" in other and other != name):
            yield SHARED_KEY.at((*path, "keys", name), f"this is also the key of {quoted(other)}", "pin its own key")
        elif pools and name not in hosts and not (cluster in unnamed if cluster else unnamed):
            message = f"no pool that this applies to has the node {quoted(name)}"
            help = suggest(name, hosts, "write `NODE` or `CLUSTER/NODE`")
            yield NO_SUCH_NODE.at((*path, "keys", name), message, help, needs=needs, on_key=True)
