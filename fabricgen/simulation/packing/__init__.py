"""Packs pods onto nodes, to see how many GPUs each way of picking a node strands."""
