import pytest

from fabricgen.spec.models.sites import Site
from fabricgen.spec.typed import typed


def read(value):
    return typed(Site, {"country": "DE", "attestation": value})


def test_a_level_alone_is_the_short_form():
    assert read("TPM") == read({"level": "tpm"}) and read("tpm")[0].attestation.level == "tpm"


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("true", "not a level"),
        ({"max_age": "5 min"}, "has no `level`"),
        ({"level": "tpm", "max_age": "10 s"}, "would lapse"),
        ({"level": "tpm", "pcrs": {"23": "0" * 64}}, "not a register"),
        ({"level": "tpm", "pcrs": {"7": "0" * 40}}, "not a SHA-256 digest"),
        ({"level": "tpm", "pcrs": {"7": ["0" * 40]}}, "not a SHA-256 digest"),
        ({"level": "tpm", "pcrs": {"7": []}}, "empty list"),
        ({"level": "key", "keys": {"g1": "ssh-ed25519 AAAA"}}, "not a SHA-256 digest"),
        ({"level": "key", "gpu_verifier": ["verify"]}, "absolute path"),
    ],
)
def test_a_mistake_is_one_finding(value, words):
    (found,) = read(value)[1]
    assert words in found.message
