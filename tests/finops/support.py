from tests.plan.support import edited, write
from tests.support import cli

TODAY = "2031-01-15T00:00:00Z"
OWN, SPOT, MIG = "clusters.own.pools.big", "clusters.burst.pools.spot", "clusters.own.pools.slices"

LAB = {
    "fabricgen": "1",
    "name": "lab",
    "currency": "EUR",
    "pricing": {"base_rate": "0.50", "tiers": {"mig": "1.2", "time_slice": "0.8", "mps": "0.9"}},
    "gpu_classes": {"h100": {"model": "h100-sxm", "multiplier": "4"}, "l4": {"model": "l4", "rate": "1"}},
    "sites": {
        "ams": {
            "country": "NL",
            "timezone": "Europe/Amsterdam",
            "cidr": "10.1.0.0/16",
            "managed": "false",
            "storage_price": "0.01",
            "energy": {"pue": "1.25", "price": "0.20", "off_peak": {"hours": "23:00-05:00", "price": "0.08"}},
        },
        "dub": {"country": "IE", "provider": "aws", "region": "eu-west-1", "managed": "false", "storage_price": "0.02"},
    },
    "clusters": {
        "own": {
            "site": "ams",
            "scheduler": "kueue",
            "manage": ["policy"],
            "pools": {
                "big": {
                    "gpu": "h100",
                    "nodes": "10",
                    "spares": "1",
                    "gpus_per_node": "8",
                    "power": {"node": "10 kW"},
                    "cost": {"purchase": {"price": "262800", "years": "4", "resale": "20%", "upkeep": "10%"}},
                },
                "slices": {
                    "gpu": "h100",
                    "nodes": "1",
                    "gpus_per_node": "2",
                    "power": {"node": "2 kW"},
                    "sharing": {"mig": {"3g.40gb": "2"}},
                },
            },
        },
        "burst": {
            "site": "dub",
            "scheduler": "kueue",
            "managed": "false",
            "pools": {
                "spot": {
                    "gpu": "l4",
                    "nodes": "5",
                    "min_nodes": "0",
                    "gpus_per_node": "4",
                    "spot": "true",
                    "cost": {"discount": "60%", "interrupted_every": "4 h"},
                }
            },
        },
    },
    "links": {
        "up": {
            "between": ["ams", "dub"],
            "kind": "direct-connect",
            "bandwidth": "10 Gbps",
            "rtt": "15 ms",
            "managed": "false",
            "monthly_price": "1000.01",
            "egress_price": "0.05",
        }
    },
    "datasets": {"logs": {"classification": "public", "size": "10 TB", "at": ["dub"], "tenants": ["a"]}},
    "tenants": {
        "a": {"weight": "3", "quotas": {"own/big": {"guaranteed": "40"}}},
        "b": {"quotas": {"own/big": {"limit": "4"}}},
    },
    "workloads": {
        "copy": {
            "kind": "replication",
            "tenant": "a",
            "datasets": ["logs"],
            "to": ["ams"],
            "changes": "1%",
            "every": "10 h",
        },
        "train": {
            "kind": "training",
            "tenant": "a",
            "gpus": {"own/big": "32"},
            "step_time": "1 s",
            "checkpoint": {"size": "50 GB", "every": "2 h", "to": ["dub"], "keep": "4"},
        },
    },
}


def run(folder, command, edits, *flags, now=TODAY):
    return cli(command, write(folder / "lab.yaml", edited(LAB, edits)), "--now", now, *flags)


def data(folder, command, edits, *flags, now=TODAY):
    ran = run(folder, command, edits, *flags, "--format", "json", now=now)
    assert ran.status == 0, [one["message"] for one in ran.json["diagnostics"] if one["severity"] == "error"]
    return ran.json
