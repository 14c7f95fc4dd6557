"""A node's side: a key in a file, or a TPM by way of tpm2-tools."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from fabricgen.attestation import keyfile, programs
from fabricgen.attestation.messages import Answer, Challenge, Identity
from fabricgen.diagnostics import CannotRun

_TCTI = "TPM2TOOLS_TCTI"
_TPM_SECONDS = 180.0
"""A chip can take minutes to derive an RSA key."""
_CREDENTIAL_FILE = bytes.fromhex("badcc0de00000001")
"""How tpm2-tools begins one."""


class Prover(Protocol):
    def identity(self) -> Identity: ...

    def answer(self, challenge: Challenge, inventory: bytes, evidence: bytes = b"") -> Answer: ...


class SoftwareKey:
    """Makes the key if the file is not there."""

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._key = keyfile.load(path)
        except OSError as error:
            raise CannotRun(f"cannot keep a key in {path}: {error.strerror}") from None

    def identity(self) -> Identity:
        der = self._key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        return Identity(format=1, level="key", key=der)

    def answer(self, challenge: Challenge, inventory: bytes, evidence: bytes = b"") -> Answer:
        signature = self._key.sign(challenge.digest(inventory, evidence))
        return Answer(format=1, nonce=challenge.nonce, inventory=inventory, evidence=evidence, signature=signature)


class Tpm:
    """Nothing is stored in the TPM or on disk. Its keys are made on first use, and again after any failure."""

    def __init__(self, tcti: str | None = None) -> None:
        # Left to themselves, the tools go on to try a simulator's port.
        self._env = os.environ | {_TCTI: tcti or os.environ.get(_TCTI) or "device:/dev/tpmrm0"}
        self._files: dict[str, bytes] = {}

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        with TemporaryDirectory() as name:
            for file, content in self._files.items():
                Path(name, file).write_bytes(content)
            try:
                yield Path(name)
            except CannotRun as error:
                self._files = {}
                raise CannotRun(f"the TPM at {self._env[_TCTI]} cannot be used through tpm2-tools: {error}") from None

    def _run(self, folder: Path, *lines: str) -> None:
        for line in lines:
            try:
                programs.run(f"tpm2_{line}".split(), self._env, _TPM_SECONDS, folder=folder)
            finally:
                # The kernel's resource manager does this itself. Without one, a TPM is full at three objects.
                if not self._env[_TCTI].startswith(("device:/dev/tpmrm", "tabrmd")):
                    with suppress(CannotRun):
                        programs.run(["tpm2_flushcontext", "--transient-object"], self._env, _TPM_SECONDS)

    def identity(self) -> Identity:
        if not self._files:
            with self._folder() as folder:
                self._run(
                    folder,
                    "createek -G rsa -c ek.ctx -u ek.der -f der",
                    "createak -C ek.ctx -G ecc -g sha256 -s ecdsa -c ak.ctx -u ak.pub",
                )
                self._files = {file.name: file.read_bytes() for file in folder.iterdir()}
        return Identity(format=1, level="tpm", key=self._files["ek.der"], attestation_key=self._files["ak.pub"])

    def answer(self, challenge: Challenge, inventory: bytes, evidence: bytes = b"") -> Answer:
        digest, pcrs = challenge.digest(inventory, evidence).hex(), ",".join(map(str, challenge.pcrs))
        with self._folder() as folder:
            (folder / "credential").write_bytes(_CREDENTIAL_FILE + challenge.credential)
            self._run(folder, "startauthsession --policy-session -S session")
            try:
                self._run(
                    folder,
                    "policysecret -S session -c e",
                    "activatecredential -c ak.ctx -C ek.ctx -i credential -o secret -P session:session",
                )
            finally:
                with suppress(CannotRun):
                    self._run(folder, "flushcontext session")
            outputs = "-m quote -s signature -f plain -o pcrs -F values"
            self._run(folder, f"quote -c ak.ctx -g sha256 -l sha256:{pcrs} -q {digest} {outputs}")
            made = {name: (folder / name).read_bytes() for name in ("quote", "signature", "pcrs", "secret")}
        return Answer(format=1, nonce=challenge.nonce, inventory=inventory, evidence=evidence, **made)
