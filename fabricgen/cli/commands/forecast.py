from argparse import Namespace
from datetime import UTC

from fabricgen.cli import loading
from fabricgen.cli.console import print_json, tell, write_utf8
from fabricgen.cli.sheets import print_sheet
from fabricgen.forecast import report
from fabricgen.forecast.history import read_history
from fabricgen.forecast.outlook import forecast
from fabricgen.spec.tree import Unreadable

_LAST_YEAR = 9900


def run(args: Namespace) -> int:
    fabric, today = loading.network(args)[0].fabric, loading.now(args).astimezone(UTC).date()
    if today.year > _LAST_YEAR:
        loading.stop(f"--now must lie in {_LAST_YEAR} or before")
    try:
        history, left_out = read_history(args.history, fabric, today)
    except Unreadable as error:
        loading.refuse(args, [error.diagnostic])
    for note in left_out:
        tell(f"fabricgen: {note}")
    data = forecast(fabric, history, today) | {"left_out": left_out}
    if args.format == "json":
        print_json(data)
    elif args.format == "html":
        write_utf8(report.page(data))
    else:
        for table in report.tables(data):
            print_sheet(table)
        if not data["classes"]:
            print("The spec has no GPUs to forecast.")
    return 0
