"""A Kubernetes cluster's site, cluster and pools as entries of a spec."""

from collections.abc import Sequence
from typing import Any

from fabricgen.diagnostics import listed, plural, quoted
from fabricgen.importers import cards
from fabricgen.importers.adoption import Adoption
from fabricgen.importers.documents import at, refusal
from fabricgen.importers.kubernetes import pools, wiring
from fabricgen.importers.kubernetes.gpus import Gpus
from fabricgen.importers.kubernetes.nodes import Node, instance_of
from fabricgen.importers.kubernetes.objects import Thing
from fabricgen.importers.merging.patches import GONE, Patch, exactly
from fabricgen.importers.rules import ACCESS, ASSUMED, BAD_FLAG, LEFT_BEHIND
from fabricgen.importers.writer import Block, Kept, Remark
from fabricgen.model.catalog import Catalog
from fabricgen.spec.hostlist import compress
from fabricgen.spec.tree import Unreadable
from fabricgen.targets.kubernetes.syntax import SUBDOMAIN
from fabricgen.targets.nodes import AKS_SPOT, POOL_LABEL, node_selector

_GIB = 2**30


class Entries:
    def __init__(self, adoption: Adoption, nodes: Sequence[Node]) -> None:
        self._adoption, self._nodes, self._found = adoption, nodes, adoption.found
        fabric = adoption.before.fabric
        self._catalog = Catalog(fabric.written.catalog) if fabric else cards.catalog()
        self._instances: Patch = Block()
        self.cloud = self._cloud()
        """The site's `provider` and `region`, if it has them."""

    def _cloud(self) -> dict[str, str]:
        places = {(node.provider, node.region): node for node in self._nodes if node.provider and node.region}
        if len(places) > 1:
            message = f"the nodes lie in {listed(' '.join(place) for place in sorted(places))}, and a site is one place"
            help = "import each region on its own, from `kubectl get nodes -l topology.kubernetes.io/region=NAME`"
            raise refusal(list(places.values())[1].thing.span, message, help)
        fabric, name = self._adoption.before.fabric, self._adoption.request.site
        site = fabric.sites.get(name) if fabric else None
        if site and places and (site.provider, site.region) not in places:
            message = f"--site: the nodes lie in {' '.join(*places)}, and the spec's {quoted(name)} does not"
            raise Unreadable(BAD_FLAG.at((), message, "give another name, or the site's `provider` and `region`"))
        if site:
            return {"provider": site.provider, "region": site.region or ""} if site.in_cloud else {}
        if astray := [node for node in self._nodes if bool(node.provider) != bool(places)]:
            where = "are not in the cloud of the others" if places else "are in a cloud but name no region"
            message = f"{_some(astray)} {where}, and count as at this site"
            self._found.append(astray[0].thing.says(ASSUMED, message, "check the site's `provider` and `region`"))
        return next(({"provider": provider, "region": region} for provider, region in places), {})

    def catalog(self) -> Patch:
        """What the nodes show of a region or an instance type that is not known."""
        if not self.cloud:
            return {}
        provider, region = self.cloud.values()
        regions = (
            {} if region in self._catalog.regions(provider) else {region: {"country": self._adoption.request.country}}
        )
        return Block(regions={provider: regions}, instances=Block({provider: self._instances}))

    def cluster(self, grouped: list[pools.Pool], things: Sequence[Thing]) -> Block:
        adoption = self._adoption
        versions = {node.version for node in self._nodes if node.version}
        version = max(versions, key=lambda one: tuple(map(int, one.split("."))), default="")
        entries = Block({pool.name: self._pool(pool) for pool in grouped})
        if out := [node for node in self._nodes if node.unschedulable or node.ready is False]:
            message = f"counted, though cordoned or not ready now: {_some(out)}"
            self._found.append(out[0].thing.says(LEFT_BEHIND, message, "a pool's `spares` allows for such nodes"))
        named = [node for pool in grouped if self._by_name(pool) for node in pool.nodes]
        labels = wiring.levels(self._nodes, things)
        switches = wiring.switches(named, labels)
        if labels and not switches:
            message = f"the switches in {quoted(labels[0])} are not carried over, since these nodes come and go"
            self._found.append(self._nodes[0].thing.says(LEFT_BEHIND, message, "the scheduler still reads the labels"))
        return Block(
            version=version if adoption.written("version") or not adoption.old else None,
            pools=Block(entries | adoption.unmatched(grouped)),
            fabric=Block(switches=Block(exactly(switches, adoption.written("fabric", "switches"))))
            if switches
            else None,
        )

    def _builds(self) -> bool:
        return bool(
            self.cloud and self._adoption.old and self._adoption.old.managed and self._adoption.manages("nodes")
        )

    def _by_name(self, pool: pools.Pool) -> bool:
        """Whether it lists its hosts. In a cloud they come and go."""
        old = self._adoption.old_pools.get(pool.name)
        if any(map(SUBDOMAIN.fault, pool.hosts)):
            return False
        return bool(old.hosts) if old else not self.cloud

    def _pool(self, pool: pools.Pool) -> Any:
        adoption, first, count = self._adoption, pool.nodes[0].thing, len(pool.hosts)
        old = adoption.old_pools.get(pool.name)
        entry = Block(hosts=GONE, nodes=count)
        if self._by_name(pool):
            entry = Block(hosts=None if old and [*map(str.lower, old.hosts)] == pool.hosts else compress(pool.hosts))
            entry["nodes"] = count if adoption.written("pools", pool.name, "nodes") else None
        elif old and count < old.nodes and ("min_nodes" in old.model_fields_set or self._builds()):
            # `nodes` is then its largest size, or what Terraform is to make.
            entry["nodes"] = None
        if not pool.selector:
            message = f"no label tells the nodes of {quoted(pool.name)} from all others, so it has no `selector`"
            self._found.append(first.says(ASSUMED, message, f"label them `{POOL_LABEL}={pool.name}`"))
        if not old or node_selector(old) != pool.selector:
            selector = {key: Kept(value) for key, value in pool.selector.items()}
            entry["selector"] = exactly(selector, adoption.written("pools", pool.name, "selector"))
        name = adoption.gpu_class(pool.card, pool.identified[1], old) if pool.card else None
        if pool.identified[1] and name in adoption.classes:
            help = f"`nvidia-smi -L` names the card; set `gpu_classes.{name}.model` from `fabricgen catalog`"
            self._found.append(first.says(ASSUMED, pool.identified[1], help))
        entry |= {"gpu": name or GONE, "gpus_per_node": pool.physical or GONE}
        entry["sharing"] = adoption.sharing(pool.name, self._sharing(pool, pool.gpus) if pool.gpus else {})
        if old and pool.gpus and pool.gpus.doubt and old.units_per_gpu * old.gpus_per_node == pool.gpus.units:
            entry |= {"gpus_per_node": None, "sharing": None}
        entry |= self._machine(pool, name)
        entry["spot"] = pool.shape.spot or None
        drivers = {node.gpus.driver for node in pool.nodes if node.gpus and node.gpus.vendor == "nvidia"} - {""}
        if len(drivers) == 1 and not (old and old.driver and (old.driver.canary or adoption.manages("operators"))):
            entry["driver"] = {"version": drivers.pop()}
        own = [one for one in pool.shape.taints if one.key != AKS_SPOT.key and not one.key.endswith(".com/gpu")]
        if own and not old:
            message = f"a spec has no taints, so it counts {quoted(pool.name)} as open: {pools.taints_text(own)}"
            self._found.append(first.says(ACCESS, message, "reserve the pool with `tenants`, or remove it"))
        zones = sorted({node.zone for node in pool.nodes} - {""})
        remarks = [f"in {listed(zones)}"] * bool(zones) + [f"tainted {pools.taints_text(own)}"] * bool(own)
        return Remark(entry, "; ".join(remarks))

    def _sharing(self, pool: pools.Pool, gpus: Gpus) -> Patch:
        def assumed(text: str, help: str) -> None:
            self._found.append(pool.nodes[0].thing.says(ASSUMED, f"in {quoted(pool.name)}, {text}", help))

        if gpus.doubt:
            assumed(gpus.doubt, "if `nvidia-smi -L` shows otherwise, mend `gpus_per_node` and `sharing`")
        if short := [node for node in pool.nodes if sum(node.capacity.values()) < gpus.units]:
            text = f"the device plugin offers fewer GPUs than {_some(short)} should have, and all are counted"
            assumed(text, "look at the plugin's log there")
        names = {name for node in pool.nodes for name, count in node.capacity.items() if count}
        usual = f"nvidia.com/mig-{min(gpus.mig)}" if gpus.mig else f"{gpus.vendor}.com/gpu"
        odd = sorted(name for name in names if name.endswith(".shared") or not (name == usual or "/mig-" in name))
        if odd and not gpus.unsplit:
            text = f"pods ask for {quoted(odd[0])}, and generated queues and policy count {quoted(usual)}"
            assumed(text, "managing `operators` switches the device plugin to that name; pods must then follow")
        if gpus.mig and not gpus.layout:
            assumed("the GPUs of a node are not all split alike, so they count as whole ones", "check its quotas")
        elif gpus.mig and gpus.sharing:
            assumed("MIG instances have replicas, which a spec cannot say, so each counts once", "check its quotas")
        if gpus.mig:
            return {"mig": gpus.layout} if gpus.layout else {}
        return (
            {"partition": gpus.partition} if gpus.partition else {gpus.sharing: gpus.replicas} if gpus.sharing else {}
        )

    def _machine(self, pool: pools.Pool, gpu: str | None) -> Patch:
        """Its instance type, or else its CPUs and memory. A nominal size in the spec stays, if it can be true."""
        old, cpus = self._adoption.old_pools.get(pool.name), pool.shape.cpus
        size = min((node.memory for node in pool.nodes if node.memory), default=0)
        memory = f"{size // _GIB} GiB" if size >= 16 * _GIB else f"{size // 2**20} MiB" if size >= 2**20 else None
        if self.cloud and pool.shape.instance_type:
            name = instance_of(self.cloud["provider"], pool.shape.instance_type)[0]
            known, model = self._catalog.instances(self.cloud["provider"]).get(name), pool.card and pool.card.model
            figures = {"gpu": model or gpu, "gpus": pool.physical or None, "cpus": cpus, "memory": memory}
            added = not known and cpus and memory and self._instances.setdefault(name, figures)
            if known:
                fits = (known.gpu, known.gpus) == (model or gpu, pool.physical)
            else:
                fits = bool(added and (added["gpu"], added["gpus"]) == (figures["gpu"], figures["gpus"]))
            if fits:
                return {"instance_type": None if old and old.instance_type == name else name}
            message = f"the nodes of {quoted(pool.name)} do not have the GPUs of {quoted(name)}, so it is left out"
            self._found.append(pool.nodes[0].thing.says(ASSUMED, message, "`catalog.instances` can describe them"))
        given = at(self._adoption.written("pools", pool.name), "memory")
        nominal = given and old and old.memory and 0.9 < size / old.memory < 1.07
        return {"cpus": cpus, "memory": None if nominal else memory}


def _some(nodes: Sequence[Node]) -> str:
    names = listed((quoted(node.name) for node in nodes), most=4)
    return names if len(nodes) <= 4 else f"{plural(len(nodes), 'node')} ({names})"
