"""The flags of `attest`."""

import argparse
import re
from typing import Any

from fabricgen.cli.arguments.base import Command
from fabricgen.cli.arguments.daemon import client, node


def _fingerprint(text: str) -> str:
    if not (found := re.fullmatch("(?:sha256:)?([0-9a-f]{64})", text.strip().lower())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole fingerprint: `sha256:` and 64 hex digits")
    return f"sha256:{found[1]}"


def add(commands: Any) -> None:
    more = "A node enrols its key by its agent's first answer. `fabricgen nodes` says why one is not attested."
    summary = "list, approve or revoke the keys with which nodes attest"
    attest = Command(commands, "attest", summary, "fabricgen attest list", more=more)
    actions = attest.parser.add_subparsers(dest="action", title="commands", metavar="COMMAND", required=True)
    examples = ("fabricgen attest list", "fabricgen attest list train/gpu07")
    listing = client(actions, "list", "show the enrolled keys, or one node's with its TPM's registers", *examples)
    listing.add("node", nargs="?", type=node, metavar="CLUSTER/NODE", help="only this node's")
    for name, summary, more in (
        ("approve", "trust a key that a node has enrolled", "Get the fingerprint from the machine, not from the list."),
        ("revoke", "stop trusting a key, even one that the spec pins", "Jobs that already run there go on."),
    ):
        one = client(actions, name, summary, f"fabricgen attest {name} train/gpu07 sha256:FINGERPRINT", more=more)
        one.add("node", type=node, metavar="CLUSTER/NODE", help="whose key it is")
        one.add("fingerprint", type=_fingerprint, metavar="FINGERPRINT", help="the key's")
