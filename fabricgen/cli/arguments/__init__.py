"""The flags of each group of commands. `--help` imports all of them, so they import nothing heavy."""
