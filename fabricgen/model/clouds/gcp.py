"""Google Cloud."""

from fabricgen.model.clouds.facts import Circuits, Facts, Nodes, Pods, Routing, Storage, Vpn

_DRIVER = "/home/kubernetes/bin/nvidia"
_QUOTA = {
    "apiVersion": "v1",
    "kind": "ResourceQuota",
    "metadata": {"name": "gpu-operator-critical-pods"},
    "spec": {
        "hard": {"pods": "1M"},
        "scopeSelector": {
            "matchExpressions": [
                {
                    "scopeName": "PriorityClass",
                    "operator": "In",
                    "values": ["system-cluster-critical", "system-node-critical"],
                }
            ]
        },
    },
}
"""GKE runs pods of these priorities only in a namespace that has a quota for them."""

FACTS = Facts(
    "GCP",
    Vpn(tunnel_limit=1.5e9, mtu=1390, ranges=(), takes_first_address=False, two_instances=False),
    Circuits(mtus=(1440, 1460, 1500, 8896), takes_first_address=True, speaks_as_site=True, bfd=(1000, 5)),
    Routing(static=False, filters=True, forwards=False),
    Storage(
        urls=(r"gc?s://(?P<bucket>[^/]+)(?P<prefix>/.*)?",),
        remote=":gcs,env_auth,bucket_policy_only,no_check_bucket:{bucket}",
        longest_name=63,
        separator="-",
        container="",
    ),
    Nodes(
        transports=(),
        brings_driver=True,
        nvidia_advice="Create GPU node pools with `gpu-driver-version=disabled` and the label "
        "`gke-no-default-nvidia-gpu-device-plugin=true`, and run Google's driver installer on them.",
        nvidia_values={
            "toolkit": {"installDir": _DRIVER, "env": [{"name": "RUNTIME_CONFIG_SOURCE", "value": "file"}]},
            "hostPaths": {"driverInstallDir": _DRIVER},
            "extraObjects": [_QUOTA],
        },
        amd_settings={},
    ),
    Pods(
        identity_labels={},
        client_annotation=None,
        private_balancer={
            "networking.gke.io/load-balancer-type": "Internal",
            "networking.gke.io/internal-load-balancer-allow-global-access": "true",
        },
    ),
)
