from fabricgen.targets.terraform.links.builder import BUILDER
from tests.support import check, compiled

_PLACES = {
    "aws": {"region": "eu-central-1", "account": "012345678901"},
    "gcp": {"region": "europe-west3", "account": "lab-project"},
    "azure": {"region": "germanywestcentral", "account": "00000000-0000-0000-0000-000000000000"},
}
VPN = {"kind": "vpn", "encryption": "ipsec", "bandwidth": "1 Gbps"}
PEERING = {"kind": "cloud-peering", "encryption": "provider", "bandwidth": "10 Gbps"}
CIRCUIT = {"kind": "direct-connect", "bandwidth": "10 Gbps"}
FIBRE = {"kind": "dark-fiber", "encryption": "macsec", "bandwidth": "100 Gbps"}


def site(name):
    """`aws`, `gcp2` and the like are in that cloud, and any other name is an owned site. All are in the zone `de`."""
    provider, number = name.rstrip("0123456789"), sum(map(ord, name)) % 250
    own = {"endpoint": f"192.0.2.{number}", "asn": 65000 + number}
    place = {"provider": provider, **_PLACES[provider]} if provider in _PLACES else own
    return {"country": "DE", "zones": ["de"], "cidr": f"10.{number}.0.0/16", **place}


def spec(wanted, restricted_at=None, **changes):
    """`wanted` maps `ONE-OTHER[-MORE]` to a link's keys. A site's keys in `changes` replace its own; None removes."""
    ends = {name: name.split("-")[:2] for name in wanted}
    sites = {name: site(name) | changes.get(name, {}) for pair in ends.values() for name in pair}
    data = {"scans": {"classification": "restricted", "zones": ["de"], "at": [restricted_at]}} if restricted_at else {}
    return {
        "fabricgen": 1,
        "name": "lab",
        "zones": {"de": {}},
        "sites": {name: {key: value for key, value in one.items() if value is not None} for name, one in sites.items()},
        "links": {name: {"between": ends[name], **keys} for name, keys in wanted.items()},
        "datasets": data,
    }


def stacks(given):
    made = compiled(given)
    return {stack.name: stack for stack in BUILDER.stacks(made.fabric, made.policy)}


def inputs(stack, label=None):
    call = next(one for one in stack.calls if label in (None, one.label))
    return {name: value for group in call.inputs for name, value in group.items()}


def said(given):
    """The code and path of what is reported at links or sites, by the codes that this package uses."""
    codes = ("FG108", "FG109", "FG080")
    found = (one for one in check(given).diagnostics if one.code.startswith(codes))
    return [(one.code, ".".join(map(str, one.path))) for one in found]
