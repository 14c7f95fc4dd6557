"""Copies of datasets that rclone keeps current."""

from collections.abc import Iterator

from fabricgen.assets import TEMPLATES
from fabricgen.diagnostics import listed
from fabricgen.model.clouds import facts_of
from fabricgen.model.fabric import Cluster, Fabric, Site
from fabricgen.policy.table import Policy
from fabricgen.targets.base import Files, Step, Target
from fabricgen.targets.kubernetes.writer import dump
from fabricgen.targets.replication import checks
from fabricgen.targets.replication.kubernetes import ACCOUNT, NAMESPACE, SECRET, manifests
from fabricgen.targets.replication.settings import settings
from fabricgen.targets.replication.stops import Stop, Stops
from fabricgen.targets.templating import renderer

_render = renderer("replication", {})
_KEYS = "/etc/fabricgen/mover-keys"


def _movers(fabric: Fabric, policy: Policy) -> Iterator[tuple[Site, list[Stop], Cluster | None]]:
    plan = Stops(fabric, policy)
    for name, stops in plan.by_site.items():
        yield fabric.sites[name], stops, plan.cluster(fabric.sites[name])


def _units(stops: list[Stop]) -> dict[str, str]:
    units = {}
    for stop in stops:
        for command in ("serve",) * bool(stop.downstream) + ("pull",) * stop.pulls:
            units[f"fabricgen-{command}-{stop.name}.service"] = _render("mover.service.j2", stop=stop, command=command)
        if stop.pulls:
            seconds = max(int(stop.workload.every or 0), 1)
            units[f"fabricgen-pull-{stop.name}.timer"] = _render("mover.timer.j2", stop=stop, seconds=seconds)
    return units


def _emit(fabric: Fabric, policy: Policy) -> Files:
    files: Files = {}
    for site, stops, cluster in _movers(fabric, policy):
        own = {"mover.sh": (TEMPLATES / "replication/mover.sh").read_text("utf-8")}
        own |= {f"{stop.name}.env": settings(stop) for stop in stops}
        own |= {"kubernetes.yaml": dump(*manifests(stops, own))} if cluster else _units(stops)
        files |= {f"replication/{site.name}/{path}": content for path, content in own.items()}
    return files


def _wants(site: Site, stops: list[Stop], on_host: bool) -> Iterator[str]:
    """What must lie beside the site's key."""
    near = sorted({stop.upstream.site.name for stop in stops if stop.upstream})
    peers = sorted({*near, *(far.site.name for stop in stops for far in stop.downstream)})
    yield f"Beside its key, put {listed((f'`{peer}.pub`' for peer in peers), most=len(peers))} from the other movers."
    if servers := [*near, *([site.name] if on_host and any(stop.downstream for stop in stops) else [])]:
        files = listed((f"`{server}.address`" for server in servers), most=len(servers))
        yield f"Write the private address of each site's mover in {files}."
    for stop in stops:
        if stop.upstream and stop.upstream.site.in_cloud:
            service = f"the Service `serve-{stop.name}` at `{stop.upstream.site.name}`"
            yield f"If {service} serves it, put that address in `{stop.name}.address` instead."
        if stop.copy and not stop.copy.address and not stop.dataset.at.get(site.name):
            yield f"A copy lies in `{stop.location}`, unless `{stop.name}.location` names another place."


def _steps(fabric: Fabric, policy: Policy) -> Iterator[Step]:
    for site, stops, cluster in _movers(fabric, policy):
        folder = f"replication/{site.name}"
        if cluster:
            kubectl = f"kubectl --context {cluster.name} --namespace {NAMESPACE}"
            text = "The mover runs in the cluster, with the site's `mover` identity. Keep the folder `KEYS` out of Git."
            commands = [
                f"FABRICGEN_KEYS=KEYS sh {folder}/mover.sh keys {stops[0].name}",
                f"{kubectl} apply -f {folder}/kubernetes.yaml",
                f"{kubectl} create secret generic {SECRET} --from-file=KEYS",
            ]
            if (key := facts_of(site.provider).pods.client_annotation) and any(stop.copy for stop in stops):
                client = f'"$(terraform -chdir=terraform/stacks/data-{site.name} output -raw mover_client_id)"'
                commands.append(f"{kubectl} annotate --overwrite serviceaccount {ACCOUNT} {key}={client}")
                commands += [
                    f"{kubectl} rollout restart deployment serve-{one.name}" for one in stops if one.downstream
                ]
        else:
            text = (
                "Run these on a host with rclone, whose user `fabricgen-mover` may use the data. Its key stays in "
                f"`{_KEYS}`."
            )
            start = [name for name in _units(stops) if name.endswith(".timer") or name.startswith("fabricgen-serve")]
            commands = [
                "id fabricgen-mover || useradd --system fabricgen-mover",
                f"install -D -m 644 -t /etc/fabricgen/mover {folder}/mover.sh {folder}/*.env",
                f"sh /etc/fabricgen/mover/mover.sh keys {stops[0].name} && chown -R fabricgen-mover {_KEYS}",
                f"install -m 644 {folder}/fabricgen-* /etc/systemd/system && systemctl daemon-reload",
                *(f"systemctl enable {name} && systemctl restart {name}" for name in start),
            ]
        text = "\n- ".join([f"{text}\n", *_wants(site, stops, cluster is None)])
        yield Step(f"Replicate at `{site.name}`", text, tuple(commands))


TARGET = Target(checks.check, _emit, _steps)
