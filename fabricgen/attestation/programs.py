"""Runs other people's programs: the TPM's tools, and a vendor's collector and verifier."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from fabricgen.attestation.messages import Answer, Challenge
from fabricgen.diagnostics import CannotRun, printable

_VENDOR_SECONDS = 30.0


def run(
    command: Sequence[str], env: Mapping[str, str], seconds: float, given: bytes = b"", folder: Path | None = None
) -> bytes:
    """Its output. That goes to files, so that a child which it leaves behind keeps nobody waiting."""
    name = Path(command[0]).name
    with TemporaryFile() as out, TemporaryFile() as err:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=out, stderr=err, env=env, cwd=folder, start_new_session=True
            )
        except OSError as error:
            raise CannotRun(f"cannot run `{command[0]}`: {error.strerror}") from None
        with process:
            try:
                process.communicate(given, seconds)
            except subprocess.TimeoutExpired:
                raise CannotRun(f"`{name}` did not end in {seconds:g} seconds") from None
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            err.seek(max(err.seek(0, os.SEEK_END) - 300, 0))
            said = printable(" ".join(err.read().decode(errors="replace").split()))
            raise CannotRun(f"`{name}` ended with status {process.returncode}{said and ': ' + said}")
        out.seek(0)
        return out.read()


def _about(challenge: Challenge) -> dict[str, str]:
    return {f"FABRICGEN_{name.upper()}": getattr(challenge, name) for name in ("nonce", "cluster", "node")}


def collect(command: Sequence[str], challenge: Challenge) -> bytes:
    """The GPUs' evidence, on the node."""
    return run(command, os.environ | _about(challenge), _VENDOR_SECONDS)


def objection(command: Sequence[str], challenge: Challenge, answer: Answer) -> str | None:
    """Why the vendor's verifier does not accept the evidence. The daemon's variables hold secrets, and it gets none."""
    if not answer.evidence:
        return "it sent no evidence for the GPU verifier; its agent needs --attest-gpus"
    with TemporaryDirectory() as folder:
        (inventory := Path(folder, "inventory.json")).write_bytes(answer.inventory)
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": folder, "FABRICGEN_INVENTORY": str(inventory)}
        try:
            run(command, env | _about(challenge), _VENDOR_SECONDS, answer.evidence, Path(folder))
        except CannotRun as error:
            return f"the GPU verifier did not accept it: {error}"
    return None
