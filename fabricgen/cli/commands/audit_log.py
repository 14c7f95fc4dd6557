import json
import os
import sys
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from fabricgen.audit import exports, shipping
from fabricgen.audit.chain import Chain, seconds
from fabricgen.audit.faults import Data, Fault
from fabricgen.audit.proof import Key, read_anchor, signed_in
from fabricgen.audit.signing import KEY_FILE, Signer
from fabricgen.audit.store import LAST_SEAL, Store
from fabricgen.cli.console import paint, print_json, print_table, printable, tell
from fabricgen.diagnostics import plural, quoted

_MANIFEST = "FABRICGEN_MANIFEST"


def content(path: Path) -> bytes:
    return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()


def _show(args: Namespace, verdict: str, chain: Chain) -> int:
    found = chain.summary
    if args.format == "json":
        print_json({"ok": True} | found)
        return 0
    inside = ", ".join(plural(found[f"{noun}s"], noun) for noun in ("manifest", "receipt", "checkpoint"))
    print(f"{paint(printable(verdict), 'good')}: {plural(chain.seq, 'record')}, with {inside}")
    rows = [("sealed", found["sealed"]), ("last hash", found["hash"]), ("key", found["key"])]
    rows.append(("unsigned", f"no record for more than {found['longest_unsigned_seconds']:,.0f} s"))
    print_table(rows + [("clusters", "simulated: no job really ran")] * found["simulated"], indent="  ")
    return 0


def export(args: Namespace) -> int:
    with closing(Store(args.state)) as store:
        chain = store.chain(read_anchor(store.key, path) for path in args.against)
        if not store.remember(store.export(args.out, chain, time.time())):
            tell(f"fabricgen: cannot write {args.state / LAST_SEAL}, so give the next export this one with --against")
    return _show(args, f"wrote {args.out}", chain)


def key(args: Namespace) -> int:
    if (args.state / KEY_FILE).exists():
        pem = Signer(args.state / KEY_FILE).public_pem
    else:
        with closing(Store(args.state)) as store:
            pem = store.signer.public_pem
    if args.format == "json":
        print_json({"pem": pem, "key": Key(pem.encode()).fingerprint})
    else:
        print(pem, end="")
    return 0


def verify(args: Namespace) -> int:
    public = Key.read(args.key)
    chain = Chain(public, [read_anchor(public, path) for path in args.against])
    deque(exports.read(args.file, chain), maxlen=0)
    if args.sealed_after and seconds(chain.sealed or "") < args.sealed_after.timestamp():
        raise Fault(f"it was sealed at {chain.sealed}, so it cannot show what came later", str(args.file))
    return _show(args, "verified", chain)


def ship(args: Namespace) -> int:
    with closing(Store(args.state)) as store:
        sent = list(shipping.ship(store, args.to, time.time()))
    count = sum(one.last - one.first + 1 for one in sent)
    if args.format == "json":
        print_json({"ok": True, "records": count, "segments": [one.name for one in sent]})
    else:
        print(f"shipped {plural(count, 'record')} in {plural(len(sent), 'segment')}" if sent else "nothing is new")
    return 0


def _rows(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _rows(item, f"{path}.{name}" if path else str(name))
    elif value not in (None, []):
        yield path, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _signed(args: Namespace, said: Data) -> int:
    if args.format == "json":
        print_json({"ok": True, args.action: said})
    else:
        print(paint(f"verified {args.action}", "good"))
        print_table(list(_rows(said)), indent="  ")
    return 0


def receipt(args: Namespace) -> int:
    return _signed(args, Key.read(args.key).open(signed_in(content(args.file)), "receipt"))


def manifest(args: Namespace) -> int:
    public = Key.read(args.key)
    if not args.file and not os.environ.get(_MANIFEST):
        raise Fault(f"there is no manifest: ${_MANIFEST} is not set, and no file is given")
    said = public.open(signed_in(content(args.file) if args.file else os.fsencode(os.environ[_MANIFEST])), "manifest")
    for field, wanted in (("site", args.site), ("pool", args.pool), ("tenant", args.tenant), ("key", args.name)):
        if wanted is not None and said[field] != wanted:
            noun = "job" if field == "key" else field
            raise Fault(f"the manifest is for the {noun} {quoted(said[field])}, not {quoted(wanted)}")
    return _signed(args, said)
