"""The agent's part of the output's README."""

import shlex
from collections.abc import Iterator

from fabricgen.diagnostics import listed, quoted
from fabricgen.model.fabric import Fabric, Pool
from fabricgen.spec.models.agent import Agent
from fabricgen.targets.agent import deployment, kubernetes
from fabricgen.targets.agent.deployment import NAME, STATE, TLS, USER_ID
from fabricgen.targets.base import Step

MANIFESTS = "kubernetes/91-agent.yaml"


def _certificates() -> Step:
    text = (
        "The daemon knows a node by its certificate. `NODE` is its name in its scheduler and `CLUSTER` its cluster's. "
        "The authority `clients` is the one in the daemon's `clients.crt`. Put `tls.crt`, `tls.key` and, as `ca.crt`, "
        f"the authority of the daemon's own certificate in `{TLS}` on the node, for the agent's user to read. They may "
        "be renewed in place. Keep them out of Git; a node that a cloud makes must get them as it starts."
    )
    commands = (
        "openssl req -x509 -CA clients.crt -CAkey clients.key -days 90 -noenc -keyout tls.key -out tls.crt \\\n"
        '  -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj "/O=fabricgen:agents:$CLUSTER/CN=$NODE" \\\n'
        "  -addext basicConstraints=critical,CA:FALSE -addext extendedKeyUsage=clientAuth",
    )
    return Step("Give each node a certificate", text, commands)


def _on_kubernetes(fabric: Fabric, agent: Agent, pools: list[Pool]) -> Step:
    clusters = [fabric.clusters[name] for name in dict.fromkeys(pool.cluster for pool in pools)]
    notes = [
        "Build in a folder that holds `SOURCE`, fabricgen's wheel or source folder. The pods take no GPU, and run as "
        f"the user {USER_ID}."
    ]
    if not all(map(deployment.is_amd, pools)):
        notes.append("They see NVIDIA's GPUs through the RuntimeClass `nvidia`, which the GPU operator makes.")
    if any(map(deployment.is_amd, pools)):
        notes.append("For AMD's GPUs add `--build-arg BASE=IMAGE`: a Debian or Ubuntu with amd-smi and Python 3.11.")
    if strong := [quoted(pool.id) for pool in pools if kubernetes.privileged(agent, pool)]:
        notes.append(f"Those of {listed(strong)} are privileged: for MIG, or as root for AMD's devices or the TPM.")
    if any(deployment.level(agent, pool) == "key" for pool in pools):
        notes.append(f"Where nodes attest with a key, first run `install -d -m 700 -o {USER_ID} {STATE}` on each.")
    image = shlex.quote(deployment.image(agent))
    commands = (
        f'podman build --file agent/Containerfile --build-arg SOURCE="$SOURCE" --tag {image} .',
        *([f"podman push {image}"] if agent.image else []),
        *(f"kubectl --context {one.name} apply -f clusters/{one.name}/{MANIFESTS}" for one in clusters),
    )
    return Step("Run the agent on Kubernetes", " ".join(notes), commands)


def _on_hosts(agent: Agent, pools: list[Pool]) -> Step:
    notes = [
        "Run these on each GPU node, with the names of its `CLUSTER` and `POOL`. `SOURCE` is fabricgen's wheel or "
        f"source folder. No job stops. Open port {agent.port} to Prometheus alone."
    ]
    if any(deployment.level(agent, pool) == "tpm" for pool in pools):
        notes.append("Nodes that attest with a TPM need tpm2-tools.")
    commands = (
        'python3 -m venv /opt/fabricgen && /opt/fabricgen/bin/pip install "${SOURCE}[agent]"',
        f"id {NAME} || useradd --system --user-group --home-dir {STATE} {NAME}",
        f'install -m 644 "clusters/$CLUSTER/agent/$POOL.service" /etc/systemd/system/{NAME}.service',
        f"systemctl daemon-reload && systemctl enable {NAME} && systemctl restart {NAME}",
    )
    return Step("Run the agent on Slurm's nodes", " ".join(notes), commands)


def steps(fabric: Fabric, agent: Agent) -> Iterator[Step]:
    pools = [pool for cluster in fabric.clusters.values() for pool in deployment.pools(fabric, cluster)]
    if pools and agent.server:
        yield _certificates()
    if some := [pool for pool in pools if fabric.clusters[pool.cluster].on_kubernetes]:
        yield _on_kubernetes(fabric, agent, some)
    if some := [pool for pool in pools if not fabric.clusters[pool.cluster].on_kubernetes]:
        yield _on_hosts(agent, some)
