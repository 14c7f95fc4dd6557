from argparse import Namespace
from contextlib import closing

from fabricgen.cli.client import Client, path_of
from fabricgen.cli.console import print_json, print_table


def run(args: Namespace) -> int:
    request = ("DELETE", path_of("/v1/reports", *args.forget)) if args.forget else ("GET", "/v1/exclusions")
    with closing(Client(args)) as client:
        found = client.call(*request)
    columns = ("pool", "node", "reason", "since", "detail")
    if args.format == "json":
        print_json(found)
    elif args.forget:
        print("Its last report is forgotten.")
    elif found["excluded"]:
        print_table([[one[key] for key in columns] for one in found["excluded"]], [key.upper() for key in columns])
    else:
        print("Jobs are kept off no node.")
    return 0
