"""A running Slurm site, from its files and from what its commands print."""
