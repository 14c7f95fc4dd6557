"""Compares the spec with what the machines and clusters report."""
