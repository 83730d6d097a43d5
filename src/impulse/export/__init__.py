"""Gold tables, and the samples around events, as files for other programs."""
