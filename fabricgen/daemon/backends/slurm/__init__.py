"""The back end for Slurm. `drift --live` uses `shell` without any extra, so nothing is imported here."""
