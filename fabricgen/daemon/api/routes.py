"""What each route does. These run in threads, for a caller who is already known."""

import json
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from multidict import MultiMapping

from fabricgen.audit.faults import Fault
from fabricgen.audit.store import Store
from fabricgen.daemon.api import alerts, bodies
from fabricgen.daemon.api.batches import Write
from fabricgen.daemon.callers import Caller, Denied
from fabricgen.daemon.records import State
from fabricgen.daemon.service import Service
from fabricgen.database import Transaction
from fabricgen.diagnostics import quoted, suggest

_PAGE = 1000


class Call(NamedTuple):
    caller: Caller
    path: Mapping[str, str]
    query: MultiMapping[str]
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class Answer:
    data: Any
    """An open file is sent as it is and then closed, and the rest as JSON."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


def _marked(service: Service, job: dict[str, Any]) -> dict[str, Any]:
    return job | {"simulated": service.simulated}


def _number(call: Call, name: str, most: int) -> int | None:
    if (text := call.query.get(name)) is None:
        return None
    if not text.isdecimal() or len(text) > 19 or not 0 < int(text) <= most:
        raise Denied(400, "invalid", f"`{name}` takes a whole number from 1 to {most:,}")
    return int(text)


def submit(service: Service, call: Call) -> Write:
    key = call.headers.get("Idempotency-Key")
    if key is not None and not (0 < len(key) <= 255 and key.isascii() and key.isprintable()):
        raise Denied(400, "invalid", "`Idempotency-Key` takes 1 to 255 printable ASCII characters")
    store = service.submission(call.caller, bodies.job(call.body), key)

    def write(tx: Transaction) -> Answer | Denied:
        if isinstance(stored := store(tx), Denied):
            return stored
        job, new = stored
        return Answer(_marked(service, job), 201 if new else 200, {"Location": f"/v1/jobs/{job['id']}"})

    return write


def jobs(service: Service, call: Call) -> Answer:
    states = {state for given in call.query.getall("state", []) for state in given.split(",") if state}
    if unknown := sorted(states - set(get_args(State))):
        raise Denied(400, "invalid", f"{quoted(unknown[0])} is not a state; {suggest(unknown[0], get_args(State))}")
    before, most = _number(call, "before", 2**62), _number(call, "limit", _PAGE) or 100
    page = service.jobs(call.caller, states, call.query.get("tenant"), before, most)
    return Answer(page | {"jobs": [_marked(service, job) for job in page["jobs"]]})


def job(service: Service, call: Call) -> Answer:
    return Answer(_marked(service, service.job(call.caller, call.path["id"])))


def explain(service: Service, call: Call) -> Answer:
    return Answer(_marked(service, service.explain(call.caller, call.path["id"])))


def cancel(service: Service, call: Call) -> Answer:
    return Answer(_marked(service, service.cancel(call.caller, call.path["id"])))


def receipt(service: Service, call: Call) -> Answer:
    found = service.job(call.caller, call.path["id"])
    with service.database.read() as tx:
        rows = tx.rows("SELECT line FROM audit WHERE job = ? AND kind = 'receipt' ORDER BY seq", found["id"])
    if not (signed := [json.loads(line)["data"]["signed"] for (line,) in rows]):
        raise Denied(404, "no_receipt", "a job has a receipt once it has run at a cluster and ended there")
    return Answer({"receipt": signed[-1], "earlier": signed[:-1], "simulated": service.simulated})


def public_key(service: Service, call: Call) -> Answer:
    return Answer({"key": service.signer.public_pem})


def export(service: Service, call: Call) -> Answer:
    """All of it is checked and sealed before any is sent, so a fault is a refusal and not half a file."""
    call.caller.must_oversee("read the audit log")
    folder = service.database.folder
    with closing(Store(folder)) as store, ExitStack() as unsent:
        file = unsent.enter_context(tempfile.TemporaryFile(dir=folder))
        try:
            chain = store.chain()
            file.writelines(line for line, _ in store.read(chain))
        except Fault as fault:
            raise Denied(500, "log_broken", f"the audit log does not hold: {fault}") from None
        file.write(seal := chain.seal(store.signer, service.clock()))
        store.remember(seal)
        file.seek(0)
        unsent.pop_all()
    return Answer(file, headers={"Content-Type": "application/jsonl"})


def overview(service: Service, call: Call) -> Answer:
    return Answer(service.overview(call.caller))


def whoami(service: Service, call: Call) -> Answer:
    return Answer(vars(call.caller))


def drain(service: Service, call: Call) -> Answer:
    what = (call.path["kind"], call.path["name"], bodies.read(bodies.Drain, call.body).reason)
    service.drain(call.caller, *what)
    return Answer(alerts.take_over(service, call.caller, *what))


def undrain(service: Service, call: Call) -> Answer:
    return Answer(service.drain(call.caller, call.path["kind"], call.path["name"], None))


def alert(service: Service, call: Call) -> Answer:
    return Answer(alerts.receive(service, call.caller, call.query.get("drain", ""), call.body))


class Route(NamedTuple):
    method: str
    path: str
    work: Callable[[Service, Call], Answer | Write]
    query: Sequence[str] = ()


ROUTES = [
    Route("POST", "/v1/jobs", submit),
    Route("GET", "/v1/jobs", jobs, ("state", "tenant", "before", "limit")),
    Route("GET", "/v1/jobs/{id}", job),
    Route("DELETE", "/v1/jobs/{id}", cancel),
    Route("GET", "/v1/jobs/{id}/explain", explain),
    Route("GET", "/v1/jobs/{id}/receipt", receipt),
    Route("GET", "/v1/overview", overview),
    Route("GET", "/v1/whoami", whoami),
    Route("PUT", "/v1/drains/{kind}/{name:.+}", drain),
    Route("DELETE", "/v1/drains/{kind}/{name:.+}", undrain),
    Route("POST", "/v1/alerts", alert, ("drain",)),
    Route("GET", "/v1/audit/key", public_key),
    Route("GET", "/v1/audit/export", export),
]
