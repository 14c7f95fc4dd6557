"""Measures what 12,000 nodes cost the daemon, in CPU time, on SQLite and without TLS.

    python -m benchmarks.nodes

Every node is in one pool that requires attestation, sends a full report of eight GPUs, and answers with a software key.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from fabricgen.attestation.provers import SoftwareKey
from fabricgen.attestation.verifier import fingerprint
from fabricgen.daemon.backends.base import PoolState, Survey
from fabricgen.daemon.lease import Lease
from fabricgen.daemon.nodes import attesting, keys, reports
from fabricgen.daemon.nodes.fitness import Node
from fabricgen.daemon.nodes.gate import Gate
from tests.daemon.nodes import report, source
from tests.daemon.support import OPERATOR, Rig

NODES = [Node("hpc", f"g{number:05}") for number in range(1, 12_001)]


@contextmanager
def timed(what: str, count: int = 1) -> Iterator[None]:
    began = time.process_time()
    yield
    print(f"{what}: {(time.process_time() - began) / count * 1000:.2f} ms", flush=True)


def main(folder: Path) -> None:
    rig = Rig(folder, source("key", hosts=f"g[00001-{len(NODES)}]"), datetime.now(UTC))
    service, body, lease = rig.service, report().to_json().encode(), Lease(rig.database)
    with timed(f"a report of {len(body):,} bytes, ten to a commit", len(NODES)):
        for first in range(0, len(NODES), 10):
            writes = [reports.receive(service, node, body) for node in NODES[first : first + 10]]
            with rig.database.write() as tx:
                for write in writes:
                    write(tx)
    provers = [SoftwareKey(folder / node.name) for node in NODES]
    with timed("a challenge and its answer, with the node's own signing", len(NODES)):
        for node, prover in zip(NODES, provers, strict=True):
            challenge = attesting.challenge(service, node, prover.identity().model_dump_json().encode())
            attesting.answer(service, node, prover.answer(challenge, body).model_dump_json().encode())
    for node, prover in zip(NODES, provers, strict=True):
        keys.decide(service, OPERATOR, node, fingerprint(prover.identity()), "approved")
    lease.acquire(rig.now, 10)
    survey = Survey({"hpc/h100": PoolState.of({node.name: 8 for node in NODES}, ())}, {})
    with timed("sifting one survey", 10):
        for _ in range(10):
            gate = Gate(lease, rig.clock, "hpc", service.table.fabric.pools, survey)
            gate.record()
    assert len(gate.pools()["hpc/h100"].free) == len(NODES)
    with timed("GET /v1/reports"):
        size = sum(map(len, reports.as_json(service)))
    print(f"which is {size / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
