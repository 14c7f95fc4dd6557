"""The impact of every key of the spec. A test fails for a key that is not here, and `plan` takes it for destructive."""

from fabricgen.plan import rulings as r
from fabricgen.plan.rulings import CHECKED, IN_PLACE, POLICY, RECONNECTS, Judge, Ruling

LIVE = Ruling("safe", "it applies live, and restarts no job")
ALERTS = Ruling("safe", "it changes only alerts and dashboards")
ON_HOSTS = Ruling("safe", "hosts take it without stopping a job")
COPIES = Ruling("safe", "it changes which copies are kept")
NEW_SITE = Ruling("destructive", "its network, clusters, keys and buckets are replaced")
NEW_NETWORK = Ruling("destructive", "its network is replaced, and every cluster in it")
NEW_CLUSTER = Ruling("destructive", "the cluster is replaced, with all its nodes")
NEW_NODES = Ruling("destructive", "its nodes are replaced")
ORPHANED = Ruling("destructive", "its stacks go, so what they built is destroyed or left to no one")
ROLLS = Ruling("disruptive", "its nodes are drained and restarted in turn", "its nodes")
DRAINS = Ruling("disruptive", "each node must be drained before its GPUs are set up anew", "the pool's GPU software")
STOPS = Ruling("disruptive", "its jobs must end or move first")
READDRESSED = Ruling("disruptive", "its routes and firewall rules change at every linked site", "BGP")
SLURM_NODES = r.on_slurm(Ruling("disruptive", "a node that no longer matches is drained", "slurmctld and slurmd"))
SLURM = r.on_slurm(r.reloads("the controller reads it when it starts"))
ORDERING = r.on_slurm(r.reloads("it changes the order of jobs, and stops none"), LIVE)
NEW_QUEUES = Ruling("disruptive", "its queues are made anew, so queued jobs must be sent again")
RAW = Ruling("disruptive", "a raw setting may restart what reads it")
TUNNELS = r.managed_link(RECONNECTS)
ATTESTS = Ruling("disruptive", "the daemon sends no job to a node until its answer passes")
ATTESTS_NOTHING = Ruling("disruptive", "the daemon sends jobs to nodes that prove nothing")
DAEMON_RESTARTS = Ruling("disruptive", "submissions are refused while it starts anew", "the daemon; jobs go on")


def _replicas(case: r.Case) -> Ruling:
    before, after = (bool(side.fabric.daemon and side.fabric.daemon.replicas > 1) for side in (case.old, case.new))
    moved = Ruling("destructive", "the daemon starts on another database, without its jobs, tokens or audit log")
    return LIVE if before == after else moved


