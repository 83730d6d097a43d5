"""The `impulse` command."""
