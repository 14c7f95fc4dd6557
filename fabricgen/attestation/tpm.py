"""A verifier's share of TPM 2.0: public areas and quotes (Library, part 2), and making a credential (part 1)."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from fabricgen.attestation.messages import Unproven

_SHA256, _NULL, _ECDSA, _ECC, _P256 = 0x0B, 0x10, 0x18, 0x23, 0x03
_FIXED_TPM, _FIXED_PARENT, _MADE_INSIDE, _RESTRICTED, _DECRYPT, _SIGN = (1 << bit for bit in (1, 4, 5, 16, 17, 18))
_ATTESTS = _FIXED_TPM | _FIXED_PARENT | _MADE_INSIDE | _RESTRICTED | _SIGN
_GENERATED, _QUOTE = 0xFF544347, 0x8018
_CLOCK_AND_FIRMWARE = 25


class _Reader:
    def __init__(self, data: bytes, what: str) -> None:
        self._data, self._what = data, what

    def take(self, count: int) -> bytes:
        if count > len(self._data):
            raise Unproven(f"its {self._what} is cut short")
        taken, self._data = self._data[:count], self._data[count:]
        return taken

    def number(self, size: int = 2) -> int:
        return int.from_bytes(self.take(size))

    def sized(self) -> bytes:
        return self.take(self.number())

    def end(self) -> None:
        if self._data:
            raise Unproven(f"its {self._what} is too long")


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(2) + data


def signing_key(public: bytes) -> ec.EllipticCurvePublicKey:
    """Only a key that cannot leave its TPM, and that signs nothing like a quote but the TPM's own."""
    area = _Reader(public, "attestation key")
    size, kind, name_hash, attributes = area.number(), area.number(), area.number(), area.number(4)
    if attributes & (_ATTESTS | _DECRYPT) != _ATTESTS:
        raise Unproven("its attestation key is not a restricted signing key that was made in a TPM and is fixed to it")
    area.sized()
    found = (size, kind, name_hash, *(area.number() for _ in range(5)))
    if found != (len(public) - 2, _ECC, _SHA256, _NULL, _ECDSA, _SHA256, _P256, _NULL):
        raise Unproven("its attestation key is not for ECDSA on P-256 with SHA-256")
    x, y = int.from_bytes(area.sized()), int.from_bytes(area.sized())
    area.end()
    try:
        return ec.EllipticCurvePublicNumbers(x, y, ec.SECP256R1()).public_key()
    except ValueError:
        raise Unproven("its attestation key is not on the curve") from None


def _derived(seed: bytes, label: bytes, context: bytes, bits: int) -> bytes:
    """KDFa, for at most one block."""
    return hmac.digest(seed, (1).to_bytes(4) + label + b"\0" + context + bits.to_bytes(4), "sha256")[: bits // 8]


def _encrypted(key: bytes, plain: bytes) -> bytes:
    """CFB from a zero vector. `cryptography` is withdrawing that mode."""
    cipher, blocks = Cipher(algorithms.AES(key), modes.ECB()).encryptor(), [bytes(16)]
    for at in range(0, len(plain), 16):
        blocks.append(bytes(a ^ b for a, b in zip(plain[at : at + 16], cipher.update(blocks[-1]), strict=False)))
    return b"".join(blocks[1:])


def credential(endorsement: rsa.RSAPublicKey, public: bytes, secret: bytes) -> bytes:
    """TPM2_MakeCredential, for an endorsement key of the default RSA template."""
    name, seed = _SHA256.to_bytes(2) + hashlib.sha256(public[2:]).digest(), secrets.token_bytes(32)
    hidden = _encrypted(_derived(seed, b"STORAGE", name, 128), _sized(secret))
    integrity = hmac.digest(_derived(seed, b"INTEGRITY", b"", 256), hidden + name, "sha256")
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), b"IDENTITY\0")
    try:
        return _sized(_sized(integrity) + hidden) + _sized(endorsement.encrypt(seed, oaep))
    except ValueError:
        raise Unproven("its endorsement key cannot be used") from None


def quoted_registers(
    public: bytes, quote: bytes, signature: bytes, digest: bytes, wanted: Sequence[int], values: bytes
) -> dict[str, str]:
    """The `wanted` registers' values by number, if the key quoted just those along with `digest`."""
    try:
        signing_key(public).verify(signature, quote, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        raise Unproven("the signature of its quote does not hold") from None
    said = _Reader(quote, "quote")
    if (said.number(4), said.number()) != (_GENERATED, _QUOTE):
        raise Unproven("what its TPM signed is not a quote")
    said.sized()
    if said.sized() != digest:
        raise Unproven("its quote is not of this challenge and this inventory")
    said.take(_CLOCK_AND_FIRMWARE)
    selection = (said.number(4), said.number(), int.from_bytes(said.take(said.number(1)), "little"))
    if selection != (1, _SHA256, sum(1 << number for number in wanted)):
        raise Unproven("its quote is not of the SHA-256 registers that were asked for")
    if len(values) != 32 * len(wanted) or said.sized() != hashlib.sha256(values).digest():
        raise Unproven("its registers' values are not those that its TPM quoted")
    said.end()
    return {str(number): values[32 * at : 32 * at + 32].hex() for at, number in enumerate(sorted(wanted))}
