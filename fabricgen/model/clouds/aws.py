"""AWS."""

from fabricgen.model.clouds.facts import Circuits, Facts, Nodes, Pods, Routing, Storage, Vpn

FACTS = Facts(
    "AWS",
    Vpn(tunnel_limit=1.25e9, mtu=1435, ranges=(), takes_first_address=True, two_instances=False),
    Circuits(mtus=(1500, 8500), takes_first_address=True, speaks_as_site=False, bfd=(300, 3)),
    Routing(static=True, filters=False, forwards=False),
    Storage(
        urls=(r"s3a?://(?P<bucket>[^/]+)(?P<prefix>/.*)?",),
        remote=":s3,provider=AWS,region={region},env_auth,no_check_bucket:{bucket}",
        longest_name=63,
        separator="-",
        container="",
    ),
    Nodes(
        transports=(),
        brings_driver=True,
        nvidia_advice="The GPU nodes' image must bring the NVIDIA driver and container toolkit, as the AL2023 NVIDIA "
        "image does.",
        nvidia_values={"toolkit": {"enabled": False}},
        amd_settings={},
    ),
    Pods(
        identity_labels={},
        client_annotation=None,
        private_balancer={
            "service.beta.kubernetes.io/aws-load-balancer-type": "nlb",
            "service.beta.kubernetes.io/aws-load-balancer-internal": "true",
        },
    ),
)
