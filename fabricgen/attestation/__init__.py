"""Both ends of a challenge: what a node signs, and what its answer proves. An inventory is only bytes here."""
