"""The daemon's Ed25519 key, and what it signs."""

import base64
import json
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import serialization

from fabricgen.attestation import keyfile

KEY_FILE = "signing.key"


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


class Signer:
    """Makes the key if the file is not there."""

    def __init__(self, path: Path) -> None:
        self._key = key = keyfile.load(path)
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        self.public_pem = key.public_key().public_bytes(serialization.Encoding.PEM, form).decode()

    def sign(self, kind: str, payload: dict[str, Any]) -> str:
        """A compact JWS. Its type is signed too, so that a manifest cannot pass for a receipt."""
        header = {"alg": "EdDSA", "typ": f"fabricgen-{kind}"}
        text = ".".join(_encoded(canonical(part).encode()) for part in (header, payload))
        return f"{text}.{_encoded(self._key.sign(text.encode()))}"
