from argparse import Namespace
from contextlib import closing

from fabricgen.cli.client import Client, path_of
from fabricgen.cli.console import print_json, print_table


def run(args: Namespace) -> int:
    """Both `drain` and `undrain`."""
    path = path_of("/v1/drains", args.kind, args.name)
    with closing(Client(args)) as client:
        found = client.call("PUT", path, {"reason": args.reason}) if "reason" in args else client.call("DELETE", path)
    columns = ("kind", "name", "since", "person", "reason")
    if args.format == "json":
        print_json(found)
    elif found["drains"]:
        print_table([[one[key] for key in columns] for one in found["drains"]], [key.upper() for key in columns])
    else:
        print("Nothing is drained.")
    return 0
