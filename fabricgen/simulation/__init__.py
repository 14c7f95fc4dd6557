"""Replays jobs through the daemon's engine, on a simulated clock."""
