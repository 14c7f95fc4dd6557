"""Reads a node's GPUs, and reports them."""
