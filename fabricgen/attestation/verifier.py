"""Makes a challenge, and says what its answer proves. Whoever calls keeps the challenge, and takes one answer to it."""

import hashlib
import hmac
import secrets
from collections.abc import Iterable

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey

from fabricgen.attestation import tpm
from fabricgen.attestation.messages import Answer, Challenge, Identity, Message, Unproven

LIFETIME = 120.0
"""Of a challenge, in seconds."""
_BOOT = range(8)
"""Always quoted, so that an operator can see what to put in the spec."""


class Asked(Message):
    """It never leaves the daemon."""

    identity: Identity
    challenge: Challenge
    secret: bytes
    time: float


def _public(identity: Identity) -> Ed25519PublicKey | RSAPublicKey:
    try:
        key = serialization.load_der_public_key(identity.key)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if identity.level == "key" and isinstance(key, Ed25519PublicKey):
        return key
    if identity.level == "tpm" and isinstance(key, RSAPublicKey) and key.key_size == 2048:
        return key
    raise Unproven("its key is not an Ed25519 key, or a TPM's RSA-2048 endorsement key, in DER")


def fingerprint(identity: Identity) -> str:
    der = _public(identity).public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return f"sha256:{hashlib.sha256(der).hexdigest()}"


def ask(identity: Identity, cluster: str, node: str, pcrs: Iterable[int], now: float) -> Asked:
    key, secret = _public(identity), secrets.token_bytes(32)
    challenge = Challenge(format=1, cluster=cluster, node=node, nonce=secrets.token_hex(32))
    if isinstance(key, RSAPublicKey):
        tpm.signing_key(identity.attestation_key)
        credential = tpm.credential(key, identity.attestation_key, secret)
        challenge = challenge.model_copy(update={"pcrs": tuple(sorted({*_BOOT, *pcrs})), "credential": credential})
    return Asked(format=1, identity=identity, challenge=challenge, secret=secret, time=now)


def verify(asked: Asked | None, answer: Answer, now: float) -> dict[str, str]:
    """The registers that the answer proves, which with a software key are none."""
    if asked is None or answer.nonce != asked.challenge.nonce:
        raise Unproven("its answer is a replay: the challenge was used before, or is not this node's latest")
    if now - asked.time > LIFETIME:
        raise Unproven(f"its answer is stale: it came over {LIFETIME:.0f} seconds after the challenge")
    key, digest = _public(asked.identity), asked.challenge.digest(answer.inventory, answer.evidence)
    if isinstance(key, Ed25519PublicKey):
        try:
            key.verify(answer.signature, digest)
        except InvalidSignature:
            raise Unproven("the signature of its answer does not hold") from None
        return {}
    if not hmac.compare_digest(answer.secret, asked.secret):
        raise Unproven("its attestation key is not in the TPM that has its endorsement key")
    public, wanted = asked.identity.attestation_key, asked.challenge.pcrs
    return tpm.quoted_registers(public, answer.quote, answer.signature, digest, wanted, answer.pcrs)
