"""A daemon in this process, on simulated clusters and a clock that the test moves, with no thread of its own."""

import json
import sqlite3
from concurrent.futures import Future
from contextlib import closing

from fabricgen.audit.signing import KEY_FILE, Signer
from fabricgen.daemon.backends import simulated
from fabricgen.daemon.callers import Caller, Denied
from fabricgen.daemon.dispatch import Dispatcher
from fabricgen.daemon.leader import Leader, World
from fabricgen.daemon.lease import Lease
from fabricgen.daemon.service import Service
from fabricgen.database import Database
from fabricgen.spec.models.tenants import Job
from fabricgen.targets import daemon
from tests.support import NOW, ROOT, compiled

HARBOUR = ROOT / "specs/harbour.yaml"
OPERATOR = Caller("ops", None, "operator")


def write_table(spec, folder):
    """Writes `daemon/` alone, and returns that."""
    made = compiled(spec)
    for path, text in daemon.TARGET.emit(made.fabric, made.policy).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder / "daemon"


class AtOnce:
    def submit(self, work, *given):
        future = Future()
        try:
            future.set_result(work(*given))
        except Exception as error:
            future.set_exception(error)
        return future


class Rig:
    def __init__(self, folder, spec=HARBOUR, now=NOW):
        self.folder, self.state, self.now = folder, folder / "state", now.timestamp()
        self.database = Database(self.state)
        self.service = Service(
            write_table(spec, folder), self.database, Signer(self.state / KEY_FILE), True, self.clock
        )
        simulated.prepare(self.state / simulated.FILE)
        self.stager = simulated.SimulatedStager()
        self.restart()

    def clock(self):
        return self.now

    def restart(self, wrap=lambda backend: backend):
        """A new term, on the service's present spec."""
        table, lease = self.service.table, Lease(self.database)
        assert lease.acquire(self.now, 10)
        path = self.state / simulated.FILE
        backends = {
            name: wrap(simulated.Simulated(one, path, self.clock)) for name, one in table.fabric.clusters.items()
        }
        dispatcher = Dispatcher(table, lease, self.service.signer, self.clock)
        self.leader = Leader(self.database, dispatcher, World(backends, self.stager, 1.0), AtOnce(), AtOnce())

    def run(self, seconds=0):
        """Moves the clock, then works until nothing more happens."""
        self.now += seconds
        quiet = 0
        while quiet < 3:
            before = len(self.query("SELECT seq FROM audit"))
            self.leader.tick()
            quiet = quiet + 1 if len(self.query("SELECT seq FROM audit")) == before else 0

    def submit(self, tenant="imaging", **job):
        given = {"gpus": 8, "duration": "1 h", "tags": {"project": "test"}} | job
        store = self.service.submission(Caller(f"someone@{tenant}", tenant), Job.model_validate(given), None)
        with self.database.write() as tx:
            stored = store(tx)
        if isinstance(stored, Denied):
            raise stored
        return stored[0]["id"]

    def job(self, id):
        return self.service.job(OPERATOR, id)

    def query(self, sql, *values):
        with self.database.read() as tx:
            return tx.rows(sql, *values)

    def audit(self, kind=None):
        found = [json.loads(line) for (line,) in self.query("SELECT line FROM audit ORDER BY seq")]
        return [record for record in found if kind in (None, record["kind"])]

    def clusters(self, sql, *values):
        """Reads or changes the simulated clusters behind the daemon's back."""
        with closing(sqlite3.connect(self.state / simulated.FILE)) as db, db:
            return db.execute(sql, values).fetchall()
