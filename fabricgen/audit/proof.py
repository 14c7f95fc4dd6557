"""Checks what the daemon signed, with its public key alone."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from fabricgen.audit.faults import Data, Fault
from fabricgen.diagnostics import CannotRun, listed, quoted


def _decoded(text: str) -> bytes:
    """Base64 has several spellings of the same bytes. Only the one that was written passes."""
    data = base64.urlsafe_b64decode(text + "==")
    if base64.urlsafe_b64encode(data).rstrip(b"=").decode() != text:
        raise ValueError(text)
    return data


def contents(signed: str) -> Data:
    """The payload of a JWS that has been checked already."""
    return dict(json.loads(_decoded(signed.split(".")[1])))


class Key:
    def __init__(self, pem: bytes, name: object = "the key") -> None:
        try:
            key = serialization.load_pem_public_key(pem)
        except (ValueError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PublicKey):
            raise CannotRun(f"{name} is not an Ed25519 public key in PEM, as `fabricgen audit key` prints it")
        self._key = key

    @classmethod
    def read(cls, path: Path) -> "Key":
        with path.open("rb") as file:
            return cls(file.read(65536), path)

    @property
    def fingerprint(self) -> str:
        return self._key.public_bytes(serialization.Encoding.Raw, serialization.PublicFormat.Raw).hex()

    def open(self, signed: object, *kinds: str) -> Data:
        """The payload, if this key signed it as one of `kinds`. Nothing in it is read before the signature holds."""
        what = listed(kinds, "or")
        try:
            header, payload, signature = map(_decoded, str(signed).split("."))
            self._key.verify(signature, str(signed).rpartition(".")[0].encode())
            kind, data = str(json.loads(header)["typ"]).removeprefix("fabricgen-"), dict(json.loads(payload))
        except InvalidSignature:
            raise Fault(f"the {what} was changed after it was signed, or another key signed it") from None
        except (ValueError, KeyError, TypeError):
            raise Fault(f"this is not a signed {what}") from None
        if kind not in kinds:
            raise Fault(f"this was signed as a {quoted(kind)}, not as a {what}")
        return data


def signed_in(text: bytes) -> str:
    """A compact JWS, given bare or as the line of an export that holds it."""
    try:
        line = json.loads(text)
        holder = line.get("data", line)
        return str(holder.get("signed") or holder.get("manifest"))
    except (ValueError, AttributeError, RecursionError):
        return text.decode("ascii", "replace").strip()


@dataclass(frozen=True)
class Anchor:
    """A signed word that the log once had this record, and so all those before it."""

    seq: int
    hash: str
    source: str


def anchor(key: Key, text: bytes, source: object) -> Anchor:
    """From the seal or checkpoint on the last line of `text`."""
    try:
        said = key.open(signed_in(text.strip().rpartition(b"\n")[2]), "seal", "checkpoint")
    except Fault as fault:
        raise Fault(f"at its end, {fault.message}", str(source)) from None
    return Anchor(said["seq"], said["hash"], str(source))


TAIL = 65536
"""Bytes in which a seal or a checkpoint fits many times over."""


def read_anchor(key: Key, path: Path) -> Anchor:
    tail = b""
    with path.open("rb") as file:
        while block := file.read(16 * TAIL):
            tail = (tail + block)[-TAIL:]
    return anchor(key, tail, path)
