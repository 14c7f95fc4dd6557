"""Holds what a node has proved against what the spec demands of its pool."""

from collections.abc import Iterator, Mapping
from typing import Literal

from fabricgen.attestation.messages import Message
from fabricgen.model.fabric import Pool
from fabricgen.policy.attestation import demands
from fabricgen.spec.models.attestation import Attestation, Level

KeyState = Literal["pending", "approved", "revoked"]


class Proof(Message):
    """What a sound answer showed. It is judged anew by each spec, so a change there needs no new answer."""

    level: Level
    pcrs: dict[str, str]
    verifiers: list[tuple[tuple[str, ...], str | None]]
    """Each command that was run, and its objection."""
    inventory: dict[str, str | None]
    """How it differs from each pool that the node may be in, by that pool's `hardware`."""


def hardware(pool: Pool) -> str:
    """It changes when the spec asks for other GPUs in the pool."""
    gpu = pool.gpu_class
    kind = f"{gpu.vendor} {gpu.model} {gpu.memory}" if gpu else ""
    return f"{pool.id} {pool.gpus_per_node} {kind} {pool.sharing.model_dump_json(exclude_defaults=True)}"


def pins(pool: Pool, node: str) -> set[str]:
    named = (one.keys.get(f"{pool.cluster}/{node}") or one.keys.get(node) for one in demands(pool))
    return set(filter(None, named))


def key_objection(pinned: set[str], key: str, state: KeyState | None) -> str | None:
    """A revocation goes before a pin, and a pin before an approval."""
    if state == "revoked":
        return "its key is revoked"
    if pinned:
        return None if pinned == {key} else "its key is not the one that the spec pins"
    return None if state == "approved" else "its key awaits `fabricgen attest approve`"


def objection(pool: Pool, proof: Proof) -> str | None:
    found = (why for one in demands(pool) for why in _objections(one, pool, proof))
    return next(filter(None, found), None)


def _objections(demand: Attestation, pool: Pool, proof: Proof) -> Iterator[str | None]:
    outdated = "it has not answered for this pool as the spec now has it"
    if demand.level == "tpm" and proof.level != "tpm":
        yield "it answered with a software key, and the spec asks for a TPM"
    for number, allowed in demand.pcrs.items():
        if (value := proof.pcrs.get(number)) not in allowed:
            yield f"its PCR {number} is {value}, which the spec does not list" if value else outdated
    yield proof.inventory.get(hardware(pool), outdated)
    if demand.gpu_verifier and pool.gpu:
        verdicts: Mapping[tuple[str, ...], str | None] = dict(proof.verifiers)
        yield verdicts.get(demand.gpu_verifier, outdated)
