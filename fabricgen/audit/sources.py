"""Reads the log from where it is kept: the daemon's state, or an export."""

from contextlib import closing
from pathlib import Path

from fabricgen.audit import exports
from fabricgen.audit.chain import Chain
from fabricgen.audit.proof import Key
from fabricgen.audit.store import Store
from fabricgen.audit.uses import History


def from_export(export: Path, key: Path, history: History) -> tuple[History, Chain]:
    chain = Chain(Key.read(key))
    return history.read(exports.read(export, chain)), chain


def from_state(state: Path, history: History) -> tuple[History, Chain]:
    with closing(Store(state)) as store:
        chain = store.chain()
        return history.read(record for _, record in store.read(chain)), chain
