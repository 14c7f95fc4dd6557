"""An Ed25519 private key in a file: a node's, or the daemon's."""

import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from fabricgen.diagnostics import CannotRun


def load(path: Path) -> Ed25519PrivateKey:
    """Makes the key if the file is not there."""
    if not path.exists():
        _create(path)
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise CannotRun(f"{path} is not an Ed25519 private key in PEM")
    return key


def _create(path: Path) -> None:
    """Whole or not at all, and of two that try at once the first wins."""
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    work = path.with_name(f".{path.name}.{os.getpid()}")
    work.touch(0o600)
    try:
        with work.open("wb") as file:
            file.write(Ed25519PrivateKey.generate().private_bytes(*form))
            file.flush()
            os.fsync(file.fileno())
        os.link(work, path)
    except FileExistsError:
        pass
    finally:
        work.unlink()
