"""Changes to a spec that leave its comments and every other byte as they are."""
