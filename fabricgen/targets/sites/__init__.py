"""Tunnels, routing, firewalls and host tuning for owned and partner sites."""

from collections.abc import Iterator

from fabricgen.diagnostics import Diagnostic, listed, quoted
from fabricgen.model.fabric import Fabric, Site
from fabricgen.network.wan import Wan
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.sites import checks, paths
from fabricgen.targets.sites.files import gateway_files
from fabricgen.targets.sites.gateways import End, Plan
from fabricgen.targets.sites.table import table_files
from fabricgen.targets.sites.tuning import fullest_pipe, node_files, tuned_clusters

_KEYS = "/etc/fabricgen/keys"


def _check(fabric: Fabric, policy: Policy) -> Iterator[Diagnostic]:
    plan = Plan.of(fabric, policy)
    yield from checks.check(plan)
    yield from paths.check(plan, policy)


def _emit(fabric: Fabric, policy: Policy) -> Files:
    plan, wan, clusters = Plan.of(fabric, policy), Wan.of(fabric), tuned_clusters(fabric)
    files: Files = {}
    for name, site in fabric.sites.items():
        own = table_files(plan, site) if name in plan.ends else {}
        if site.managed and not site.in_cloud:
            own |= gateway_files(plan, site) if name in plan.ends else {}
            own |= node_files(clusters.get(name, []), fullest_pipe(fabric, wan, site))
        files |= {f"sites/{name}/{path}": content for path, content in own.items()}
    return files


def _rests_on(fabric: Fabric, policy: Policy) -> object:
    network = fabric.written.model_dump(mode="json", exclude_unset=True, include={"sites", "links", "measured"})
    nodes = {site: [(one.name, one.fabric) for one in some] for site, some in tuned_clusters(fabric).items()}
    islands = [(island.sites, island.limit.encrypted) for island in Plan.of(fabric, policy).transit.islands]
    return fabric.name, fabric.catalog, network, nodes, islands


def _wants(ends: list[End]) -> Iterator[str]:
    """What must be on the gateway before it comes up."""
    if peers := sorted({end.far.name for end in ends if end.circuit.mechanism == "wireguard"}):
        yield f"Bring {listed((f'`{peer}.pub`' for peer in peers), most=len(peers))} from the other gateways."
    for end in ends:
        name = end.link.name
        if end.circuit.mechanism == "ipsec":
            yield f"`{name}.psk` is made at {quoted(end.circuit.ends[0].name)}; both ends need it."
        elif end.circuit.mechanism == "cloud-vpn":
            yield (
                f"Put the tunnels' pre-shared keys in `{name}.psk`, one a line, and what `terraform output -json "
                f"link` prints for `link-{name}` in `{name}.addresses`."
            )
        elif end.circuit.mechanism == "attachment":
            yield f"Put any BGP key in `{name}.bgp`, and any number that its stack asked for in `{name}.asn`."
    if wires := [f"`{end.wire}` for `{end.link.name}`" for end in ends if end.wire]:
        yield f"It needs the interface {listed(wires, most=len(wires))}."
    if macsec := [quoted(end.link.name) for end in ends if end.wire and end.link.encryption == "macsec"]:
        yield f"Policy counts on MACsec on {listed(macsec)}, which your switches or transponders must provide."


def _gateway_step(site: Site, ends: list[End]) -> Step:
    folder = f"sites/{site.name}"
    if not site.managed:
        return Step(f"Connect `{site.name}`", f"Give `{folder}/peers.md` or `peers.csv` to those who run its network.")
    text = f"Run these on its gateway, or set up other gear from `{folder}/peers.md`. Keys stay in `{_KEYS}`."
    commands = (
        f"mkdir -p /etc/fabricgen/site && cp -r {folder}/. /etc/fabricgen/site",
        "bash /etc/fabricgen/site/gateway.sh keys",
        f"install -m 644 {folder}/fabricgen-gateway.service /etc/systemd/system",
        "systemctl daemon-reload && systemctl enable fabricgen-gateway",
        "systemctl reload-or-restart fabricgen-gateway",
    )
    return Step(f"Connect `{site.name}`", "\n- ".join([f"{text}\n", *_wants(ends)]).rstrip(), commands)


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    plan, clusters = Plan.of(fabric, policy), tuned_clusters(fabric)
    for name in sorted(plan.ends):
        yield _gateway_step(fabric.sites[name], plan.ends[name])
    for name, site in fabric.sites.items():
        folder, commands = f"sites/{name}/nodes", []
        linked = bool(plan.links[name]) and site.managed and not site.in_cloud
        if linked:
            commands.append(f"install -m 644 {folder}/sysctl.conf /etc/sysctl.d/60-fabricgen.conf && sysctl --system")
        for cluster in clusters.get(name, ()):
            transport, where = cluster.fabric and cluster.fabric.transport, f"  # nodes of {cluster.name}"
            if transport or linked:
                commands.append(f"install -m 644 {folder}/{cluster.name}/nccl*.conf /etc{where}")
            if transport == "roce":
                commands.append(f"sh {folder}/{cluster.name}/roce.sh INTERFACE...{where}, at each boot")
        if commands:
            text = "Run these on each node. A container needs `/etc/nccl.conf` mounted, or its lines as variables."
            yield Step(f"Tune the nodes of `{name}`", text, tuple(commands))


TARGET = Target(_check, _emit, _steps, rests_on=_rests_on)
