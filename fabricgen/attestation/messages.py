"""What passes between a node and the daemon. Bytes travel as base64url."""

import hashlib
import json
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from fabricgen.spec.models.attestation import Level

CHALLENGES, ANSWERS = "/v1/attestation/challenges", "/v1/attestation/answers"

_Small = Annotated[bytes, Field(max_length=2048)]


class Unproven(Exception):
    """Why a message proves nothing."""


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1]


class Identity(Message):
    """With which a node asks for a challenge."""

    level: Level
    key: _Small
    """The Ed25519 key or the TPM's endorsement key, as a SubjectPublicKeyInfo in DER."""
    attestation_key: _Small = b""
    """The TPM's key that signs quotes, as a TPM2B_PUBLIC."""


class Challenge(Message):
    cluster: str
    node: str
    nonce: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    pcrs: tuple[int, ...] = ()
    credential: _Small = b""
    """A secret that only a TPM with both of the identity's keys can open: a TPM2B_ID_OBJECT, then its seed."""

    def digest(self, inventory: bytes, evidence: bytes) -> bytes:
        """What is signed."""
        hashes = [hashlib.sha256(one).hexdigest() for one in (inventory, evidence)]
        said = ["fabricgen-attestation", self.format, self.cluster, self.node, self.nonce, *hashes]
        return hashlib.sha256(json.dumps(said, separators=(",", ":")).encode()).digest()


class Answer(Message):
    nonce: str
    inventory: bytes
    evidence: bytes = b""
    """For the vendor's verifier."""
    signature: _Small
    quote: _Small = b""
    """A TPMS_ATTEST."""
    pcrs: _Small = b""
    """The quoted registers' values, one after another."""
    secret: _Small = b""


class Verdict(Message):
    why: str | None
    """Why the node is not attested."""
    again_seconds: float
    """When to answer next."""
