"""The routes that nodes call, and those about nodes."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from fabricgen.attestation.messages import ANSWERS, CHALLENGES
from fabricgen.attestation.terms import KeyState
from fabricgen.daemon import views
from fabricgen.daemon.api.batches import Write
from fabricgen.daemon.api.routes import Answer, Call, Route
from fabricgen.daemon.nodes import attesting, keys, reports
from fabricgen.daemon.nodes.fitness import Node
from fabricgen.daemon.service import Service
from fabricgen.database import Transaction

Work = Callable[[Service, Node, bytes], Any]


def report(service: Service, node: Node, body: bytes) -> Write:
    store = reports.receive(service, node, body)

    def write(tx: Transaction) -> dict[str, str]:
        store(tx)
        return {"cluster": node.cluster, "node": node.name}

    return write


def _challenge(service: Service, node: Node, body: bytes) -> Any:
    return attesting.challenge(service, node, body).model_dump(mode="json")


def _answer(service: Service, node: Node, body: bytes) -> Any:
    return attesting.answer(service, node, body).model_dump(mode="json")


def _reports(service: Service, call: Call) -> Answer:
    """By way of a file, since a large fabric's take a hundred megabytes."""
    call.caller.must_oversee("read the nodes' reports")
    with ExitStack() as unsent:
        file = unsent.enter_context(tempfile.TemporaryFile(dir=service.database.folder))
        file.writelines(reports.as_json(service))
        file.seek(0)
        unsent.pop_all()
    return Answer(file, headers={"Content-Type": "application/json"})


def _forget(service: Service, call: Call) -> Answer:
    return Answer(reports.forget(service, call.caller, call.path["cluster"], call.path["node"]))


def _exclusions(service: Service, call: Call) -> Answer:
    call.caller.must_oversee("list the nodes that jobs are kept off")
    with service.database.read() as tx:
        return Answer({"excluded": views.exclusions(tx, service.table)})


def _keys(service: Service, call: Call) -> Answer:
    call.caller.must_oversee("list the nodes' keys")
    return Answer(keys.listing(service))


def _deciding(state: KeyState) -> Callable[[Service, Call], Answer]:
    def decide(service: Service, call: Call) -> Answer:
        node = Node(call.path["cluster"], call.path["node"])
        return Answer(keys.decide(service, call.caller, node, call.path["fingerprint"], state))

    return decide


FROM_NODES: dict[str, Work] = {"/v1/reports": report, CHALLENGES: _challenge, ANSWERS: _answer}
ROUTES = [
    Route("GET", "/v1/reports", _reports),
    Route("DELETE", "/v1/reports/{cluster}/{node}", _forget),
    Route("GET", "/v1/exclusions", _exclusions),
    Route("GET", "/v1/attestation/keys", _keys),
    Route("PUT", "/v1/attestation/keys/{cluster}/{node}/{fingerprint}", _deciding("approved")),
    Route("DELETE", "/v1/attestation/keys/{cluster}/{node}/{fingerprint}", _deciding("revoked")),
]
