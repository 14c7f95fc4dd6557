"""What nodes must prove before they are given work."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator

from fabricgen.diagnostics import quoted
from fabricgen.spec.models.base import Choice, Map, Model, Some, key
from fabricgen.spec.scalars import Scalar, Seconds, Text
from fabricgen.spec.units import Invalid

Level = Literal["key", "tpm"]

_REGISTERS = {str(number) for number in range(23)} - {"16"}


def _digest(text: str) -> str:
    if not (found := re.fullmatch("(?:0x|sha256:)?([0-9a-f]{64})", text.strip().lower())):
        raise Invalid(f"{quoted(text)} is not a SHA-256 digest", "write its 64 hex digits, as `attest list` shows them")
    return found[1]


def _registers(values: Mapping[str, Any]) -> Mapping[str, Any]:
    if odd := [name for name in values if name not in _REGISTERS]:
        help = "write a number from 0 to 15 or 17 to 22; any program can reset 16 and 23"
        raise Invalid(f"{quoted(odd[0])} is not a register that can vouch for a node", help)
    return values


def _command(words: tuple[str, ...]) -> tuple[str, ...]:
    if not words or not words[0].startswith("/") or any("\0" in word for word in words):
        raise Invalid("this does not begin with a program's absolute path", "write it as in `[/opt/verify, --strict]`")
    return words


def _long_enough(seconds: float) -> float:
    if seconds < 180:
        raise Invalid("answers would lapse before nodes could renew them", "write `3 min` or more")
    return seconds


Digest = Annotated[str, Scalar("a SHA-256 digest", _digest, {"type": ["string", "number"]})]
Fingerprint = Annotated[str, Scalar("a fingerprint", lambda text: f"sha256:{_digest(text)}", {"type": "string"})]
_Digests = Annotated[
    Some[Digest], BeforeValidator(lambda value: [value] if isinstance(value, str) else value, Digest | Some[Digest])
]


class Attestation(Model):
    """What nodes must prove before they are given work. `attestation: tpm` is short for `{level: tpm}`."""

    stand_ins: ClassVar[dict[str, Any]] = {"level": "tpm"}

    level: Choice[Level] = key("What signs a node's inventory: any enrolled key, or a TPM.")
    pcrs: Annotated[Map[_Digests], AfterValidator(_registers)] = key(
        "With `tpm`: by number, the value that a SHA-256 register must hold, or a list of those that it may.", {}
    )
    keys: Map[Fingerprint] = key(
        "By `NODE` or `CLUSTER/NODE`, the only key that it may use. Another node's needs `attest approve`.", {}
    )
    gpu_verifier: Annotated[tuple[Text, ...], AfterValidator(_command)] = key(
        "A command on the daemon's machine that must accept the evidence of the node's GPUs.", ()
    )
    max_age: Annotated[Seconds, AfterValidator(_long_enough)] = key("How long an answer holds.", 900.0)


def _short(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.strip().lower() not in ("key", "tpm"):
        raise Invalid(f"{quoted(value)} is not a level of attestation", "write `key` or `tpm`, or remove the key")
    return {"level": value}


Demanded = Annotated[Attestation, BeforeValidator(_short, Attestation | Level)]
