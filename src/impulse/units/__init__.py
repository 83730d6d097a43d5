"""Physical units: how loggers spell them, and how one converts into another."""
