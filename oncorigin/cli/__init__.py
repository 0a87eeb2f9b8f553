"""The `oncorigin` command. Each subcommand is one call of the Python API, and prints its result."""
