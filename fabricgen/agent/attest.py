"""Answers the daemon's challenges. A node's first sound answer also enrols its key."""

import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from fabricgen.agent.client import Client
from fabricgen.agent.report import Report
from fabricgen.attestation import programs, verifier
from fabricgen.attestation.messages import ANSWERS, CHALLENGES, Challenge, Verdict
from fabricgen.attestation.provers import Prover, SoftwareKey, Tpm
from fabricgen.diagnostics import CannotRun, printable


@dataclass
class Options:
    """Make one and keep it: it remembers when the next answer is due."""

    prover: Prover
    collector: tuple[str, ...] = ()
    due: float = float("-inf")

    @staticmethod
    def of(key: Path | None, tpm: bool, gpus: str | None = None) -> "Options | None":
        """From `--attest-key FILE`, `--attest-tpm` and `--attest-gpus COMMAND`. None if none was given."""
        if bool(key) == tpm:
            if tpm or gpus:
                raise CannotRun("give one of --attest-key and --attest-tpm")
            return None
        try:
            collector = tuple(shlex.split(gpus or ""))
        except ValueError as error:
            raise CannotRun(f"--attest-gpus is not a command: {str(error).lower()}") from None
        return Options(SoftwareKey(key) if key else Tpm(), collector)


def answer(client: Client, report: Report, options: Options) -> str | None:
    """Call it with each fresh report: it does nothing until an answer is due.

    Gives a line for the log if it answered. Raises `CannotRun`, with the reason, if the node is not attested.
    """
    if (began := time.monotonic()) < options.due:
        return None
    identity = options.prover.identity()
    try:
        challenge = Challenge.model_validate(client.post(CHALLENGES, identity.model_dump(mode="json")))
        evidence = programs.collect(options.collector, challenge) if options.collector else b""
        signed = options.prover.answer(challenge, report.to_json().encode(), evidence)
        verdict = Verdict.model_validate(client.post(ANSWERS, signed.model_dump(mode="json")))
    except ValidationError:
        raise CannotRun(f"{client.server} speaks of attestation in a format that this release does not read") from None
    options.due, key = began + verdict.again_seconds, verifier.fingerprint(identity)
    if verdict.why:
        raise CannotRun(f"this node, with the key {key}, is not attested: {printable(verdict.why)}")
    return f"this node is attested, with the key {key}"
