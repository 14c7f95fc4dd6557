from argparse import Namespace
from contextlib import closing

from fabricgen.cli.client import Client, path_of
from fabricgen.cli.console import print_json, print_table

_KEYS = "/v1/attestation/keys"


def run(args: Namespace) -> int:
    with closing(Client(args)) as client:
        if args.action == "list":
            keys = [
                one for one in client.call("GET", _KEYS)["keys"] if args.node in (None, (one["cluster"], one["node"]))
            ]
        else:
            method = "PUT" if args.action == "approve" else "DELETE"
            keys = client.call(method, path_of(_KEYS, *args.node, args.fingerprint))["keys"]
    if args.format == "json":
        print_json({"keys": keys})
    elif not keys:
        print("No key is enrolled. A node's agent enrols one with --attest-key or --attest-tpm.")
    else:
        rows = [[f"{one['cluster']}/{one['node']}", one["level"], one["state"], one["fingerprint"]] for one in keys]
        print_table(rows, ["NODE", "LEVEL", "STATE", "FINGERPRINT"])
        for one in keys if args.action == "list" and args.node else ():
            if one["pcrs"]:
                print(f"\npcrs:  # as quoted at {one['answered']}")
                print("\n".join(f"  {number}: {value}" for number, value in one["pcrs"].items()))
    return 0
