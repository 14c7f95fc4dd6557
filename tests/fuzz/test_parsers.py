"""What fuzzing found, and a short run of each target that needs no atheris."""

import random
import re

import pytest

from tests.fuzz.targets import TARGETS

NAMED = {target.__name__: target for target in TARGETS}
FINDS = [
    ("slurm_conf", "NodeName=g1 Gres=gpu:a100:999999999"),
    ("measured", "0 packets transmitted, 3 received\nrtt min/avg/max = 1/2/3 ms"),
    ("measured", "4 packets transmitted, 3 received\nrtt min/avg/max = 1/2e999/3 ms"),
    ("measured", "9" * 5000 + " packets transmitted, 3 received\nrtt min/avg/max = 1/2/3 ms"),
]
ODD = ["", "0", "-1", "1.5", "1e999", "9" * 12, "9" * 30, "null", "[]", "{}", "[", "'", '"', "\\", "é", "٣", "²", "x-a"]
WHOLE_COMMANDS = {"slurm_conf", "scontrol", "sacctmgr", "node_lists", "specs"}


def mutated(text, rng):
    """With a word, a number or a sign or two replaced by something odd, or by another part of the text."""
    parts = re.findall(r"(?s)[A-Za-z_]+|[0-9]+|.", text)
    for _ in range(rng.choice([1, 1, 2])):
        parts[rng.randrange(len(parts))] = rng.choice(rng.choice([ODD, parts]))
    return "".join(parts)


@pytest.mark.parametrize(("name", "text"), FINDS, ids=[f"{name}-{index}" for index, (name, _) in enumerate(FINDS)])
def test_a_find_stays_mended(name, text):
    NAMED[name](text)


@pytest.mark.parametrize("name", NAMED)
def test_a_target_holds_for_its_seeds_and_their_mutations(name):
    rng, target = random.Random(name), NAMED[name]
    for seed in TARGETS[target]:
        target(seed)
    for _ in range(30 if name in WHOLE_COMMANDS else 300):
        target(mutated(rng.choice(TARGETS[target]), rng))
