"""Azure. Its bucket is a storage account."""

from ipaddress import IPv4Network

from fabricgen.model.clouds.facts import Circuits, Facts, Nodes, Pods, Routing, Storage, Vpn

_FEATURE = "feature.node.kubernetes.io"

FACTS = Facts(
    "Azure",
    Vpn(
        tunnel_limit=1.25e9,
        mtu=1390,
        ranges=(IPv4Network("169.254.21.0/24"), IPv4Network("169.254.22.0/24")),
        takes_first_address=False,
        two_instances=True,
    ),
    Circuits(mtus=(1500,), takes_first_address=False, speaks_as_site=False, bfd=(300, 3)),
    Routing(static=False, filters=False, forwards=True),
    Storage(
        urls=(
            r"az://(?P<bucket>[^/]+)/(?P<container>[^/]+)(?P<prefix>/.*)?",
            r"(?:abfss?|wasbs?)://(?P<container>[^/@]+)@(?P<bucket>[^/.]+)\.[^/]+(?P<prefix>/.*)?",
            r"https://(?P<bucket>[^/.]+)\.(?:blob|dfs)\.core\.[^/]+/(?P<container>[^/]+)(?P<prefix>/.*)?",
        ),
        remote=":azureblob,account={bucket},env_auth,no_check_container:{container}",
        longest_name=24,
        separator="",
        container="data",
    ),
    Nodes(
        transports=("infiniband",),
        brings_driver=False,
        nvidia_advice="Create GPU node pools with `--gpu-driver none`: the operator installs the driver.",
        nvidia_values={},
        # Its machines see each GPU as a virtual function. Helm merges a selector, so the default must be struck out.
        amd_settings={"selector": {f"{_FEATURE}/amd-gpu": None, f"{_FEATURE}/amd-vgpu": "true"}},
    ),
    Pods(
        identity_labels={"azure.workload.identity/use": "true"},
        client_annotation="azure.workload.identity/client-id",
        private_balancer={"service.beta.kubernetes.io/azure-load-balancer-internal": "true"},
    ),
)
