"""Quotes and credentials, against swtpm and tpm2-tools."""

import hashlib
import os
import random
import subprocess

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from fabricgen.attestation import programs, verifier
from fabricgen.attestation.messages import Unproven
from fabricgen.attestation.provers import Tpm
from fabricgen.diagnostics import CannotRun
from tests.attestation.swtpm import swtpm


@pytest.fixture(scope="module")
def tcti():
    with swtpm() as name:
        yield name


@pytest.fixture(scope="module")
def tpm(tcti):
    return Tpm(tcti)


def ask(identity, *pcrs):
    return verifier.ask(identity, "hpc", "g1", pcrs, 0)


@pytest.fixture(scope="module")
def answered(tpm):
    asked = ask(tpm.identity(), 14)
    return asked, tpm.answer(asked.challenge, b"inventory")


def test_a_quote_proves_the_registers_and_the_fingerprint_is_the_endorsement_keys(answered, tcti, tmp_path):
    assert verifier.verify(*answered, 1) == dict.fromkeys(map(str, [*range(8), 14]), "0" * 64)
    for line in ("tpm2_createek -G rsa -c ek.ctx -u ek.der -f der", "tpm2_flushcontext -t"):
        subprocess.run([*line.split(), "-T", tcti], cwd=tmp_path, check=True)
    digest = hashlib.sha256((tmp_path / "ek.der").read_bytes()).hexdigest()
    assert verifier.fingerprint(answered[0].identity) == f"sha256:{digest}"


def test_no_changed_answer_is_accepted(answered):
    (asked, answer), rng = answered, random.Random(9)
    for _ in range(400):
        name = rng.choice(["inventory", "signature", "quote", "pcrs", "secret"])
        old = getattr(answer, name)
        at = rng.randrange(len(old))
        flipped = old[:at] + bytes([old[at] ^ 1 << rng.randrange(8)]) + old[at + 1 :]
        with pytest.raises(Unproven):
            verifier.verify(asked, answer.model_copy(update={name: rng.choice([flipped, old[:at], old + b"0"])}), 1)


def test_a_damaged_identity_is_refused_or_is_another(tpm):
    identity, rng, refused = tpm.identity(), random.Random(9), 0
    for _ in range(300):
        name = rng.choice(["key", "attestation_key"])
        old = getattr(identity, name)
        at = rng.randrange(len(old))
        new = rng.choice([old[:at], old[:at] + bytes([old[at] ^ 1 << rng.randrange(8)]) + old[at + 1 :]])
        try:
            assert ask(identity.model_copy(update={name: new})).challenge.credential
        except Unproven:
            refused += 1
    assert refused > 150


def test_an_old_quote_or_one_of_other_registers_is_refused(tpm, answered):
    asked = ask(tpm.identity(), 14)
    with pytest.raises(Unproven, match="not of this challenge"):
        verifier.verify(
            asked, answered[1].model_copy(update={"nonce": asked.challenge.nonce, "secret": asked.secret}), 1
        )
    other = asked.challenge.model_copy(update={"pcrs": (*range(8), 23)})
    with pytest.raises(Unproven, match="registers that were asked for"):
        verifier.verify(asked, tpm.answer(other, b""), 1)


def test_a_key_in_software_cannot_quote_for_a_tpms_endorsement_key(tpm, answered):
    key, identity = ec.generate_private_key(ec.SECP256R1()), tpm.identity()
    point = key.public_key().public_numbers()
    public = identity.attestation_key[:-68] + b"".join(b"\0\x20" + one.to_bytes(32) for one in (point.x, point.y))
    asked, (old, answer) = ask(identity.model_copy(update={"attestation_key": public}), 14), answered
    quote = answer.quote.replace(*(one.challenge.digest(b"inventory", b"") for one in (old, asked)))
    forged = {"nonce": asked.challenge.nonce, "quote": quote, "signature": key.sign(quote, ec.ECDSA(hashes.SHA256()))}
    # All that it lacks is the secret, and the TPM gives that up for no key but its own.
    assert verifier.verify(asked, answer.model_copy(update=forged | {"secret": asked.secret}), 1)
    with pytest.raises(Unproven, match="not in the TPM"):
        verifier.verify(asked, answer.model_copy(update=forged), 1)
    with pytest.raises(CannotRun, match="tpm2_activatecredential"):
        tpm.answer(asked.challenge, b"")
    again = ask(tpm.identity())
    assert verifier.verify(again, tpm.answer(again.challenge, b""), 1)


@pytest.mark.parametrize("bit", [1, 4, 5, 16, 17, 18])
def test_a_key_that_could_leave_its_tpm_or_sign_anything_gets_no_challenge(tpm, bit):
    public = (identity := tpm.identity()).attestation_key
    changed = public[:6] + (int.from_bytes(public[6:10]) ^ 1 << bit).to_bytes(4) + public[10:]
    with pytest.raises(Unproven, match="restricted signing key"):
        ask(identity.model_copy(update={"attestation_key": changed}))


def test_a_missing_tpm_and_a_program_that_hangs_are_errors(tcti, tmp_path):
    with pytest.raises(CannotRun, match=r"the TPM at .* cannot be used"):
        Tpm(f"swtpm:path={tmp_path}/none").identity()
    with pytest.raises(CannotRun, match="did not end"):
        programs.run(["sh", "-c", "sleep 60; true"], os.environ, 0.1)