_TABLE: dict[str, dict[str, Judge]] = {
    "Spec": {
        "fabricgen currency pricing monthly_budget headroom waivers": CHECKED,
        "name": r.any_cloud(Ruling("destructive", "cloud resources are named after it, and are all replaced")),
        "required_tags zones export_classes": POLICY,
        "gpu_classes priorities workloads": r.entry(POLICY),
        "sites": r.entry(
            r.built_site(Ruling("destructive", "its network, keys and buckets are deleted"), STOPS),
            r.built_site(NEW_SITE, READDRESSED),
        ),
        "clusters": r.entry(
            r.built_cluster(Ruling("destructive", "the cluster is deleted, with all its nodes"), STOPS),
            r.built_cluster(NEW_CLUSTER, NEW_QUEUES),
        ),
        "links": r.entry(r.managed_link(Ruling("disruptive", "traffic on it stops or is rerouted")), TUNNELS),
        "datasets": r.entry(POLICY, Ruling("safe", "new jobs must use the new name")),
        "tenants": r.entry(Ruling("disruptive", "its queues and accounts go"), r.tenant_renamed),
    },
    "Pricing": {"base_rate tiers checkpoint_time restart_time": CHECKED},
    "Tiers": {"dedicated mig time_slice mps": CHECKED},
    "PoolCost": {"rate node_rate purchase discount interrupted_every": CHECKED},
    "Purchase": {"price years resale upkeep": CHECKED},
    "Planning": {"gpu_classes scenarios utilization": CHECKED},
    "ClassPlan": {"gpus growth steps lead_time failure_rate repair_time purchase site lease_rate cloud_rate": CHECKED},
    "DemandStep": {"gpus starts ends scenarios": CHECKED},
    "Scenario": {"growth scale": CHECKED},
    "Zone": {"countries": CHECKED},
    "ExportClass": {"countries clearance": POLICY},
    "GpuClass": {
        "model vendor": Ruling("disruptive", "nodes of this class are set up for other GPUs"),
        "memory power compute_capability consumer pcie mig rate multiplier": CHECKED,
        "export_class": POLICY,
        "attestation": r.switched(ATTESTS_NOTHING, ATTESTS),
    },
    "NvLink": {"bandwidth domain": CHECKED},
    "MigTable": {"compute_slices memory_slices profiles": CHECKED},
    "MigProfile": {"slices starts max": CHECKED},
    "Site": {
        "country zones": POLICY,
        "attestation": r.switched(ATTESTS_NOTHING, ATTESTS),
        "provider": r.built_site(NEW_SITE, READDRESSED),
        "region account": r.built_site(NEW_SITE),
        "availability_zones": r.built_network(Ruling("destructive", "its subnets are replaced, and the nodes in them")),
        "cidr": r.built_network(NEW_NETWORK, READDRESSED),
        "endpoint asn": RECONNECTS,
        "location timezone storage_price": CHECKED,
        "managed": r.switched(r.built_network(ORPHANED)),
        "existing": r.built_site(NEW_NETWORK, r.ADDS),
        "egress": r.built_site(Ruling("disruptive", "connections to ranges that are no longer listed are cut")),
        "tags": r.built_site(r.retagged),
        "protect": r.switched(r.built_site(Ruling("destructive", "nothing guards its keys and data any more"))),
    },
    "Location": {"lat lon": CHECKED},
    "Gateway": {"lan": RECONNECTS},
    "Energy": {"pue price off_peak": CHECKED},
    "OffPeak": {"hours price": CHECKED},
    "Facility": {"power cooling inlet pue racks": CHECKED, "power_budget": LIVE},
    "Rack": {"nodes count power cooling inlet": CHECKED},
    "Existing": {"vpc": NEW_NETWORK, "subnets": Ruling("destructive", "the node groups in them are replaced")},
    "Access": {"role permissions_boundary administrators": r.built_site(IN_PLACE)},
    "Kms": {
        "hsm store": r.built_site(Ruling("destructive", "its keys are replaced, and what they encrypted is lost")),
        "rotation": r.built_site(IN_PLACE),
    },
    "Audit": {
        "retention": r.built_site(IN_PLACE),
        "lock": r.built_site(Ruling("destructive", "a `compliance` lock can never be lifted")),
    },
    "SiteOverrides": {"terraform": r.built_network(r.raw_terraform)},
    "Cluster": {
        "site": r.built_cluster(NEW_CLUSTER, STOPS),
        "scheduler": r.built_cluster(r.rescheduled, STOPS),
        "pools": r.entry(r.pool_removed, r.built_cluster(r.pool_renamed, NEW_QUEUES)),
        "version": r.built_cluster(ROLLS, SLURM),
        "storage": CHECKED,
        "pod_cidr service_cidr": r.built_cluster(r.readdressed, POLICY),
        "managed": r.switched(r.built_cluster(ORPHANED)),
        "manage": r.less_managed,
        "enforcement exempt": POLICY,
        "endpoint": Ruling("disruptive", "the daemon fails the open jobs that it does not find at the new address"),
        "credentials": LIVE,
    },
    "Interconnect": {
        "transport": r.built_cluster(ROLLS, Ruling("disruptive", "nodes are drained for other network drivers")),
        "topology switch_ports tiers oversubscription sharp": CHECKED,
        "pfc ecn": ON_HOSTS,
        "switches": ORDERING,
    },
    "Switch": {"hosts switches": ORDERING, "uplinks": CHECKED},
    "Storage": {"bandwidth network": CHECKED},
    "Scheduling": {"half_life starvation gang_timeout": ORDERING},
    "Preemption": {
        "enabled": r.switched(ORDERING, Ruling("disruptive", "running jobs may now be stopped")),
        "grace signal": ORDERING,
    },
    "KubernetesCluster": {
        "multikueue": r.switched(Ruling("disruptive", "work that it sent to others is taken back")),
        "require_queue host_access": POLICY,
    },
    "SlurmCluster": {
        "controllers accounting_host": Ruling("disruptive", "no job starts meanwhile", "slurmctld and slurmd"),
        "default_partition partitions topology": SLURM,
        "memory_reserve autodetect": SLURM_NODES,
    },
    "ClusterOverrides": {"terraform": r.built_cluster(r.raw_terraform), "helm slurm": RAW},
    "Pool": {
        "nodes hosts": r.resized,
        "min_nodes": r.built_cluster(IN_PLACE),
        "gpu gpus_per_node cpus memory instance_type": r.reshaped,
        "nics cost": CHECKED,
        "spot": r.built_cluster(NEW_NODES, POLICY),
        "reservation": r.built_cluster(NEW_NODES),
        "renamed_from": r.built_cluster(Ruling("destructive", "its node group has its former name, and is replaced")),
        "spares": LIVE,
        "numa": r.on_slurm(SLURM, ROLLS),
        "tenants": POLICY,
        "partitions": r.on_slurm(r.names_lost("partitions")),
        "selector": r.on_slurm(CHECKED, NEW_QUEUES),
    },
    "Nics": {"count speed": CHECKED},
    "Reservation": {"id zone block": r.built_cluster(NEW_NODES)},
    "Sharing": {"mig time_slice mps partition sriov": DRAINS},
    "Driver": {"version firmware": DRAINS},
    "Canary": {"version firmware hosts": Ruling("disruptive", "the canary nodes are drained", "their GPU software")},
    "PoolPower": {"cap": ON_HOSTS, "node max_inlet": CHECKED},
    "SlurmPool": {"sockets cores_per_socket threads_per_core real_memory gres devices": SLURM_NODES, "features": SLURM},
    "PoolOverrides": {"slurm": SLURM_NODES},
    "Link": {
        "between kind encryption mtu tunnels tunnel_cidr ends attachment": TUNNELS,
        "bandwidth rtt tcp_window tunnel_limit transport": r.managed_link(ON_HOSTS),
        "loss conduit egress_price monthly_price": CHECKED,
        "managed": r.switched(Ruling("disruptive", "what was built for it is removed or left to no one")),
    },
    "LinkEnd": {"interface endpoint port": TUNNELS},
    "Attachment": {"circuit vlan": TUNNELS},
    "Dataset": {
        "classification zones pinned tenants derived_from approval": POLICY,
        "size transform": CHECKED,
        "at managed": COPIES,
    },
    "Approval": {"by ref": CHECKED, "expires": POLICY},
    "Tenant": {
        "weight quotas budgets": LIVE,
        "zones clearances": POLICY,
        "groups egress": Ruling("safe", "it applies live, and stops no job"),
        "namespaces": r.names_lost("namespaces"),
        "accounts": r.names_lost("accounts"),
        "projects": r.entry(Ruling("disruptive", "its queues and accounts go")),
        "max_wait": ALERTS,
    },
    "Quota": {"guaranteed limit lend": LIVE},
    "Budget": {"gpu_hours cost project per zone": LIVE},
    "Daemon": {
        "half_life starvation failover max_waiting staging staging_timeout recovery": LIVE,
        "image oidc client_certificates operator_group auditor_group": DAEMON_RESTARTS,
        "replicas": _replicas,
    },
    "Agent": {"server interval port image probes gpu_collector": Ruling("safe", "agents restart, and no job stops")},
    "Attestation": {"level pcrs keys gpu_verifier max_age": ATTESTS},
    "Oidc": {"issuer audience jwks user_claim groups_claim": DAEMON_RESTARTS},
    "Staging": {"host folder": LIVE},
    "Project": {"weight groups quotas": LIVE},
    "Rdma": {
        "bandwidth": Ruling("safe", "it holds for new connections"),
        "pkey vlan": Ruling("disruptive", "its jobs lose their RDMA connections"),
    },
    "Priority": {
        "value": Ruling("disruptive", "Kubernetes cannot change a class, so it is made anew"),
        "preempts tenants": LIVE,
    },
    "Workload": {
        "tenant gpus survives headroom streams stage_within parameters precision bytes_per_gpu_step": CHECKED,
        "step_time max_overhead sync sync_every compression aggregator updates batch sample_size checkpoint": CHECKED,
        "parallelism layers bytes_per_layer latency_budget compute_time round_trips bytes_per_request": CHECKED,
        "requests_per_second bandwidth changes": CHECKED,
        "kind datasets to every scan": COPIES,
        "immutable": r.switched(
            Ruling("destructive", "files that the source no longer has are deleted from its copies"), COPIES
        ),
    },
    "Checkpoint": {"size every to keep": CHECKED},
    "Measured": {"links pools": CHECKED},
    "MeasuredLink": {"rtt loss throughput": CHECKED},
    "MeasuredRun": {"op nodes gpus_per_node size time": CHECKED},
    "Placement": {"rank_by": POLICY},
    "Terraform": {
        "backend": r.any_cloud(
            Ruling("destructive", "each stack's state must be moved with `init -migrate-state`, or it is lost")
        ),
        "tags": r.any_cloud(r.retagged),
    },
    "Monitoring": {"labels runbooks gateways": ALERTS},
    "GitOps": {
        "tool repository branch path gatekeeper": Ruling("disruptive", "the controller installs or removes software"),
        "credentials monitoring_namespace": LIVE,
    },
    "Waiver": {"code reason path": CHECKED},
}

JUDGES: dict[tuple[str, str], Judge] = {
    (model, key): judge for model, rows in _TABLE.items() for keys, judge in rows.items() for key in keys.split()
}
