"""Writes docs/reference/ from the docstrings, the config's schema and the commands' help."""
